// A key or a link is longer than its box, so it is selected whole, ready to copy.
for (const secret of document.querySelectorAll(".people-secret input")) {
  secret.addEventListener("click", () => secret.select());
  secret.select();
}
