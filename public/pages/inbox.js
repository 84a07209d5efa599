// Keeps the inbox up to date without touching what is being typed.

const SILENCE = 45_000; // The server sends a heartbeat every 15 seconds.
const inbox = document.getElementById("inbox");
const connection = document.getElementById("connection");
const outcome = document.getElementById("outcome");

// Drafts

const draftKey = (field) => `frontdesk-draft/${inbox.dataset.person}/${field.dataset.draft}`;

function restoreDrafts() {
  for (const field of inbox.querySelectorAll("[data-draft]")) field.value ||= sessionStorage.getItem(draftKey(field)) ?? "";
}

function saveDraft(field) {
  if (field.value) sessionStorage.setItem(draftKey(field), field.value);
  else sessionStorage.removeItem(draftKey(field));
}

inbox.addEventListener("input", (event) => saveDraft(event.target));

// Updates

const asServed = new WeakMap();

function remember(part) {
  if ("parts" in part.dataset) [...part.children].forEach(remember);
  else asServed.set(part, part.outerHTML);
  return part;
}

// Parts keep their order, so one that has not changed is never moved, and keeps its focus and caret.
function update(whole, fresh) {
  const wanted = [...fresh.children];
  for (const part of [...whole.children]) if (!wanted.some(({ id }) => id === part.id)) part.remove();
  wanted.forEach((part, index) => {
    const shown = document.getElementById(part.id);
    if (!shown) whole.insertBefore(remember(part), whole.children[index] ?? null);
    else if ("parts" in part.dataset) update(shown, part);
    else if (asServed.get(shown) !== part.outerHTML) replace(shown, remember(part));
  });
}

function replace(shown, part) {
  const folds = shown.querySelectorAll("details");
  const focused = document.activeElement === shown;
  part.querySelectorAll("details").forEach((fold, index) => (fold.open = folds[index]?.open ?? fold.open));
  shown.replaceWith(part);
  if (focused) part.focus();
}

const cards = () => [...inbox.querySelectorAll(".inbox-approval")];

// A card that has just slid under the pointer must not take a click that was meant for another.
function settle(card) {
  card.style.pointerEvents = "none";
  setTimeout(() => (card.style.pointerEvents = ""), 700);
}

function showLatest() {
  const messages = document.getElementById("messages");
  for (const pane of [messages, document.querySelector("#brief details p")]) pane?.scrollTo(0, pane.scrollHeight);
}

async function fetchAndUpdate() {
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(SILENCE) });
  if (reply.status === 401 || reply.status === 403) tell((await reply.json()).detail, "bad");
  if (!reply.ok) throw new Error(reply.statusText);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const messages = document.getElementById("messages");
  const following = !messages || messages.scrollHeight - messages.scrollTop - messages.clientHeight < 40;
  const places = new Map(cards().map((card) => [card, card.offsetTop]));
  update(inbox, page.getElementById("inbox"));
  for (const card of cards()) if (places.get(card) !== card.offsetTop) settle(card);
  document.title = page.title;
  restoreDrafts();
  if (following) showLatest();
}

let refreshing = null;
let stale = false;
let listening = false;

function refresh() {
  stale = true;
  refreshing ??= (async () => {
    try {
      while (stale) {
        stale = false;
        await fetchAndUpdate();
      }
      showConnection(listening ? "live" : "lost");
    } catch {
      showConnection("lost");
    }
    refreshing = null;
  })();
  return refreshing;
}

// The connection

function showConnection(state) {
  if (connection.dataset.state === state) return;
  connection.dataset.state = state;
  connection.textContent = connection.dataset[state];
}

function connect(wait = 500) {
  const socket = new WebSocket(location.origin.replace("http", "ws") + connection.dataset.news);
  let silence = setTimeout(tryAgain, SILENCE);

  function tryAgain() {
    clearTimeout(silence);
    socket.onmessage = socket.onclose = null;
    socket.close();
    listening = false;
    showConnection("lost");
    refresh(); // A socket cannot say why it was refused, but the page can.
    setTimeout(connect, wait, Math.min(2 * wait, 4000));
  }

  socket.onclose = tryAgain;
  socket.onmessage = () => {
    wait = 500;
    listening = true;
    clearTimeout(silence);
    silence = setTimeout(tryAgain, SILENCE);
    refresh();
  };
}

// Forms

let fading;

function tell(sentence, tone) {
  outcome.className = sentence ? `fd-notice fd-${tone}` : "";
  outcome.textContent = sentence;
  clearTimeout(fading);
  if (tone === "good") fading = setTimeout(tell, 5000, "");
}

async function send(form, button) {
  const field = "sendsDraft" in button.dataset ? form.querySelector("[data-draft]") : null;
  const sent = field?.value;
  const body = new URLSearchParams(new FormData(form, button));
  // A reply keeps its key until the server confirms it, so that sending it again cannot show it twice.
  const pinned = body.has("key") && `${draftKey(field)}/key`;
  if (pinned) body.set("key", (sessionStorage[pinned] ??= body.get("key")));
  const reply = await fetch(form.action, { method: "POST", body, headers: { accept: "application/json" } });
  const { done, detail, tone = "good" } = await reply.json();
  if (!done) return tell(detail, "bad");
  if (pinned) sessionStorage.removeItem(pinned);
  if (field?.value.startsWith(sent)) {
    field.value = field.value.slice(sent.length); // They may have typed on meanwhile.
    saveDraft(field);
  }
  tell(done, tone);
  await refresh();
  if (form.id === "composer") showLatest();
  if (form.id === "composer" || button.value === "claim") document.getElementById("reply").focus();
}

// The page may change between the two halves of a double click, and put another button under the second.
inbox.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

inbox.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  tell("");
  await send(form, event.submitter).catch(() => tell(outcome.dataset.unsure, "bad"));
  form.ariaBusy = null;
});

inbox.addEventListener("keydown", (event) => {
  if (event.target.id === "reply" && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    document.getElementById("send")?.click();
  }
});

outcome.addEventListener("click", () => tell(""));

remember(inbox);
restoreDrafts();
showLatest();
connect();
