// Reading preferences, chosen once and kept on every page. Load it in <head>, without `defer`.
// Any <input> or <select> with data-preference="NAME" shows and changes that preference.
(() => {
  const root = document.documentElement;
  const asks = (feature) => matchMedia(`(${feature})`);
  const prefersDark = asks("prefers-color-scheme: dark");
  const switches = {
    cream: false,
    large: false,
    contrast: asks("prefers-contrast: more").matches,
    calm: asks("prefers-reduced-motion: reduce").matches,
  };
  // The theme shares its key with Chainlit, which reads it too.
  const key = (name) => (name === "theme" ? "vite-ui-theme" : `frontdesk-${name}`);

  function get(name) {
    if (name === "language") return root.lang;
    const saved = localStorage.getItem(key(name));
    if (name in switches) return saved === null ? switches[name] : saved === "true";
    return saved || (name === "theme" ? "system" : "");
  }

  function apply() {
    const dark = get("theme") === "dark" || (get("theme") === "system" && prefersDark.matches);
    root.classList.toggle("dark", dark);
    root.classList.toggle("light", !dark);
    for (const name in switches) root.toggleAttribute(`data-${name}`, get(name));
    if (get("tint")) root.dataset.tint = get("tint");
    else delete root.dataset.tint;
    for (const control of document.querySelectorAll("[data-preference]")) {
      const value = get(control.dataset.preference);
      if (control.type === "checkbox") control.checked = value;
      else if (control.type === "radio") control.checked = control.value === value;
      else control.value = value;
    }
  }

  document.addEventListener("change", ({ target }) => {
    const name = target.dataset?.preference;
    if (name === "language") {
      document.cookie = `frontdesk_language=${target.value}; path=/; max-age=31536000; samesite=lax`;
      location.reload();
    } else if (name) {
      localStorage.setItem(key(name), target.type === "checkbox" ? target.checked : target.value);
      apply();
    }
  });
  document.addEventListener("DOMContentLoaded", apply);
  prefersDark.addEventListener("change", apply);
  addEventListener("storage", apply);
  apply();
})();
