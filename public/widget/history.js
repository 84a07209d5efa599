// The visitor's earlier conversations: their list, and which to open on a device that knows none.
import { openThread } from "./conversation.js";
import { outbox } from "./outbox.js";
import { byId, change, fromTemplate, onAction, restoreFocus, settings, showProblem, state, words } from "./page.js";
import { call } from "./server.js";

const RECENT_SECONDS = 24 * 3600;
const [list, more] = ["thread-list", "more"].map(byId);
const moment = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "medium", timeStyle: "short" });

const threadsPage = (query) => call(`/v1/threads?${new URLSearchParams({ workspace: settings.workspace, ...query })}`);

/** A conversation that is with a person comes first, or their reply would go unseen. */
export async function resume() {
  const { data } = await threadsPage();
  const latest = data.find((thread) => thread.hand_off) ?? data.find((thread) => Date.now() / 1000 - thread.updated_at < RECENT_SECONDS);
  if (latest && !state.thread && !outbox.length) openThread(latest.id);
}

function showList(isShown) {
  byId("threads").hidden = !isShown;
  change();
}

function item({ id, title, updated_at, hand_off }) {
  const row = fromTemplate("thread");
  const [name, time, badge] = row.firstChild.children;
  Object.assign(row.firstChild, { value: id, ariaCurrent: id === state.thread ? "true" : null });
  name.textContent = title || words.untitled;
  time.textContent = moment.format(updated_at * 1000);
  badge.hidden = !hand_off;
  return row;
}

async function load(query) {
  const { data, next } = await threadsPage(query);
  const rows = data.map(item);
  if (query) list.append(...rows);
  else list.replaceChildren(...rows);
  more.hidden = !next;
  more.value = next;
  byId("no-threads").hidden = list.children.length > 0;
  showList(true);
  (rows[0]?.firstChild ?? byId("back")).focus();
}

const explain = ({ message }) => showProblem(message);
onAction("history", () => load().catch(explain));
onAction("more", ({ value }) => load({ after: value }).catch(explain));

onAction("back", () => {
  showList(false);
  byId("history").focus();
});

function switchTo(thread) {
  // A message on its way belongs to the conversation that it was typed in.
  if (!outbox.length) openThread(thread);
  showProblem(outbox.length && thread !== state.thread ? words.stillSending : "");
  showList(false);
  restoreFocus();
}
onAction("open-thread", ({ value }) => switchTo(value));
onAction("new", () => switchTo(null));
