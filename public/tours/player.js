// Plays the tour that this conversation belongs to. The server tracks the position; the page does the timing.
import { stayIfDeleted } from "../chat/connection.js";
import { base, get, onAction, onState, post, state, type } from "../chat/page.js";
import { focusNext, keepFocus, show, showFault } from "./bar.js";
import { keepInView } from "./scroll.js";
import { recall, remember } from "./memory.js";
import { readingTime, typeOut } from "./timing.js";

let tour = null;
let acting = false;
let asked = 0;
let timer;

const path = () => `/thread/${state.thread}/tour`;
const playing = () => Boolean(recall("playing"));
const working = () => acting || Boolean(tour?.busy) || state.status === "running" || isBehind();

/** HTTP may report a move's end before the socket has delivered its turn. */
function isBehind() {
  const latest = tour?.latest;
  return Boolean(latest) && (latest.id === state.turn ? latest.status !== state.status : latest.number > (state.turns ?? 0));
}

function draw() {
  if (tour && (tour.trouble || tour.ended)) remember("playing", false);
  show(tour, { playing: playing(), working: working() });
  clearTimeout(timer);
  if (tour && playing() && !working() && !tour.waits) timer = setTimeout(goOn, readingTime(tour.caption, state.news));
}

/** Applies the server's tour state, and waits for a running move to end. Only the latest call counts. */
async function follow(request) {
  const mine = ++asked;
  try {
    for (let reply = await request; mine === asked; reply = await get(`${path()}?wait=true`)) {
      if (reply?.busy || reply?.at !== tour?.at) keepInView(Boolean(reply?.at));
      tour = reply;
      showFault("");
      draw();
      if (!tour?.busy) return arrive();
    }
  } catch (error) {
    if (mine === asked) fail(error);
  }
}

function fail(error) {
  remember("playing", false);
  if (tour) tour.busy = false;
  showFault(error.message);
  draw();
}

/** Finishes what was begun on the page before this one. */
function arrive() {
  if (!tour) return;
  remember("address", !tour.over && location.pathname);
  const pending = recall("arrival");
  remember("arrival", null);
  if (pending) {
    focusNext();
    keepFocus();
  }
  if (pending === "next") goOn();
}

async function send(command, before) {
  if (acting) return;
  acting = true;
  stayIfDeleted(true); // Leaving or restarting deletes this conversation, and the reply says where to go.
  draw();
  const [thread, request] = [state.thread, { do: command, at: tour.at }];
  try {
    await before?.();
    if (thread !== state.thread) return;
    const reply = await post(path(), request);
    if (!reply.go) return void follow(reply);
    remember("arrival", { turn: "next", restart: "focus" }[command]);
    remember("address", null);
    location.assign(reply.go);
    await new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
  } catch (error) {
    fail(error);
  } finally {
    acting = false;
    stayIfDeleted(false);
    queueMicrotask(draw);
  }
}

function goOn() {
  if (!tour || tour.over || tour.ended || working()) return;
  if (tour.elsewhere) send("turn");
  else send("next", tour.types && typeMessage);
}

/** Only for show: the server sends the scenario's own words. What someone was typing is given back. */
async function typeMessage() {
  const draft = document.getElementById("chat-input").value;
  const composer = document.getElementById("message-composer");
  if (!state.turn) keepFocus();
  composer.inert = true;
  try {
    await typeOut(tour.types, type);
    type(draft);
  } finally {
    composer.inert = false;
  }
}

function setPlaying(wanted) {
  remember("playing", wanted);
  draw();
}

onState(({ thread, turn, status }, before) => {
  const isOther = thread !== before.thread;
  if (isOther) {
    tour = null;
    keepInView(false);
  }
  draw();
  if (!thread) asked++;
  else if (isOther || (tour && (turn !== before.turn || status !== before.status))) follow(get(path()));
});

onAction("tour-next", () => (tour.ended ? send("leave") : goOn()));
onAction("tour-play", () => {
  setPlaying(!playing());
  if (playing() && !tour.waits) goOn();
});
onAction("tour", ({ value }) => {
  setPlaying(false);
  if (tour.over) return location.assign(base);
  if (value !== "leave") focusNext();
  send(value);
});

// Typing a question of one's own, or in a form, pauses the tour.
document.addEventListener("input", ({ isTrusted, target }) => isTrusted && target.matches("#chat-input, .fd-field *") && setPlaying(false));

// A presenter's clicker sends one of these.
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select") || (event.target.matches("textarea") && event.target.value);
  const isAside = event.target.closest("dialog, [role=dialog], [popover], pre, #chat-panel");
  const isChord = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (!tour || tour.over || isTyping || isAside || isChord || !["PageDown", "ArrowRight"].includes(event.key)) return;
  event.preventDefault();
  goOn();
});
