// What the offer and the player share.
import { base, words } from "../chat/page.js";

/** Reads JSON under the chat's path. A failure is thrown as a sentence for the person. */
export async function get(path) {
  const response = await fetch(base + path).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!response?.ok) throw new Error(typeof reply?.detail === "string" ? reply.detail : words.unreachable);
  return reply;
}

/** What this tab knows of its tour in this workspace. It outlasts a reload and a change of person. */
const key = (name) => `frontdesk-tour-${name}-${base.split("/").at(-2)}`;
export const recall = (name) => sessionStorage.getItem(key(name));
export function remember(name, value) {
  if (value) sessionStorage.setItem(key(name), value);
  else sessionStorage.removeItem(key(name));
}
