// Try it, live: sends the Design form as it is typed, and draws the conversation as the server streams it.
import { readEntries, showErrors } from "../pages/fields.js";

const LINES = "application/x-ndjson";
const design = document.getElementById("design");
const panel = document.getElementById("trial");
const [turns, question, error, news, send, stop] = [
  "trial-turns", "question", "question-error", "trial-news", "send-button", "stop-button",
].map((id) => document.getElementById(id));

// Drawing

const STEP_FOLDS = ".fd-steps details";
const asServed = new WeakMap([...turns.children].map((part) => [part, part.outerHTML]));
const parse = (html) => new DOMParser().parseFromString(html, "text/html").body.firstElementChild;

// An unchanged part stays, with whatever is typed in it. A changed one keeps its open steps and its focus.
function draw(part, before = null) {
  const shown = document.getElementById(part.id);
  if (shown && asServed.get(shown) === part.outerHTML) return;
  asServed.set(part, part.outerHTML);
  if (!shown) return turns.insertBefore(part, before);
  const folds = [...shown.querySelectorAll(STEP_FOLDS)];
  const focused = folds.findIndex((fold) => fold.firstElementChild === document.activeElement);
  const fresh = part.querySelectorAll(STEP_FOLDS);
  fresh.forEach((fold, index) => (fold.open ||= folds[index]?.open ?? false));
  shown.replaceWith(part);
  fresh[focused]?.firstElementChild.focus({ preventScroll: true });
}

function drawAll(conversation) {
  const parts = [...conversation.children];
  for (const shown of [...turns.children]) if (!parts.some(({ id }) => id === shown.id)) shown.remove();
  parts.forEach((part, index) => draw(part, turns.children[index]));
}

// The start of the last turn, or as little further as shows what waits for a press.
function showLatest() {
  const last = [...turns.querySelectorAll(".st-turn")].at(-1);
  if (!last) return;
  const waiting = document.getElementById("trial-hand-off") ?? last.querySelector(".st-ask, .st-actions");
  const { top, bottom } = waiting?.getBoundingClientRect() ?? {};
  const frame = turns.getBoundingClientRect();
  const further = Math.min(top - frame.top, bottom - frame.bottom + 16);
  turns.scrollTop = Math.max(last.offsetTop, waiting ? turns.scrollTop + further : 0);
  // The panel grows downwards, and would push Stop off the screen.
  if (panel.contains(document.activeElement)) question.scrollIntoView({ block: "nearest" });
}

function setBusy(busy) {
  const hadFocus = document.activeElement === (busy ? send : stop);
  turns.ariaBusy = busy;
  [send.hidden, stop.hidden] = [busy, !busy];
  if (hadFocus) question.focus({ preventScroll: true });
}

// Sending

async function* post(action, form) {
  const body = new FormData(design);
  // Chosen files wait for Upload or Save, and the form's id is for whichever of those comes next.
  for (const name of ["upload", "form_id"]) body.delete(name);
  body.set("do", action);
  if (form) body.set("entries", JSON.stringify(readEntries(form)));
  const reply = await fetch(panel.dataset.action, { method: "POST", body, headers: { accept: LINES } });
  if (!reply.ok) return yield { error: (await reply.json()).detail };
  const text = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await text.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

let latest = 0;
// Whoever scrolls back during an answer is left where they are.
let following = true;
for (const name of ["wheel", "touchmove", "keydown"]) turns.addEventListener(name, () => (following = false), { passive: true });

async function act(action, form) {
  const mine = ++latest;
  const updates = post(action, form);
  const typed = action === "try" ? question.value : "";
  let [failure, fieldErrors] = [panel.dataset.failed, {}];
  following = true;
  error.textContent = "";
  setBusy(true);
  try {
    const first = updates.next(); // It reads the message box before this empties it.
    if (typed) question.value = "";
    for (let { value: update } = await first; update && mine === latest; update = (await updates.next()).value) {
      if ("thread" in update) design.elements.trial.value = update.thread;
      if ("error" in update) [failure, fieldErrors] = [update.error, update.fields ?? {}];
      if (update.conversation) drawAll(parse(update.conversation));
      if (update.turn) draw(parse(update.turn));
      if (following && !form?.isConnected) showLatest();
      if ("error" in update) break; // The last line, whose buttons must work at once.
    }
  } catch {
    // `failure` already says that the server did not answer.
  }
  if (mine !== latest) return;
  setBusy(false);
  if (form?.isConnected) {
    if (failure || Object.keys(fieldErrors).length) return showErrors(form, { "": failure, ...fieldErrors });
    form.reset(); // Nothing differed.
  }
  error.textContent = failure;
  if (failure) question.value ||= typed;
  else news.textContent = announcement();
  if (document.activeElement === document.body) question.focus({ preventScroll: true });
}

function announcement() {
  const last = [...turns.querySelectorAll(".st-turn")].at(-1);
  const parts = [last?.querySelector(".fd-said > .fd-prose"), ...turns.querySelectorAll("[data-announce]")];
  return parts.map((part) => part?.textContent ?? "").join(" ");
}

panel.addEventListener("click", (event) => {
  const button = event.target.closest('button[form="design"]');
  if (!button) return;
  event.preventDefault();
  // Stop takes the place of Send, where the second half of a double click would land.
  if (event.detail > 1) return;
  if (turns.ariaBusy !== "true" || ["stop", "start_again"].includes(button.value)) act(button.value);
});

// Try, beside an API operation, gives it to this agent and opens its form here.
design.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-try]");
  if (!button || turns.ariaBusy === "true") return;
  const box = button.parentElement.querySelector("[type=checkbox]");
  if (!box.checked) box.click();
  if (design.elements.try_agent) design.elements.try_agent.selectedIndex = 0;
  await act(`operation:${button.dataset.try}`);
  (document.querySelector("#trial-operation :is([name], button)") ?? question).focus();
});

panel.addEventListener("submit", (event) => {
  event.preventDefault();
  if (turns.ariaBusy !== "true") act(event.target.dataset.do, event.target);
});

panel.addEventListener("reset", ({ target: form }) => {
  const fold = form.closest("details");
  showErrors(form);
  if (fold) Object.assign(fold, { open: false }).firstElementChild.focus();
});

question.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  send.click();
});

showLatest();
if ("running" in turns.dataset) act("follow");
