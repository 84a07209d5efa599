// Hides a page's controls until its scripts have run or failed. Load it in <head>, without `defer`.
// On a slow link, an early press would skip its confirmation, and Enter would press the wrong button.
(() => {
  const root = document.documentElement;

  function showControls() {
    if (!root.hasAttribute("data-loading")) return;
    root.removeAttribute("data-loading");
    document.querySelector('[aria-invalid="true"]')?.focus();
  }

  root.toggleAttribute("data-loading", true);
  document.addEventListener("DOMContentLoaded", showControls);
  // A load that is stopped has no DOMContentLoaded.
  document.addEventListener("readystatechange", () => document.readyState === "complete" && showControls());
})();
