"""Reads a whole PDF: checks it, reads its pages (by OCR if need be), and yields its blocks."""

import io
import logging
import re
import sys
import time
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
from pypdf import PdfReader
from pypdf.errors import LimitReachedError
from pypdfium2 import raw

from chat_app.abilities.knowledge.blocks import (
    SENTENCE_ENDS,
    BlankPage,
    Block,
    Heading,
    Metadata,
    OcrPage,
    Omission,
    Paragraph,
    Unreadable,
    tidy,
)
from chat_app.abilities.knowledge.formats import ocr
from chat_app.abilities.knowledge.formats.pdf.extraction import read_page
from chat_app.abilities.knowledge.formats.pdf.grids import Grid
from chat_app.abilities.knowledge.formats.pdf.layout import lay_out
from chat_app.abilities.knowledge.formats.pdf.margins import take_running_lines
from chat_app.abilities.knowledge.formats.pdf.page import Page
from chat_app.abilities.knowledge.formats.pdf.phrases import into_lines, into_phrases
from chat_app.abilities.knowledge.formats.pdf.prose import Prose
from chat_app.abilities.knowledge.formats.pdf.scans import recognized
from chat_app.abilities.knowledge.formats.pdf.tables import OpenTable, read_grid
from chat_app.abilities.knowledge.readers import check_unpacked

# pypdf logs every flaw that it works around. What it cannot, it raises.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)
_PAGE_NUMBER = re.compile(r" (\d{1,4})$")
_PLACEHOLDER_TITLE = re.compile(
    r"\.[a-z]{2,4}$|[\\_]|://|^(about:|untitled|\(.*\)$|microsoft \w+ - |powerpoint presentation$)",
    re.IGNORECASE,
)
"""A file's name or address, or what a program writes when the author gives none."""
_OCR_SECONDS = 200
"""Within the time that a file may take, so that the pages read so far are kept."""
_PAGES_NAMED = 12


def read_pdf(data: bytes) -> Iterator[Block | Metadata]:
    _check(data)
    with closing(pdfium.PdfDocument(data)) as document:
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
            raise Unreadable("knowledge.xfa_form")
        if document.get_formtype():
            document.init_forms()
        pages = list(_pages(document))
        stated_title = tidy(document.get_metadata_value("Title"))
    blocks = list(_blocks(pages))
    yield Metadata(_title(stated_title, blocks))
    yield from _omissions(pages)
    yield from blocks


def _check(data: bytes) -> None:
    """pypdf can measure the decompressed size without decompressing everything, as PDFium cannot."""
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


def _pages(document: pdfium.PdfDocument) -> Iterator[Page]:
    deadline = time.monotonic() + _OCR_SECONDS
    for number, source in enumerate(document, 1):
        with closing(source):
            page, frame = read_page(source, number)
            if page.problem and ocr.is_installed():
                if time.monotonic() < deadline:
                    page = recognized(source, frame, page)
                else:
                    page.problem = "ocr_time"
        yield page


def _blocks(pages: list[Page]) -> Iterator[Block]:
    prose = Prose(pages)
    running = take_running_lines(pages, prose.body_size)
    open_table: OpenTable | None = None
    for page in pages:
        if page.problem == "scanned":
            yield BlankPage(page.number)
        if page.is_ocr:
            yield OcrPage(page.number)
        if len(pages) > 4 and _is_contents(page, len(pages)):  # It would match every question.
            continue
        blocks: list[Block] = []
        for at, piece in enumerate(lay_out(page, prose.body_size, open_table.columns if open_table else ())):
            if isinstance(piece.content, Grid):
                found, open_table = read_grid(
                    piece.content, page.number, prose.spelling, None if at else open_table
                )
                blocks += found
                continue
            found = list(prose.blocks(piece.content, page))
            # A note or a page number under a table does not end it.
            if not at or len(piece.content) > 2 or any(isinstance(each, Heading) for each in found):
                open_table = None
            if blocks and found and (joined := _across_columns(blocks[-1], found[0], prose)):
                blocks[-1] = joined
                del found[0]
            blocks += found
        yield from blocks
        yield from (Paragraph(tidy(line.text), page.number) for line in running.get(page.number, ()))


def _across_columns(last: Block, first: Block, prose: Prose) -> Paragraph | None:
    """The two as one, if they are the halves of a sentence."""
    if not isinstance(last, Paragraph) or not isinstance(first, Paragraph):
        return None
    if len(last.text) < 40 or last.text.endswith(SENTENCE_ENDS) or not first.text[0].islower():
        return None
    return Paragraph(prose.spelling.join([last.text, first.text]), last.page)


def _is_contents(page: Page, last_page: int) -> bool:
    """Whether it has dot leaders to rising page numbers. A wine list's prices may rise too."""
    if page.dot_leaders <= 5:
        return False
    lines = [line.text for line in into_lines(into_phrases(page.words))]
    numbers = [int(found[1]) for line in lines if "|" in line and (found := _PAGE_NUMBER.search(line))]
    return len(numbers) > max(5, len(lines) / 3) and numbers == sorted(numbers) and numbers[-1] <= last_page


def _title(stated: str, blocks: list[Block]) -> str:
    """The stated title is often a file's name or a template's, so what the page shows comes first."""
    opening = [block for block in blocks[:8] if isinstance(block, Heading | Paragraph)]
    if len(stated) > 3 and any(stated.casefold() in block.text.casefold() for block in opening):
        return stated
    headings = [block for block in blocks if isinstance(block, Heading)]
    top = [each for each in headings if each.level == min(heading.level for heading in headings)]
    if len(top) == 1 and top[0] in opening:
        return top[0].text
    return "" if _PLACEHOLDER_TITLE.search(stated) else stated


def _omissions(pages: list[Page]) -> Iterator[Omission]:
    for problem in ("unmapped", "ocr_time", "no_text"):
        if numbers := [str(page.number) for page in pages if page.problem == problem]:
            named = ", ".join(numbers[:_PAGES_NAMED]) + ("…" if numbers[_PAGES_NAMED:] else "")
            yield Omission(f"knowledge.pdf_{problem}", {"pages": named})
