// The controls of chat_app/views/templates/fields.html: reading what is in them, and showing errors.

const controlsOf = (root) => [...root.querySelectorAll(".fd-field [name]")];
const fieldOf = (control) => control.closest(".fd-field").dataset.field;
const isTicked = (control) => ["checkbox", "radio"].includes(control.type);

/** By field, the texts of its controls, as `Form.submit` takes them. */
export function readEntries(root) {
  const entries = new Map();
  for (const control of controlsOf(root)) {
    const field = fieldOf(control);
    if (!entries.has(field)) entries.set(field, []);
    // Half a date has no value, and would pass for an optional field left empty.
    if (!isTicked(control) || control.checked) entries.get(field).push(control.validity.badInput ? "?" : control.value);
  }
  return Object.fromEntries(entries);
}

/** Puts back what `readEntries` gave. */
export function writeEntries(root, entries) {
  for (const control of controlsOf(root)) {
    const field = fieldOf(control);
    if (!Object.hasOwn(entries, field)) continue;
    if (isTicked(control)) control.checked = entries[field].includes(control.value);
    else control.value = entries[field][0] ?? "";
  }
}

/** Shows a sentence by field name, where "" is the whole form, and moves the focus to the first. */
export function showErrors(root, errors = {}) {
  const errorOf = (name) => (Object.hasOwn(errors, name) ? errors[name] : "");
  for (const place of root.querySelectorAll("[data-error]")) place.textContent = errorOf(place.dataset.error);
  for (const control of controlsOf(root)) control.ariaInvalid = errorOf(fieldOf(control)) ? "true" : null;
  root.querySelector('[aria-invalid="true"]')?.focus();
}
