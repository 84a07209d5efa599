"""Turns rows of cells into tables, for every format: merged cells, titles, headers and groups of rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median_low

from chat_app.abilities.knowledge.blocks import Block, Paragraph, Table, Unreadable, tidy
from chat_app.abilities.knowledge.formats.table_headers import (
    EMPTY,
    SAMPLE_ROWS,
    Cell,
    Row,
    filled,
    header_depth,
    holds_figures,
    is_figure,
    is_label,
    is_second_header,
    is_set_apart,
    names_groups,
    opens_with_a_value,
)
from chat_app.abilities.knowledge.readers import MAX_BYTES, MOST_CHARACTERS

__all__ = ["Allowance", "Cell", "check_spread", "grid_blocks", "table_blocks", "title_rows"]

MOST_CELLS = MAX_BYTES
"""No CSV file holds more. A merged or far-off cell can stand for thousands."""
_MOST_COPIES = 5_000_000
_PLACES_ALWAYS_ALLOWED, _PLACES_PER_CELL = 500_000, 100
_WIDEST_MERGE = 1000
_MOST_TITLE_ROWS = 12
_LONGEST_CAPTION = 200
_RULES = "-–—=_:`+* "


class Allowance:
    """Refuses a table whose merged or repeated cells stand for too much."""

    def __init__(self) -> None:
        self._cells, self._characters = _MOST_COPIES, MOST_CHARACTERS

    def spend(self, cells: int, characters: int = 0) -> None:
        self._cells -= cells
        self._characters -= characters
        if self._cells < 0 or self._characters < 0:
            raise Unreadable("knowledge.too_repetitive")


def check_spread(places: int, cells: int) -> None:
    """Refuses a grid that is far larger than the cells which the file gives for it."""
    if places > min(MOST_CELLS, _PLACES_ALWAYS_ALLOWED + _PLACES_PER_CELL * cells):
        raise Unreadable("knowledge.too_repetitive")


def table_blocks(
    rows: Iterable[Iterable[Cell | str]],
    *,
    header_rows: int | None = None,
    caption: str = "",
    page: int | None = None,
    expects_header: bool = False,
) -> Iterator[Block]:
    """A table in a document. As in HTML, rows leave out the places that a merged cell covers.

    `header_rows` is what the format says, if it does. `expects_header` is a weaker sign, such as a style.
    """
    grid = _grid(rows)
    starts = [n for n in range((header_rows or 1) + 1, len(grid) - 1) if is_second_header(grid, n)]
    # A title goes with the header under it.
    edges = [0, *(n - _is_lone(grid[n - 1]) for n in starts), len(grid)]
    for start, end in pairwise(edges):
        yield from grid_blocks(
            grid[start:end],
            header_rows=None if start else header_rows,
            caption=caption,
            page=page,
            expects_header=expects_header or start > 0,
        )


def grid_blocks(
    grid: Sequence[Row],
    *,
    header_rows: int | None = None,
    caption: str = "",
    page: int | None = None,
    expects_header: bool = False,
    is_sheet: bool = False,
) -> Iterator[Block]:
    """The same for rows of one length, in which merged cells are filled in."""
    if header_rows:
        header_rows = len(_shown_rows(grid[:header_rows]))
    rows = _shown_columns(_shown_rows(grid))
    if not rows:
        yield from [Paragraph(tidy(caption), page)] if tidy(caption) else []
        return
    start = 0 if header_rows is not None else title_rows(rows, is_sheet=is_sheet)
    titles = [tidy(caption), *(" ".join(cell.text for cell in filled(row)) for row in rows[:start])]
    if len(caption := " · ".join(filter(None, titles))) > _LONGEST_CAPTION:
        yield from (Paragraph(title, page) for title in titles if title)
        caption = next((title for title in titles if 0 < len(title) <= _LONGEST_CAPTION / 2), "")
    rows = _shown_columns(rows[start:]) if start else rows
    if not header_rows:
        rows = _in_pairs(rows)
    if len(rows) > 2 and header_rows != 0 and names_groups(rows):
        rows[0], header_rows = _filled_rightwards(rows[0]), 2
    if header_rows is None:
        header_rows = header_depth(rows, is_expected=is_sheet or expects_header) if len(rows[0]) > 1 else 0
    elif header_rows == 1 and opens_with_a_value(rows):
        header_rows = 0
    # A header with no values to name is kept as a row.
    has_values = any(cell.text for row in rows[header_rows:] for cell in row[1:] or row)
    depth = header_rows if has_values else 0
    header = [
        " ".join(cell.text.rstrip(":：") for cell in filled(column) if cell is not below and cell.text != "-")
        for *column, below in zip(*rows[: depth + 1], strict=True)
        if depth
    ]
    # Without a header, a short table stays together: its first row may still explain the others.
    is_records = is_sheet and (depth > 0 or len(rows) > SAMPLE_ROWS)
    repeats = [[cell.text for cell in row] for row in rows[:depth]]
    for group, members in _groups(rows[depth:]):
        lines = [line for row in members if (line := _texts(row, is_named=depth > 0)) not in repeats]
        # With no header between them, the title above was only the first group's.
        path = (caption, group) if depth or not group or not start else (group,)
        yield Table(header, lines, " › ".join(filter(None, path)), page, is_records)


def title_rows(rows: Sequence[Row], *, is_sheet: bool) -> int:
    """How many rows stand above the table proper, which starts at the first row about as wide as it."""
    width = max(sum(bool(cell.text) for cell in row) for row in rows[:SAMPLE_ROWS] if row)
    if width < 2:
        return 0
    for n, row in enumerate(rows[: min(_MOST_TITLE_ROWS + 1, len(rows) - 1)]):
        cells = filled(row)
        if len(cells) == 1:
            is_over_values = not row[0].text and row.count(cells[0]) == width - 1 > 1
            is_group_name = is_over_values and header_depth(rows[n + 1 : n + SAMPLE_ROWS], is_expected=True)
            if is_group_name or not (is_sheet or cells[0].bold or row.count(cells[0]) > 1):
                return n
        elif not is_sheet or _starts_table(rows[n : n + SAMPLE_ROWS], width):
            return n
    return 0


def _starts_table(rows: Sequence[Row], width: int) -> bool:
    """A header may leave a column unnamed. A title with a comma, or a date and its label, is narrower."""
    row, following, *body = rows
    count = sum(bool(cell.text) for cell in row)
    if row[0].text.endswith((":", "：")) and body and header_depth(rows[1:], is_expected=False):
        return following[0].text.endswith((":", "："))
    if count == width or names_groups(rows):
        return True
    if is_set_apart(following, body or [row]) and not is_set_apart(row, body):
        return False
    if is_set_apart(row, rows[1:]) and len(filled(following)) <= count:
        return True
    # Unless the next row could be a header, this one is part of the table, however sparse.
    has_figures = any(is_figure(cell.text) and holds_figures(rows[1:], n) for n, cell in enumerate(following))
    if len(filled(following)) > 1 and has_figures and not header_depth(rows[1:], is_expected=True):
        return not row[0].text.endswith((":", "："))
    # A remark beside a few rows makes them wider than the header.
    is_usual = count >= median_low(sum(bool(cell.text) for cell in each) for each in rows[1:])
    return count > 0.6 * width and (is_usual or any(cell.text for cell in row[width - 1 :]))


def _grid(rows: Iterable[Iterable[Cell | str]]) -> list[Row]:
    allowance = Allowance()
    grid: list[list[Cell]] = []
    count = width = 0
    reaching: dict[int, tuple[Cell, int]] = {}  # By column: a cell from above, and the row where it ends.
    for number, row in enumerate(rows):
        reaching = {column: merged for column, merged in reaching.items() if merged[1] > number}
        places = {column: cell for column, (cell, _) in reaching.items()}
        column = 0
        for given in row:
            given = Cell(given) if isinstance(given, str) else given
            cell = Cell(tidy(given.text), header=given.header, bold=given.bold)
            while column in places:
                column += 1
            span = range(column, column + min(max(given.columns, 1), _WIDEST_MERGE))
            count, width = count + 1, max(width, span.stop)
            check_spread(width * (number + 1), count)
            places.update(dict.fromkeys(span, cell))
            if given.rows > 1:
                reaching.update(dict.fromkeys(span, (cell, number + given.rows)))
        grid.append([places.get(column, EMPTY) for column in range(max(places, default=-1) + 1)])
        check_spread(width * len(grid), count)
        allowance.spend(0, sum(len(cell.text) for cell in grid[-1]))
    return [row + [EMPTY] * (width - len(row)) for row in grid]


def _shown_rows(rows: Sequence[Row]) -> list[Row]:
    """Without empty rows, drawn rules, and rows that only continue merged cells."""
    return [
        row
        for above, row in zip([None, *rows], rows, strict=False)
        if any(
            cell.text.strip(_RULES) and (above is None or cell is not above[n]) for n, cell in enumerate(row)
        )
    ]


def _shown_columns(rows: list[Row]) -> list[Row]:
    """Without empty columns. Neighbours that only ever share merged cells are one column."""
    columns: list[Row] = []
    for column in zip(*rows, strict=True):
        if columns and _only_widens(columns[-1], column):
            columns[-1] = [
                left if left.text else right for left, right in zip(columns[-1], column, strict=True)
            ]
        elif any(cell.text for cell in column):
            columns.append(column)
    return rows if not rows or len(columns) == len(rows[0]) else list(zip(*columns, strict=True))


def _only_widens(left: Row, right: Row) -> bool:
    both = (a is b for a, b in zip(left, right, strict=True) if a.text and b.text)
    return next(both, False) and all(both)


def _filled_rightwards(row: Row) -> Row:
    cells = [row[0]]
    for cell in row[1:]:
        cells.append(cell if cell.text else cells[-1])
    return cells


def _in_pairs(rows: list[Row]) -> list[Row]:
    """A form with several labels and values on each line becomes one pair a row."""
    width = len(rows[0])
    if width < 4 or width % 2:
        return rows
    if all(is_label(cell) == (n % 2 == 0) for row in rows for n, cell in enumerate(row) if cell.text):
        pairs: list[Row] = [row[n : n + 2] for row in rows for n in range(0, width, 2)]
        if all(label.text or not value.text for label, value in pairs):
            return _shown_rows(pairs)
    return rows


def _groups(rows: Sequence[Row]) -> Iterator[tuple[str, list[Row]]]:
    """The rows under each title that stands alone in the table, such as a season."""
    runs = [(is_lone, list(run)) for is_lone, run in groupby(rows, _is_lone)]
    # A lone cell in plain type may be an item with no values, unless the whole table is laid out so.
    is_grouped = len(runs) > 3 and runs[0][0] and len(rows[0]) > 2
    title, held = "", list[Row]()
    for number, (is_lone, run) in enumerate(runs, 1):
        last = run[-1]
        is_title = is_lone and number < len(runs) and (is_grouped or _stands_out(last, runs[number][1][0]))
        held += run[:-1] if is_title else run
        if is_title:
            yield from [(title, held)] if held else []
            title, held = last[0].text, []
    yield title, held


def _is_lone(row: Row) -> bool:
    first = row[0]
    is_alone = len(row) > 1 and all(cell is first or not cell.text for cell in row)
    return is_alone and 0 < len(first.text) <= 80 and not first.text.endswith((".", "。"))


def _stands_out(title: Row, following: Row) -> bool:
    return title[0] is title[-1] or (is_label(title[0]) and not is_label(following[0]))


def _texts(row: Row, *, is_named: bool) -> list[str]:
    """A cell that is merged across columns counts for each one that has a name, unless it is a note."""
    if len(cells := filled(row)) == 1 and (row[0] is row[-1] or len(cells[0].text) > _LONGEST_CAPTION / 2):
        return [cells[0].text] + [""] * (len(row) - 1)
    return [cell.text if is_named or not n or cell is not row[n - 1] else "" for n, cell in enumerate(row)]
