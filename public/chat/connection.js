// The connection to the server. It survives an outage, and delivers each message exactly once.
import { address, base, onDraw, onMessage, onState, query, state, type, words } from "./page.js";

const RETRY_MILLISECONDS = 1000;
/** After a reload, an older message is not sent by itself. */
const FRESH_MILLISECONDS = 60_000;

const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));

/** Chainlit's `fetch`. Chainlit treats a failed read as a lost login, so reads wait for the server. */
export async function request(url, options) {
  const { pathname } = (url = address(url));
  const onlyReads = options.method === "GET" || pathname === `${base}/project/threads`;
  for (; ; await pause()) {
    const response = await fetch(url, options).catch((error) => (onlyReads ? null : Promise.reject(error)));
    if (onlyReads && (!response || response.status >= 500)) continue;
    const isShutOut = response.status === 401 || (response.status === 404 && pathname === `${base}/user`);
    if (!isShutOut) return response;
    // The server redirects through sign-in and back here, or explains its refusal.
    location.reload();
    await new Promise(() => {});
  }
}

const [news, waitingLine] = ["news", "waiting"].map((name) => document.getElementById(`chat-${name}`));

let socket = null;
let toasts = null;
/** By id, the messages that the server has neither taken nor refused: {payload, sentAt, place, turnBefore}. */
const unconfirmed = new Map();
/** By id, a function that puts a message's attachments back into the box. */
const reattach = new Map();
/** The id of the message that waits for room on a busy server. */
let waiting = null;
/** Whether `state` is that of this socket's conversation. */
let isOpen = false;

// The base names the workspace and the person, so nobody else who uses this tab gets them.
const STORAGE_KEY = `frontdesk-messages:${base}`;
/**
 * `leftBehind` were unconfirmed when the person reloaded or left the conversation.
 * `returned` are back in the box, as {id, output}. They keep their ids, since the server may have them after all.
 */
let { leftBehind = [], returned = [] } = JSON.parse(sessionStorage.getItem(STORAGE_KEY)) ?? {};

function save() {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ leftBehind: [...leftBehind, ...unconfirmed.values()], returned }));
  } catch {
    // A full storage must not stop a message from being sent.
    sessionStorage.removeItem(STORAGE_KEY);
  }
}

const here = () => `${query.shown_to}/${state.thread ?? ""}`;

let stays = false;
export const stayIfDeleted = (wanted) => (stays = wanted);

/** Chainlit opens a socket for each conversation. */
export function adoptSocket(opened, toast) {
  // Chainlit empties the box for another conversation.
  if (socket) leftBehind.push(...returned.splice(0).map((message) => ({ payload: { message } })));
  [socket, toasts, isOpen] = [opened, toast, false];
  for (const [id, { payload, turnBefore }] of unconfirmed) {
    const hasBegun = id !== waiting && state.status === "running" && state.turn !== turnBefore;
    if (!hasBegun) leftBehind.push({ payload });
    settle(id);
  }
  opened.on("connect", () => {
    for (const { payload } of unconfirmed.values()) opened.emit("client_message", payload);
    opened.emit("window_message", { show: "threads" });
  });
  // Socket.IO tries again by itself only if the server did not answer.
  opened.on("connect_error", async () => {
    if (opened.active) return;
    await pause();
    await request(`${base}/user`, { method: "GET" });
    if (socket === opened) opened.connect();
  });
  opened.on("resume_thread_error", (sentence) => {
    if (stays) return;
    opened.off("resume_thread_error");
    toast.info(sentence);
    document.getElementById("new-chat-button").click();
  });
}

let attached = null;
/** Chainlit calls it just before it sends what is in the box. */
export const noteAttached = (files, setFiles) => (attached = () => setFiles((later) => [...files, ...later]));

/** Changes the page as the server's event would. */
function draw(event, message) {
  for (const listener of socket.listeners(event)) listener(message);
}

const remove = (id) => draw("delete_message", { id });

