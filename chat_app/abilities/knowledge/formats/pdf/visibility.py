"""Leaves out the text that a reader would not see, or would see struck out."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import pypdfium2 as pdfium

from chat_app.abilities.knowledge.formats.pdf.drawings import Drawings
from chat_app.abilities.knowledge.formats.pdf.glyphs import Glyph, into_words, without
from chat_app.abilities.knowledge.formats.pdf.page import Box, Frame, edges

_SMALLEST_SIZE = 1.5
_LONGEST_SIDE_PIXELS = 1000
_LEAST_CONTRAST = 12
_LAST_LATIN_LETTER = "\u024f"


def render(page: pdfium.PdfPage, frame: Frame, pixels: int, *, grey: bool) -> tuple[pdfium.PdfBitmap, float]:
    """The page with its text upright, and the pixels to a point."""
    scale = pixels / max(page.get_size())
    rotation = (90 * frame.quarter_turns - page.get_rotation()) % 360
    return page.render(scale, rotation, grayscale=grey, draw_annots=not grey, may_draw_forms=not grey), scale


def shown(glyphs: list[Glyph], page: pdfium.PdfPage, frame: Frame, drawings: Drawings) -> list[Glyph]:
    """Looks at the rendered page: text may be white, covered, clipped or in a layer that is off."""
    box = frame.box(*page.get_bbox())
    painted = [
        glyph
        for glyph in glyphs
        if glyph.style.is_painted
        and glyph.style.size >= _SMALLEST_SIZE
        and box.holds(glyph)
        and drawings.clips.get(glyph.style.handle, box).x_overlap(glyph) >= 0.4 * glyph.width
    ]
    if not painted:
        return []
    bitmap, scale = render(page, frame, _LONGEST_SIDE_PIXELS, grey=True)
    pixels = bitmap.to_numpy()

    def leaves_ink(word: list[Glyph]) -> bool:
        # A font that the file leaves out may be missing here too, and draw nothing.
        if not word[0].style.is_embedded and max(glyph.text for glyph in word) > _LAST_LATIN_LETTER:
            return True
        first, last = word[0], word[-1]
        left, right = min(first.left, last.left), max(first.right, last.right)
        top, bottom = min(first.top, last.top), max(first.bottom, last.bottom)
        # Inset, to miss the neighbours' ink. A comma or a quotation mark lies at the very edge.
        inset = 0.2 * word[0].style.size if any(glyph.text.isalnum() for glyph in word) else 0
        rows = slice(
            max(0, int((top + inset - box.top) * scale)), int((bottom - inset - box.top) * scale) + 1
        )
        inset = min(inset, (right - left) / 4)
        columns = slice(
            max(0, int((left + inset - box.left) * scale)), int((right - inset - box.left) * scale) + 1
        )
        patch = pixels[rows, columns]
        return patch.size < 6 or int(patch.max()) - int(patch.min()) >= _LEAST_CONTRAST

    inked = filter(leaves_ink, into_words(_without_overwritten(painted, drawings)))
    return without(glyphs, set(glyphs).difference(*inked))


def _without_overwritten(glyphs: list[Glyph], drawings: Drawings) -> list[Glyph]:
    """A correction is often a white box over the old text, with the new text on top."""
    if not drawings.covers:
        return glyphs
    layers = [drawings.layers.get(glyph.style.handle, 0) for glyph in glyphs]
    by_level = sorted(range(len(glyphs)), key=lambda n: glyphs[n].y)
    levels = [glyphs[n].y for n in by_level]
    hidden: set[int] = set()
    for layer, cover in drawings.covers:
        near = by_level[bisect_left(levels, cover.top) : bisect_right(levels, cover.bottom)]
        inside = [n for n in near if cover.left <= glyphs[n].x < cover.right]
        under, over = [n for n in inside if layers[n] < layer], [n for n in inside if layers[n] > layer]
        # The box may be clipped to less than its size, so it counts only if the two texts collide.
        if under and any(glyphs[new].holds(glyphs[old]) for new in over[:50] for old in under):
            hidden.update(under)
    return [glyph for n, glyph in enumerate(glyphs) if n not in hidden]


def without_struck(glyphs: list[Glyph], lines: Sequence[Box]) -> list[Glyph]:
    """A line strikes text if it runs through its middle and ends with it, unlike a table's or a chart's."""
    if not lines:
        return glyphs
    upright = sorted((glyph for glyph in glyphs if not glyph.style.degrees), key=lambda glyph: glyph.y)
    levels = [glyph.y for glyph in upright]
    reach = max((glyph.style.size for glyph in upright), default=0) / 4
    struck: set[Glyph] = set()
    for line in lines:
        if line.width <= line.height:
            continue
        crossed = [
            glyph
            for glyph in upright[bisect_left(levels, line.y - reach) : bisect_right(levels, line.y + reach)]
            if line.left < glyph.x < line.right
            and 0.14 < (glyph.baseline - line.y) / glyph.style.size < 0.5
            and line.height < 1.5 * glyph.style.size
        ]
        if crossed:
            text, size = Box(*edges(crossed)), crossed[0].style.size
            if line.width - text.width < 1.5 * size and sum(g.width for g in crossed) > 0.4 * line.width:
                struck.update(crossed)
    return without(glyphs, struck)
