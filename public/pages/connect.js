// Connect a model. The forms also work without this script.
(() => {
  const { provider, address, model, typed } = document.querySelector("form[data-working]").elements;

  if (provider) {
    const showUsualAddress = () => {
      const chosen = provider.selectedOptions[0].dataset;
      address.placeholder = chosen.address;
      document.getElementById("address-hint").textContent = chosen.hint;
    };
    showUsualAddress();
    provider.addEventListener("change", () => {
      address.value = ""; // One provider's key must not go to the address that was typed for another.
      showUsualAddress();
    });
  }

  // A typed name comes first, so it must not outlast a choice from the list.
  model?.addEventListener("change", () => (typed.value = ""));

  // A local model may take a minute to load.
  document.addEventListener("submit", ({ target: form }) => {
    if (form.dataset.working) form.querySelector('[role="status"]').textContent = form.dataset.working;
  });
})();
