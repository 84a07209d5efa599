"""A company's site on a second origin, and the widget on it as a visitor drives it.

Frontdesk is at 127.0.0.1 and the site at localhost, so to a browser they are different sites.
"""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

STRICT = (
    "default-src 'none'; script-src 'nonce-abc' 'strict-dynamic'; style-src 'self'; base-uri 'none'; "
    "frame-src {chat}; connect-src 'self' {chat}; require-trusted-types-for 'script'; trusted-types 'none'"
)
STUB = "window.Frontdesk ??= (...call) => (Frontdesk.q ??= []).push(call);"
_KINDS = {"css": "text/css", "js": "text/javascript"}


class HostSite:
    """List `site.url` in the workspace's origins, start Frontdesk, then `site.embed(server.url, "shop")`.

    Any path is a page with the tag, which has `data-token` while `site.token` is set. `/token` gives
    `site.renewal`. `site.files` overrides paths, with text such as `site.page(head=…)`.
    """

    def __init__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.site = self
        self.url = f"http://localhost:{self._http.server_port}"
        self.chat = self.workspace = None
        self.reset()

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def reset(self):
        self.token, self.renewal, self.files, self.policy = None, "", {}, STRICT
        self.paths, self.headers = [], {}

    def embed(self, chat, workspace):
        self.chat, self.workspace = chat, workspace

    def tag(self, attributes=""):
        token = f'data-token="{self.token}"' if self.token else ""
        address = f"{self.chat}/widget.js?workspace={self.workspace}"
        return f'<script nonce="abc" src="{address}" {token} {attributes} async></script>'

    def page(self, head="", body=None, script="", lang="en"):
        """`body` takes the tag's place. `script` runs before the loader, and may call `Frontdesk`."""
        early = f'<script nonce="abc">{STUB}{script}</script>' if script else ""
        return f"""<!doctype html><html lang="{lang}"><head><meta charset="utf-8"><title>Shop</title>
            <meta name="viewport" content="width=device-width, initial-scale=1">{early}{head}</head>
            <body><main><h1>Shop</h1><p><a href="/other">Another page</a></p>
            <button id="help">Help</button></main>{self.tag() if body is None else body}</body></html>"""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # Chromium ignores an ETag in HTTP/1.0.

    def do_GET(self):
        site, path = self.server.site, self.path.partition("?")[0]
        site.paths.append(self.path)
        text = site.renewal if path == "/token" else site.files.get(path) or site.page()
        is_unchanged = self.headers.get("if-none-match", "") == site.headers.get("etag")
        self.send_response(304 if is_unchanged else 200)
        self.send_header("content-type", _KINDS.get(path.rpartition(".")[2], "text/html"))
        self.send_header("content-security-policy", site.policy.format(chat=site.chat))
        for header in (*site.headers.items(), ("connection", "close")):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"" if is_unchanged else text.encode())

    def log_message(self, *_):
        pass


class Widget:
    """`Widget(new_page(), site.url).open().ask("…")`, with third-party cookies blocked.

    `panel` locates inside the frame, `errors` holds the console's, and `requests` every address asked for.
    """

    def __init__(self, page, address):
        self.page = page
        self.errors, self.requests = [], []
        controls = ("enableThirdPartyCookieRestriction", "disableThirdPartyCookieMetadata")
        devtools = page.context.new_cdp_session(page)
        devtools.send("Network.enable")
        devtools.send(
            "Network.setCookieControls", dict.fromkeys((*controls, "disableThirdPartyCookieHeuristics"), True)
        )
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.on("request", lambda request: self.requests.append(request.url))
        self.launcher = page.locator("frontdesk-chat #launcher")
        self.badge = self.launcher.locator("b")
        self.dialog = page.locator("frontdesk-chat dialog")
        self.panel = page.frame_locator("frontdesk-chat iframe")
        self.composer = self.panel.locator("#message")
        self.answers = self.panel.locator(".answer")
        page.goto(address)

    @property
    def frame(self):
        """For `evaluate`, and for axe."""
        return self.page.locator("frontdesk-chat iframe").element_handle().content_frame()

    def open(self):
        self.launcher.click()
        return self.ready()

    def ready(self):
        expect(self.panel.locator("html[data-ready]")).to_be_attached()
        # Until a new frame has been painted, Chromium gives its clicks to the page around it.
        for each in (self.frame, self.page):
            each.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return self

    def close(self):
        self.panel.locator("#close").click()
        expect(self.dialog).to_be_hidden()

    def send(self, text):
        self.composer.fill(text)
        self.panel.locator("#send").click()

    def ask(self, text):
        """Waits for the turn to end or pause, and returns it."""
        turns = self.panel.locator(".turn")
        turn = turns.nth(turns.count())
        self.send(text)
        expect(turn).to_be_attached()
        expect(turn).not_to_have_attribute("data-status", "running")
        return turn

    def call(self, *command):
        self.page.evaluate("(command) => Frontdesk(...command)", list(command))
