// The chat inside the widget's frame. It starts when the loader says who the visitor is.
import { restoreDraft } from "./composer.js";
import { isDrawn, openThread } from "./conversation.js";
import { resume } from "./history.js";
import { onHost, sayReady, tellHost } from "./host.js";
import "./offers.js";
import { outbox } from "./outbox.js";
import { byId, change, onAction, onChange, restoreFocus, settings, showProblem, state, words } from "./page.js";
import { PANEL, call } from "./server.js";

const root = document.documentElement;
/** What this visitor may do: {refusal, uploads, greeting}. Null until the loader has spoken. */
let session = null;
let hasAsked = false;
let isResuming = false;

async function loadSession() {
  hasAsked = true;
  const shown = session.refusal;
  try {
    session = await call(`${PANEL}/session`);
    if (session.refusal !== shown) showProblem(session.refusal);
    change();
  } catch ({ message, mayPass }) {
    if (!mayPass) showProblem(message);
    if (state.lockedOut) hasAsked = false;
  }
}

onHost("session", async ({ token, thread, resume: resumes, draft, draftId, sending, theme, expired }) => {
  const isFirst = !session;
  if (["light", "dark"].includes(theme)) root.dataset.theme = theme;
  if (isFirst) {
    // Until the server has said more, a token is taken to admit them.
    session = token ? { ...settings.anonymous, refusal: "" } : settings.anonymous;
    showProblem(expired ? words.expired : session.refusal);
    isResuming = Boolean(token && resumes && !thread);
  }
  if (!outbox.length) openThread(thread ?? null);
  change({ token: token ?? null });
  if (isFirst) restoreDraft(draft, draftId ?? undefined, sending);
  if (isFirst && isResuming) await resume().catch(() => {}); // The welcome does as well.
  isResuming = false;
  change();
  root.dataset.ready = "";
});

onHost("shown", ({ open, focus }) => {
  change({ open, lockedOut: state.lockedOut && state.open === open });
  if (!open || !focus) return;
  if (byId("threads").hidden) restoreFocus();
  else byId("back").focus();
});

let reported = null;

function reportThread(before) {
  // A thread's figures are unknown until it is drawn, but a new one's id must be kept at once.
  const isKnown = state.thread ? isDrawn() || state.running : before.thread || reported;
  const thread = { id: state.thread, replies: state.replies, withPerson: state.withPerson || state.running };
  if (isKnown && reported !== (reported = JSON.stringify(thread))) tellHost("thread", thread);
}

onChange((before) => {
  if (!session) return;
  const isListing = !byId("threads").hidden;
  byId("log").hidden = isListing;
  byId("welcome").hidden = Boolean(state.thread || outbox.length || isResuming);
  byId("greeting").textContent = session.greeting;
  byId("starters").hidden = Boolean(session.refusal);
  byId("composer").hidden = Boolean(session.refusal) || isListing;
  byId("attach").hidden = !session.uploads;
  byId("new").hidden = !state.thread;
  byId("history").hidden = !state.token;
  byId("person")?.toggleAttribute("hidden", byId("hand-off").hasChildNodes());
  reportThread(before);
  if (before.lockedOut && !state.lockedOut) showProblem(session.refusal);
  if (state.token && !state.lockedOut && !hasAsked) loadSession();
});

onAction("close", () => tellHost("close"));
document.addEventListener("keydown", ({ key, defaultPrevented, isComposing }) => {
  if (key !== "Escape" || defaultPrevented || isComposing) return;
  byId(byId("threads").hidden ? "close" : "back").click();
});

if (parent === window) showProblem(words.notFramed);
else sayReady();
