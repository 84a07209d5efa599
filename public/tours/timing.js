// How long an audience needs to follow a message being typed, and to read what came of it.
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const pace = Number(document.getElementById("tour").dataset.pace);

/** In Latin letters: a Chinese character takes about as long to read as three. */
const length = (text) => text.length + 2 * (text.match(/\p{Script=Han}/gu)?.length ?? 0);

/** The caption is read whole, and the answer skimmed. */
export const readingTime = (caption, answer = "") => pace * (2000 + 40 * length(caption) + Math.min(20 * length(answer), 5000));

export async function typeOut(text, type) {
  const letters = [...text];
  const duration = pace * Math.min(25 * length(text), 1500);
  const isCalm = document.documentElement.hasAttribute("data-calm");
  for (const began = performance.now(); !isCalm && performance.now() - began < duration; await sleep(40)) {
    type(letters.slice(0, (letters.length * (performance.now() - began)) / duration).join(""));
  }
  type(text);
  await sleep(pace * (isCalm ? 1000 : 400));
}
