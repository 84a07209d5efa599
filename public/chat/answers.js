// What can be clicked in an answer: reply buttons, approval cards, citations and figures.
import { nextFrame, onAction, onDraw, onState, post, say, state } from "./page.js";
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

/** Disables a card's controls while the server acts, and shows a refusal on the card. */
async function act(control, path, body) {
  const card = control.closest(".chat-card");
  const controls = card.querySelectorAll("button, input");
  card.querySelector("[role=alert]")?.remove();
  for (const each of controls) each.disabled = true;
  try {
    await post(path, body);
    document.getElementById("chat-input")?.focus({ preventScroll: true });
  } catch (error) {
    card.append(Object.assign(document.createElement("p"), { role: "alert", textContent: error.message }));
  }
  for (const each of controls) each.disabled = false;
}

onAction("decide", (button) => {
  const decision = button.closest("[data-approval]");
  const reason = decision.querySelector("input").value.trim() || null;
  act(button, `/approvals/${decision.dataset.approval}`, { approve: button.value === "approve", reason });
});

const ownCard = () => document.querySelector('.chat-card[data-state="open"] .chat-decision')?.closest(".chat-card");

// A typed "yes" approves nothing, and its answer points to the card.
onState(({ turn, status }, before) => {
  if (status !== "completed" || turn === before.turn) return;
  setTimeout(() => ownCard()?.scrollIntoView({ block: "nearest" }), 800);
});

// Chainlit scrolls only to what follows the person's own message.
onState(({ turn, status, opened, notice }, before) => {
  if ((status !== "handed_off" && !notice) || opened || turn === before.turn) return;
  document.getElementById(`step-answer-${turn}`)?.scrollIntoView({ block: "nearest" });
});

onAction("post", (button) => act(button, button.value));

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
