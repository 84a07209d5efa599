"""A guided tour in a real browser, as a presenter drives it."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.browser import Chat, find_chromium
from tests.support.server import Server

LOCALES = {"hotel": "en-US", "litoral": "es-AR", "reservo": "es-ES", "bookshop": "zh-CN", "analyst": "en-US"}
_GLANCE = 2_500
_WHOLE_TOUR = 180_000


class TourChat(Chat):
    def __init__(self, page, server, workspace, person=None):
        super().__init__(page, server, workspace, person)
        self.bar, self.next, self.caption, self.hint = (
            page.locator(f"#tour{part}") for part in ("", "-next", "-caption", "-hint")
        )

    def begin(self):
        """From the first screen."""
        self.page.click(".tour-invitation")
        self.wait_for_step(0)

    def wait_for_step(self, number):
        expect(
            self.page.locator(f'#tour[data-at="{number}"] #tour-next[aria-disabled=false]')
        ).to_be_visible()

    def go_on(self, to):
        self.next.click()
        self.wait_for_step(to)

    def press(self, label):
        self.bar.get_by_role("button", name=label).click()

    def has(self, state):
        """`ended`, `waits`, `trouble`, `playing` or `over`."""
        return self.bar.get_attribute(f"data-{state}") is not None

    def play_to_the_end(self):
        """On auto-play from the first screen, taking a few seconds over each approval card."""
        self.begin()
        self.page.wait_for_timeout(_GLANCE)
        self.page.click("#tour-play")
        held = self.page.locator("#tour:is([data-waits], [data-ended], [data-trouble])")
        while True:
            held.wait_for(timeout=_WHOLE_TOUR)
            assert not self.has("trouble"), self.bar.text_content()
            if self.has("ended"):
                return
            self.page.wait_for_timeout(2 * _GLANCE)
            self.page.click('.chat-decision [value="approve"]')
            expect(self.bar).not_to_have_attribute("data-waits", "")


@contextmanager
def presenting(home, *demos):
    """For scripts: a server at the ordinary pace, and a way to open each demo in its own language."""
    with Server(home, *demos, env={"FRONTDESK_OFFLINE_PACE": "1"}) as server, sync_playwright() as playwright:
        expect.set_options(timeout=_WHOLE_TOUR)
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright))
        yield lambda demo, size: TourChat(
            browser.new_page(viewport=size, locale=LOCALES.get(demo, "en-US")), server, demo
        )
