// The frame keeps nothing in storage, so its theme follows the system's, unless the host page names one.
// Load it in <head>, without `defer`.
(() => {
  const root = document.documentElement;
  const [dark, contrast, calm] = ["color-scheme: dark", "contrast: more", "reduced-motion: reduce"].map((feature) =>
    matchMedia(`(prefers-${feature})`),
  );

  function apply() {
    root.classList.toggle("dark", root.dataset.theme ? root.dataset.theme === "dark" : dark.matches);
    root.toggleAttribute("data-contrast", contrast.matches);
    root.toggleAttribute("data-calm", calm.matches);
  }
  for (const query of [dark, contrast, calm]) query.addEventListener("change", apply);
  new MutationObserver(apply).observe(root, { attributeFilter: ["data-theme"] });
  apply();
})();
