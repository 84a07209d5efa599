// Try it, live: sends the Design form as it is typed, and draws the conversation as the server streams it.
const LINES = "application/x-ndjson";
const design = document.getElementById("design");
const panel = document.getElementById("trial");
const [turns, question, error, news, send, stop] = [
  "trial-turns", "question", "question-error", "trial-news", "send-button", "stop-button",
].map((id) => document.getElementById(id));

// Drawing

const asServed = new WeakMap([...turns.children].map((part) => [part, part.outerHTML]));
const parse = (html) => new DOMParser().parseFromString(html, "text/html").body.firstElementChild;

// An unchanged part stays, with whatever is typed in it. A changed one keeps its open steps and its focus.
function draw(part, before = null) {
  const shown = document.getElementById(part.id);
  if (shown && asServed.get(shown) === part.outerHTML) return;
  asServed.set(part, part.outerHTML);
  if (!shown) return turns.insertBefore(part, before);
  const folds = [...shown.querySelectorAll("details")];
  const focused = folds.findIndex((fold) => fold.firstElementChild === document.activeElement);
  const fresh = part.querySelectorAll("details");
  fresh.forEach((fold, index) => (fold.open ||= folds[index]?.open ?? false));
  shown.replaceWith(part);
  fresh[focused]?.firstElementChild.focus({ preventScroll: true });
}

function drawAll(conversation) {
  const parts = [...conversation.children];
  for (const shown of [...turns.children]) if (!parts.some(({ id }) => id === shown.id)) shown.remove();
  parts.forEach((part, index) => draw(part, turns.children[index]));
}

// The start of the last turn, unless something below it waits for a press.
function showLatest() {
  const last = [...turns.querySelectorAll(".st-turn")].at(-1);
  const waits = last?.querySelector("button") || document.getElementById("trial-hand-off");
  if (last) turns.scrollTop = waits ? turns.scrollHeight : last.offsetTop;
}

function setBusy(busy) {
  const hadFocus = document.activeElement === (busy ? send : stop);
  turns.ariaBusy = busy;
  [send.hidden, stop.hidden] = [busy, !busy];
  if (hadFocus) question.focus({ preventScroll: true });
}

// Sending

async function* post(action, fields = []) {
  const body = new FormData(design);
  // Chosen files wait for Upload or Save, and the form's id is for whichever of those comes next.
  for (const name of ["upload", "form_id"]) body.delete(name);
  for (const [name, value] of [["do", action], ...fields]) body.append(name, value);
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

async function act(action, fields) {
  const mine = ++latest;
  const updates = post(action, fields);
  const typed = action === "try" ? question.value : "";
  let following = true;
  let failure = panel.dataset.failed;
  turns.onwheel = turns.ontouchmove = turns.onkeydown = () => (following = false);
  error.textContent = "";
  setBusy(true);
  try {
    const first = updates.next(); // It reads the message box before this empties it.
    if (typed) question.value = "";
    for (let { value: update } = await first; update && mine === latest; update = (await updates.next()).value) {
      if ("thread" in update) design.elements.trial.value = update.thread;
      if ("error" in update) failure = update.error;
      if (update.conversation) drawAll(parse(update.conversation));
      if (update.turn) draw(parse(update.turn));
      if (following) showLatest();
    }
  } catch {
    // `failure` already says that the server did not answer.
  }
  if (mine !== latest) return;
  setBusy(false);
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

question.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  send.click();
});

showLatest();
if ("running" in turns.dataset) act("follow");
