"""Finds tables that only the alignment of their text marks out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from chat_app.abilities.knowledge.formats.pdf.columns import (
    Placed,
    column_names,
    find_columns,
    header_lines,
    is_aligned,
    place,
)
from chat_app.abilities.knowledge.formats.pdf.grids import Grid, GridCell
from chat_app.abilities.knowledge.formats.pdf.page import Box, Word, edges
from chat_app.abilities.knowledge.formats.pdf.phrases import (
    LIST_MARKER,
    Phrase,
    Row,
    into_rows,
    is_figure,
    wraps,
)

_FIELD = re.compile(r"[^\d:：]+[:：]")
_WIDEST_ROW_GAP = 2.6
"""In font sizes."""


def unruled_grids(
    phrases: list[Phrase], rules: Sequence[Box], body_size: float, earlier: Sequence[Box]
) -> Iterator[Grid]:
    """`earlier` are the columns of a table that ended the page before, and may go on here."""
    rows = [_with_marker_joined(row) for row in _rows(phrases)]
    rules = [rule for rule in rules if rule.width > rule.height]
    for region in _regions(rows, body_size):
        continues = region[0] is rows[0] and _fits(region, earlier)
        if not continues and len(region := _without_titles(region)) < 2:
            continue
        head = header_lines(region, rules) if len(region) > 1 else 1
        columns = [Box(*edges([each])) for each in earlier] if continues else find_columns(region, head)
        if len(columns) < 2:
            continue
        cells = _cells(
            region,
            columns,
            names_on_top=head == 1 and not any(p.is_prose or ":" in p.text for p in region[0]),
        )
        if _are_text_columns(cells, columns):
            _read_down(cells)
            continue
        if prose := _prose_beside(cells, len(columns)):
            others = [phrase for row in region for phrase in row if phrase.words[0] not in prose]
            yield from unruled_grids(others, rules, body_size, ())
            continue
        grid = _grid(_into_table_rows(cells))
        if not continues and not _is_table(grid, region, columns):
            continue
        if head > 1 and _is_header(region[:head], region[head]):
            grid = _grid([[], *_into_table_rows(_cells(region[head:], columns))])
            names = column_names(region[:head], columns, rules)
            grid.cells += [GridCell(0, n, words, is_header=True) for n, words in enumerate(names)]
        yield grid


def _rows(phrases: list[Phrase]) -> list[Row]:
    """A cell centred beside one of two lines stands on neither's level, and is counted with the first."""
    rows: list[Row] = []
    for row in into_rows(phrase for phrase in phrases if not phrase.words[0].is_turned):
        above = rows[-1] if rows else []
        is_beside = above and all(a.x_overlap(b) < 0 for a in above for b in row)
        if is_beside and row[0].top < min(each.bottom for each in above) - 0.2 * row[0].size:
            rows[-1] = sorted(above + row, key=lambda phrase: phrase.left)
        else:
            rows.append(row)
    return rows


def _without_titles(region: list[Row]) -> list[Row]:
    """A title or a letterhead in several parts is larger than the table's text, or stands apart."""
    size, width = median(phrase.size for row in region for phrase in row), max(map(len, region))
    start = 0
    for at, (row, below) in enumerate(pairwise(region[:7]), 1):
        if width > 2 and _is_fields(row) and sum(map(_is_fields, region)) < len(region) / 2:
            start = at
            continue
        if len(row) > width / 2 or sum(is_figure(phrase.text) for phrase in row) > 1:
            break
        if max(phrase.size for phrase in row) > 1.12 * size or _gap(row, below) > 1.5 * size:
            start = at
    return region[start:]


def _is_fields(row: Row) -> bool:
    """Such as "Date: 3 May", above an invoice's table."""
    return sum(bool(_FIELD.match(phrase.text)) for phrase in row) >= len(row) / 2


def _is_header(lines: list[Row], below: Row) -> bool:
    """As against a first row of values whose cells wrap."""
    is_bold = all(phrase.bold for row in lines for phrase in row)
    return is_bold or (any(is_figure(p.text) for p in below) and not any(p.is_prose for p in lines[-1]))


