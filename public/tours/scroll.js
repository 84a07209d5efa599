// Keeps the latest move in view. Chainlit follows only the messages that were sent from its own box.
import { onDraw } from "../chat/page.js";

const MARGIN = 12;
let following = false;
let conversation = null;

/** The last message goes to the top, or further if its reply would not fit. Chainlit leaves a gap below. */
function toTheEnd() {
  const steps = following && conversation ? [...conversation.querySelectorAll(".step:not(.step *)")] : [];
  const message = steps.findLast((step) => step.dataset.stepType === "user_message");
  if (!message) return;
  const [frame, first, last] = [conversation, message, steps.at(-1)].map((part) => part.getBoundingClientRect());
  conversation.scrollBy({ top: Math.max(first.top - frame.top, last.bottom + MARGIN - frame.bottom), behavior: "instant" });
}
const sizes = new ResizeObserver(toTheEnd);

function watch() {
  if (!following || conversation?.isConnected) return;
  conversation = document.querySelector(".step")?.closest(".overflow-y-auto");
  sizes.disconnect();
  for (const part of conversation ? [conversation, ...conversation.children] : []) sizes.observe(part);
}
onDraw(watch);
// Chainlit's own scrolling goes on into that gap.
document.addEventListener("scrollend", toTheEnd, true);

// Scrolling or opening a step turns auto-scroll off until the next move.
for (const name of ["wheel", "pointerdown", "focusin", "keydown"]) {
  document.addEventListener(name, ({ target, key }) => {
    if (conversation?.contains(target) || ["PageUp", "ArrowUp", "Home"].includes(key)) keepInView(false);
  }, { passive: true });
}

export function keepInView(wanted) {
  following = wanted;
  document.documentElement.toggleAttribute("data-following", wanted);
  watch();
  toTheEnd();
}
