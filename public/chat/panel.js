// The panel beside the chat: the team as it works, or a passage that an answer cites.
import { address, base, onAction, onDraw, onState, state } from "./page.js";

const [panel, team, source, summary, cost, toggle] = ["panel", "team", "source", "summary", "running-cost", "team-button"]
  .map((name) => document.getElementById(`chat-${name}`));
const hasRoom = matchMedia("(min-width: 1200px)");
const opensByItself = () => hasRoom.matches && localStorage.getItem("frontdesk-team") !== "false";
let wantsTeam = opensByItself();
let citation = null; // {id, link}: the passage's template, and what opened it.
let summarised = "";

function draw() {
  source.hidden = !citation;
  team.hidden = Boolean(citation);
  panel.hidden = !citation && !wantsTeam;
  document.getElementById("root").toggleAttribute("data-beside-panel", !panel.hidden);
  toggle.setAttribute("aria-expanded", wantsTeam && !citation);
  summarise();
}

function showTeam(wanted) {
  wantsTeam = wanted;
  citation = null;
  if (hasRoom.matches) localStorage.setItem("frontdesk-team", wanted);
  draw();
}

export function showSource(template, link) {
  if (!template) return;
  source.replaceChildren(template.content.cloneNode(true));
  citation = { id: template.id, link };
  draw();
  source.focus();
}

function close() {
  // An answer that was drawn again has new links.
  const opener = citation?.link.isConnected ? citation.link : document.querySelector(`a[href="#${citation?.id}"]`) ?? toggle;
  if (citation) {
    citation = null;
    draw();
  } else showTeam(false);
  opener.focus();
}

/** The timeline and the chart are fetched only when someone can see them, and the turn has ended. */
async function summarise() {
  if (panel.hidden || state.status === "running") return;
  const wanted = [state.turn, state.status, state.cost, document.documentElement.dataset.depth].join();
  if (wanted === summarised) return;
  summarised = wanted;
  const response = state.turn && (await fetch(address(`${base}/thread/${state.thread}/summary`)).catch(() => null));
  const html = response?.ok ? await response.text() : "";
  if (wanted === summarised) summary.innerHTML = html;
}

onState(({ thread, turn, agents = {}, consulted = [], cost: amount, basis, status }, before) => {
  for (const part of team.querySelectorAll("[data-agent]")) {
    const { agent, from } = part.dataset;
    const used = from ? consulted.some(([asker, asked]) => asker === from && asked === agent) : Object.hasOwn(agents, agent);
    if (used) part.dataset.state = agents[agent];
    else delete part.dataset.state;
  }
  cost.hidden = !amount;
  cost.querySelector("strong").textContent = amount ?? "";
  cost.querySelector("small").textContent = basis ?? "";
  summary.toggleAttribute("data-stale", status === "running");
  if (thread !== before.thread) {
    summary.replaceChildren();
    summarised = "";
  }
  // The next answer has a "Source 1" of its own.
  if (thread !== before.thread || turn !== before.turn) citation = null;
  draw();
});

// The page shows another conversation before the server says so, and for good if it cannot be reached.
onDraw(() => {
  if (!citation || citation.link.isConnected || document.querySelector(`a[href="#${citation.id}"]`)) return;
  citation = null;
  draw();
});

onAction("toggle-panel", () => {
  showTeam(!wantsTeam || Boolean(citation));
  if (wantsTeam && !hasRoom.matches) panel.querySelector("button").focus();
});
// In a narrow window the panel would cover the chat.
hasRoom.addEventListener("change", () => {
  wantsTeam = opensByItself();
  draw();
});
onAction("close-panel", close);
onAction("depth", () => setTimeout(summarise));
panel.addEventListener("keydown", ({ key }) => key === "Escape" && close());
draw();
