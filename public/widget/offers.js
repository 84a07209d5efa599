// What can be done under an answer: cards, forms, sources, files, ratings and the hand-off.
import { readEntries, showErrors } from "../pages/fields.js";
import { startTurn } from "./conversation.js";
import { outbox, send } from "./outbox.js";
import { announce, byId, fromTemplate, onAction, onChange, onSubmit, parse, restoreFocus, showProblem, state, words } from "./page.js";
import { PANEL, call, post, request } from "./server.js";

/** Shows a refusal on the button's card. Its buttons are not disabled, which would drop the focus. */
function onCardAction(name, work) {
  onAction(name, async (button) => {
    const card = button.closest(".chat-card");
    if (card.ariaBusy) return;
    card.ariaBusy = "true";
    card.querySelector(":scope > [role=alert]")?.remove();
    await work(button, card).catch(({ message }) => {
      card.append(Object.assign(document.createElement("p"), { role: "alert", textContent: message }));
    });
    card.ariaBusy = null;
  });
}

const asErrors = ({ message }) => ({ errors: { "": message } });
const hasAny = (errors) => Object.keys(errors).length > 0;

// Cards

onCardAction("decide", ({ value }, card) =>
  startTurn(`approvals/${card.dataset.card}`, { json: { decision: value, reason: card.querySelector("input").value.trim() || null } }),
);
onCardAction("withdraw", ({ value }) => post(`/v1/approvals/${value}/withdraw`));

onCardAction("edit-card", async (_, card) => {
  const { html } = await call(`${PANEL}/approvals/${card.dataset.card}/edit`);
  card.append(...parse(html));
  card.toggleAttribute("data-editing", true);
  card.querySelector("[data-edits] [name]")?.focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
});

function closeEditor(form) {
  const card = form.closest(".chat-card");
  form.remove();
  card.removeAttribute("data-editing");
  card.querySelector('[data-action="edit-card"]')?.focus();
}

onAction("cancel-edit", (button) => closeEditor(button.form));

byId("log").addEventListener("keydown", (event) => {
  const form = event.key === "Escape" && !event.isComposing && event.target.closest("[data-edits]");
  if (!form) return;
  event.preventDefault();
  closeEditor(form);
});

onSubmit("[data-edits]", async (form) => {
  const { errors } = await post(`${PANEL}/approvals/${form.dataset.edits}/edit`, { entries: readEntries(form) }).catch(asErrors);
  showErrors(form, errors);
  if (!hasAny(errors)) closeEditor(form);
});

// The card may be decided, or expire, while it is being edited.
onChange(() => {
  for (const form of document.querySelectorAll(':not([data-state="open"]) > [data-edits]')) closeEditor(form);
});

// Forms. The server checks one and words it as a message, which is sent like a typed one.

/** Forms that hold something typed which has gone nowhere yet. */
const unsent = new WeakSet();
/** By form, its last message that may have arrived after all. */
const unsure = new WeakMap();

document.addEventListener("input", ({ target }) => target.form && unsent.add(target.form));

/** Only the latest turn's form can be sent. An older one stays, to copy from, if its text went nowhere. */
onChange(() => {
  for (const form of document.querySelectorAll(".chat-form")) {
    const isLive = !form.closest(".turn").nextElementSibling;
    form.hidden = !isLive && !unsent.has(form);
    form.toggleAttribute("data-outdated", !isLive);
  }
});

onSubmit(".chat-form", async (form) => {
  const filled = { turn: form.dataset.turn, tool: form.dataset.tool, entries: readEntries(form) };
  const { errors, message: text } = await post(`${PANEL}/threads/${state.thread}/form`, filled).catch(asErrors);
  showErrors(form, errors);
  if (hasAny(errors)) return;
  unsent.delete(form);
  restoreFocus();
  await send({ text, id: unsure.get(form)?.text === text ? unsure.get(form).id : undefined }).catch((refusal) => {
    unsent.add(form);
    unsure.set(form, { text, id: refusal.id });
    form.hidden = false;
    showErrors(form, { "": `${words.notSent} ${refusal.message}` });
  });
});

// The hand-off

onCardAction("take-back", ({ value }) => post(`/v1/threads/${value}/take-back`));
onCardAction("remove-contact", ({ value }) => call(`/v1/threads/${value}/contact`, { method: "DELETE" }));

onSubmit("[data-contact]", async (form) => {
  showErrors(form);
  await post(`/v1/threads/${form.dataset.contact}/contact`, { details: form.elements.details.value }).then(
    () => {
      // Folding the form away would drop the focus.
      form.previousElementSibling.focus();
      form.closest("details").open = false;
    },
    ({ message }) => showErrors(form, { details: message }),
  );
});

// Sources and files

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link) return;
  event.preventDefault(); // It would add to the host page's history.
  const source = link.matches(".fd-citation") && byId(link.hash.slice(1));
  if (!source) return;
  source.open = true;
  source.firstElementChild.focus({ preventScroll: true });
  source.scrollIntoView({ block: "nearest" });
});

/** A link could not carry the token. */
onAction("download", async ({ value: name }) => {
  try {
    const file = await (await request(`/v1/threads/${state.thread}/files/${encodeURIComponent(name)}`)).blob();
    // With no type, a browser cannot show it as a page of ours.
    const href = URL.createObjectURL(file.slice(0, file.size, "application/octet-stream"));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch ({ message }) {
    showProblem(message);
  }
});

// Ratings. One counts at once, and a comment can follow.

const pressedIn = (rating) => rating.querySelector('[aria-pressed="true"]')?.value ?? null;

const rate = (rating, body) =>
  post(`/v1/turns/${rating.closest(".turn").dataset.turn}/rating`, body).then(
    () => true,
    ({ message }) => showProblem(message),
  );

onAction("rate", async (button) => {
  const rating = button.closest(".rating");
  const value = pressedIn(rating) === button.value ? null : button.value;
  if (!(await rate(rating, { value }))) return;
  for (const each of rating.querySelectorAll("[aria-pressed]")) each.ariaPressed = String(each.value === value);
  rating.querySelector(value ? ".chat-note" : ".comment, .chat-note")?.remove();
  if (!value || rating.querySelector(".comment")) return;
  rating.append(fromTemplate("comment"));
  rating.scrollIntoView({ block: "nearest" });
});

// Whoever goes on talking has nothing to add.
onChange(() => {
  for (const box of outbox.length ? document.querySelectorAll(".comment textarea") : []) if (!box.value) box.form.remove();
});

onSubmit(".comment", async (form) => {
  const rating = form.closest(".rating");
  if (!(await rate(rating, { value: pressedIn(rating), comment: form.querySelector("textarea").value.trim() || null }))) return;
  rating.querySelector('[aria-pressed="true"]')?.focus({ preventScroll: true });
  form.replaceWith(Object.assign(document.createElement("p"), { className: "chat-note", textContent: words.thanks }));
  announce(words.thanks);
});
