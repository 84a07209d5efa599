// Puts HTML that the server has rendered, and escaped, inside Chainlit's steps and messages.
// Chainlit's custom elements could hold it, but each one that arrives makes Chainlit parse every message
// again, and they need a page that allows eval.
import { onDraw, onMessage } from "./page.js";

const views = new Map();

function fill() {
  for (const [id, view] of views) {
    const step = document.getElementById(`step-${id}`);
    const contents = [...(step?.querySelectorAll(".message-content") ?? [])];
    const own = contents.findLast((content) => content.closest(".step") === step.closest(".step"));
    if (own && own.lastChild !== view.element) own.append(view.element);
  }
}

/** By step, its HTML, or null for none. With `all`, the others go. What has not changed is left as it is. */
onMessage("views", ({ html, all }) => {
  const last = [...document.querySelectorAll(".step")].findLast((step) => !step.parentNode.closest(".step"));
  const list = last?.closest(".overflow-y-auto");
  const isFollowing = list && list.scrollHeight - list.scrollTop - list.clientHeight < 20;
  for (const [id, view] of views) {
    if ((all || id in html) && html[id] !== view.html) {
      view.element.remove();
      views.delete(id);
    }
  }
  for (const [id, text] of Object.entries(html)) {
    if (!text || views.has(id)) continue;
    const element = Object.assign(document.createElement("div"), { className: "chat-view", innerHTML: text });
    views.set(id, { html: text, element });
  }
  fill();
  // Chainlit may have scrolled already, and would leave a card's buttons out of sight.
  if (isFollowing && !all) last.scrollIntoView({ block: "nearest" });
});

onDraw(fill);
