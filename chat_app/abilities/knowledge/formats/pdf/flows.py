"""Parts a page where blocks stand side by side, since their lines would be taken for one table's rows.

Programs draw a table row by row, but one block (a column of prose, half a menu, an address) after another.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from chat_app.abilities.knowledge.formats.pdf.phrases import Phrase, Row, is_figure
from chat_app.abilities.knowledge.formats.pdf.regions import find_regions, is_fields, table_lines

_LINES_OF_A_COLUMN = 5
_SHORT_VALUE = re.compile(r"\W*\d[\d\W]*\S*|.{1,3}")
"""Such as "12 euros", "Yes" or a tick."""


def flows(phrases: list[Phrase], body_size: float) -> Iterator[list[Phrase]]:
    """Each is a run of the phrases, in the order of drawing."""
    for column in _prose_columns(phrases):
        starts = {
            start
            for region in find_regions(table_lines(column), body_size)
            for start in _block_starts(region, column)
        }
        cuts = [at for at, phrase in enumerate(column) if at and phrase.order in starts]
        yield from (column[start:end] for start, end in pairwise([0, *cuts, len(column)]))


def _prose_columns(phrases: list[Phrase]) -> Iterator[list[Phrase]]:
    start = 0
    for at in range(1, len(phrases)):
        last, phrase = phrases[at - 1], phrases[at]
        if last.top - phrase.top > _LINES_OF_A_COLUMN * phrase.size and last.x_overlap(phrase) < 0:
            beside = [
                each for each in phrases[start:at] if each.bottom > phrase.top and each.x_overlap(phrase) < 0
            ]
            ahead = [each for each in phrases[at : at + 2 * _LINES_OF_A_COLUMN] if each.x_overlap(last) < 0]
            if any(sum(each.is_prose for each in lines) >= _LINES_OF_A_COLUMN for lines in (beside, ahead)):
                yield phrases[start:at]
                start = at
    yield phrases[start:]


def _block_starts(region: list[Row], phrases: list[Phrase]) -> Iterator[int]:
    """Where each block beside another starts in the order of drawing, and what follows the last."""
    follows_table = False
    for band in _bands(region):
        blocks = _blocks(band)
        # Inside a table, a merged or wrapped cell is drawn as a block too.
        if len(blocks) < 2 or not _are_independent(blocks) or (follows_table and not _has_rows(blocks[0])):
            follows_table = True
            continue
        yield from (min(each.order for row in block for each in row) for block in blocks[1:])
        before, last = (blocks[n][0][0] for n in (-2, -1))
        later = (each for each in phrases if each.order > last.order and each.x_overlap(before) > 0)
        if following := next(later, None):
            yield following.order


def _bands(region: list[Row]) -> Iterator[list[Phrase]]:
    """Cuts it wherever all above was drawn before all below. In a table, that is after each row."""
    spans = [(min(each.order for each in row), max(each.order for each in row)) for row in region]
    for start, end in _separate(spans):
        yield sorted((each for row in region[start:end] for each in row), key=lambda each: each.order)


def _blocks(band: list[Phrase]) -> list[list[Row]]:
    """Cuts it wherever all to the left was drawn before all to the right."""
    return [table_lines(band[start:end]) for start, end in _separate([(p.left, p.right) for p in band])]


def _separate(spans: Sequence[tuple[float, float]]) -> Iterator[tuple[int, int]]:
    """The runs, by index, of spans that end before any later span starts."""
    ends = list(accumulate((end for _, end in spans), max))
    starts = list(accumulate((start for start, _ in reversed(spans)), min))[::-1]
    return pairwise([0, *(at for at in range(1, len(spans)) if ends[at - 1] < starts[at]), len(spans)])


def _are_independent(blocks: list[list[Row]]) -> bool:
    """As against the columns of a table that is drawn column by column."""
    if any(len(block) < 2 for block in blocks) or any(map(_is_values, blocks[1:])):
        return False
    if any(map(_has_rows, blocks)):
        return True
    has_fields = any(all(map(is_fields, block)) for block in blocks[1:])
    return max(map(len, blocks)) > 2 and (has_fields or sum(map(_has_heading, blocks)) > 1)


def _is_values(block: list[Row]) -> bool:
    """Whether it starts with a column of values, whose labels must be in another block."""
    is_value = is_figure if _has_rows(block) else _SHORT_VALUE.fullmatch
    return sum(bool(is_value(row[0].text)) for row in block[1:]) > (len(block) - 1) / 2


def _has_rows(block: list[Row]) -> bool:
    return sum(any(b.left - a.right > a.size for a, b in pairwise(row)) for row in block) > 1


def _has_heading(block: list[Row]) -> bool:
    first, last = block[0][0], block[-1][0]
    return first.bold > last.bold or first.size > 1.12 * last.size or first.text.endswith((":", "："))
