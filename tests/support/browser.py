"""Real Chromium, and the chat as a person drives it. Tests that use it are plain `def`, not `async def`."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

PROJECTOR = {"width": 1280, "height": 720}
PHONE = {"width": 390, "height": 844}
_PATIENCE = 45_000
_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")


def find_chromium(playwright):
    installed = (*map(shutil.which, _NAMES), playwright.chromium.executable_path)
    return next((path for path in installed if path and Path(path).exists()), None)


@pytest.fixture(scope="module")
def browser():
    """One per module, as Playwright holds an event loop that would stand in the way of async tests."""
    with sync_playwright() as playwright:
        path = find_chromium(playwright)
        if path is None:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up("No Chromium is installed. Get one with: uv run playwright install chromium")
        expect.set_options(timeout=_PATIENCE)
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """Each call is another person's browser. A script error or a request to another host fails the test."""
    contexts, faults = [], []

    def note_other_hosts(response):
        if not response.url.startswith(("http://127.0.0.1", "http://localhost", "data:", "blob:")):
            faults.append(f"A request left the machine: {response.url}")

    def note_failure(request):
        if request.failure != "csp":
            note_other_hosts(request)

    def open_page(**options):
        context = browser.new_context(**{"viewport": PROJECTOR, "locale": "en-US", **options})
        context.set_default_timeout(_PATIENCE)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("response", note_other_hosts)
        context.on("requestfailed", note_failure)
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


class Chat:
    """`Chat(new_page(), server, "hotel").ask("…")`. `frames` is all that the socket has brought."""

    def __init__(self, page, server, workspace=None, person=None):
        self.page = page
        self.frames = []
        page.on(
            "websocket", lambda socket: socket.on("framereceived", lambda frame: self.frames.append(frame))
        )
        page.goto("/".join(filter(None, (server.url, workspace and "chat", workspace, person))))
        self.wait_until_ready()

    @property
    def answers(self):
        return self.page.locator('[id^="step-answer-"]')

    def wait_until_ready(self):
        expect(self.page.locator("html[data-status]")).to_be_attached()
        expect(self.page.locator("#chat-input")).to_be_visible()

    def send(self, text):
        self.page.fill("#chat-input", text)
        self.page.click("#chat-submit")

    def ask(self, text):
        """Waits for the turn to end or pause, and returns its answer."""
        root = self.page.locator("html")
        before = root.get_attribute("data-turn")
        self.send(text)
        while True:
            expect(root).not_to_have_attribute("data-turn", before)
            expect(root).not_to_have_attribute("data-status", "running")
            state = self.page.evaluate("import('/public/chat/page.js').then(({ state }) => state)")
            if state.get("notice"):  # Such as a hand-back, which was on its way as the message was typed.
                before = state["turn"]
            elif state["status"] != "running":
                return self.page.locator(f"#step-answer-{state['turn']}")

    def step(self, heading):
        """The last step whose heading has these words."""
        title = self.page.locator(':is(button, p)[id^="step-"]', has_text=heading).last
        return title.locator("xpath=ancestor::*[@data-step-type][1]")

    def open(self, heading):
        step = self.step(heading)
        step.locator("h3 > button").first.click()
        return step

    def reload(self):
        self.page.reload()
        self.wait_until_ready()
