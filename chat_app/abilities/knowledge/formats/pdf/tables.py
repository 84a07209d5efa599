"""Grids as tables. One that goes on from the page before keeps its header."""

from collections.abc import Iterator
from dataclasses import dataclass

from chat_app.abilities.knowledge.blocks import Block, Table
from chat_app.abilities.knowledge.formats.pdf.grids import Grid, GridCell
from chat_app.abilities.knowledge.formats.pdf.page import Box
from chat_app.abilities.knowledge.formats.pdf.phrases import (
    Spelling,
    into_lines,
    into_phrases,
    is_figure,
)
from chat_app.abilities.knowledge.formats.tables import Cell, table_blocks

_MOST_HEADER_ROWS = 5
_SHORT_LIST = 10


@dataclass(frozen=True)
class OpenTable:
    """A table that may go on on the next page."""

    columns: list[Box]
    top_rows: list[list[Cell]]
    table: Table


def read_grid(
    grid: Grid, page: int, spelling: Spelling, earlier: OpenTable | None
) -> tuple[list[Block], OpenTable | None]:
    if earlier and (moved := _in_columns(grid, earlier.columns)):
        rows = list(_rows(moved, len(earlier.columns), spelling))
        if not _has_own_header(rows, earlier):
            header, caption = earlier.table.header, earlier.table.caption
            repeated = 0
            while header and rows[repeated:] and _texts(rows[repeated]) in map(_texts, earlier.top_rows):
                repeated += 1
            named = [list(map(Cell, header))] if header else []
            blocks = table_blocks(named + rows[repeated:], header_rows=len(named), caption=caption, page=page)
            return list(blocks), earlier
    rows = list(_rows(grid, grid.width, spelling))
    found = list(table_blocks(rows, header_rows=0 if _has_no_header(rows) else None, page=page))
    tables, columns = [each for each in found if isinstance(each, Table)], grid.column_boxes()
    if not tables or len(columns) < grid.width:
        return found, None
    above = min(len(rows) - len(tables[-1].rows), _MOST_HEADER_ROWS)
    return found, OpenTable(list(columns.values()), rows[:above], tables[-1])


def _has_no_header(rows: list[list[Cell]]) -> bool:
    if any(cell.text.startswith(("☐", "☑", "☒")) for cell in rows[0]):
        return True
    if any(cell.bold or cell.header for row in rows for cell in row):
        return False
    # A short list of labels and values may open with "Monday: Closed".
    if len(rows) <= _SHORT_LIST and all(len(row) == 2 and not is_figure(row[0].text) for row in rows):
        return all(cell.text for cell in rows[0])
    # Two lines of words may be only a letterhead.
    return len(rows) == 2 and not any(
        char.isdigit() for row in rows for cell in row for char in cell.text[:2]
    )


def _in_columns(grid: Grid, columns: list[Box]) -> Grid | None:
    """The grid renumbered to match these columns, if each of its own lies under one of them."""
    places = {}
    for number, box in grid.column_boxes().items():
        places[number] = max(range(len(columns)), key=lambda n: box.x_overlap(columns[n]))
        if box.x_overlap(columns[places[number]]) < -2 * grid.words[0].size:
            return None
    if len(set(places.values())) < len(places) or grid.width > len(columns):
        return None
    if grid.width == len(columns):
        return grid
    if any(cell.column not in places for cell in grid.cells):
        return None
    return Grid(
        [GridCell(c.row, places[c.column], c.words, c.rows, c.columns, c.is_header) for c in grid.cells]
    )


def _has_own_header(rows: list[list[Cell]], earlier: OpenTable) -> bool:
    if _texts(rows[0]) in map(_texts, earlier.top_rows):
        return False
    first = [cell for cell in rows[0] if cell.text]
    is_plain_below = any(not cell.bold and not cell.header for row in rows[1:] for cell in row if cell.text)
    if len(first) > 1 and is_plain_below and all(cell.bold or cell.header for cell in first):
        return True
    has_figures = [any(is_figure(cell.text) for cell in row[1:]) for row in rows[:3]]
    return len(first) > 1 and len(rows) > 1 and not has_figures[0] and all(has_figures[1:])


def _texts(row: list[Cell]) -> list[str]:
    return [cell.text for cell in row if cell.text]


def _rows(grid: Grid, width: int, spelling: Spelling) -> Iterator[list[Cell]]:
    """As in HTML: the places that a merged cell covers are left out."""
    starts: dict[tuple[int, int], GridCell] = {}
    for cell in grid.cells:
        first = starts.setdefault((cell.row, cell.column), cell)
        if first is not cell:
            first.words = first.words + cell.words
    covered: set[tuple[int, int]] = set()
    for row in range(grid.height):
        cells = []
        for column in range(width):
            if (row, column) in covered:
                continue
            at = starts.get((row, column)) or GridCell(row, column, [])
            places = {(row + r, column + c) for r in range(at.rows) for c in range(at.columns)}
            # A merge gives way to any text that lies inside it.
            if len(places) > 1 and (len(places & starts.keys()) > 1 or places & covered):
                at, places = GridCell(row, column, at.words), {(row, column)}
            covered |= places
            text = spelling.join([line.text for line in into_lines(into_phrases(at.words))])
            is_bold = bool(at.words) and all(word.bold for word in at.words)
            cells.append(Cell(text, at.columns, at.rows, header=at.is_header, bold=is_bold))
        yield cells
