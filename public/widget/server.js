// Requests to Frontdesk, with the visitor's token. A refused token is renewed once.
import { askForToken } from "./host.js";
import { change, settings, state, words } from "./page.js";

export const PANEL = `/widget/${encodeURIComponent(settings.workspace)}`;
// The server sends a comment every 15 seconds, so a longer silence is a dead connection.
const SILENCE_SECONDS = 40;

/** `status` is 0 if the server was not reached. `retryAfter` is in seconds. */
export class Refusal extends Error {
  constructor(message, status, code, retryAfter = 0) {
    super(message);
    Object.assign(this, { status, code, retryAfter });
  }

  /** Whether the same request may well succeed in a moment. */
  get mayPass() {
    return this.status === 0 || this.status >= 500;
  }
}

async function newToken(refused) {
  const { token, why, mayPass } = await askForToken(refused);
  if (token) return token;
  if (!mayPass) change({ lockedOut: true });
  throw new Refusal(why, mayPass ? 0 : 401);
}

async function sendWith(token, path, { json, headers, ...options }) {
  const address = new URL(path, location.origin);
  address.searchParams.set("locale", settings.locale);
  headers = { ...headers, authorization: `Bearer ${token}` };
  if (json) {
    options.body = JSON.stringify(json);
    headers["content-type"] = "application/json";
  }
  // Without cookies, a login to Frontdesk in the same browser plays no part.
  return fetch(address, { ...options, headers, credentials: "omit" }).catch(() => {
    throw new Refusal(words.unavailable, 0);
  });
}

export async function request(path, options = {}) {
  const token = state.token ?? (await newToken(false));
  let reply = await sendWith(token, path, options);
  if (reply.status === 401) reply = await sendWith(state.token === token ? await newToken(true) : state.token, path, options);
  if (state.lockedOut !== (reply.status === 401)) change({ lockedOut: reply.status === 401 });
  if (reply.ok) return reply;
  const { error, detail } = await reply.json().catch(() => ({}));
  const said = reply.status === 401 ? words.expired : (error?.message ?? detail);
  throw new Refusal(said ?? (reply.status >= 500 ? words.unavailable : words.wentWrong), reply.status, error?.code, +reply.headers.get("retry-after") || 0);
}

export async function call(path, options) {
  const reply = await request(path, options);
  if (reply.status === 204) return {};
  return reply.json().catch(() => {
    throw new Refusal(words.unavailable, 0);
  });
}

export const post = (path, json = {}) => call(path, { method: "POST", json });

/** The data of each server-sent event. EventSource cannot send a token in a header. `patience` is the seconds to wait for the first. */
export async function* events(path, stopped, { patience = SILENCE_SECONDS, ...options } = {}) {
  const connection = new AbortController();
  const hangUp = () => connection.abort();
  stopped.addEventListener("abort", hangUp);
  let watchdog = setTimeout(hangUp, patience * 1000);
  try {
    const reply = await request(path, { ...options, signal: connection.signal, headers: { accept: "text/event-stream" } });
    const text = reply.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await text.read().catch(() => ({ done: true }))).done; ) {
      clearTimeout(watchdog);
      watchdog = setTimeout(hangUp, SILENCE_SECONDS * 1000);
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop();
      for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
    }
  } finally {
    clearTimeout(watchdog);
    stopped.removeEventListener("abort", hangUp);
    hangUp();
  }
}