def _with_marker_joined(row: Row) -> Row:
    if len(row) == 2 and LIST_MARKER.fullmatch(row[0].text) and row[1].left - row[0].right < 4 * row[1].size:
        return [Phrase.of(row[0].words + row[1].words)]
    return row


def _regions(rows: list[Row], body_size: float) -> Iterator[list[Row]]:
    """Runs of rows that keep the same gutters clear."""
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
    if len(wide) > 2 and _starts_another(row, wide):
        return False
    return len(row) > 3 or not any(phrase.is_prose and _bridges(phrase, wide[-1]) for phrase in row)


def _starts_another(row: Row, wide: list[Row]) -> bool:
    """A header, set apart, below rows of values."""
    usual = median(_gap(a, b) for a, b in pairwise(wide[-6:]))
    is_apart = _gap(wide[-1], row) > usual + 0.7 * row[0].size
    has_figures = any(is_figure(phrase.text) for phrase in wide[-1][1:])
    if any(is_figure(phrase.text) for phrase in row[1:]):
        return False
    return is_apart and (has_figures or (all(p.bold for p in row) and not all(p.bold for p in wide[-1])))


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


def _fits(region: list[Row], columns: Sequence[Box]) -> bool:
    """Whether each phrase lies in one of the columns, and no two of a row in the same."""
    for row in region:
        places = [[n for n, column in enumerate(columns) if phrase.x_overlap(column) > 0] for phrase in row]
        if any(len(each) != 1 for each in places) or len({each[0] for each in places}) < len(row):
            return False
    return True


def _cells(region: list[Row], columns: list[Box], *, names_on_top: bool = False) -> list[Placed]:
    """One for each phrase, with the lines of a wrapped cell joined."""
    cells: list[Placed] = []
    latest: dict[int, Placed] = {}
    drawn = sorted((phrase for row in region for phrase in row), key=lambda phrase: phrase.order)
    after = dict(pairwise(drawn))
    # Where a table is drawn column by column, the order says nothing about cells.
    is_by_row = sum(b.left > a.right for a, b in after.items()) >= max(len(columns), len(region) / 4)
    steps = [
        b[0].baseline - a[0].baseline
        for a, b in pairwise(region)
        if len(b) > 1 and b[0].left < columns[0].right
    ]
    for row in region:
        for cell in place(row, columns, by_word=names_on_top and row is region[0] and len(row) > 1):
            above, line = latest.get(cell.first), cell.lines[0]
            if above and above.last == cell.last and _may_wrap(above.lines[-1], line):
                last = above.lines[-1]
                is_full = wraps(last, line, last.left + columns[cell.first].width)
                is_next = (
                    is_by_row and after.get(last) is line and (is_full or cell.first > 0 or len(row) == 1)
                )
                is_tight = bool(steps) and line.baseline - last.baseline < 0.85 * median(steps)
                is_partial = len(row) < len(columns) and not any(is_figure(each.text) for each in row)
                carries_on = (
                    is_partial
                    and is_full
                    and (line.text.lstrip("(")[:1].islower() or row[0].left > columns[0].right)
                )
                if is_next or carries_on or (is_tight and is_partial):
                    above.lines.append(line)
                    above.include(line)
                    continue
            cells.append(cell)
            latest |= dict.fromkeys(range(cell.first, cell.last + 1), cell)
    return cells


def _may_wrap(last: Phrase, line: Phrase) -> bool:
    return (
        line.top - last.bottom < 0.65 * line.size
        and last.bold == line.bold
        and not (is_figure(last.text) and is_figure(line.text))
    )


def _are_text_columns(cells: list[Placed], columns: list[Box]) -> bool:
    """Prose set side by side: each column is as wide as the others, and most lines carry on a sentence."""
    lines = [line for cell in cells for line in cell.lines]
    widths = [column.width for column in columns]
    by_column = defaultdict[int, list[Phrase]](list)
    for cell in cells:
        by_column[cell.first] += cell.lines
    return (
        min(widths) > 0.7 * max(widths)
        and sum(line.is_prose for line in lines) > 0.6 * len(lines)
        and all(
            sum(not line.text[0].isupper() for line in each) > 0.4 * len(each) for each in by_column.values()
        )
        and max(map(len, by_column.values())) > 2
    )


