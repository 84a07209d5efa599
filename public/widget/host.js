// Messages to and from the loader, in the page around the frame. It holds the token and the thread's id.
import { change, settings, state, words } from "./page.js";

const handlers = new Map();
let origin = null;

export const onHost = (type, handler) => handlers.set(type, handler);

export function tellHost(type, values = {}) {
  if (origin) parent.postMessage({ frontdesk: type, ...values }, origin);
}

addEventListener("message", ({ source, origin: from, data }) => {
  if (source !== parent || ![location.origin, ...settings.origins].includes(from)) return;
  if (data?.frontdesk === "session") origin = from;
  if (origin) handlers.get(data?.frontdesk)?.(data);
});

export const sayReady = () => parent.postMessage({ frontdesk: "ready" }, "*");

let asking = null;

/** Resolves to {token}, or to {why} there is none. Requests that fail together share one answer. */
export function askForToken(refused) {
  if (!asking) {
    asking = {};
    asking.answer = new Promise((resolve) => (asking.resolve = resolve));
    tellHost("need-token", { refused });
  }
  return asking.answer;
}

onHost("token", ({ token, problem, detail }) => {
  const isOffered = !asking && token && token !== state.token;
  asking?.resolve({ token, why: detail || words[problem] || words.expired, mayPass: problem === "unavailable" && !detail });
  asking = null;
  if (token) change({ token, lockedOut: state.lockedOut && !isOffered });
});
