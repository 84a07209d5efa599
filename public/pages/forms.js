// Progressive enhancement: every form also works without this script.
(() => {
  // data-confirm, on a form or its button, asks before sending.
  document.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
  });

  // Back loads a page afresh, with a new form_id, and the browser fills in what was typed. Such a form
  // takes the id that it was sent with, so that the server recognizes a resubmission.
  const isFilledIn = (form) =>
    [...form.querySelectorAll("textarea, input:not([type=hidden], [type=password], [type=checkbox])")].some(
      (field) => field.value !== field.defaultValue,
    );
  const [arrival] = performance.getEntriesByType("navigation");
  let sentAs = arrival?.type === "back_forward" ? history.state?.sentAs : null;
  document.addEventListener("submit", ({ target: form }) => {
    const id = form.elements.form_id;
    if (!id) return;
    if (sentAs && isFilledIn(form)) id.value = sentAs;
    sentAs = null;
    history.replaceState({ ...history.state, sentAs: id.value }, "");
  });

  // A form with data-live="ID" is sent as it is typed, and the reply's #ID replaces the page's.
  for (const form of document.querySelectorAll("form[data-live]")) {
    const status = Object.assign(document.createElement("p"), { className: "fd-unseen", role: "status" });
    form.after(status);
    let timer;
    let latest = 0;

    async function refresh() {
      const mine = ++latest;
      const reply = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      const result = page.getElementById(form.dataset.live);
      if (!result || mine !== latest) return;
      document.getElementById(form.dataset.live).replaceWith(result);
      status.textContent = result.querySelector("[data-announce]")?.textContent ?? "";
    }

    form.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(refresh, 200);
    });
  }
})();
