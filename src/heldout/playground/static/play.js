// Connects the controls to the scene's values, the address bar and undo.

import { followDrags } from "./drag.js";
import { ask, board, followMove, paint, refresh, state } from "./state.js";
import { send } from "./upload.js";

const undoButton = document.getElementById("undo");
let confirmed = String(state.values);
let earlier = [];
let edits = 0;
let settled = 0;
let steps = Promise.resolve();

const isField = (element) => element.type === "number" || element.type === "text";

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
  history.replaceState(null, "", location.pathname + (confirmed && `?${confirmed}`) + location.hash);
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

// What has been done for good cannot be undone.
function settle() {
  [confirmed, earlier, settled] = [String(state.values), [], edits];
  remember();
}

// What a final button set is kept apart from the addresses, as Back returns to an older one.
// Each such value is a list, joined by underscores. Returns whether the address lacked any.
function recallFinal() {
  const before = String(state.values);
  for (const [name, kept] of new URLSearchParams(sessionStorage.final)) {
    const entries = [kept, state.values.get(name) ?? ""].flatMap((list) => list.split("_"));
    state.values.set(name, [...new Set(entries)].filter(Boolean).join("_"));
  }
  return String(state.values) !== before;
}

function apply(sets) {
  for (const [name, value] of Object.entries(JSON.parse(sets ?? "{}"))) state.values.set(name, value);
}

function clear(patterns) {
  const matches = (name, it) => (it.endsWith("*") ? name.startsWith(it.slice(0, -1)) : name === it);
  for (const name of [...state.values.keys()]) {
    if (patterns.some((pattern) => matches(name, pattern))) state.values.delete(name);
  }
}

function read(input, value = input.value) {
  const stops = JSON.parse(input.dataset.stops ?? "null");
  if (input.type === "checkbox") value = input.checked ? "on" : "off";
  clear(input.dataset.clears?.split(" ") ?? []);
  apply(input.dataset.sets);
  state.values.set(input.name, stops ? stops[value] : value);
  if (input.type === "range") document.getElementById(input.name).value = state.values.get(input.name);
}

function edited() {
  const done = confirm();
  inTurn(() => done);
}

// `action` is read at the click, as it says what the user was looking at.
async function press(button, label, action) {
  if (!button.isConnected || button.ariaDisabled || button.textContent !== label) return;
  const isFinal = "final" in button.dataset;
  if (isFinal) sessionStorage.final = new URLSearchParams(JSON.parse(button.dataset.sets));
  apply(button.dataset.sets);
  await confirm(action ? ask(action) : refresh());
  if (!action && !isFinal) return;
  settle();
  board.querySelector(isFinal ? ".result" : "#stage > :first-child")?.scrollIntoView({ block: "nearest" });
  if (action) board.querySelector(".offers button")?.focus();
}

function upload(input, file) {
  send(input, file, (token) => {
    read(input, token);
    edited();
    return steps;
  });
}

// Only what this scene shows: the scenes share their other values.
function reset() {
  const names = [...board.querySelectorAll("[name]")].map((input) => input.name);
  const buttons = [...board.querySelectorAll("button[data-action='']")];
  clear([...names, ...buttons.flatMap((button) => Object.keys(JSON.parse(button.dataset.sets)))]);
  if (board.querySelector("[data-final]")) sessionStorage.removeItem("final");
  if (names.includes("file")) clear(["*"]);
  edited();
}

board.addEventListener("input", ({ target }) => {
  if (isField(target)) state.typing = target;
  if (target.type !== "range") return;
  read(target);
  refresh();
});

board.addEventListener("change", ({ target }) => {
  state.typing = null;
  if (target.type === "file") {
    const [file] = target.files;
    if (file) upload(target, file);
  } else {
    read(target);
    edited();
  }
});

board.addEventListener("focusout", () => (state.typing = null));

board.addEventListener("moved", settle);

board.addEventListener("click", ({ target, detail }) => {
  if (!target.matches("button")) return;
  const [label, { action, final }] = [target.textContent, target.dataset];
  // The second click of a double one would land on whatever the first has brought.
  if (detail < 2 || !(action || final !== undefined)) inTurn(() => press(target, label, action));
});

followDrags(board, (slider) => (read(slider), refresh()), edited);

// A link carries the values, so it waits for one that has just been typed.
document.addEventListener("click", (click) => {
  const link = click.target.closest("a[data-memory]");
  if (!link || click.ctrlKey || click.metaKey || click.shiftKey || click.altKey) return;
  click.preventDefault();
  document.activeElement?.blur();
  inTurn(() => location.assign(link.href));
});

document.addEventListener("keydown", (key) => {
  const inField = isField(key.target);
  if (inField && key.key === "Escape") key.target.value = key.target.defaultValue;
  if (inField || !(key.ctrlKey || key.metaKey) || key.shiftKey || key.key.toLowerCase() !== "z") return;
  key.preventDefault();
  undo();
});

document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  const [input, file] = [board.querySelector("input[type=file]"), event.dataTransfer.files[0]];
  event.preventDefault();
  if (input && file) upload(input, file);
});

undoButton.addEventListener("click", undo);

document.getElementById("reset").addEventListener("click", reset);

document.getElementById("copy-link")?.addEventListener("click", async ({ target }) => {
  await steps;
  const copying = navigator.clipboard.writeText(location.href);
  target.textContent = await copying.then(() => "Copied", () => "Copy the address");
  setTimeout(() => (target.textContent = "Copy link"), 2000);
});

// Back may bring a page as it was left, from before a test was used or a study changed.
function arrive(isStale) {
  if (document.body.dataset.memory === "/" && recallFinal()) isStale = true;
  confirmed = String(state.values);
  remember();
  if (isStale) refresh();
  else paint();
}

addEventListener("pageshow", ({ persisted }) => persisted && ((earlier = []), arrive(true)));
followMove();
arrive(false);
