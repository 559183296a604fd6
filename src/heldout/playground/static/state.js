// The scene's values, and the way from them to the server's drawing.

import { morphChildren, showValues } from "./morph.js";
import { drawPlots } from "./plots.js";

const PATIENCE = 250; // milliseconds before a newer request overtakes a slow one
const POLL = 500;

export const board = document.getElementById("board");
export const state = { values: new URLSearchParams(location.search), typing: null };

let asked = 0;
let shown = 0;
let waiting = null;
let previous = Promise.resolve();
let painted = Promise.resolve();
let poll;

const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

// Changes made while a request is out are sent together once it is back.
export function refresh() {
  board.ariaBusy = "true";
  waiting ??= previous.then(() => {
    waiting = null;
    return ask();
  });
  return waiting;
}

export function ask(action) {
  board.ariaBusy = "true";
  const reply = fetchBoard(++asked, action);
  previous = Promise.race([reply, sleep(PATIENCE)]);
  return reply;
}

async function fetchBoard(number, action) {
  const trouble = document.getElementById("trouble");
  const headers = { "X-Board": "1", "X-Action": action ?? "" };
  try {
    const method = action ? "POST" : "GET";
    const response = await fetch(`${location.pathname}?${state.values}`, { method, headers });
    const text = await response.text();
    if (number < shown) return;
    shown = number;
    trouble.textContent = response.ok ? "" : `The playground could not draw this: ${text}`;
    if (response.ok) show(text);
  } catch {
    trouble.textContent = "The playground has stopped. Start it again with: heldout play";
    return;
  }
  if (number === asked && !waiting) showValues(board, state.typing);
  await paint();
}

function show(text) {
  const fresh = document.createElement("template");
  fresh.innerHTML = text;
  const wasWorking = board.querySelector("progress");
  morphChildren(board, fresh.content);
  followMove();
  // On a phone the controls come first, and would hide how the work has ended.
  const stage = document.getElementById("stage");
  if (wasWorking && !board.querySelector("progress") && stage.offsetTop > innerHeight / 2) stage.scrollIntoView();
}

// The server can give the page another address, once the old one's changes have been run.
export function followMove() {
  const { moved } = document.getElementById("stage").dataset;
  if (moved === undefined) return;
  state.values = new URLSearchParams(moved);
  board.dispatchEvent(new Event("moved"));
}

export async function paint() {
  painted = painted.then(() => drawPlots(board)).catch(console.error);
  await painted;
  if (shown === asked && !waiting) board.ariaBusy = "false";
  clearTimeout(poll);
  if (board.querySelector("progress")) poll = setTimeout(refresh, POLL);
}
