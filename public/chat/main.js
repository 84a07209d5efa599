// The frame around Chainlit: our bar and welcome, the conversation's URL, and the switches between views.
import { adoptSocket, hasLastingBox, heldUpText, noteAttached, request, sendMessage, withDraft } from "./connection.js";
import { markdownPlugins } from "./markdown.js";
import { base, onAction, onDraw, onState, query, tellServer, type, visit } from "./page.js";
import { stepName } from "./steps.js";
import "./accessibility.js";
import "./answers.js";
import "./forms.js";
import "./panel.js";
import "./views.js";

// Chainlit's script expects these of its page.
window.global = window;
window.transports = ["websocket"];
// And our edits to it, in chat_app/web/chat/script.py, expect these.
window.frontdesk = { adoptSocket, markdownPlugins, noteAttached, query, request, sendMessage, stepName, visit };

// A double click is one click. Its second half would repeat the action, or hit Stop where Send was.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button:not([aria-expanded], [popovertarget])")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, true);

const [bar, welcome, notices] = ["bar", "welcome", "notices"].map((name) => document.getElementById(`chat-${name}`));

onDraw(() => {
  const header = document.getElementById("header");
  if (header && bar.parentNode !== header) header.append(bar);
  // Ten times the server's limit, so that it can report the error. Much more would silently close the socket.
  document.getElementById("chat-input")?.setAttribute("maxlength", 1_000_000);
  const firstScreen = document.getElementById("welcome-screen");
  if (firstScreen && welcome.parentNode !== firstScreen) {
    firstScreen.prepend(welcome);
    firstScreen.append(notices);
  }
});

// Under a path of ours, Chainlit does not put a new conversation in the address, and a reload would lose it.
let oldBox = null;
onState(({ thread }) => {
  if (!thread || location.pathname.replace(/\/$/, "") !== base) return;
  // The first screen's box may still hold the message that was sent.
  if (!document.getElementById("welcome-screen")) oldBox = document.getElementById("chat-input");
  visit(`/thread/${thread}`, { replace: true });
});
// Chainlit draws an empty box for the new address, so what was typed since the first message moves into it.
onDraw(() => {
  if (!oldBox || oldBox.isConnected || !document.getElementById("chat-input")) return;
  const { value } = oldBox;
  oldBox = null;
  if (value) type(withDraft(value));
});

// "Connect a model" leads back to this conversation.
const connectLinks = document.querySelectorAll('a[href^="/connect?"]');
onState(({ thread }) => {
  for (const link of connectLinks) {
    const address = new URL(link.href);
    address.searchParams.set("thread", thread ?? "");
    link.href = address;
  }
});

onAction("depth", ({ value }) => {
  document.cookie = `frontdesk_depth=${value}; path=/; max-age=31536000; samesite=lax`;
  document.documentElement.dataset.depth = value;
  for (const button of document.querySelectorAll(".chat-depth button")) {
    button.setAttribute("aria-pressed", button.value === value);
  }
  tellServer({ depth: value });
});

const DRAFT_KEY = `frontdesk-draft:${base}`;

// The server draws the whole page again for the other view. What was being typed is kept.
onAction("view", () => {
  document.cookie = `frontdesk_shown_to=${query.shown_to === "customer" ? "member" : "customer"}; path=/; samesite=lax`;
  sessionStorage.setItem(DRAFT_KEY, document.getElementById("chat-input")?.value ?? "");
  location.replace(location.pathname);
});
// So is a message that came back to the box.
addEventListener("pagehide", () => {
  if (heldUpText()) sessionStorage.setItem(DRAFT_KEY, heldUpText());
});
let keptDraft = sessionStorage.getItem(DRAFT_KEY);
function restoreDraft() {
  if (!keptDraft || !hasLastingBox()) return;
  type(withDraft(keptDraft));
  keptDraft = null;
  sessionStorage.removeItem(DRAFT_KEY);
}
onState(restoreDraft);
onDraw(restoreDraft);

onAction("earlier", () => tellServer({ show: "earlier" }));

for (const menu of document.querySelectorAll(".chat-menu")) {
  menu.addEventListener("beforetoggle", () => {
    const button = bar.querySelector(`[popovertarget="${menu.id}"]`).getBoundingClientRect();
    menu.style.setProperty("--from", `${button.left}px`);
  });
}
