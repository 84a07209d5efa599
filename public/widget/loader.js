// Runs on the host's page: the launcher, the panel's frame, and who the visitor is. See docs/website.md.
// web/pages/widget_script.py fills in `site` and minifies it. The minifier cannot read nested template literals.
((site) => {
  "use strict";
  const tag = document.currentScript, complain = (...why) => console.error("Frontdesk:", ...why);
  if (!tag) return complain('load this with a script tag that has no type="module".');
  if (window.Frontdesk?.adopt) return window.Frontdesk.adopt(tag);
  const address = new URL(tag.src), server = address.origin, named = tag.dataset.workspace;
  const askForWorkspace = () => complain("the script's address must end in ?workspace=ID.");
  // The server cannot see `data-workspace`, so it may have sent another workspace's script.
  if (named && named !== site.workspace && !address.searchParams.get("workspace")) {
    address.searchParams.set("workspace", named);
    try {
      const again = Object.assign(document.createElement("script"), { src: address, nonce: tag.nonce });
      Object.assign(again.dataset, tag.dataset);
      return tag.after(again);
    } catch { return askForWorkspace(); } // The page requires Trusted Types.
  }
  if (!site.workspace) return askForWorkspace();
  if (!site.words || server !== location.origin && site.origins?.includes(location.origin) === false) {
    return complain(
      `${location.origin} may not show the chat of "${site.workspace}". Check that id, and add this origin to ` +
      "website.origins in its workspace.yaml. Browsers keep this script for five minutes.");
  }

  // What is remembered. `state` is shared by the site's tabs, and holds no customer's token or words.

  const key = `frontdesk:${server}/${site.workspace}`;
  const inMemory = {};
  function read(name, area = "localStorage") {
    try {
      return name in inMemory ? inMemory[name] : JSON.parse(window[area].getItem(`${key}/${name}`));
    } catch { return inMemory[name] = null; }
  }
  function write(name, value, area = "localStorage") {
    try {
      if (value === null) window[area].removeItem(`${key}/${name}`);
      else window[area].setItem(`${key}/${name}`, JSON.stringify(value));
      delete inMemory[name];
    } catch { inMemory[name] = value; }
  }
  const readDraft = () => read("draft", "sessionStorage"), writeDraft = (draft) => write("draft", draft, "sessionStorage");

  // `who` is "" for an anonymous visitor. Each field is stored apart and under its `visit`, so that a late
  // write from another tab cannot undo a sign-out.
  const FIELDS = ["guest", "thread", "watched", "opened"];
  let state;
  function reread() {
    state = { who: "", visit: 0, ...read("person") };
    for (const name of FIELDS) state[name] = read(`${state.visit}/${name}`);
  }
  function save(changes) {
    for (const name in changes) write(`${state.visit}/${name}`, state[name] = changes[name]);
  }

  // Who the visitor is.

  let source = tag.dataset.token, sourceTag = source && tag;
  // Undefined until the host has said; null for nobody.
  let token;
  let identified, answeredBy, merging, refusedToken, questions = 0;
  // Only where storage is refused: a broadcast evicts the site's pages from the back-forward cache.
  const tabs = new BroadcastChannel(key), tellTabs = (...change) => "person" in inMemory && tabs.postMessage(change);

  // A hash of the token's subject, to tell people apart. Only the server trusts a token.
  function personOf(jwt) {
    try {
      const { sub } = JSON.parse(atob(jwt.split(".")[1].replace(/-/g, "+").replace(/_/g, "/")));
      return "#" + [...String(sub)].reduce((hash, c) => Math.imul(hash ^ c.charCodeAt(), 16777619), 1);
    } catch { return ""; }
  }
  // False in a tab that has no token for the person who is now at this browser.
  const isCurrent = () => token !== undefined && (!state.who || state.who === personOf(token));
  const credential = () => (isCurrent() && (state.who ? token : state.guest)) || null;

  function become(who, signOut) {
    reread();
    if (who === state.who && !signOut) return;
    const { left, guest, visit } = state, next = { who, visit: Math.random() };
    if (who && !state.who) next.visit = left?.who === who && !guest ? left.visit : visit;
    else save({ guest: null });
    // A page with no token may be followed by one of the same customer's, so their place is kept.
    if (!who && !signOut) next.left = { who: state.who, visit };
    write("person", next);
    for (const ended of [visit, left?.visit]) {
      if (ended !== next.visit && ended !== next.left?.visit) FIELDS.forEach((name) => write(`${ended}/${name}`, null));
    }
    reread();
  }

  // With `decides`, the host's answer holds for every tab. Otherwise this tab only catches up.
  async function identify(decides) {
    const question = ++questions;
    try {
      const late = () => new Promise((_, reject) => setTimeout(reject, 15000, "It took over 15 seconds."));
      const given = typeof source === "function" ? await Promise.race([source(), late()]) : source;
      if (question !== questions) return identified;
      answeredBy = source;
      token = personOf(given) ? given.trim() : null;
      if (given && !token) complain("the token must be a JWT, as a string. The visitor stays anonymous.");
      if (decides) {
        become(personOf(token));
        tellTabs(personOf(token));
      }
    } catch (error) {
      complain("the token function failed.", error);
      if (question === questions && answeredBy !== source) token = undefined;
    }
    render();
    await merge();
  }
  const ask = (decides) => identified = identify(decides);

  async function call(path, bearer, body) {
    try {
      const response = await fetch(`${server}/v1/${path}`, {
        method: body ? "POST" : "GET",
        credentials: "omit",
        headers: {
          "accept-language": locale,
          ...bearer && { authorization: `Bearer ${bearer}` },
          ...body && { "content-type": "application/json" },
        },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(15000),
      });
      return { ...await response.json().catch(() => null), code: response.status };
    } catch {
      complain(`${server} did not answer. If this page has a content security policy, list it in connect-src.`);
      return { code: 503 };
    }
  }

  function merge() {
    if (!state.who || !state.guest || !credential()) return;
    const { guest } = state;
    return merging ??= call("guests/merge", token, { token: guest }).then(({ code }) => {
      merging = null;
      if (code < 500 && code !== 401 && code !== 429 && state.guest === guest) save({ guest: null });
    });
  }

  function keepDraft(draft) {
    if (isCurrent() && draft?.visit === state.visit) writeDraft({ ...draft, who: state.who, waits: token === refusedToken });
  }

  // A draft that met an expired token is set aside, unseen, until the same customer signs in again.
  // It then returns to the box, and is not sent for them.
  function settleDraft() {
    let draft = readDraft(), aside = read("aside", "sessionStorage");
    if (draft && !(draft.visit === state.visit && [state.who, ""].includes(draft.who))) {
      if (draft.waits && draft.who) aside = { ...draft, sending: undefined };
      writeDraft(draft = null);
    } else if (draft && !draft.who) keepDraft(draft);
    if (aside?.who === state.who && isCurrent()) {
      keepDraft({ ...draft ? { text: aside.text + "\n" + draft.text } : aside, visit: state.visit });
      aside = null;
    }
    write("aside", aside && [state.who, state.left?.who].includes(aside.who) ? aside : null, "sessionStorage");
  }

  async function nextToken(refused) {
    reread();
    if (state.who || !isCurrent()) {
      if (refused) refusedToken = token;
      keepDraft(readDraft());
      const wasSignedIn = state.who;
      if (typeof source === "function") await ask(true);
      // A guest token would begin a new visit, in place of the one that the customer comes back to.
      if (wasSignedIn || state.who || !isCurrent()) {
        return credential() && !(refused && token === refusedToken) ? { token } : { token: null, problem: "expired" };
      }
    } else if (refused) save({ guest: null, thread: null, watched: null });
    if (state.guest) return { token: state.guest };
    const { visit } = state, reply = await call("guests", null, { workspace: site.workspace });
    reread();
    if (reply.token && !state.guest && !state.who && state.visit === visit) save({ guest: reply.token });
    const problem = [401, 403, 404].includes(reply.code) ? "sign-in" : "unavailable";
    return credential() ? { token: credential() } : { token: null, problem, detail: reply.error?.message ?? reply.detail };
  }

  // The launcher and the frame. A constructed style sheet needs no leave from the host's policy.

  function make(name, attributes, ...children) {
    const drawn = name === "svg" || name === "path";
    const node = document.createElementNS(`http://www.w3.org/${drawn ? "2000/svg" : "1999/xhtml"}`, name);
    for (const each in attributes) node.setAttribute(each, attributes[each]);
    node.append(...children);
    return node;
  }
  const icon = (d) => make("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, make("path", { d }));
  const badge = make("b", { "aria-hidden": true }), news = make("div", { role: "status" });
  const launcher = make("button", { id: "launcher", "aria-haspopup": "dialog" },
    icon("M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-7l-5 4v-4a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z"), icon("M6 9l6 6 6-6"), badge);
  const note = make("p", { role: "status" }), cancel = make("button"), waiting = make("section", {}, note, cancel);
  const dialog = make("dialog", {}, waiting);
  const box = make("aside", { popover: "manual", "data-side": tag.dataset.side ?? "right" }, launcher, dialog, news);
  const host = make("frontdesk-chat"), root = host.attachShadow({ mode: "open" }), sheet = new CSSStyleSheet();
  const phone = matchMedia("(max-width: 520px), (max-height: 460px), (max-device-width: 520px)");
  sheet.replaceSync(site.styles);
  root.adoptedStyleSheets = [sheet];
  root.append(box);

  let locale, frame, frameFor, frameState, told = {}, isOpen = false, shownVisit, wantsFocus, opener, announced = 0;
  const language = (wanted) => wanted.toLowerCase().split(/[-_]/)[0];
  const say = (name, count) => {
    const text = site.words[box.lang][name];
    return (text[new Intl.PluralRules(box.lang).select(count)] ?? text.other ?? text)
      .replace("{count}", count).replace("{name}", () => site.name);
  };
  const send = (frontdesk, values) => frameState === "ready" && frame.contentWindow?.postMessage({ frontdesk, ...values }, server);
  const watched = () => isCurrent() ? Object.entries(state.watched ?? {}) : [];

  function dropFrame() {
    frame?.remove();
    frame = frameState = null;
  }

  function addFrame() {
    const added = frame = make("iframe", {
      src: `${server}/widget/${encodeURIComponent(site.workspace)}?locale=${encodeURIComponent(locale)}`,
      title: say("title"),
      allow: "clipboard-write",
      sandbox: "allow-scripts allow-same-origin allow-forms allow-popups allow-popups-to-escape-sandbox allow-downloads",
    });
    frame.onload = () => setTimeout(() => {
      if (frame !== added || frameState) return;
      frameState = "failed";
      complain(`the chat did not load. Check website.origins, and that this page's frame-src, if any, lists ${server}.`);
      render();
    }, 3000);
    dialog.append(frame);
  }

  function sendSession() {
    const mine = isCurrent(), draft = readDraft(), kept = mine && draft?.visit === state.visit && draft;
    told = { token: credential(), thread: mine && state.thread || null };
    send("session", {
      ...told, signedIn: !!state.who || !mine, resume: mine && !!state.who && state.thread === null,
      draft: kept ? kept.text : "", draftId: kept?.id, sending: kept?.sending, theme: tag.dataset.theme,
      expired: !state.who && !!read("aside", "sessionStorage"),
    });
  }

  function render() {
    reread();
    locale = [document.documentElement.lang, ...navigator.languages, site.language]
      .find((each) => Object.hasOwn(site.words, language(each)));
    box.lang = site.words[language(locale)] ? language(locale) : site.language;
    settleDraft();
    const person = [state.who, state.visit, isCurrent(), locale].join();
    if (person !== frameFor) dropFrame();
    frameFor = person;
    if (isOpen && !frame && token !== undefined) addFrame();
    if (frameState === "ready" && isCurrent()) {
      if (told.thread !== (state.thread || null)) sendSession();
      else if (told.token !== credential() && credential()) send("token", { token: told.token = credential() });
      if (isOpen && !document.hidden && state.watched?.[told.thread]?.unread) watch(told.thread, { unread: 0 });
    }
    const unread = watched().reduce((sum, [, each]) => sum + each.unread, 0);
    const replies = unread ? say("unread", unread) : "";
    if (unread !== announced) news.textContent = unread > announced ? replies : "";
    announced = unread;
    badge.hidden = !unread;
    badge.textContent = unread;
    box.ariaLabel = dialog.ariaLabel = say("title");
    launcher.ariaLabel = isOpen ? say("close") : replies || say("title");
    launcher.ariaExpanded = isOpen;
    waiting.hidden = frameState === "ready";
    if (frame) frame.inert = !waiting.hidden;
    note.textContent = say(frameState === "failed" || !frame ? "failed" : "loading");
    cancel.textContent = say("close");
  }

  function fit() {
    const { height, offsetTop, scale } = visualViewport;
    // Undoes the page's `zoom`, and a phone's shrinking of a page that was made for desktops.
    box.style.zoom = 1 / (host.currentCSSZoom ?? 1) / Math.min(scale, 1);
    // A phone's keyboard covers the page without making it shorter.
    dialog.style.cssText = scale === 1 ? `--height: ${height}px; --top: ${offsetTop}px` : "";
  }

  function place() {
    if (!host.isConnected) {
      // A single-page app may replace the body, or restore a copy of it.
      document.querySelector("frontdesk-chat")?.remove();
      dropFrame();
      document.body?.append(host);
      if (!host.isConnected) return;
      box.showPopover?.();
    }
    fit();
    dialog.close();
    // Setting `open` leaves the focus where it is.
    if (isOpen && phone.matches) dialog.showModal();
    else dialog.open = isOpen;
    render();
  }

  function show(open, focus) {
    const hadFocus = document.activeElement === host;
    if (open && !isOpen) opener = hadFocus || document.activeElement === document.body ? null : document.activeElement;
    if (frameState === "failed") dropFrame();
    isOpen = open;
    shownVisit = state.visit;
    wantsFocus = open && focus;
    place();
    if (wantsFocus) (waiting.hidden ? frame : cancel).focus();
    send("shown", { open, focus: wantsFocus });
    if (!open && hadFocus) (opener?.isConnected ? opener : launcher).focus();
  }

  async function open() {
    if (token === undefined) await (identified ?? ask(true));
    if (token === undefined) await ask(true);
    const [thread] = watched().find(([, each]) => each.unread) ?? [];
    save({ opened: phone.matches ? null : Date.now(), ...thread && { thread } });
    show(true, true);
  }

  function close() {
    save({ opened: null });
    show(false);
  }

  // Unread replies.

  function watch(id, { replies, waits, unread }) {
    const { [id]: before, ...others } = state.watched ?? {};
    replies = Math.max(replies ?? 0, before?.replies ?? 0);
    waits ??= before?.waits;
    // The end of a wait is news too: a card was decided, an answer finished, or the assistant is back.
    unread ??= before ? Math.max(before.unread + replies - before.replies, before.waits && !waits) : 0;
    save({ watched: waits || unread ? { ...others, [id]: { replies, waits, unread } } : others });
  }

  let timer;
  async function poll(pause = 3000) {
    clearTimeout(timer);
    timer = setTimeout(poll, pause, Math.min(pause * 1.05, 20000));
    const ids = watched().filter(([id, each]) => each.waits && !(frameState === "ready" && id === told.thread));
    if (document.hidden || !ids.length || !credential()) return;
    await merge();
    const { visit } = state;
    const { code, data } = await call(`threads?workspace=${encodeURIComponent(site.workspace)}&limit=20`, credential());
    reread();
    if (state.visit !== visit) return;
    if (code === 401 && !state.who) save({ guest: null, thread: null, watched: null });
    else if (code === 401 && typeof source === "function") await nextToken(true);
    else if (code === 401) clearTimeout(timer);
    for (const [id] of data ? ids : []) {
      const found = data.find((each) => each.id === id);
      if (found) watch(id, { replies: found.replies, waits: !!found.hand_off || found.status !== "idle" });
      else watch(id, { waits: false, unread: 0 });
    }
    render();
  }

  const fromFrame = {
    async ready(from) {
      await merge();
      if (from !== frame) return;
      const focus = wantsFocus && document.activeElement === host;
      frameState = "ready";
      sendSession();
      render();
      if (focus) frame.focus();
      send("shown", { open: isOpen, focus });
    },
    async "need-token"(from, { refused }) {
      const answer = await nextToken(refused);
      if (from !== frame) return;
      told.token = answer.token ?? credential();
      send("token", answer);
      render();
    },
    thread(_, { id, replies, withPerson }) {
      if (!isCurrent()) return;
      if (id !== told.thread) save({ thread: (told.thread = id) ?? "" });
      if (id) watch(id, { replies, waits: withPerson });
      render();
    },
    draft(_, { text, id, sending }) {
      if (text || sending) keepDraft({ text, id, sending, visit: state.visit });
      else if (isCurrent() && readDraft()?.visit === state.visit) writeDraft(null);
    },
    close,
  };

  const commands = {
    open,
    close,
    token(given) {
      source = given;
      if (started) ask(true).then(follow);
    },
    signOut() {
      questions++;
      source = token = null;
      become("", true);
      tellTabs("", true);
      if (started) follow();
    },
  };
  let started;
  const queue = [...window.Frontdesk?.q ?? []], early = [];
  window.Frontdesk = (name, value) => {
    if (!Object.hasOwn(commands, name)) complain(`"${name}" is not one of: ${Object.keys(commands).join(", ")}.`);
    else if (!started && (name === "open" || name === "close")) early.push(name);
    else commands[name](value);
  };
  // A second tag only brings a token, or the lack of one if its page has replaced the first tag's.
  window.Frontdesk.adopt = (next) => {
    if (!next.dataset.token && (!sourceTag || sourceTag.isConnected)) return;
    sourceTag = next;
    commands.token(next.dataset.token);
  };
  for (const each of queue) window.Frontdesk(...each);

  // Catches up with what another tab, or a later page, has done.
  function follow() {
    const before = state.who;
    reread();
    if (state.who && state.who !== before && !isCurrent() && typeof source === "function") ask(false).then(follow);
    const open = phone.matches ? isOpen && shownVisit === state.visit : !!state.opened && isCurrent();
    if (open !== isOpen && !(open && document.hidden)) show(open);
    render();
  }

  async function start() {
    started = true;
    reread();
    const known = read("person") || state.guest || state.opened;
    if (state.opened) save({ opened: Date.now() - state.opened < 30 * 60000 ? Date.now() : null });
    launcher.onclick = () => isOpen ? close() : open();
    cancel.onclick = dialog.oncancel = close;
    box.addEventListener("keydown", (event) => event.key === "Escape" && isOpen && close());
    phone.onchange = place;
    visualViewport.addEventListener("resize", fit);
    addEventListener("load", fit);
    addEventListener("message", ({ origin, source, data }) => {
      if (origin !== server || !frame || source !== frame.contentWindow) return;
      const from = frame;
      render();
      if (from === frame && Object.hasOwn(fromFrame, data?.frontdesk)) fromFrame[data.frontdesk](from, data);
    });
    addEventListener("storage", (event) => (event.key ?? key).startsWith(key) && follow());
    tabs.onmessage = ({ data }) => {
      become(...data);
      follow();
    };
    // The back button may restore this page as it was left.
    addEventListener("pagehide", () => {
      dropFrame();
      if (typeof source === "function") token = undefined;
    });
    addEventListener("pageshow", (event) => event.persisted && (token === undefined ? ask(true).then(follow) : follow()));
    document.addEventListener("visibilitychange", () => document.hidden || (follow(), poll()));
    new MutationObserver(() => host.isConnected || place()).observe(document, { childList: true, subtree: true });
    new MutationObserver(render).observe(document.documentElement, { attributeFilter: ["lang"] });
    place();
    // The back button may bring a cached page, with the token of someone who has since signed out.
    // Up to 300 bytes are only headers, as when the site answers 304.
    const [arrival] = performance.getEntriesByType("navigation");
    const cached = known && arrival?.type === "back_forward" && !(arrival.transferSize > 300);
    if (typeof source !== "function") await ask(!cached);
    else if (known) await ask(true);
    follow();
    for (const name of early) await commands[name]();
    poll();
  }
  // The page's own scripts come first, as one of them may give the token.
  if (document.readyState === "complete" || performance.getEntriesByType("navigation")[0]?.domContentLoadedEventStart) start();
  else document.addEventListener("DOMContentLoaded", start);
})(SITE);
