// Follows the open conversation and draws it, without taking the reader's place from them.
import { create, patch, patchChildren } from "./morph.js";
import { announce, backOff, byId, change, onAction, onChange, parse, restoreFocus, showProblem, sleep, state, words } from "./page.js";
import { PANEL, Refusal, events } from "./server.js";

const [log, turns, handOff] = ["log", "turns", "hand-off"].map(byId);
const NEAR = 40; // Pixels from the end that still count as the end.

/** The number of the first turn shown. Null until the conversation has been drawn. */
let first = null;
/** What has been announced, or was there on opening, by the id of its element. */
const told = new Map();
/** Whether the conversation began in this frame, so that even its first drawing is news. */
let isNew = false;

export const isDrawn = () => first !== null;

export function openThread(thread, { begunHere = false } = {}) {
  if (thread === state.thread) return;
  first = null;
  isNew = begunHere;
  told.clear();
  for (const part of [turns, handOff, byId("earlier")]) part.replaceChildren();
  change({ thread, running: begunHere, withPerson: false, replies: 0 });
}

// Scrolling

const isAtEnd = () => log.scrollHeight - log.scrollTop - log.clientHeight < NEAR;

const isInSight = () => state.open && log.clientHeight > 0;
/** The hand-off's card may reach further. */
const seesLastTurnsEnd = () => turns.getBoundingClientRect().bottom < log.getBoundingClientRect().bottom + NEAR;

/** The scroll position that puts this height on the screen at the top. */
const positionOf = (y) => log.scrollTop + y - log.getBoundingClientRect().top;

/** To the end, unless a tall hand-off card would push the last message out of view. */
export function scrollToEnd() {
  log.scrollTop = positionOf(byId("outbox").getBoundingClientRect().bottom) - log.clientHeight / 3;
}

/** To the end, but not past the start of the latest answer, which is read from the top. */
function scrollAlong() {
  const isSending = byId("outbox").querySelector(":scope > :not([hidden])");
  const answer = isSending ? null : turns.lastElementChild?.querySelector(".answer");
  const start = answer ? positionOf(answer.getBoundingClientRect().top) - NEAR : -Infinity;
  const before = log.scrollTop;
  if (start < before - 1) scrollToEnd();
  else log.scrollTop = start;
  log.scrollTop = Math.max(before, log.scrollTop);
}

const offerLatest = () => (byId("latest").hidden = isAtEnd() || !state.thread || log.hidden);
log.addEventListener("scroll", offerLatest, { passive: true });
log.addEventListener("toggle", offerLatest, true);
onAction("latest", () => {
  log.scrollTop = log.scrollHeight;
  log.focus({ preventScroll: true });
});

/** Something came while the conversation was out of sight, where it cannot be scrolled. */
let hasUnseen = false;
let height = 0;

// The composer grows, a phone's keyboard comes and goes, and the panel is closed and opened.
function keepEndInView() {
  const wasAtEnd = log.scrollHeight - log.scrollTop - height < NEAR;
  if (!isInSight()) return;
  if (hasUnseen) scrollToEnd();
  else if (state.thread && wasAtEnd) log.scrollTop = log.scrollHeight;
  [hasUnseen, height] = [false, log.clientHeight];
  offerLatest();
}
new ResizeObserver(keepEndInView).observe(log);
onChange((before) => before.open || keepEndInView());

// Drawing

function drawTurn(html) {
  const [model] = parse(html);
  if (byId(model.id)) return patch(byId(model.id), model);
  const later = [...turns.children].find((turn) => +turn.dataset.number > +model.dataset.number);
  turns.insertBefore(create(model), later ?? null);
}

