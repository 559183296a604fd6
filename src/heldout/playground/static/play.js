// Connects the controls to the scene's values, the address bar and undo.

import { valueAt } from "./plots.js";
import { ask, board, paint, refresh, state } from "./state.js";

const undoButton = document.getElementById("undo");
let confirmed = String(state.values);
let earlier = [];
let edits = 0;
let settled = 0;
let steps = Promise.resolve();

// A button's values come from the server, so it waits for the edit before it to be drawn.
const inTurn = (step) => (steps = steps.then(step).catch(console.error));

// An edit that the server accepts goes into the address, and can be undone.
async function confirm(drawing = refresh()) {
  const [number, values] = [++edits, String(state.values)];
  await drawing;
  if (number > settled && values !== confirmed && !document.getElementById("stage").inert) {
    earlier.push(confirmed);
    confirmed = values;
  }
  settled = Math.max(settled, number);
  remember();
}

function remember() {
  history.replaceState(null, "", location.pathname + (confirmed && `?${confirmed}`));
  sessionStorage[document.body.dataset.memory] = confirmed;
  for (const link of document.querySelectorAll("a[data-memory]")) {
    link.search = sessionStorage[link.dataset.memory] ?? "";
  }
  undoButton.disabled = !earlier.length && String(state.values) === confirmed;
}

function undo() {
  inTurn(async () => {
    if (String(state.values) === confirmed) confirmed = earlier.pop() ?? confirmed;
    state.values = new URLSearchParams(confirmed);
    await refresh();
    remember();
  });
}

function read(input) {
  const stops = JSON.parse(input.dataset.stops ?? "null");
  const value = input.type === "checkbox" ? (input.checked ? "on" : "off") : input.value;
  state.values.set(input.name, stops ? stops[value] : value);
  for (const name of input.dataset.clears?.split(" ") ?? []) state.values.delete(name);
  if (input.type === "range") document.getElementById(input.name).value = state.values.get(input.name);
}

function edited() {
  const done = confirm();
  inTurn(() => done);
}

async function press(button) {
  for (const [name, value] of Object.entries(JSON.parse(button.dataset.sets))) {
    state.values.set(name, value);
  }
  await confirm(button.dataset.action ? ask(button.dataset.action) : refresh());
  if ("final" in button.dataset) earlier = [];
  remember();
}

async function upload(input, file) {
  const message = document.getElementById("file-message");
  if (file.size > input.dataset.most) {
    message.textContent = `That file is over ${input.dataset.most / 1e6} MB. Use the command line for it.`;
    return;
  }
  const address = `/upload?${new URLSearchParams({ name: file.name })}`;
  const response = await fetch(address, { method: "POST", body: file }).catch(() => null);
  input.value = "";
  if (!response?.ok) {
    message.textContent = (await response?.text()) ?? "That file could not be read. Choose it again.";
    return;
  }
  state.values = new URLSearchParams({ file: await response.text() });
  await confirm();
}

function drag(plot, pointer) {
  const slider = board.querySelector(`input[type=range][name="${plot.dataset.drags}"]`);
  const value = valueAt(plot, pointer);
  if (value === undefined) return;
  const stops = JSON.parse(slider.dataset.stops ?? "null");
  slider.value = stops ? stops.findLastIndex((stop) => stop <= 1.5 * value) : value;
  read(slider);
  refresh();
}

board.addEventListener("input", ({ target }) => {
  if (target.type === "number") state.typing = target;
  if (target.type !== "range") return;
  read(target);
  refresh();
});

board.addEventListener("change", ({ target }) => {
  state.typing = null;
  if (target.type === "file") {
    const [file] = target.files;
    if (file) inTurn(() => upload(target, file));
  } else {
    read(target);
    edited();
  }
});

board.addEventListener("focusout", () => (state.typing = null));

board.addEventListener("click", ({ target }) => {
  if (target.matches("button:not([aria-disabled])")) inTurn(() => press(target));
});

board.addEventListener("pointerdown", (down) => {
  const plot = down.target.closest(".plot:not([data-drags=''])");
  if (!plot || down.button) return;
  plot.setPointerCapture(down.pointerId);
  plot.onpointermove = (pointer) => drag(plot, pointer);
  plot.onpointerup = plot.onpointercancel = (end) => {
    plot.onpointermove = plot.onpointerup = plot.onpointercancel = null;
    if (end.type === "pointerup") drag(plot, end);
    edited();
  };
  // A finger may be about to scroll, so it must move sideways or lift first.
  if (down.pointerType !== "touch") drag(plot, down);
});

document.addEventListener("keydown", (key) => {
  const inField = key.target.type === "number";
  if (inField && key.key === "Escape") key.target.value = key.target.defaultValue;
  if (inField || !(key.ctrlKey || key.metaKey) || key.shiftKey || key.key.toLowerCase() !== "z") return;
  key.preventDefault();
  undo();
});

document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  const [input, file] = [document.getElementById("file"), event.dataTransfer.files[0]];
  event.preventDefault();
  if (input && file) inTurn(() => upload(input, file));
});

undoButton.addEventListener("click", undo);

document.getElementById("reset").addEventListener("click", () => {
  state.values = new URLSearchParams();
  edited();
});

document.getElementById("copy-link")?.addEventListener("click", async ({ target }) => {
  await steps;
  const copying = navigator.clipboard.writeText(location.href);
  target.textContent = await copying.then(() => "Copied", () => "Copy the address");
  setTimeout(() => (target.textContent = "Copy link"), 2000);
});

remember();
paint();
