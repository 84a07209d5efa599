"""PDF: text page by page, with headings detected by font size.

PDFium extracts the text, since pypdf runs the words of many typeset documents together. It is not
thread-safe, so this runs only in a child process. pypdf checks the file first, because it can measure
the decompressed size without decompressing everything.
"""

import ctypes
import io
import logging
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby

import pypdfium2 as pdfium
from pypdf import PdfReader
from pypdf.errors import LimitReachedError
from pypdfium2 import raw

from chat_app.abilities.knowledge.blocks import (
    SENTENCE_ENDS,
    BlankPage,
    Block,
    Heading,
    Paragraph,
    Unreadable,
    reads_as_heading,
    tidy,
)
from chat_app.abilities.knowledge.formats.plain import unwrap
from chat_app.abilities.knowledge.readers import check_unpacked

# pypdf logs every flaw that it works around. What it cannot, it raises.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)
_MARGIN = 0.09
# PDFium joins a hyphenated word, and leaves U+FFFE where the hyphen was.
_SPELT_OUT = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\ufffe": ""})
_LONGEST_HEADER = 400
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){5}\s*\w{1,4}$")


@dataclass(frozen=True)
class Line:
    text: str
    size: float
    bold: bool
    in_margin: bool


def _read_lines(data: bytes) -> tuple[list[list[Line]], set[int]]:
    """Each page's lines, and the numbers of the pages that have only a picture."""
    _check(data)
    pages, scanned = [], set()
    with closing(pdfium.PdfDocument(data)) as document:
        for number, page in enumerate(document, 1):
            with closing(page), closing(page.get_textpage()) as text:
                pages.append(_lines(text, page.get_height()))
                if not pages[-1] and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                    scanned.add(number)
    return pages, scanned


def _check(data: bytes) -> None:
    reader = PdfReader(io.BytesIO(data))
    # Many files have a password only against editing, and open without it.
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable("knowledge.encrypted")
    unpacked = 0
    for page in reader.pages:
        try:
            contents = page.get_contents()
            unpacked += 0 if contents is None else len(contents.get_data())
        except LimitReachedError:
            unpacked = sys.maxsize
        check_unpacked(unpacked)


def _lines(page: pdfium.PdfTextPage, height: float) -> list[Line]:
    lines = []
    for found in re.finditer(r"\S(?:[^\r\n]*\S)?", page.get_text_range()):
        if text := tidy(found[0].translate(_SPELT_OUT)):
            ends = [
                raw.FPDFText_GetCharIndexFromTextIndex(page, at) for at in (found.start(), found.end() - 1)
            ]
            level = page.get_charbox(max(ends[0], 0))[1] / height
            size = min(_size(page, at) for at in ends)
            lines.append(
                Line(text, size, all(_is_bold(page, at) for at in ends), not _MARGIN < level < 1 - _MARGIN)
            )
    return lines


def _size(page: pdfium.PdfTextPage, at: int) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(page, at, matrix)
    return round(float(raw.FPDFText_GetFontSize(page, at)) * math.hypot(matrix.c, matrix.d) * 2) / 2


def _is_bold(page: pdfium.PdfTextPage, at: int) -> bool:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(page, at, name, len(name), None)
    return b"bold" in name.value.lower()


def read_pdf(data: bytes) -> Iterator[Block]:
    pages, scanned = _read_lines(data)
    letters: Counter[tuple[float, bool]] = Counter()
    for line in (line for lines in pages for line in lines):
        letters[line.size, line.bold] += len(line.text)
    body = max(letters, key=letters.__getitem__, default=(0, False))
    sizes = sorted({size for size, _ in letters}, reverse=True)
    for number, lines in enumerate(_without_headers_and_footers(pages, body[0]), 1):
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
    """Whether the page is a table of contents: dot leaders to rising numbers, unlike a price list."""
    entries = [line.text for line in lines if _CONTENTS_ENTRY.search(line.text)]
    numbers = [int(found[0]) for entry in entries if (found := re.search(r"\d{1,4}$", entry))]
    return len(numbers) > max(5, len(lines) / 3) and numbers == sorted(numbers)


def _without_headers_and_footers(pages: list[list[Line]], body_size: float) -> Iterator[list[Line]]:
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
