"""Finds tables that only the alignment of their text marks out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from chat_app.abilities.knowledge.formats.pdf.cells import find_cells, into_table_rows
from chat_app.abilities.knowledge.formats.pdf.columns import (
    Placed,
    column_names,
    find_columns,
    header_lines,
    is_aligned,
)
from chat_app.abilities.knowledge.formats.pdf.grids import Grid, GridCell
from chat_app.abilities.knowledge.formats.pdf.page import Box, Word, edges
from chat_app.abilities.knowledge.formats.pdf.phrases import (
    Phrase,
    Row,
    is_figure,
)
from chat_app.abilities.knowledge.formats.pdf.regions import find_regions, table_lines, without_titles


def unruled_grids(
    phrases: list[Phrase], rules: Sequence[Box], body_size: float, earlier: Sequence[Box]
) -> Iterator[Grid]:
    """`earlier` are the columns of a table that ended the page before, and may go on here."""
    rows = table_lines(phrases)
    rules = [rule for rule in rules if rule.width > rule.height]
    for region in find_regions(rows, body_size):
        continues = region[0] is rows[0] and _fits(region, earlier)
        if not continues and len(region := without_titles(region)) < 2:
            continue
        head = header_lines(region, rules) if len(region) > 1 else 1
        columns = [Box(*edges([each])) for each in earlier] if continues else find_columns(region, head)
        if len(columns) < 2:
            continue
        cells = find_cells(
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
        grid = _grid(into_table_rows(cells))
        if not continues and not _is_table(grid, region, columns):
            continue
        if head > 1 and _is_header(region[:head], region[head]):
            grid = _grid([[], *into_table_rows(find_cells(region[head:], columns))])
            names = column_names(region[:head], columns, rules)
            grid.cells += [GridCell(0, n, words, is_header=True) for n, words in enumerate(names)]
        yield grid


def _is_header(lines: list[Row], below: Row) -> bool:
    """As against a first row of values whose cells wrap."""
    is_bold = all(phrase.bold for row in lines for phrase in row)
    return is_bold or (any(is_figure(p.text) for p in below) and not any(p.is_prose for p in lines[-1]))


def _fits(region: list[Row], columns: Sequence[Box]) -> bool:
    """Whether each phrase lies in one of the columns, and no two of a row in the same."""
    for row in region:
        places = [[n for n, column in enumerate(columns) if phrase.x_overlap(column) > 0] for phrase in row]
        if any(len(each) != 1 for each in places) or len({each[0] for each in places}) < len(row):
            return False
    return True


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
    # A header is often centred over values that are not.
    plain = [row for row in full if not all(word.bold for cell in row for word in cell.words)]
    compared = plain if len(plain) > 1 else full
    aligned = 0
    for column in range(len(columns)):
        boxes = [Box(*edges(cell.words)) for row in compared for cell in row if cell.column == column]
        aligned += 2 * sum(is_aligned(a, b, 0.6 * region[0][0].size) for a, b in pairwise(boxes))
    gutters = [b.left - a.right for a, b in pairwise(columns)]
    is_mostly_prose = sum(row[0].is_prose for row in region) > len(region) / 2
    return (
        len(full) >= 2
        and aligned >= sum(map(len, compared)) * (0.7 if len(compared) > 2 else 0.5)
        and len(full) > 0.3 * len(per_row)
        and (max(gutters) > region[0][0].size or (len(full) > 2 and not is_mostly_prose))
    )
