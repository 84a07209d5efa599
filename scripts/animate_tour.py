"""Films a demo's guided tour in Chromium, as the README's animation.

uv run python -m scripts.animate_tour [DEMO] [OUTPUT]
"""

import argparse
import base64
import io
import tempfile
from functools import partial
from itertools import count, pairwise
from pathlib import Path

from PIL import Image

from tests.support.tours import presenting

SIZE = {"width": 1240, "height": 760}
SHORTEST_FRAME, LONGEST_FRAME = 0.12, 0.35
"""In seconds, while something moves. The longest cuts out a busy machine's stalls."""
SPEED = 2
FIRST_SCREEN, READING = 1.5, 4.0


def film(tour):
    """Each picture, with the seconds for which it is shown."""
    tour.page.locator(".tour-invitation").wait_for()
    frames = [still(tour.page, FIRST_SCREEN)]
    tour.begin()
    steps = count(1)
    while not tour.has("ended"):
        frames += moving(tour.page, partial(tour.go_on, next(steps)))
        assert not tour.has("trouble"), tour.bar.text_content()
        frames.append(still(tour.page, READING))
    return frames


def still(page, seconds):
    page.wait_for_timeout(1500)
    return picture_of(page.screenshot()), seconds


def moving(page, act):
    """What the browser paints meanwhile."""
    painted = []
    camera = page.context.new_cdp_session(page)

    def keep(frame):
        painted.append((frame["metadata"]["timestamp"], frame["data"]))
        camera.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

    camera.on("Page.screencastFrame", keep)
    camera.send("Page.startScreencast", {"format": "png"})
    act()
    camera.send("Page.stopScreencast")
    camera.remove_listener("Page.screencastFrame", keep)
    kept = []
    for at, data in sorted(painted):
        if not kept or at - kept[-1][0] >= SHORTEST_FRAME:
            kept.append((at, data))
    return [
        (picture_of(base64.b64decode(data)), min(until - at, LONGEST_FRAME) / SPEED)
        for (at, data), (until, _) in pairwise(kept)
    ]


def picture_of(png):
    return Image.open(io.BytesIO(png)).convert("RGB")


def save(frames, path):
    """With one palette throughout, a GIF holds only what changes between frames."""
    stills = [picture for picture, seconds in frames if seconds > LONGEST_FRAME]
    sheet = Image.new("RGB", (SIZE["width"], SIZE["height"] * len(stills)))
    for place, picture in enumerate(stills):
        sheet.paste(picture, (0, place * SIZE["height"]))
    palette = sheet.quantize(96, Image.Quantize.MEDIANCUT)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture, _ in frames)
    path.parent.mkdir(parents=True, exist_ok=True)
    first.save(path, save_all=True, append_images=rest, duration=[1000 * each for _, each in frames], loop=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demo", nargs="?", default="hotel")
    parser.add_argument("output", nargs="?", type=Path, default=Path("docs/images/tour.gif"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, presenting(home, arguments.demo) as open_demo:
        frames = film(open_demo(arguments.demo, SIZE))
    save(frames, arguments.output)
    seconds, megabytes = sum(each for _, each in frames), arguments.output.stat().st_size / 1e6
    print(f"{arguments.output}: {len(frames)} frames, {seconds:.0f} s, {megabytes:.2f} MB")


if __name__ == "__main__":
    main()
