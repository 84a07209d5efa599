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
    for start, end in pairwise([0, *_breaks(spans), len(region)]):
        yield sorted((each for row in region[start:end] for each in row), key=lambda each: each.order)


def _blocks(band: list[Phrase]) -> list[list[Row]]:
    """Cuts it wherever the drawing goes back up, and never again to the left."""
    cuts = [at for at in _breaks([(each.left, each.right) for each in band]) if band[at].y < band[at - 1].top]
    return [table_lines(band[start:end]) for start, end in pairwise([0, *cuts, len(band)])]


def _breaks(spans: Sequence[tuple[float, float]]) -> list[int]:
    """The indexes at which every earlier span has ended before any later one starts."""
    ends = list(accumulate((end for _, end in spans), max))
    starts = list(accumulate((start for start, _ in reversed(spans)), min))[::-1]
    return [at for at in range(1, len(spans)) if ends[at - 1] < starts[at]]


def _are_independent(blocks: list[list[Row]]) -> bool:
    """As against the columns of a table that is drawn column by column."""
    if any(len(block) < 2 for block in blocks) or any(map(_is_values, blocks[1:])):
        return False
    if any(map(_has_rows, blocks)):
        return True
    if max(map(len, blocks)) < 3:
        return False
    if any(all(map(is_fields, block)) for block in blocks[1:]):
        return True
    # Lists of one length keep their headings as a table too.
    is_even = len(set(map(len, blocks))) == 1 and not any(row[0].is_prose for b in blocks for row in b)
    return not is_even and sum(map(_has_heading, blocks)) > 1


def _is_values(block: list[Row]) -> bool:
    """Whether it holds little but values, whose labels must be in another block."""
    texts = [phrase.text for row in block[1:] for phrase in row]
    if _has_rows(block):
        return sum(map(is_figure, texts)) > 0.8 * len(texts) and is_figure(block[-1][0].text)
    return sum(bool(_SHORT_VALUE.fullmatch(text)) for text in texts) > len(texts) / 2


def _has_rows(block: list[Row]) -> bool:
    return sum(any(b.left - a.right > a.size for a, b in pairwise(row)) for row in block) > 1


def _has_heading(block: list[Row]) -> bool:
    first, last = block[0][0], block[-1][0]
    return first.bold > last.bold or first.size > 1.12 * last.size or first.text.endswith((":", "："))
