// What the chat's scripts share: the server, the conversation's state, and ways to act as the person would.
export const base = document.querySelector('meta[property="og:root_path"]').content;
export const words = JSON.parse(document.getElementById("chat-words").textContent);

/** These were decided as the page was made. Its socket and requests name them, whatever their headers say. */
const { locale, shownTo } = document.documentElement.dataset;
export const query = { locale, shown_to: shownTo };

export function address(url) {
  const found = new URL(url, location.origin);
  for (const [name, value] of Object.entries(query)) found.searchParams.set(name, value);
  return found;
}

const listeners = {};

/** Calls `listener(value)` when the server sends `{frontdesk: {name: value}}`. */
export const onMessage = (name, listener) => (listeners[name] ??= []).push(listener);

// Registered before Chainlit's listener, which would send each message straight back to the server.
addEventListener("message", (event) => {
  if (event.source !== window) return event.stopImmediatePropagation();
  if (!event.data?.frontdesk) return;
  event.stopImmediatePropagation();
  for (const [name, value] of Object.entries(event.data.frontdesk)) {
    for (const listener of listeners[name] ?? []) listener(value);
  }
});

/** The conversation's state: {thread, turn, turns, status, agents, consulted, cost, basis, news, notice}. */
export let state = {};
let before = {};
onMessage("state", (latest) => {
  [before, state] = [state, latest];
  Object.assign(document.documentElement.dataset, { turn: state.turn ?? "", status: state.status ?? "" });
});
export const onState = (listener) => onMessage("state", () => listener(state, before));

/** Chainlit passes the page's own messages on over its socket. */
export const tellServer = (message) => postMessage(message, location.origin);

/** Calls `handler(control)` when something with data-action="name" is clicked. */
export function onAction(name, handler) {
  document.addEventListener("click", ({ target }) => {
    const control = target.closest(`[data-action="${name}"]`);
    if (control) handler(control);
  });
}

/** Calls `listener` now, and whenever Chainlit has added to the page. */
export function onDraw(listener) {
  new MutationObserver(listener).observe(document.body, { childList: true, subtree: true });
  listener();
}

export const post = (path, body = {}) =>
  get(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

/** The JSON at an address under the chat's path. A failure is thrown as a sentence for the person. */
export async function get(path, request = {}) {
  const response = await fetch(address(base + path), request).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!response?.ok) throw new Error(typeof reply?.detail === "string" ? reply.detail : words.unreachable);
  return reply;
}

/** Goes to an address of the chat without loading the page again. */
export function visit(path, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](history.state, "", base + path);
  dispatchEvent(new PopStateEvent("popstate", { state: history.state }));
}

export const nextFrame = () => new Promise(requestAnimationFrame);

export function type(text) {
  const input = document.getElementById("chat-input");
  // React ignores a value that is set the ordinary way.
  Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value").set.call(input, text);
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

let isSaying = false;

export async function say(text) {
  if (isSaying) return;
  isSaying = true;
  const draft = document.getElementById("chat-input").value;
  type(text);
  await nextFrame();
  document.getElementById("chat-submit")?.click();
  await nextFrame();
  isSaying = false;
  type(draft);
}
