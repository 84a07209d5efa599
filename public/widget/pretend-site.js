// On a pretend website, an element with `data-open-chat` opens the chat.
window.Frontdesk ??= (...call) => (Frontdesk.q ??= []).push(call);
addEventListener("click", (event) => event.target.closest("[data-open-chat]") && Frontdesk("open"));
