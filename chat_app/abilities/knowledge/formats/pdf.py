"""PDF: text page by page, with headings told by the size of their type."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from chat_app.abilities.knowledge.blocks import (
    SENTENCE_ENDS,
    BlankPage,
    Block,
    Heading,
    Paragraph,
    reads_as_heading,
    tidy,
)
from chat_app.abilities.knowledge.formats.pdf_lines import Line, read_lines
from chat_app.abilities.knowledge.formats.plain import unwrap

_LONGEST_HEADER = 400
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){5}\s*\w{1,4}$")


def read_pdf(data: bytes) -> Iterator[Block]:
    pages, scanned = read_lines(data)
    letters: Counter[tuple[float, bool]] = Counter()
    for line in (line for lines in pages for line in lines):
        letters[line.size, line.bold] += len(line.text)
    body = max(letters, key=letters.__getitem__, default=(0, False))
    sizes = sorted({size for size, _ in letters}, reverse=True)
    for number, lines in enumerate(_without_furniture(pages, body[0]), 1):
        if number in scanned:
            yield BlankPage(number)
        if _is_contents(lines) and len(pages) > 4:  # It would match every question.
            continue
        for size, group in groupby(lines, lambda line: _heading_size(line, *body)):
            texts = [line.text for line in group]
            if size and len(title := tidy("\n".join(texts))) <= 150:
                yield Heading(title, sizes.index(size) + 1)
            else:
                yield from (Paragraph(text, number) for text in unwrap(texts))


def _heading_size(line: Line, body_size: float, body_bold: bool) -> float | None:
    larger = line.size > 1.12 * body_size and any(map(str.isalpha, line.text))
    bolder = line.bold and not body_bold and line.size >= body_size and reads_as_heading(line.text)
    # A bold "note" or "tip" labels a box, and the section goes on.
    return line.size if larger or (bolder and not line.text.islower()) else None


def _is_contents(lines: list[Line]) -> bool:
    """Dots lead to rising numbers. On a price list they do not rise."""
    entries = [line.text for line in lines if _CONTENTS_ENTRY.search(line.text)]
    numbers = [int(found[0]) for entry in entries if (found := re.search(r"\d{1,4}$", entry))]
    return len(numbers) > max(5, len(lines) / 3) and numbers == sorted(numbers)


def _without_furniture(pages: list[list[Line]], body_size: float) -> Iterator[list[Line]]:
    """Leave out page numbers, and a running header or footer after its first page."""
    counts = Counter(
        shape
        for number, lines in enumerate(pages)
        for shape in {s for n in lines for s in _shapes(n, number, body_size)}
    )
    running = {shape for shape, count in counts.items() if count >= max(3, len(pages) / 4)}
    seen: set[str] = set()
    for number, lines in enumerate(pages):
        kept = []
        for line in lines:
            shapes = _shapes(line, number, body_size) & running
            if not shapes or (seen.isdisjoint(shapes) and any(map(str.isalpha, line.text))):
                kept.append(line)
            seen |= shapes
        yield kept


def _shapes(line: Line, page: int, body_size: float) -> set[str]:
    """What a line in the margin has in common with its like on other pages."""
    if not line.in_margin or line.size > body_size or len(line.text) > _LONGEST_HEADER:
        return set()
    text = line.text
    numbers = () if text.endswith(SENTENCE_ENDS) else re.finditer(r"\b[0-9]{1,5}\b", text)
    return {text, *(f"{text[: n.start()]}<{int(n[0]) - page}>{text[n.end() :]}" for n in numbers)}
