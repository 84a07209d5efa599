// Messages on their way. Each is tried until the server takes it or refuses it, always under the same id.
import { isDrawn, openThread, scrollToEnd, startTurn } from "./conversation.js";
import { backOff, byId, change, fromTemplate, onChange, sleep, state, words } from "./page.js";
import { Refusal } from "./server.js";

export const PATIENCE_SECONDS = 90;
const REPLY_SECONDS = 120;
const UPLOAD_SECONDS = 1800;

/** Those that the server has not taken yet, oldest first: {id, text, files, sentAt}. */
export const outbox = [];
/** Each shows as a bubble until its turn is on the page. */
const bubbles = new Map();
let lastDelivery = Promise.resolve();

// Not randomUUID, which a page without HTTPS lacks.
const newId = () => [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** Rejects with a Refusal if it was not taken. Its `id` is then the one to use for the same text. */
export function send({ text, files = [], id = newId(), sentAt = Date.now() }) {
  const message = { id, text, files, sentAt };
  const bubble = fromTemplate("pending");
  bubble.firstChild.textContent = [text, ...files.map(({ name }) => name)].join("\n").trim();
  bubble.lastChild.textContent = words.sending;
  byId("outbox").append(bubble);
  bubbles.set(message, bubble);
  outbox.push(message);
  change();
  scrollToEnd();
  const delivery = lastDelivery.then(() => deliver(message, bubble)).finally(() => {
    outbox.splice(outbox.indexOf(message), 1);
    change();
  });
  lastDelivery = delivery.catch(() => {});
  return delivery;
}

export const isRetrying = () => outbox.some((message) => message.hasFailed);

/** Gives up on each message before its next try. A try that is under way may still succeed. */
export function withdraw() {
  for (const message of outbox) {
    message.isWithdrawn = true;
    message.wake?.();
  }
}

/** Noted as a message leaves. One more afterwards is that message. */
const askedCount = () => byId("turns").querySelectorAll(".asked").length;

async function deliver(message, bubble) {
  let firstFailure = null;
  for (let failures = 0; ; failures++) {
    // A conversation takes one message at a time.
    while (state.running && !state.lockedOut && !document.hidden) await sleep(0.1);
    if (message.isWithdrawn) throw Object.assign(new Refusal("", 0), { id: message.id });
    try {
      return await sendOnce(message);
    } catch (refusal) {
      const isGone = refusal.code === "no_thread" && state.thread;
      if (isGone) openThread(null);
      if (!refusal.mayPass) message.askedBefore = undefined;
      firstFailure ??= Date.now();
      const deadline = firstFailure + PATIENCE_SECONDS * 1000;
      if (Date.now() > deadline || !(refusal.mayPass || isGone || refusal.code === "still_answering")) {
        // A turn that lost its message has used the id up.
        throw Object.assign(refusal, { id: refusal.code === "went_wrong" ? undefined : message.id });
      }
      const note = refusal.code === "busy" ? words.waiting : words.retrying;
      // Only if it differs, or a screen reader would say it at each try.
      if (refusal.mayPass && bubble.lastChild.textContent !== note) bubble.lastChild.textContent = note;
      message.hasFailed = true;
      change();
      const withdrawn = new Promise((resolve) => (message.wake = resolve));
      if (!message.isWithdrawn) await Promise.race([withdrawn, sleep(Math.max(backOff(failures), refusal.retryAfter))]);
    }
  }
}

async function sendOnce(message) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ id: message.id, text: message.text, thread: state.thread ?? "" })) body.set(name, value);
  for (const file of message.files) body.append("files", file);
  if (isDrawn() || !state.thread) message.askedBefore ??= askedCount();
  const receipt = await startTurn("messages", { body, patience: message.files.length ? UPLOAD_SECONDS : REPLY_SECONDS });
  Object.assign(message, { turn: receipt.turn, thread: receipt.thread });
  if (receipt.send_again) throw new Refusal("", 409, "went_wrong");
}

onChange(() => {
  for (const [message, bubble] of bubbles) {
    const isWaiting = outbox.includes(message);
    const turn = message.turn && byId(`turn-${message.turn}`);
    const isShown = turn && (turn.querySelector(".asked") || turn.dataset.status !== "running");
    // The stream may bring the turn before the reply that names it.
    bubble.hidden = isWaiting && askedCount() > message.askedBefore;
    if (!isWaiting && (isShown || message.thread !== state.thread)) {
      bubble.remove();
      bubbles.delete(message);
    }
  }
});
