"""How long each demo's tour lasts on auto-play in Chromium, offline at the ordinary pace.

uv run python -m benchmarks.tour_length
"""

import tempfile
import time

from tests.support.browser import PROJECTOR
from tests.support.tours import LOCALES, presenting


def main():
    with tempfile.TemporaryDirectory() as home, presenting(home) as open_demo:
        for demo in LOCALES:
            tour = open_demo(demo, PROJECTOR)
            began = time.monotonic()
            tour.play_to_the_end()
            seconds = time.monotonic() - began
            print(f"{demo:<10}{tour.bar.get_attribute('data-at'):>2} steps {seconds:4.0f} s", flush=True)
            tour.page.close()


if __name__ == "__main__":
    main()
