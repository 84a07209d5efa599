// Choosing a tour: on the first screen, or from the menu's list of all that this person may present.
import { get, onAction, post } from "../chat/page.js";
import { recall, remember } from "./memory.js";

const [offer, back, list, menuItem] = ["offer", "back", "list", "menu-item"].map((name) => document.getElementById(`tour-${name}`));
const [welcome, menu] = ["welcome", "menu"].map((name) => document.getElementById(`chat-${name}`));

welcome.append(offer);
if (recall("address")) Object.assign(back, { href: recall("address"), hidden: false });
// The tour leaves its address again if it is still there.
back.addEventListener("click", () => remember("address", null));

get("/tours").then((found) => {
  offer.firstElementChild.innerHTML = found.offer;
  list.lastElementChild.innerHTML = found.list;
  if (found.list) menu.querySelector("a, h2").before(menuItem);
}, console.warn);

onAction("tour-list", () => {
  menu.hidePopover();
  list.showModal();
});

onAction("tour-begin", async (button) => {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  button.parentElement.querySelector("[role=alert]")?.remove();
  try {
    const { go } = await post("/tours", { scenario: button.dataset.scenario, source: button.value || null });
    remember("playing", false);
    remember("arrival", "focus");
    location.assign(go);
    // Until this page is shown again, or a click while the next one loads would begin a second tour.
    await new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
  } catch (error) {
    button.parentElement.append(Object.assign(document.createElement("p"), { role: "alert", textContent: error.message }));
  }
  button.ariaBusy = null;
});
