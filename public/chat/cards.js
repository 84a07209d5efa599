// A card's buttons: deciding, withdrawing, and editing its values in place.
import { readEntries, showErrors } from "../pages/fields.js";
import { get, onAction, onDraw, onState, post } from "./page.js";

/** Disables a card's controls while the server acts, and shows a refusal on the card. */
async function act(control, work) {
  const card = control.closest(".chat-card");
  const controls = card.querySelectorAll("button, input");
  card.querySelector(":scope > [role=alert]")?.remove();
  for (const each of controls) each.disabled = true;
  await work(card).catch((error) => {
    card.append(Object.assign(document.createElement("p"), { role: "alert", textContent: error.message }));
  });
  for (const each of controls) each.disabled = false;
}

async function settle(path, body) {
  await post(path, body);
  document.getElementById("chat-input")?.focus({ preventScroll: true });
}

onAction("withdraw", (button) => act(button, () => settle(`/approvals/${button.value}/withdraw`)));
onAction("take-back", (button) => act(button, () => settle(`/thread/${button.value}/take-back`)));

onAction("remove-contact", (button) => act(button, () => settle(`/thread/${button.value}/contact/remove`)));

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-contact]")) return;
  event.preventDefault();
  await settle(`/thread/${form.dataset.contact}/contact`, { details: form.elements.details.value }).then(
    () => showErrors(form),
    ({ message }) => showErrors(form, { details: message }),
  );
});

onAction("decide", (button) => {
  const decision = button.closest("[data-approval]");
  const reason = decision.querySelector("input").value.trim() || null;
  act(button, () => settle(`/approvals/${decision.dataset.approval}`, { approve: button.value === "approve", reason }));
});

const ownCard = () => document.querySelector('.chat-card[data-state="open"] .chat-decision')?.closest(".chat-card");

// A typed "yes" approves nothing, and its answer points to the card.
onState(({ turn, status }, before) => {
  if (status !== "completed" || turn === before.turn) return;
  setTimeout(() => ownCard()?.scrollIntoView({ block: "nearest" }), 800);
});

/** The open forms, by card id. They outlive a redraw of their card, with all that was typed. */
const editors = new Map();
/** The id that a saved card had. The card that replaces it takes the focus. */
let saved = null;

const openCards = () => [...document.querySelectorAll('.chat-card[data-state="open"]')];
const stepOf = (id) => id.split("-")[0];

function restore() {
  if (!editors.size && !saved) return;
  for (const card of openCards()) {
    const id = card.dataset.card;
    if (editors.has(id) && editors.get(id).parentNode !== card) card.append(editors.get(id));
    card.toggleAttribute("data-editing", editors.has(id));
    if (saved && saved !== id && stepOf(saved) === stepOf(id)) {
      saved = null;
      card.focus();
    }
  }
}
onDraw(restore);

onAction("edit-card", (button) =>
  act(button, async (card) => {
    const id = card.dataset.card;
    const holder = Object.assign(document.createElement("div"), { innerHTML: (await get(`/approvals/${id}/edit`)).html });
    const form = holder.firstElementChild;
    editors.set(id, form);
    restore();
    form.querySelector("[name]")?.focus({ preventScroll: true });
    card.scrollIntoView({ block: "nearest" });
  }),
);

function close(form) {
  const card = form.closest(".chat-card");
  editors.delete(form.dataset.edits);
  form.remove();
  card?.removeAttribute("data-editing");
  card?.querySelector('[data-action="edit-card"]').focus();
}

onAction("cancel-edit", (button) => close(button.form));

document.addEventListener("keydown", ({ key, target }) => {
  const form = key === "Escape" && target.closest("form[data-edits]");
  if (form) close(form);
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-edits]")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  showErrors(form);
  saved = form.dataset.edits;
  const { errors } = await post(`/approvals/${saved}/edit`, { entries: readEntries(form) }).catch((error) => ({
    errors: { "": error.message },
  }));
  form.ariaBusy = null;
  if (!Object.keys(errors).length) return close(form);
  saved = null;
  showErrors(form, errors);
});
