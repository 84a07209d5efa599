"""Runs of rows whose text leaves the same gutters clear, and so may be an unruled table."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from chat_app.abilities.knowledge.formats.pdf.page import Box
from chat_app.abilities.knowledge.formats.pdf.phrases import LIST_MARKER, Phrase, Row, into_rows, is_figure

_FIELD = re.compile(r"[^\d:：]+[:：]")
_WIDEST_ROW_GAP = 2.6
"""In font sizes."""


def find_regions(rows: list[Row], body_size: float) -> Iterator[list[Row]]:
    start = floor = 0
    while start < len(rows):
        if len(rows[start]) < 2:
            start += 1
            continue
        end, wide = start + 1, [rows[start]]
        while end < len(rows) and _belongs(rows[end], rows[end - 1], wide, body_size):
            wide += [rows[end]] if len(rows[end]) > 1 else []
            end += 1
        while len(rows[end - 1]) == 1 and not _trails(rows[end - 1][0], rows[start : end - 1], wide):
            end -= 1
        while start > floor and len(rows[start - 1]) == 1 and _leads(rows[start - 1][0], rows[start], wide):
            start -= 1
        yield rows[start:end]
        start = floor = end


def table_lines(phrases: list[Phrase]) -> list[Row]:
    """A cell centred beside one of two lines stands on neither's level, and is counted with the first."""
    rows: list[Row] = []
    for row in into_rows(phrase for phrase in phrases if not phrase.words[0].is_turned):
        above = rows[-1] if rows else []
        is_beside = above and all(a.x_overlap(b) < 0 for a in above for b in row)
        if is_beside and row[0].top < min(each.bottom for each in above) - 0.2 * row[0].size:
            rows[-1] = sorted(above + row, key=lambda phrase: phrase.left)
        else:
            rows.append(row)
    return [_with_marker_joined(row) for row in rows]


def _with_marker_joined(row: Row) -> Row:
    if len(row) == 2 and LIST_MARKER.fullmatch(row[0].text) and row[1].left - row[0].right < 4 * row[1].size:
        return [Phrase.of(row[0].words + row[1].words)]
    return row


def _gap(above: Sequence[Box], below: Sequence[Box]) -> float:
    return min(each.top for each in below) - max(each.bottom for each in above)


def _bridges(phrase: Box, row: Sequence[Box]) -> bool:
    return sum(phrase.x_overlap(other) > 0 for other in row) > 1


def _belongs(row: Row, above: Row, wide: list[Row], body_size: float) -> bool:
    size = max(phrase.size for phrase in wide[-1])
    is_under_header = min(len(row), len(wide[-1])) > 3 and len(wide) < 5 and is_figure(row[-2].text)
    if _gap(above, row) > _WIDEST_ROW_GAP * size * (2 if is_under_header else 1):
        return False
    if len(row) == 1:
        is_heading = row[0].size > 1.12 * max(size, body_size)
        # Under a header, a line may name the group of columns below it.
        is_subheader = len(wide) < 3 and row[0].left > wide[0][0].right and not row[0].is_prose
        return not is_heading and (is_subheader or not any(_bridges(row[0], each) for each in wide[-3:]))
    if _starts_another(row, wide):
        return False
    return len(row) > 3 or not any(phrase.is_prose and _bridges(phrase, wide[-1]) for phrase in row)


def _starts_another(row: Row, wide: list[Row]) -> bool:
    """A header, set apart, below rows of values."""
    if len(wide) < 2 or any(is_figure(phrase.text) for phrase in row[1:]):
        return False
    usual = median(_gap(a, b) for a, b in pairwise(wide[-6:]))
    is_apart = _gap(wide[-1], row) > usual + 0.7 * row[0].size
    has_figures = any(is_figure(phrase.text) for phrase in wide[-1][1:])
    is_bolder = all(p.bold for p in row) and not all(p.bold for p in wide[-1])
    return is_apart and ((has_figures and is_bolder) if len(wide) == 2 else (has_figures or is_bolder))


def _trails(phrase: Phrase, above: list[Row], wide: list[Row]) -> bool:
    """Whether a lone phrase at the foot is a cell's last line, or a row with one value."""
    if phrase.left > min(row[0].right for row in wide):
        return _gap(above[-1], [phrase]) < 1.2 * phrase.size
    starts = next(n for n in reversed(range(len(above))) if len(above[n]) > 1)
    is_drawn_within = phrase.order < max(each.order for each in above[starts])
    return is_drawn_within or (
        phrase.text.lstrip("(")[:1].islower() and _gap(above[-1], [phrase]) < 0.5 * phrase.size
    )


def _leads(phrase: Phrase, below: Row, wide: list[Row]) -> bool:
    """Whether a lone phrase at the top is a cell's first line, or names a group of columns."""
    gap = _gap([phrase], below)
    is_over_values = phrase.left > min(row[0].right for row in wide) and phrase.size <= 1.1 * below[0].size
    is_fitting = len(phrase.words) <= 6 or all(each.is_prose for each in below)
    return gap < 0 or (is_over_values and gap < 1.5 * phrase.size and is_fitting)


def without_titles(region: list[Row]) -> list[Row]:
    """A title or a letterhead in several parts is larger than the table's text, or stands apart."""
    size, width = median(phrase.size for row in region for phrase in row), max(map(len, region))
    start = 0
    for at, (row, below) in enumerate(pairwise(region[:7]), 1):
        if width > 2 and is_fields(row) and sum(map(is_fields, region)) < len(region) / 2:
            start = at
            continue
        if len(row) > width / 2 or sum(is_figure(phrase.text) for phrase in row) > 1:
            break
        if max(phrase.size for phrase in row) > 1.12 * size or _gap(row, below) > 1.5 * size:
            start = at
    return region[start:]


def is_fields(row: Row) -> bool:
    """Such as "Date: 3 May", above an invoice's table."""
    return sum(bool(_FIELD.match(phrase.text)) for phrase in row) >= len(row) / 2
