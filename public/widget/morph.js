// Brings the page up to date with HTML from the server, changing only what the server changed.
// So what the reader did stays: open steps, typed text, the focus, a selection, and nodes that a script added.

/** For each node on the page, what the server last sent for it. */
const served = new WeakMap();

const KEYS = ["id", "data-key", "data-card", "data-action", "data-tool", "class"];
const keyOf = (node) => [node.nodeName, ...KEYS.map((name) => node.getAttribute?.(name))].join();

export function create(model) {
  const node = document.importNode(model, false);
  served.set(node, model);
  for (const child of model.childNodes) node.append(create(child));
  return node;
}

export function patch(node, model) {
  const old = served.get(node);
  served.set(node, model);
  if (old.isEqualNode(model)) return;
  if (!model.attributes) return void (node.data = model.data);
  for (const { name } of old.attributes) if (!model.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of model.attributes) if (old.getAttribute(name) !== value) node.setAttribute(name, value);
  patchChildren(node, [...model.childNodes]);
}

/** No node is ever moved, which would take the focus from it. One that is out of order is made anew. */
export function patchChildren(parent, models) {
  const old = [...parent.childNodes].filter((node) => served.has(node));
  const keys = old.map((node) => keyOf(served.get(node)));
  let next = 0;
  let previous = null;
  for (const model of models) {
    // Text matches only in its own place, or the space between two elements would skip over them.
    const at = model.attributes || keys[next] === keyOf(model) ? keys.indexOf(keyOf(model), next) : -1;
    const node = at < 0 ? create(model) : old[at];
    if (at >= 0) {
      for (const skipped of old.slice(next, at)) skipped.remove();
      next = at + 1;
      patch(node, model);
    } else if (previous) previous.after(node);
    else parent.prepend(node);
    previous = node;
  }
  for (const left of old.slice(next)) left.remove();
}
