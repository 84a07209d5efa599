// What can be clicked in an answer: reply buttons, citations and figures.
import { nextFrame, onAction, onDraw, onState, say, state } from "./page.js";
import "./cards.js";
import { showSource } from "./panel.js";

onAction("say", ({ value }) => say(value));

// Not in CSS, where :has() would make every change to a long conversation slow.
function markAnswers() {
  for (const answer of document.querySelectorAll('[id^="step-answer-"]')) {
    answer.toggleAttribute("data-waiting", Boolean(answer.querySelector('.chat-card[data-state="open"]')));
    const choices = answer.querySelector(".chat-choices");
    if (choices) choices.hidden = answer.id !== `step-answer-${state.turn}`;
  }
}
onDraw(markAnswers);
onState(markAnswers);

// Chainlit scrolls only to what follows the person's own message.
onState(({ turn, status, opened, notice }, before) => {
  if ((status !== "handed_off" && !notice) || opened || turn === before.turn) return;
  document.getElementById(`step-answer-${turn}`)?.scrollIntoView({ block: "nearest" });
});

/** Opens each step on the way, since a closed step's children are not on the page. */
async function reveal(trail) {
  let step;
  for (const id of trail.split(".")) {
    step = document.getElementById(`step-${id}`) ?? step;
    const heading = step?.querySelector("h3 > button");
    if (heading?.dataset.state === "closed") heading.click();
    await nextFrame();
  }
  return step;
}

async function showOrigins(trails, explanation) {
  for (const marked of document.querySelectorAll("[data-origin]")) delete marked.dataset.origin;
  let step;
  for (const trail of trails) {
    step = await reveal(trail);
    if (step) step.dataset.origin = explanation;
  }
  step?.scrollIntoView({ block: "center" });
  step?.querySelector("h3 > button")?.focus({ preventScroll: true });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest('.step a[href^="#"]');
  if (!link) return;
  event.preventDefault();
  const target = link.getAttribute("href").slice(1);
  if (target.startsWith("source-")) showSource(document.getElementById(target), link);
  if (target.startsWith("from-")) showOrigins(target.slice("from-".length).split("+"), link.title);
});
