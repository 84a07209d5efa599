// The message box and its attachments. What is not sent comes back to it.
import { tellHost } from "./host.js";
import { PATIENCE_SECONDS, isRetrying, outbox, send, withdraw } from "./outbox.js";
import { byId, fromTemplate, onAction, onChange, restoreFocus, settings, showProblem, state, words } from "./page.js";
import { post } from "./server.js";

const [composer, box, picker] = ["composer", "message", "files"].map(byId);
let files = [];
/** A message that may have arrived after all. Sent again unchanged, it keeps its id. */
let unsure = {};
let handedBack = "";

/** `sending` is what the last page had on its way. It goes on under the same ids, so nothing runs twice. */
export function restoreDraft(text = "", id = undefined, sending = undefined) {
  const canGoOn = ({ sentAt, hasFiles }) => !hasFiles && Date.now() - sentAt < PATIENCE_SECONDS * 1000;
  if (sending?.thread === state.thread && sending.messages.every(canGoOn)) {
    box.value ||= sending.typed;
    sending.messages.forEach(sendOrHandBack);
  } else {
    box.value ||= text;
    unsure = { text, id };
    if (sending) showProblem(words.leftBehind);
  }
  update();
}

/** The loader keeps it, so that it outlives this page. */
let reported = "{}";
function reportDraft() {
  const text = [...outbox.map((message) => message.text), box.value].filter(Boolean).join("\n");
  const draft = { text, id: [outbox[0], unsure].find((message) => text && message?.text === text)?.id };
  if (outbox.length) {
    const messages = outbox.map(({ id, text, sentAt, files }) => ({ id, text, sentAt, hasFiles: files.length > 0 }));
    draft.sending = { messages, thread: state.thread, typed: box.value };
  }
  if (reported !== (reported = JSON.stringify(draft))) tellHost("draft", draft);
}

function update() {
  const hasMessage = Boolean(box.value.trim() || files.length);
  const stops = (state.running || isRetrying()) && !hasMessage;
  if (document.activeElement === byId(stops ? "send" : "stop")) restoreFocus();
  [byId("send").hidden, byId("stop").hidden] = [stops, !stops];
  byId("send").ariaDisabled = String(!hasMessage);
  box.style.height = "auto";
  if (box.scrollHeight) box.style.height = `${box.scrollHeight}px`;
  reportDraft();
}
onChange(update);
box.addEventListener("input", update);

function setFiles(chosen) {
  files = chosen;
  byId("attached").replaceChildren(
    ...files.map(({ name }, index) => {
      const item = fromTemplate("file");
      item.firstChild.textContent = name;
      Object.assign(item.lastChild, { value: index, ariaLabel: words.removeFile.split("{name}").join(name) });
      return item;
    }),
  );
  update();
}

async function sendOrHandBack(message) {
  showProblem();
  try {
    await send(message);
  } catch (refusal) {
    // Below any that came back just before it.
    const above = `${box.value}\n`.startsWith(`${handedBack}\n`) ? handedBack : "";
    const below = box.value.slice(above && above.length + 1);
    handedBack = [above, message.text].filter(Boolean).join("\n");
    box.value = [handedBack, below].filter(Boolean).join("\n");
    unsure = { ...message, id: refusal.id };
    setFiles([...(message.files ?? []), ...files]);
    showProblem(`${words.notSent} ${refusal.message}`);
  }
}

composer.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!box.value.trim() && !files.length) return;
  if (files.reduce((sum, { size }) => sum + size, 0) > settings.uploadMegabytes * 2 ** 20) return showProblem(words.tooLarge);
  const message = { text: box.value, files, id: unsure.text === box.value ? unsure.id : undefined };
  [box.value, handedBack, unsure, files] = ["", "", {}, []];
  sendOrHandBack(message);
  setFiles([]);
});

box.addEventListener("keydown", (event) => {
  // Safari ends a composition before its Enter arrives, and marks that one with 229.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  composer.requestSubmit();
});

onAction("say", ({ value }) => {
  if (outbox.some(({ text }) => text === value)) return;
  restoreFocus();
  sendOrHandBack({ text: value });
});

onAction("stop", () => {
  if (state.running) post(`/v1/threads/${state.thread}/stop`).catch(({ message }) => showProblem(message));
  else withdraw();
});

onAction("attach", () => picker.click());
picker.addEventListener("change", () => {
  setFiles([...files, ...picker.files]);
  picker.value = "";
});
box.addEventListener("paste", ({ clipboardData }) => {
  // Cells copied from a spreadsheet come with a picture of themselves.
  if (!byId("attach").hidden && !clipboardData.getData("text")) setFiles([...files, ...clipboardData.files]);
});
onAction("detach", ({ value }) => {
  setFiles(files.filter((_, index) => index !== +value));
  box.focus();
});
