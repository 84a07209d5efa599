// Copies the website's tag. Where the browser refuses, as it does without HTTPS, the tag is left selected.
document.getElementById("copy").addEventListener("click", async ({ target }) => {
  const snippet = document.getElementById("snippet"), status = document.getElementById("copied");
  getSelection().selectAllChildren(snippet);
  try {
    await navigator.clipboard.writeText(snippet.textContent);
    status.textContent = target.dataset.done;
  } catch {
    status.textContent = target.dataset.failed;
  }
});