function draw(update) {
  const [wasDrawn, wasFollowing, focused] = [isDrawn(), seesLastTurnsEnd(), document.activeElement];
  const lengthBefore = log.textContent.length;
  const [oldest, fromTop] = [turns.firstElementChild, turns.firstElementChild?.getBoundingClientRect().top];
  const isBusyHere = log.contains(focused) && focused.matches("input, select, textarea");
  first = update.first;
  update.turns.forEach(drawTurn);
  patchChildren(byId("earlier"), parse(update.earlier));
  patchChildren(handOff, parse(update.hand_off));
  change({ running: update.running, withPerson: update.with_person, replies: update.replies });

  const showsEarlier = oldest && oldest !== turns.firstElementChild;
  const hasChanged = log.textContent.length !== lengthBefore;
  if (showsEarlier) log.scrollTop += oldest.getBoundingClientRect().top - fromTop;
  else if (!isInSight()) hasUnseen ||= hasChanged;
  else if (!wasDrawn && !isNew) scrollToEnd();
  else if (hasChanged && wasFollowing && !isBusyHere) scrollAlong();
  offerLatest();
  if (!focused.isConnected && document.hasFocus()) restoreFocus();
  announceNews({ silently: showsEarlier || (!wasDrawn && !isNew) });
}

/** An answer is announced once, when it is whole, with whatever it asks of the reader. */
function announceNews({ silently }) {
  for (const part of [...turns.children, handOff]) {
    const said = part.querySelectorAll("[data-announce], .chat-form > h3, [data-state=open] > :is(h3, h3 + p)");
    const news = part.dataset.status === "running" ? words.working : [...said].map((each) => each.textContent.trim()).join(" ");
    if (!silently && told.get(part.id) !== news) announce(news);
    told.set(part.id, news);
  }
}

// Following

/** {thread, connection}, while there is one. Aborting the connection ends it. */
let stream = null;

const addressOf = (path) => `${PANEL}/${path}${first ? `?first=${first}` : ""}`;

/**
 * Sends a message or a decision, and gives its receipt. The rest of the reply takes the stream's place
 * until the turn ends, since only the replica that runs a turn has its answer word by word.
 */
export async function startTurn(path, options) {
  const [thread, connection] = [state.thread, new AbortController()];
  const reply = events(addressOf(path), connection.signal, { method: "POST", ...options });
  const { value: receipt } = await reply.next();
  if (!receipt) throw new Refusal(words.unavailable, 0);
  if (state.thread !== thread) {
    connection.abort();
    return receipt;
  }
  follow(receipt.thread, connection, reply);
  openThread(receipt.thread, { begunHere: true });
  keepFollowing();
  return receipt;
}

async function follow(thread, connection = new AbortController(), reply = null) {
  stream?.connection.abort();
  stream = { thread, connection };
  const stopped = connection.signal;
  for (let failures = 0; !stopped.aborted; failures++) {
    try {
      for await (const update of reply ?? events(addressOf(`threads/${encodeURIComponent(thread)}/events`), stopped)) {
        if (stopped.aborted) return;
        failures = 0;
        byId("connection").textContent = "";
        draw(update);
      }
    } catch (error) {
      if ([401, 403].includes(error.status)) return showProblem(error.message);
      if (stopped.aborted) return;
      if (error.status === 404) return openThread(null);
    }
    if (failures && !stopped.aborted) byId("connection").textContent = words.reconnecting;
    if (!reply) await sleep(backOff(failures));
    reply = null;
  }
}

/** A browser allows few connections to one host, so a stream is held only while it has something to show. */
function keepFollowing({ afresh = false } = {}) {
  const expectsNews = state.open || state.withPerson || state.running || !isDrawn();
  const wanted = state.thread && state.token && !state.lockedOut && expectsNews && !document.hidden;
  if (stream && (afresh || !wanted || stream.thread !== state.thread)) {
    stream.connection.abort();
    stream = null;
    byId("connection").textContent = "";
  }
  if (wanted && !stream) follow(state.thread);
}

onChange(() => keepFollowing());
document.addEventListener("visibilitychange", () => keepFollowing());
addEventListener("online", () => keepFollowing({ afresh: true }));

onAction("earlier", ({ value }) => {
  first = +value;
  log.focus({ preventScroll: true });
  keepFollowing({ afresh: true });
});
