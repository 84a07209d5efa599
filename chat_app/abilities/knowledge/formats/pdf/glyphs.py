"""A page's glyphs, as PDFium gives them, gathered into words."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from chat_app.abilities.knowledge.formats.pdf.drawings import address
from chat_app.abilities.knowledge.formats.pdf.page import Box, Frame, Space, Word

UNKNOWN = "\ufffd"
_LEADER = re.compile(r"[.·]{5,}|[.…]*…{3}[.…]*")
_HYPHEN_AT_LINE_END = "\x02\ufffe\xad"
_PRESENTATION_FORMS = (range(0xFB00, 0xFE00), range(0xFE70, 0xFF00), range(0x2E80, 0x2FE0))
"""Ligatures, Arabic letter shapes, and the radicals that some fonts give for Chinese characters."""
_WINGDINGS = {0xFB: "✗", 0xFC: "✓", 0xFD: "☒", 0xFE: "☑", 0x78: "☒", 0x6F: "☐", 0xA8: "☐", 0x71: "☐"}
_SYMBOL = {0xB7: "•", 0xB1: "±", 0xB0: "°", 0xB4: "×", 0xA3: "≤", 0xB3: "≥", 0x6D: "µ", 0x2D: "−", 0x20: " "}


@dataclass(frozen=True, slots=True)
class Style:
    """What the glyphs of one text object share."""

    handle: int
    font: str
    size: float
    bold: bool
    colour: tuple[int, int, int]
    degrees: int
    mark: int
    is_painted: bool
    is_embedded: bool


@dataclass(slots=True, eq=False)
class Glyph(Box):
    text: str
    baseline: float
    style: Style
    space_before: Space


def find_frame(text: pdfium.PdfTextPage, rotation: int) -> Frame:
    """The one in which most of the text is upright, whatever the page says its rotation is."""
    count = text.count_chars()
    sample = [n for n in range(0, count, count // 200 + 1) if not raw.FPDFText_IsGenerated(text, n)]
    turns = Counter(round(_degrees(_matrix(text, n)) / 90) % 4 for n in sample)
    return Frame(max(turns, key=turns.__getitem__, default=rotation // 90))


def read_glyphs(text: pdfium.PdfTextPage, frame: Frame) -> Iterator[Glyph]:
    page, styles = text.raw, dict[int, Style]()
    rect, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    space: Space = "gap"
    high_surrogate = typed = last_key = 0
    last = Box(0, 0, 0, 0)
    for number in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(page, number)
        if 0xD800 <= code < 0xDC00:
            high_surrogate = code
            continue
        if 0xDC00 <= code < 0xE000:
            code = 0x10000 + (high_surrogate % 0x400 << 10) + code % 0x400
        char = chr(code) if code <= 0x10FFFF else UNKNOWN
        if char.isspace():
            is_guessed = raw.FPDFText_IsGenerated(page, number) == 1
            typed += not is_guessed
            space = "gap" if space or is_guessed else "typed"
            continue
        if not (handle := raw.FPDFText_GetTextObject(page, number)):
            continue
        raw.FPDFText_GetLooseCharBox(page, number, rect)
        box = frame.box(rect.left, rect.bottom, rect.right, rect.top)
        if (style := styles.get(key := address(handle))) is None:
            style = styles[key] = _style(text, number, handle, frame, box)
        raw.FPDFText_GetCharOrigin(page, number, x, y)
        baseline = frame.point(x.value, y.value)[1]
        if not style.degrees:  # A font's own idea of its height is often far off.
            box.top, box.bottom = baseline - 0.8 * style.size, baseline + 0.2 * style.size
        char = _spelt(char, style.font, raw.FPDFText_HasUnicodeMapError(page, number) == 1)
        # PDFium guesses spaces, and sees them between letters that were placed one by one.
        if (
            space == "gap"
            and not typed
            and abs(last.x_overlap(box)) < 0.13 * style.size
            and not style.degrees
        ):
            space = "" if last.y_overlap(box) > 0 else space
        if space == "gap" and not typed and key != last_key:
            space = "jump"
        last, last_key, typed = box, key, 0
        if char != " ":
            yield Glyph(box.left, box.top, box.right, box.bottom, char, baseline, style, space)
        space = "typed" if char == " " else ""


def without(glyphs: list[Glyph], removed: Collection[Glyph]) -> list[Glyph]:
    """The others. The hole left in a line of text must not look like the gap between two cells."""
    if not removed:
        return glyphs
    kept: list[Glyph] = []
    is_unbroken = False
    for last, glyph in zip([None, *glyphs], glyphs, strict=False):
        adjoins = (
            last is not None and last.y_overlap(glyph) > 0 and last.x_overlap(glyph) > -0.7 * glyph.style.size
        )
        is_unbroken = is_unbroken and adjoins
        if glyph not in removed:
            if last is not None and last in removed:
                glyph.space_before = "bridge" if is_unbroken else "gap"
            kept.append(glyph)
            is_unbroken = True
    return kept


def without_leaders(glyphs: list[Glyph]) -> tuple[list[Glyph], int]:
    """Dot leaders only fill the gap between two cells. Also returns how many there were."""
    dots: set[Glyph] = set()
    leaders = list(_LEADER.finditer("".join(glyph.text[0] for glyph in glyphs)))
    for leader in leaders:
        start, end = leader.span()
        if end < len(glyphs):
            following = glyphs[end]
            if glyphs[end - 1].space_before and not following.space_before and following.text.isdecimal():
                end -= 1  # The point of ".5".
            glyphs[end].space_before = "jump"
        dots.update(glyphs[start:end])
    return [glyph for glyph in glyphs if glyph not in dots], len(leaders)


def into_words(glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
    """Also parts a word where its size, level or colour changes."""
    word: list[Glyph] = []
    for glyph in glyphs:
        if word and (glyph.space_before or not _continues(word[-1], glyph)):
            yield word
            word = []
        word.append(glyph)
    if word:
        yield word


def as_word(glyphs: list[Glyph]) -> Word:
    first, style = glyphs[0], glyphs[0].style
    word = Word(first.left, first.top, first.right, first.bottom, "", style.size, first.baseline)
    word.include(glyphs[-1])
    # Each glyph of a right-to-left word stands left of the one before, whatever order they were drawn in.
    if first.text >= "\u0590" and all(
        unicodedata.bidirectional(g.text[0]) in ("R", "AL", "NSM") for g in glyphs
    ):
        glyphs = sorted(glyphs, key=lambda glyph: -glyph.right)
    word.text, word.bold = "".join(glyph.text for glyph in glyphs), style.bold
    word.space_before, word.is_turned, word.mark = first.space_before, bool(style.degrees), style.mark
    return word


def _continues(last: Glyph, glyph: Glyph) -> bool:
    size = last.style.size
    if last.style.degrees or glyph.style.degrees:
        near = min(last.x_overlap(glyph), last.y_overlap(glyph)) > -0.4 * size
        return near and last.style.degrees == glyph.style.degrees
    return (
        abs(glyph.baseline - last.baseline) < 0.08 * size
        and abs(glyph.style.size - size) < 0.1 * size
        and last.x_overlap(glyph) > -0.4 * size
        and last.style.colour == glyph.style.colour
    )


@lru_cache(maxsize=4096)
def _spelt(char: str, font: str, is_unmapped: bool) -> str:
    code = ord(char)
    is_private = 0xE000 <= code < 0xF900
    if "wingdings" in font and (is_private or code < 0x100):
        return " " if code % 0x100 == 0x20 else _WINGDINGS.get(code % 0x100, "•")
    if is_private and "symbol" in font:
        return _SYMBOL.get(code % 0x100, "•" if "opensymbol" in font else UNKNOWN)
    if char in _HYPHEN_AT_LINE_END and not is_unmapped:
        return "-"
    if is_unmapped or is_private or code < 0x20 or 0x7F <= code < 0xA0:
        return UNKNOWN
    if code > 0x2000 and any(code in forms for forms in _PRESENTATION_FORMS):
        return unicodedata.normalize("NFKC", char)
    return char


def _style(text: pdfium.PdfTextPage, number: int, handle: Any, frame: Frame, box: Box) -> Style:
    matrix, name, flags = _matrix(text, number), ctypes.create_string_buffer(128), ctypes.c_int()
    raw.FPDFText_GetFontInfo(text, number, name, len(name), flags)
    font = name.value.decode("latin-1").lower()
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    size = abs(raw.FPDFText_GetFontSize(text, number)) * scale
    if not font and not box.height / 3 < size < 3 * box.height:  # A Type 3 font has a scale of its own.
        size = max(box.height, 2 * box.width)
    red, green, blue, alpha = (ctypes.c_uint(255) for _ in range(4))
    raw.FPDFText_GetFillColor(text, number, red, green, blue, alpha)
    mode = raw.FPDFTextObj_GetTextRenderMode(handle)
    degrees = (_degrees(matrix) - 90 * frame.quarter_turns + 180) % 360 - 180
    return Style(
        handle=address(handle),
        font=font,
        size=round(size, 1),
        bold=any(weight in font for weight in ("bold", "black", "heavy", "cmbx", "-medi"))
        or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE,
        colour=(red.value, green.value, blue.value),
        degrees=degrees if abs(degrees) > 4 else 0,
        mark=raw.FPDFPageObj_GetMarkedContentID(handle),
        is_painted=mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE
        and (alpha.value > 0 or mode != raw.FPDF_TEXTRENDERMODE_FILL),
        is_embedded=raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(handle)) == 1,
    )


def _matrix(text: pdfium.PdfTextPage, number: int) -> Any:
    raw.FPDFText_GetMatrix(text, number, matrix := raw.FS_MATRIX())
    sign = -1 if raw.FPDFText_GetFontSize(text, number) < 0 else 1
    matrix.a, matrix.b = sign * matrix.a, sign * matrix.b
    return matrix


def _degrees(matrix: Any) -> int:
    return round(math.degrees(math.atan2(matrix.b, matrix.a)))
