"""A PDF's lines of text. PDFium is not thread-safe, so this runs only in a child process.

PDFium reads them, since pypdf runs the words of many typeset documents together. pypdf goes first,
because it can tell how far a file unpacks without unpacking it all.
"""

import ctypes
import io
import logging
import math
import re
import sys
from contextlib import closing
from dataclasses import dataclass

import pypdfium2 as pdfium
from pypdf import PdfReader
from pypdf.errors import LimitReachedError
from pypdfium2 import raw

from chat_app.abilities.knowledge.blocks import Unreadable, tidy
from chat_app.abilities.knowledge.readers import check_unpacked

# pypdf logs every flaw that it works around. What it cannot, it raises.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)
_MARGIN = 0.09
# PDFium joins a hyphenated word, and leaves U+FFFE where the hyphen was.
_SPELT_OUT = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\ufffe": ""})


@dataclass(frozen=True)
class Line:
    text: str
    size: float
    bold: bool
    in_margin: bool


def read_lines(data: bytes) -> tuple[list[list[Line]], set[int]]:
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
