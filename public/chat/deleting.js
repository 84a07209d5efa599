// Chainlit does not always leave a conversation that has just been deleted, so the page starts afresh.
const send = window.fetch;

window.fetch = async (address, options) => {
  const [, chat, open] = location.pathname.match(/^(.*)\/thread\/([^/]+)$/) ?? [];
  const response = await send(address, options);
  const deleted = options?.method === "DELETE" && String(address).endsWith("/project/thread") && response.ok;
  if (deleted && open && JSON.parse(options.body).threadId === open) location.assign(chat);
  return response;
};
