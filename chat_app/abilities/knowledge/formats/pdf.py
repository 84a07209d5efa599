"""PDF: text page by page, with headings told by the size of their type."""

import io
import logging
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.errors import LimitReachedError

from chat_app.abilities.knowledge.blocks import (
    BlankPage,
    Block,
    Heading,
    Paragraph,
    Unreadable,
    reads_as_heading,
    tidy,
)
from chat_app.abilities.knowledge.formats.plain import unwrap
from chat_app.abilities.knowledge.reading import MAX_BYTES, MAX_MEGABYTES

# pypdf logs every flaw that it works around. What it cannot, it raises.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){5}\s*\w{1,4}$")


@dataclass(frozen=True)
class Line:
    text: str
    size: float
    bold: bool


def read_pdf(data: bytes) -> Iterator[Block]:
    reader = PdfReader(io.BytesIO(data))
    # Many files have a password only against editing, and open without it.
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable("knowledge.encrypted")
    _check_unpacked(reader)
    pages = [_lines(page) for page in reader.pages]
    letters: Counter[tuple[float, bool]] = Counter()
    for line in (line for lines in pages for line in lines):
        letters[line.size, line.bold] += len(line.text)
    body = max(letters, key=letters.__getitem__, default=(0, False))
    sizes = sorted({size for size, _ in letters}, reverse=True)
    for number, (page, lines) in enumerate(zip(reader.pages, _without_margins(pages), strict=True), 1):
        if not pages[number - 1] and page.images:
            yield BlankPage(number)
        for size, group in groupby(lines, lambda line: _heading_size(line, *body)):
            texts = [line.text for line in group]
            if size and len(title := tidy("\n".join(texts))) <= 150:
                yield Heading(title, sizes.index(size) + 1)
            else:
                yield from (Paragraph(text, number) for text in unwrap(texts))


def _check_unpacked(reader: PdfReader) -> None:
    unpacked = 0
    for page in reader.pages:
        try:
            contents = page.get_contents()
            unpacked += 0 if contents is None else len(contents.get_data())
        except LimitReachedError:
            unpacked = MAX_BYTES + 1
        if unpacked > MAX_BYTES:
            raise Unreadable("knowledge.too_large_unpacked", limit=MAX_MEGABYTES)


def _lines(page: PageObject) -> list[Line]:
    pieces: list[list[Line]] = [[]]

    def note(
        text: str, matrix: Sequence[float], text_matrix: Sequence[float], font: Any, size: float
    ) -> None:
        scale = math.hypot(*matrix[2:4]) * math.hypot(*text_matrix[2:4])
        bold = "bold" in str((font or {}).get("/BaseFont", "")).lower()
        for number, part in enumerate(text.split("\n")):
            if number:
                pieces.append([])
            pieces[-1].append(Line(part, round(size * scale * 2) / 2, bold))

    page.extract_text(visitor_text=note)
    lines = []
    for parts in pieces:
        text = tidy("".join(part.text for part in parts).translate(_LIGATURES))
        if text and not _CONTENTS_ENTRY.search(text):
            inked = [part for part in parts if part.text.strip()]
            longest = max(inked, key=lambda part: len(part.text))
            lines.append(Line(text, longest.size, all(part.bold for part in inked)))
    return lines


def _heading_size(line: Line, body_size: float, body_bold: bool) -> float | None:
    larger = line.size > 1.12 * body_size and any(map(str.isalpha, line.text))
    bolder = line.bold and not body_bold and line.size >= body_size and reads_as_heading(line.text)
    return line.size if larger or bolder else None


def _without_margins(pages: list[list[Line]]) -> Iterator[list[Line]]:
    """Leave out page numbers, and a header or footer after its first page."""

    def shape(line: Line, page: int) -> str:
        return re.sub(rf"\b{page}\b", "#", line.text, count=1)

    edges = Counter(
        text
        for page, lines in enumerate(pages, 1)
        for text in {shape(n, page) for n in lines[:2] + lines[-2:]}
    )
    repeated = {text for text, count in edges.items() if count >= max(3, len(pages) / 3)}
    seen: set[str] = set()
    for page, lines in enumerate(pages, 1):
        kept = []
        for number, line in enumerate(lines):
            if number < 2 or number >= len(lines) - 2:
                text = shape(line, page)
                if text in seen or (number in (0, len(lines) - 1) and text.strip("- ") == "#"):
                    continue
                seen |= {text} & repeated
            kept.append(line)
        yield kept
