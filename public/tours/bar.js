// Shows the tour's progress. Its buttons are never replaced, so keyboard focus is kept.
const root = document.documentElement;
const [bar, next, progress, details, fault, news, caption] = ["", "-next", "-progress", "-details", "-fault", "-news", "-caption"]
  .map((name) => document.getElementById(`tour${name}`));

new ResizeObserver(() => root.style.setProperty("--tour-height", `${bar.offsetHeight}px`)).observe(bar);

export function show(tour, { playing, working }) {
  bar.hidden = !tour;
  if (!tour) return root.removeAttribute("data-tour");
  root.dataset.tour = tour.over ? "over" : "going";
  for (const place of bar.querySelectorAll("[data-shows]")) {
    const text = tour[place.dataset.shows] ?? "";
    if (place.textContent !== text) place.textContent = text;
  }
  for (const remedy of bar.querySelectorAll("[data-remedy]")) remedy.hidden = !tour.remedies?.includes(remedy.value);
  for (const name of ["over", "ended", "trouble", "waits"]) bar.toggleAttribute(`data-${name}`, Boolean(tour[name]));
  bar.toggleAttribute("data-playing", playing);
  bar.dataset.at = tour.at ?? "";
  caption.lang = tour.language ?? "";
  details.hidden = !tour.details;
  next.ariaDisabled = working;
  progress.style.width = `${(100 * tour.at) / tour.of || 0}%`;
  announce([tour.place, tour.caption].filter(Boolean).join(". "), tour.hint ?? "");
}

/** Each has a line of its own, so that a new hint does not read the caption out again. */
function announce(...lines) {
  lines.forEach((text, place) => {
    const line = news.children[place] ?? news.appendChild(document.createElement("p"));
    if (line.textContent !== text) line.textContent = text;
  });
}

export const showFault = (sentence) => (fault.textContent = sentence);
export const focusNext = () => next.focus();

/** As a conversation opens, and at its first message, Chainlit draws a new box, which would take the focus from the bar. */
export function keepFocus() {
  const giveBack = ({ target, relatedTarget }) => target.id === "chat-input" && bar.contains(relatedTarget) && relatedTarget.focus();
  const watching = new AbortController();
  document.addEventListener("focusin", giveBack, watching);
  for (const name of ["pointerdown", "keydown"]) document.addEventListener(name, () => watching.abort(), watching);
}
