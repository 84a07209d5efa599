"""Reads one page with PDFium into the words that it shows."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, zip_longest

import pypdfium2 as pdfium

from chat_app.abilities.knowledge.formats.pdf.annotations import place_among, read_annotations
from chat_app.abilities.knowledge.formats.pdf.drawings import Drawings, read_drawings
from chat_app.abilities.knowledge.formats.pdf.glyphs import (
    UNKNOWN,
    Glyph,
    as_word,
    find_frame,
    into_words,
    read_glyphs,
    without_leaders,
)
from chat_app.abilities.knowledge.formats.pdf.page import Frame, Page, Word
from chat_app.abilities.knowledge.formats.pdf.tags import read_tags
from chat_app.abilities.knowledge.formats.pdf.visibility import shown, without_struck
from chat_app.abilities.knowledge.formats.superscripts import lowered, raised

_MOST_UNKNOWN = 0.3
_FIRST_CODES = "!\"#$%&'()*+"
_FEW_JUMPS = 40
_MOST_TICK_BOXES = 300
_LONGEST_STAMP = 120
"""A scanner may type a date or a page number on its picture."""
_CURVES_OF_A_TEXT = 100
"""Print shops turn letters into outlines."""


def read_page(source: pdfium.PdfPage, number: int) -> tuple[Page, Frame]:
    text = source.get_textpage()
    frame = find_frame(text, source.get_rotation())
    page = Page(number, frame.box(*source.get_bbox()))
    drawings = read_drawings(source, frame)
    every = list(read_glyphs(text, frame))
    texts, strikes = read_annotations(source, frame)
    glyphs = shown(every, source, frame, drawings)
    if _is_scan(page, glyphs, drawings):
        # Scanners lay their own OCR over the picture, or under it, unseen.
        page.is_ocr = bool(drawings.pictures) and len(every) > 2 * len(glyphs)
        page.problem = "" if page.is_ocr else "scanned"
        glyphs = every if page.is_ocr else glyphs
    if not page.is_ocr:
        glyphs = without_struck(glyphs, [*drawings.rules, *drawings.slashes, *strikes])
    glyphs, page.dot_leaders = without_leaders(glyphs)
    words = [as_word(word) for word in into_words(glyphs)]
    if _is_garbled(glyphs):
        page.problem, words = "unmapped", []
    elif any(UNKNOWN * 3 in word.text for word in words):
        page.problem = "unmapped"
    page.words = _with_shifts_written(list(_without_icons(words)))
    _settle_jumps(page.words)
    place_among(page.words, [*texts, *_tick_boxes(drawings, [*page.words, *texts])])
    page.rules = drawings.rules
    read_tags(source, page)
    return page, frame


def _is_garbled(glyphs: list[Glyph]) -> bool:
    """Without a map, a font's glyphs come out as unknown, or numbered from "!" on in order of use."""
    counts = Counter(glyph.text for glyph in glyphs)
    signs = [counts[sign] for sign in _FIRST_CODES if counts[sign]]
    most = _MOST_UNKNOWN * len(glyphs)
    return counts[UNKNOWN] > most or (len(signs) >= len(_FIRST_CODES) - 2 and sum(signs) > most)


def _without_icons(words: list[Word]) -> Iterator[Word]:
    """One unknown glyph just before a word is an icon or a bullet. Elsewhere it may be a value, and stays."""
    for word, after in zip_longest(words, words[1:]):
        is_icon = (
            word.text == UNKNOWN
            and after
            and word.y_overlap(after) > 0 > word.x_overlap(after) > -2 * word.size
        )
        if not is_icon:
            yield word


def _settle_jumps(words: list[Word]) -> None:
    """Some programs start a new run of text for every word. A jump then says nothing about cells."""
    near = [b for a, b in pairwise(words) if a.y_overlap(b) > 0 and a.x_overlap(b) > -0.7 * a.size]
    jumps = [word for word in near if word.space_before == "jump"]
    if len(jumps) > max(_FEW_JUMPS, len(near) / 2):
        for word in jumps:
            word.space_before = "gap"


def _tick_boxes(drawings: Drawings, words: list[Word]) -> Iterator[Word]:
    """Those that are drawn just before a word. Without them, a form says both "Yes" and "No"."""
    for box in drawings.squares[:_MOST_TICK_BOXES]:
        level = [word for word in words if word.top < box.y < word.bottom]
        is_free = not any(box.x_overlap(word) > 1 for word in level)
        if is_free and any(0 < word.left - box.right < 1.5 * word.size for word in level):
            text = "☑" if any(map(box.holds, drawings.small_shapes)) else "☐"
            yield Word(box.left, box.top, box.right, box.bottom, text, box.height, box.bottom)


def _is_scan(page: Page, glyphs: list[Glyph], drawings: Drawings) -> bool:
    if not glyphs:
        return bool(drawings.pictures) or drawings.curves > _CURVES_OF_A_TEXT
    pictured = sum(picture.width * picture.height for picture in drawings.pictures)
    margin = 0.12 * page.box.height
    return (
        pictured > 0.5 * page.box.width * page.box.height
        and len(glyphs) <= _LONGEST_STAMP
        and not any(
            page.box.top + margin < g.y < page.box.bottom - margin for g in glyphs if not g.style.degrees
        )
    )


def _with_shifts_written(words: list[Word]) -> list[Word]:
    """Joins the pieces of a word again, writing those that are raised or lowered as such."""
    joined: list[Word] = []
    for word in words:
        last = joined[-1] if joined else None
        if last is None or not _touches(last, word):
            word.space_before = word.space_before or "gap"
            joined.append(word)
            continue
        rise, is_smaller = (last.baseline - word.baseline) / last.size, word.size < 0.92 * last.size
        if rise > (0.12 if is_smaller else 0.25) and word.size < 1.1 * last.size:
            last.text += raised(word.text, last.text)
        elif rise < -0.07 and is_smaller:
            last.text += lowered(word.text)
        elif rise < -0.15 and last.size < 0.92 * word.size and len(last.text) <= 3:  # A footnote's number.
            last.text = raised(last.text) + (" " if last.text.isalnum() else "") + word.text
            last.size, last.baseline, last.top, last.bottom = word.size, word.baseline, word.top, word.bottom
        elif word.space_before or abs(rise) > 0.25 or _are_two_numbers(last, word):
            word.space_before = word.space_before or "gap"
            joined.append(word)
            continue
        else:
            last.text += word.text
        last.left, last.right = min(last.left, word.left), max(last.right, word.right)
    return joined


def _are_two_numbers(last: Word, word: Word) -> bool:
    """Such as a price with its cents in small type."""
    return (
        last.text[-1].isdigit() and word.text[0].isdigit() and abs(last.size - word.size) > 0.15 * last.size
    )


def _touches(last: Word, word: Word) -> bool:
    return (
        word.space_before not in ("typed", "bridge")
        and not (last.is_turned or word.is_turned)
        and last.y_overlap(word) > 0.2 * min(last.size, word.size)
        and -0.2 * max(last.size, word.size) < last.x_overlap(word) < 0.5 * max(last.size, word.size)
    )