function deliver(payload, sentAt) {
  unconfirmed.set(payload.message.id, { payload, sentAt, place: here(), turnBefore: state.turn });
  save();
  socket.emit("client_message", payload);
}

/** False for a repeat of a message that is still on its way. */
export function sendMessage(payload) {
  const { message } = payload;
  if ([...unconfirmed.values()].some((other) => other.payload.message.output === message.output)) return false;
  message.id = returned.find(({ output }) => output === message.output)?.id ?? message.id;
  returned = returned.filter(({ output }) => !message.output.includes(output));
  if (payload.fileReferences.length) reattach.set(message.id, attached);
  if (news.textContent === words.busy) news.textContent = "";
  if (document.getElementById("step-notice-busy")) remove("notice-busy");
  deliver(payload, Date.now());
  return true;
}

function showWaiting(id) {
  waiting = id;
  waitingLine.textContent = id ? words.waiting : "";
}

// The line is a live region, so it must be on the page before it has anything to say.
onDraw(() => {
  const composer = document.getElementById("message-composer");
  if (composer && composer.previousSibling !== waitingLine) composer.before(waitingLine);
});

function settle(id) {
  unconfirmed.delete(id);
  reattach.delete(id);
  if (id === waiting) showWaiting(null);
  save();
}

/** The text above what is in the box. If one of them already holds the other, only that one. */
export function withDraft(text) {
  const draft = document.getElementById("chat-input")?.value;
  const holds = (whole, part) => !part || `\n${whole}\n`.includes(`\n${part}\n`);
  if (holds(draft, text)) return draft ?? "";
  return holds(text, draft) ? text : `${text}\n${draft}`;
}

function handBack({ id, output }) {
  type(withDraft(output));
  if (output) returned.push({ id, output });
}

// Once the person has deleted it, the same words are a new message.
addEventListener("input", ({ target, isTrusted }) => {
  if (!isTrusted || target.id !== "chat-input" || !returned.length) return;
  returned = returned.filter(({ output }) => target.value.includes(output));
  save();
});

/** What is in the box, if that is a message that came back or was typed behind one on its way. */
export const heldUpText = () => (unconfirmed.size || returned.length) && withDraft();

/** Chainlit replaces the box with an empty one once it has drawn a conversation's first message. */
export const hasLastingBox = () =>
  isOpen && document.getElementById("chat-input") && !(unconfirmed.size && document.getElementById("welcome-screen"));

onMessage("waiting", (id) => unconfirmed.has(id) && showWaiting(id));
onMessage("sent", settle);

function recover() {
  if (!isOpen || !leftBehind.length || !document.getElementById("chat-input")) return;
  for (const { payload, sentAt, place } of leftBehind.splice(0)) {
    if (place === here() && Date.now() - sentAt < FRESH_MILLISECONDS) {
      draw("new_message", payload.message);
      deliver(payload, sentAt);
    } else {
      handBack(payload.message);
      toasts.info(words.leftBehind, { id: "left-behind" });
    }
  }
  save();
}

onDraw(recover);
onState(() => {
  isOpen = true;
  // A first message gives its conversation an id before it is confirmed.
  for (const entry of unconfirmed.values()) entry.place = here();
  if (unconfirmed.size) save();
  recover();
});

// Nothing of it was stored, so all of it moves from the conversation back into the box.
onMessage("busy", (id) => {
  if (!unconfirmed.has(id)) return;
  handBack(unconfirmed.get(id).payload.message);
  reattach.get(id)?.();
  settle(id);
  remove(id);
  news.textContent = words.busy;
});

// A message that the server did not take goes back into the box.
onMessage("unsent", (id) => {
  if (unconfirmed.has(id)) handBack(unconfirmed.get(id).payload.message);
  settle(id);
});

// A turn that lost its message has used the id up, so the next try needs a new one.
onMessage("used_up", (id) => {
  returned = returned.map((message) => (message.id === id ? { output: message.output } : message));
  save();
});
