// Hides a page's controls until its scripts have run or failed. Load it in <head>, without `defer`.
// On a slow link, an early press would skip its confirmation, and Enter would press the wrong button.
document.documentElement.dataset.loading = "";
document.addEventListener("DOMContentLoaded", () => {
  delete document.documentElement.dataset.loading;
  document.querySelector('[aria-invalid="true"]')?.focus();
});
