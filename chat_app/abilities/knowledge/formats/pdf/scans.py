"""A page's words by OCR, from its picture."""

from collections.abc import Iterator
from statistics import median

import pypdfium2 as pdfium

from chat_app.abilities.knowledge.formats import ocr
from chat_app.abilities.knowledge.formats.pdf.page import Box, Frame, Page, Word
from chat_app.abilities.knowledge.formats.pdf.phrases import Phrase, into_rows
from chat_app.abilities.knowledge.formats.pdf.visibility import render

_LONGEST_SIDE_PIXELS = 1600


def recognized(source: pdfium.PdfPage, frame: Frame, page: Page) -> Page:
    """The page read anew, or as it was if OCR finds nothing."""
    bitmap, scale = render(source, frame, _LONGEST_SIDE_PIXELS, grey=False)
    lines = ocr.recognize(bitmap.to_numpy()[:, :, :3])
    if not lines:
        page.problem = "no_text" if page.problem == "scanned" else page.problem
        return page
    usual = median(line.bottom - line.top for line in lines)
    rows = into_rows(Phrase.of(list(_words(line, usual, scale))) for line in lines)
    words = [word for row in rows for phrase in row for word in phrase.words]
    return Page(page.number, Box(0, 0, page.box.width, page.box.height), words, is_ocr=True)


def _words(line: ocr.Line, usual_height: float, scale: float) -> Iterator[Word]:
    """OCR places whole lines, so each word gets its share of the width."""
    height = line.bottom - line.top
    # A box's height varies with the letters in it, so only a clear difference counts.
    size = 0.75 * (height if height > 1.3 * usual_height else usual_height) / scale
    top = (line.top + line.bottom) / 2 / scale - size / 2
    left, width = line.left / scale + 0.2 * size, (line.right - line.left) / scale - 0.4 * size
    texts = line.text.split()
    letter = max(width, 1) / (sum(map(len, texts)) + (len(texts) - 1) / 2)
    for number, text in enumerate(texts):
        right = left + letter * len(text)
        yield Word(
            left,
            top,
            right,
            top + size,
            text,
            size,
            top + 0.8 * size,
            space_before="typed" if number else "jump",
        )
        left = right + letter / 2
