// The connection to the server. It survives an outage, and delivers each message exactly once.
import { address, base, onDraw, onMessage, type, words } from "./page.js";

const RETRY_MILLISECONDS = 1000;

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
/** By id, the messages that the server has neither taken nor refused. */
const unconfirmed = new Map();
/** By id, a function that puts a message's attachments back into the box. */
const reattach = new Map();
/** The id of the message that waits for room on a busy server. */
let waiting = null;
/** Its text, if the person left the conversation meanwhile, until the next one has a box. */
let leftBehind = "";

let stays = false;
export const stayIfDeleted = (wanted) => (stays = wanted);

/** Chainlit opens a socket for each conversation. */
export function adoptSocket(opened, toast) {
  socket = opened;
  leftBehind ||= unconfirmed.get(waiting)?.message.output ?? "";
  for (const id of unconfirmed.keys()) settle(id);
  opened.on("connect", () => {
    for (const payload of unconfirmed.values()) opened.emit("client_message", payload);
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

/** Removes a message from the page, as the server's event would. */
function remove(id) {
  for (const listener of socket.listeners("delete_message")) listener({ id });
}

/** False for a repeat of a message that is still on its way. */
export function sendMessage(payload) {
  const { id, output } = payload.message;
  if ([...unconfirmed.values()].some(({ message }) => message.output === output)) return false;
  unconfirmed.set(id, payload);
  if (payload.fileReferences.length) reattach.set(id, attached);
  if (news.textContent === words.busy) news.textContent = "";
  if (document.getElementById("step-notice-busy")) remove("notice-busy");
  socket.emit("client_message", payload);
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
}

const withDraft = (text) => [text, document.getElementById("chat-input")?.value].filter(Boolean).join("\n");

/** A message that waits or has just met "busy", with what was typed after it. */
export const heldUpText = () => (waiting || news.textContent === words.busy) && withDraft(unconfirmed.get(waiting)?.message.output);

onMessage("waiting", (id) => unconfirmed.has(id) && showWaiting(id));
onMessage("sent", settle);

onMessage("state", () => {
  if (!leftBehind || !document.getElementById("chat-input")) return;
  type(withDraft(leftBehind));
  leftBehind = "";
});

// Nothing of it was stored, so all of it moves from the conversation back into the box.
onMessage("busy", (id) => {
  if (!unconfirmed.has(id)) return;
  type(withDraft(unconfirmed.get(id).message.output));
  reattach.get(id)?.();
  settle(id);
  remove(id);
  news.textContent = words.busy;
});

// A message that the server did not take goes back into the box.
onMessage("unsent", (id) => {
  const text = unconfirmed.get(id)?.message.output;
  settle(id);
  if (text && !document.getElementById("chat-input").value) type(text);
});
