// Tells screen readers how a turn is going, and names the buttons that Chainlit leaves unnamed.
import { onDraw, onState, words } from "./page.js";

const news = document.getElementById("chat-news");

onState((state, before) => {
  const isOld = state.opened && state.status !== "running";
  if (state.news !== before.news) news.textContent = isOld ? "" : (state.news ?? "");
});

const NAMES = {
  "#chat-input": words.message,
  "#chat-submit": words.send,
  "#stop-button": words.stop,
  "#upload-button, #upload-button-loading, input[type=file]": words.attach,
  "#sidebar-trigger-button, [data-sidebar=rail]": words.conversations,
  "#search-chats-button": words.search,
  "#new-chat-button": words.new,
  "#thread-options": words.options,
  "button:has(> .lucide-copy)": words.copy,
  ".positive-feedback-on, .positive-feedback-off": words.helpful,
  ".negative-feedback-on, .negative-feedback-off": words.unhelpful,
  "#attachments button": words.close,
};

function fixAccessibility() {
  for (const [selector, name] of Object.entries(NAMES)) {
    for (const control of document.querySelectorAll(selector)) {
      if (control.ariaLabel !== name) control.ariaLabel = name;
    }
  }
  // Chainlit makes each paragraph an article, and the conversations' list a list without items.
  for (const paragraph of document.querySelectorAll(".prose [role=article]")) paragraph.role = "paragraph";
  document.querySelector("ul:has(> #thread-history)")?.setAttribute("role", "none");
  // An answer's table may scroll sideways, which a keyboard must be able to do.
  for (const frame of document.querySelectorAll(".prose .overflow-auto:has(> table):not([tabindex])")) frame.tabIndex = 0;
  // A conversation's menu lies inside a button inside its link, where no keyboard reaches it.
  for (const options of document.querySelectorAll("#thread-options")) {
    const entry = options.closest("button");
    if (entry.ariaLabel === entry.textContent) continue;
    Object.assign(options, { role: "button", tabIndex: 0 });
    Object.assign(entry, { role: "group", tabIndex: -1, ariaLabel: entry.textContent });
  }
}

// This button comes and goes with scrolling, so it is named at once.
function nameScrollButton() {
  const button = document.querySelector("button > .lucide-arrow-down")?.parentElement;
  if (button && button.ariaLabel !== words.latest) button.ariaLabel = words.latest;
}

let pending = false;
onDraw(() => {
  nameScrollButton();
  if (pending) return;
  pending = true;
  setTimeout(() => {
    pending = false;
    fixAccessibility();
  }, 100);
});
