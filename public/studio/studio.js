// Progressive enhancement for the Studio: every form also works without it, by reloading the page.
(() => {
  for (const slow of document.querySelectorAll("form[data-slow]")) {
    slow.addEventListener("submit", (event) => event.submitter?.setAttribute("aria-busy", "true"));
  }

  const form = document.getElementById("design");
  if (!form) return;
  const status = Object.assign(document.createElement("p"), { className: "fd-unseen", role: "status" });
  form.after(status);
  let leaving = false;

  // Only the part that was acted on is replaced, so whatever is typed elsewhere meanwhile stays.
  async function refresh(part, button) {
    const body = new FormData(form, button);
    if (button?.value !== "upload") body.delete("upload");
    for (const adder of form.querySelectorAll(".st-adder select")) {
      if (!part.contains(adder)) body.delete(adder.name);
    }
    const focused = document.activeElement?.id;
    const rows = part.querySelectorAll(".st-row").length;
    part.inert = true;
    button?.setAttribute("aria-busy", "true");
    const page = await fetch(form.action, { method: "POST", body, headers: { accept: "text/html" } })
      .then((reply) => reply.text())
      .then((html) => new DOMParser().parseFromString(html, "text/html"), () => null);
    const fresh = page?.getElementById(part.id);
    if (!fresh) return fail(part, button, page?.querySelector("h1")?.textContent);
    const scrolled = [...part.querySelectorAll(".st-documents")].map((list) => list.scrollTop);
    part.replaceWith(fresh);
    fresh.querySelectorAll(".st-documents").forEach((list, index) => list.scrollTo(0, scrolled[index] ?? 0));
    // The form outlives this request, and pressing the same button again later is no repeat.
    form.elements.form_id.value = page.getElementById("design").elements.form_id.value;
    if (page.getElementById("design").hasAttribute("data-unsaved")) form.dataset.unsaved = "";
    const added = fresh.querySelectorAll(".st-row")[rows]?.querySelector("textarea, select, [type=checkbox]");
    const target = added ?? fresh.querySelector("[aria-invalid], [data-attention]") ?? document.getElementById(focused);
    if (document.activeElement === document.body) {
      (target ?? Object.assign(fresh, { tabIndex: -1 })).focus({ preventScroll: !target });
    }
    status.textContent = [...fresh.querySelectorAll("[data-announce]")].at(-1)?.textContent ?? "";
  }

  function fail(part, button, reason) {
    part.inert = false;
    button?.removeAttribute("aria-busy");
    part.querySelector(".st-failed")?.remove();
    const told = { className: "fd-error st-failed", role: "alert", textContent: reason || form.dataset.failed };
    (button?.parentElement ?? part.firstElementChild).after(Object.assign(document.createElement("p"), told));
  }

  // On the window, so that a confirmation has been asked for first.
  window.addEventListener("submit", (event) => {
    if (event.target !== form || event.defaultPrevented) return;
    if (!event.submitter?.hasAttribute("data-partial")) {
      leaving = true;
      event.submitter?.setAttribute("aria-busy", "true");
      return;
    }
    event.preventDefault();
    refresh(event.submitter.closest("[data-part]"), event.submitter);
  });

  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches("input:not([type=file])")) return;
    event.preventDefault();
    document.getElementById(event.target.dataset.enter)?.click();
  });

  form.addEventListener("change", (event) => {
    if (event.target.hasAttribute("data-refresh")) refresh(event.target.closest("[data-part]"));
  });

  form.addEventListener("input", (event) => {
    if (!event.target.closest(".st-upload, .st-inline")) form.dataset.unsaved = "";
    // An error speaks of what the field held before.
    event.target.removeAttribute("aria-invalid");
    document.getElementById(`${event.target.id}-error`)?.remove();
  });

  window.addEventListener("beforeunload", (event) => {
    if (form.hasAttribute("data-unsaved") && !leaving) event.preventDefault();
  });

  // While a base is being indexed. Nothing else is replaced, so typing and chosen files stay.
  async function followIndexing() {
    for (const shown of document.hidden ? [] : form.querySelectorAll("[data-poll]")) {
      const reply = await fetch(shown.dataset.poll).catch(() => null);
      const html = reply?.ok ? await reply.text().catch(() => "") : "";
      const fresh = new DOMParser().parseFromString(html, "text/html").querySelector(".st-index");
      if (!fresh || !shown.isConnected) continue;
      shown.replaceWith(fresh);
      if (!fresh.dataset.poll) status.textContent = fresh.textContent;
    }
    setTimeout(followIndexing, 2000);
  }

  setTimeout(followIndexing, 1000);
})();
