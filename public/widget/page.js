// What the panel's scripts share: its settings, its state, and its buttons' actions.

export const byId = (id) => document.getElementById(id);
export const settings = JSON.parse(byId("settings").textContent);
export const { words } = settings;

export const state = {
  token: null,
  /** Even a renewed token was refused. Nothing is tried unasked until the visitor or the host acts. */
  lockedOut: false,
  thread: null,
  open: true,
  /** These three are the server's, about the open conversation. */
  running: false,
  withPerson: false,
  replies: 0,
};

const listeners = [];
export const onChange = (listener) => listeners.push(listener);

/** Listeners are given the state as it was. They are also called after each drawing. */
export function change(values = {}) {
  const before = { ...state };
  Object.assign(state, values);
  for (const listener of listeners) listener(before);
}

const actions = new Map();
export const onAction = (name, handler) => actions.set(name, handler);

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  // The second half of a double click would land on whatever has taken the button's place.
  if (button && event.detail < 2) actions.get(button.dataset.action)?.(button);
});

/** Calls `handler` for a form that matches, once at a time. */
export function onSubmit(selector, handler) {
  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (!form.matches(selector)) return;
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await handler(form);
    } finally {
      form.ariaBusy = null;
    }
  });
}

/** The nodes of HTML that the server has rendered, and escaped. */
export const parse = (html) => [...Object.assign(document.createElement("template"), { innerHTML: html }).content.childNodes];
export const fromTemplate = (name) => document.importNode(byId(`${name}-template`).content.firstElementChild, true);

export function showProblem(sentence = "") {
  byId("problem").textContent = sentence;
}

/** For a screen reader. While the panel is closed, the launcher speaks instead. */
export function announce(sentence) {
  if (!state.open || !sentence) return;
  const line = Object.assign(document.createElement("p"), { textContent: sentence });
  byId("news").append(line);
  setTimeout(() => line.remove(), 10_000);
}

/** For when the focused control has gone. On a touch screen the composer would bring up the keyboard. */
export function restoreFocus() {
  const typing = matchMedia("(pointer: fine)").matches && byId("message").checkVisibility();
  byId(typing ? "message" : "log").focus({ preventScroll: true });
}

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** Seconds before try number `count + 1`. Random, so that a restarted server is not met by everyone at once. */
export const backOff = (count) => Math.min(0.5 * 2 ** count, 8) * (0.5 + Math.random());
