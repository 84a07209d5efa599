// The connection to the server. It survives an outage, and delivers each message exactly once.
import { address, base, onMessage, type } from "./page.js";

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

let socket = null;
/** By id, the messages that the server has neither taken nor refused. */
const unconfirmed = new Map();

let stays = false;
export const stayIfDeleted = (wanted) => (stays = wanted);

/** Chainlit opens a socket for each conversation. */
export function adoptSocket(opened, toast) {
  socket = opened;
  unconfirmed.clear();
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

/** False for a repeat of a message that is still on its way. */
export function sendMessage(payload) {
  const { id, output } = payload.message;
  if ([...unconfirmed.values()].some(({ message }) => message.output === output)) return false;
  unconfirmed.set(id, payload);
  socket.emit("client_message", payload);
  return true;
}

onMessage("sent", (id) => unconfirmed.delete(id));

// A message that the server did not take goes back into the box.
onMessage("unsent", (id) => {
  const text = unconfirmed.get(id)?.message.output;
  unconfirmed.delete(id);
  if (text && !document.getElementById("chat-input").value) type(text);
});