def _prose_beside(cells: list[Placed], width: int) -> set[Word]:
    """The words of an outer column that is running text, drawn all at once, and no part of the table."""
    for column in (0, width - 1):
        lines = [line for cell in cells if cell.first == column for line in cell.lines]
        others = [line.order for cell in cells if cell.first != column for line in cell.lines]
        if (
            len(lines) >= 4
            and sum(line.is_prose and not line.text[0].isupper() for line in lines) > len(lines) / 4
        ):
            first, last = min(line.order for line in lines), max(line.order for line in lines)
            if not any(first < order < last for order in others):
                return {word for line in lines for word in line.words}
    return set()


def _read_down(cells: list[Placed]) -> None:
    """Renumbers the words, so that each column is read to its end before the next."""
    words = [
        word for cell in sorted(cells, key=lambda c: c.first) for line in cell.lines for word in line.words
    ]
    for word, order in zip(words, sorted(word.order for word in words), strict=True):
        word.order = order


def _into_table_rows(cells: list[Placed]) -> list[list[Placed]]:
    """Cells that share a level are a row. One that lies beside two rows is listed in both."""
    bands: list[list[Placed]] = []
    for cell in sorted(cells, key=lambda cell: cell.top):
        if bands and cell.top < max(each.bottom for each in bands[-1]) - 0.25 * cell.lines[0].size:
            bands[-1].append(cell)
        else:
            bands.append([cell])
    rows = []
    for band in bands:
        stacks = ([cell for cell in band if cell.first <= each.first <= cell.last] for each in band)
        anchors = max(stacks, key=len)
        parts: list[list[Placed]] = [[] for _ in anchors]
        for cell in band:
            overlaps = [cell.y_overlap(anchor) for anchor in anchors]
            for part, overlap in zip(parts, overlaps, strict=True):
                if overlap >= max(overlaps) - 0.15 * cell.lines[0].size:
                    part.append(cell)
        rows += parts
    return _with_straddlers_shared(rows)


def _with_straddlers_shared(rows: list[list[Placed]]) -> list[list[Placed]]:
    """A cell merged over two rows is centred between them, and looks like a row of its own."""
    levels = [median(cell.y for cell in row) for row in rows]
    usual = max((b - a for a, b in pairwise(levels)), default=0)
    for at in range(1, len(rows) - 1):
        above, row, below = rows[at - 1 : at + 2]
        is_free = not any(a.first <= b.last and b.first <= a.last for a in row for b in above + below)
        if above and is_free and levels[at + 1] - levels[at - 1] < max(1.4 * usual, 2 * row[0].lines[0].size):
            above += row
            below += row
            row.clear()
    return [row for row in rows if row]


def _grid(rows: list[list[Placed]]) -> Grid:
    placed: dict[Placed, GridCell] = {}
    for number, row in enumerate(rows):
        for cell in row:
            words = [word for line in cell.lines for word in line.words]
            at = placed.setdefault(cell, GridCell(number, cell.first, words, 1, cell.last - cell.first + 1))
            at.rows = number - at.row + 1
    return Grid(list(placed.values()))


def _is_table(grid: Grid, region: list[Row], columns: list[Box]) -> bool:
    """The gaps in justified prose, a letterhead or a chart's labels do not line up row after row."""
    per_row = defaultdict[int, list[GridCell]](list)
    for cell in grid.cells:
        per_row[cell.row] += [cell] if cell.columns == 1 else []
    full = [row for row in per_row.values() if len(row) > 1]
    aligned = 0
    for column in range(len(columns)):
        boxes = [Box(*edges(cell.words)) for row in full for cell in row if cell.column == column]
        aligned += 2 * sum(is_aligned(a, b, 0.6 * region[0][0].size) for a, b in pairwise(boxes))
    gutters = [b.left - a.right for a, b in pairwise(columns)]
    is_mostly_prose = sum(row[0].is_prose for row in region) > len(region) / 2
    return (
        len(full) >= 2
        and aligned >= sum(map(len, full)) * (0.7 if len(full) > 2 else 0.5)
        and len(full) > 0.3 * len(per_row)
        and (max(gutters) > region[0][0].size or (len(full) > 2 and not is_mostly_prose))
    )
