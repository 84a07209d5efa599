// A form under an answer. The server checks it and words it as a message, which is sent like a typed one.
import { readEntries, showErrors, writeEntries } from "../pages/fields.js";
import { onDraw, onMessage, onState, post, say, state } from "./page.js";

const SCROLL_MILLISECONDS = 600;

const formsOnPage = () => document.querySelectorAll(".chat-form");
const keyOf = (form) => `frontdesk-form:${form.dataset.turn}:${form.dataset.tool}`;

/** What was typed, {entries, sent}, is kept in this tab so that it survives a reload. */
const draftOf = (form) => JSON.parse(sessionStorage.getItem(keyOf(form)));
const keepDraft = (form, sent = false) =>
  sessionStorage.setItem(keyOf(form), JSON.stringify({ entries: readEntries(form), sent }));

const restored = new WeakSet();

/** Only the latest turn's form can be sent. An older one stays, to copy from, if its text went nowhere. */
function update() {
  for (const form of formsOnPage()) {
    const isLive = form.dataset.turn === state.turn;
    const wasTaken = !isLive && ["completed", "waiting", "handed_off"].includes(state.status);
    if (wasTaken && draftOf(form)?.sent) sessionStorage.removeItem(keyOf(form));
    const draft = draftOf(form);
    if (draft && !restored.has(form)) writeEntries(form, draft.entries);
    restored.add(form);
    form.toggleAttribute("hidden", !isLive && (!draft || (draft.sent && state.status === "running")));
    form.toggleAttribute("data-outdated", !isLive);
    for (const control of form.querySelectorAll("input, select, textarea")) {
      control[control.matches("select, [type=radio], [type=checkbox]") ? "disabled" : "readOnly"] = !isLive;
    }
  }
}
onDraw(update);
onState(update);

// Chainlit scrolls only as far as the question, which can leave Send out of sight.
onState(({ turn, status, opened }) => {
  if (status !== "completed" || opened) return;
  setTimeout(() => {
    const answer = document.getElementById(`step-answer-${turn}`);
    if (answer?.querySelector(".chat-form:not([hidden])")) answer.scrollIntoView({ block: "nearest" });
  }, SCROLL_MILLISECONDS);
});

document.addEventListener("input", ({ target }) => {
  if (target.form?.matches(".chat-form")) keepDraft(target.form);
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches(".chat-form")) return;
  event.preventDefault();
  if (form.ariaBusy || form.dataset.turn !== state.turn) return;
  form.ariaBusy = "true";
  const body = { turn: form.dataset.turn, tool: form.dataset.tool, entries: readEntries(form) };
  const checked = await post(`/thread/${state.thread}/form`, body).catch(({ message }) => ({ errors: { "": message } }));
  showErrors(form, checked.errors);
  if (checked.errors) return void (form.ariaBusy = null);
  keepDraft(form, true);
  await say(checked.message);
  document.getElementById("chat-input")?.focus({ preventScroll: true });
});

// The server did not take the message, so the form may be sent again.
onMessage("unsent", () => {
  for (const form of formsOnPage()) form.ariaBusy = null;
});
