// What this tab knows of its tour in this workspace. It outlasts a reload and a change of person.
import { base } from "../chat/page.js";

const key = (name) => `frontdesk-tour-${name}-${base.split("/").at(-2)}`;
export const recall = (name) => sessionStorage.getItem(key(name));
export function remember(name, value) {
  if (value) sessionStorage.setItem(key(name), value);
  else sessionStorage.removeItem(key(name));
}
