"""Running headers and footers, and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from chat_app.abilities.knowledge.blocks import SENTENCE_ENDS
from chat_app.abilities.knowledge.formats.pdf.page import Page
from chat_app.abilities.knowledge.formats.pdf.phrases import Phrase, into_lines, into_phrases, into_rows

_MARGIN = 0.12
_LONGEST = 400


def take_running_lines(pages: Sequence[Page], body_size: float) -> dict[int, list[Phrase]]:
    """Removes them from the pages. Returns by page those that appear for the first time and have words."""
    candidates = [[(line, _shapes(line, page)) for line in _outer_lines(page, body_size)] for page in pages]
    counts = Counter(shape for lines in candidates for shape in {s for _, shapes in lines for s in shapes})
    needed = max(min(3, len(pages)), 2, len(pages) / 4)
    seen: set[str] = set()
    first: dict[int, list[Phrase]] = {}
    for page, lines in zip(pages, candidates, strict=True):
        for line, shapes in lines:
            if running := {shape for shape in shapes if counts[shape] >= needed}:
                taken = set(line.words)
                page.words = [word for word in page.words if word not in taken]
                if seen.isdisjoint(running) and any(map(str.isalpha, line.text)):
                    first.setdefault(page.number, []).append(line)
                seen |= running
    return first


def _outer_lines(page: Page, body_size: float) -> Iterator[Phrase]:
    """Those in the margins that a gap sets apart from the rest, unlike a table's repeated header."""
    rows = into_rows(into_phrases(word for word in page.words if not word.is_turned))
    lines = [next(into_lines(row)) for row in rows]
    for side, edge in ((lines, page.box.top), (lines[::-1], page.box.bottom)):
        outer = [line for line in side[:4] if abs(line.y - edge) < _MARGIN * page.box.height]
        if side and not outer and side[0].text.isdecimal():  # A page number may stand far from the edge.
            outer = side[:1]
        while outer and side[len(outer) :] and outer[-1].y_overlap(side[len(outer)]) > -1.1 * outer[-1].size:
            outer.pop()
        yield from (line for line in outer if line.size <= 1.12 * body_size and len(line.text) <= _LONGEST)


def _shapes(line: Phrase, page: Page) -> set[str]:
    """What a line has in common with its like on other pages."""
    text = line.text
    numbers = () if text.endswith(SENTENCE_ENDS) else re.finditer(r"\b[0-9]{1,5}\b", text)
    return {text, *(f"{text[: n.start()]}<{int(n[0]) - page.number}>{text[n.end() :]}" for n in numbers)}
