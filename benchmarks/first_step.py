"""From pressing Send to seeing the first step, in Chromium: an empty conversation beside a long one.

    uv run python -m benchmarks.first_step [--turns 100]

The first demo's first starter is asked again and again of the offline stand-in, with no pauses. It also
prints the server's memory when idle.
"""

import argparse
import statistics
import tempfile

import psutil
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import PROJECTOR, Chat, find_chromium
from tests.support.server import ChatSocket, Server

SAMPLES = 10
STOPWATCH = """() => {
  const steps = () => [...document.querySelectorAll('[data-step-type="tool"]')];
  const before = new Set(steps());
  window.firstStep = new Promise((done) => addEventListener("click", () => {
    const sent = performance.now();
    const look = () => steps().some((step) => !before.has(step))
      ? done(performance.now() - sent) : requestAnimationFrame(look);
    look();
  }, {once: true, capture: true}));
}"""


def first_step_ms(chat: Chat, question: str) -> float:
    chat.page.wait_for_timeout(500)
    chat.page.evaluate(STOPWATCH)
    chat.ask(question)
    return chat.page.evaluate("firstStep")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=100)
    turns = parser.parse_args().turns
    with tempfile.TemporaryDirectory() as home, Server(home) as server, sync_playwright() as playwright:
        process = psutil.Process(server.process.pid)
        print(f"Idle after a first start: {process.memory_info().rss / 2**20:.0f} MB")
        expect.set_options(timeout=60_000)
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright))
        empty, long = (Chat(browser.new_page(viewport=PROJECTOR, locale="en-US"), server) for _ in range(2))
        address, question = empty.page.url, empty.page.locator("#starters button").first.inner_text()

        with ChatSocket(address) as socket:
            for _ in range(turns):
                thread = socket.ask(question)["thread"]
        long.page.goto(f"{address}/thread/{thread}")
        long.wait_until_ready()
        samples = []
        for _ in range(SAMPLES):
            samples.append((first_step_ms(empty, question), first_step_ms(long, question)))
            empty.page.click("#new-chat-button")
            empty.page.wait_for_selector('html[data-turn=""]', state="attached")
        in_empty, in_long = map(statistics.median, zip(*samples, strict=True))
        print(f"First step: {in_empty:.0f} ms when empty, {in_long:.0f} ms after {turns} turns")
        print(f"Ratio: {in_long / in_empty:.2f} (the target is at most 2)")


if __name__ == "__main__":
    main()
