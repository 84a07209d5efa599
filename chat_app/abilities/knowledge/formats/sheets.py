"""Finds the tables on a sheet, which may stand one under or beside another."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from chat_app.abilities.knowledge.blocks import Block, Heading, Omission
from chat_app.abilities.knowledge.formats.table_headers import (
    EMPTY,
    SAMPLE_ROWS,
    Cell,
    Row,
    filled,
    header_depth,
    holds_figures,
    is_figure,
    is_set_apart,
    names_over_figures,
)
from chat_app.abilities.knowledge.formats.tables import Allowance, check_spread, grid_blocks, title_rows

_UNNAMED = re.compile(
    r"(sheet|hoja|feuil|feuille|tabelle|planilha|foglio|blad|лист|工作表)\s*\d*", re.IGNORECASE
)
_CELLS_NAMED = 3


@dataclass
class Sheet:
    """Rows and columns count from 0."""

    name: str
    cells: defaultdict[int, dict[int, Cell]] = field(default_factory=lambda: defaultdict(dict))
    """By row and column, those with text."""
    merges: list[tuple[range, range]] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    without_value: list[tuple[int, int]] = field(default_factory=list)
    """Formulas that were never calculated, or that gave an error."""

    def blocks(self, allowance: Allowance) -> Iterator[Block]:
        yield Heading("" if _UNNAMED.fullmatch(self.name) else self.name)
        yield from sheet_blocks(self._grid(allowance))

    def _grid(self, allowance: Allowance) -> list[Row]:
        """The visible cells. Any number of empty rows or columns in a run becomes one."""
        used = {column for cells in self.cells.values() for column in cells}
        count = sum(map(len, self.cells.values()))
        height, width = max(self.cells, default=0) + 1, max(used, default=0) + 1
        for rows, columns in self.merges:
            if cell := self.cells.get(rows.start, {}).get(columns.start):
                rows, columns = rows[: height - rows.start], columns[: width - columns.start]
                allowance.spend(len(rows) * len(columns))
                used.update(columns)
                for row in rows:
                    self.cells[row].update(dict.fromkeys(columns, cell))
        shown_rows = _with_gaps(set(self.cells), self.hidden_rows)
        shown_columns = _with_gaps(used, self.hidden_columns)
        check_spread(len(shown_rows) * len(shown_columns), count)
        return [[self.cells[row].get(column, EMPTY) for column in shown_columns] for row in shown_rows]


def missing_values(sheets: Sequence[Sheet]) -> Iterator[Omission]:
    places = [
        f"{sheet.name}!{column_name(column)}{row + 1}"
        for sheet in sheets
        for row, column in sheet.without_value
        if row not in sheet.hidden_rows and column not in sheet.hidden_columns
    ]
    if places:
        yield without_values(places)


def without_values(places: Sequence[str]) -> Omission:
    named = ", ".join(places[:_CELLS_NAMED]) + "…" * (len(places) > _CELLS_NAMED)
    return Omission("knowledge.formulas_without_values", {"count": len(places), "cells": named})


def column_name(column: int) -> str:
    return (column_name(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def sheet_blocks(grid: Sequence[Row]) -> Iterator[Block]:
    """The rows are of one length."""
    for side in _side_by_side(grid):
        for table in _stacked(side):
            for part in _side_by_side(table):
                yield from grid_blocks(part, is_sheet=True)


def _with_gaps(used: set[int], hidden: set[int]) -> list[int]:
    """The visible ones in order, with -1 where empty ones lie between."""
    shown = sorted(used - hidden)
    places = shown[:1]
    for before, number in pairwise(shown):
        places += [-1] * any(n not in hidden for n in range(before + 1, number)) + [number]
    return places


def _side_by_side(grid: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Cuts at an empty column, unless it only spaces out one table."""
    width = len(grid[0]) if grid else 0
    start = 0
    if width > 4:
        # A title may be merged across both tables.
        rows = [row for row in grid if len(filled(row)) > 1]
        runs = [
            list(run) for used, run in groupby(range(width), lambda n: any(r[n].text for r in rows)) if used
        ]
        for left, right in pairwise(runs):
            sides = [[row[run[0] : run[-1] + 1] for row in rows[:SAMPLE_ROWS]] for run in (left, right)]
            if len(left) > 1 and len(right) > 1 and _is_another_table(*sides):
                yield [row[start : right[0]] for row in grid]
                start = right[0]
    yield [row[start:] for row in grid] if start else grid


def _is_another_table(left: Sequence[Row], right: Sequence[Row]) -> bool:
    """Whether the right side has labels of its own, rather than more values for the left's."""
    used = [[n for n, row in enumerate(side) if len(filled(row)) > 1] for side in (left, right)]
    if min(map(len, used)) < 2:
        return False
    (left_top, *_), (top, *body) = [left[n] for n in used[0]], [right[n] for n in used[1]]
    if holds_figures(body, 0):
        return len(set(used[0]) & set(used[1])) < 0.6 * len({*used[0], *used[1]})
    if used[0][0] != used[1][0] or (top[0].text and top[0].text == left_top[0].text):
        return True
    labels = [row[0].text for row in body]
    has_labels = all(labels) and len(set(labels)) == len(labels)
    has_figures = any(holds_figures(body, n) for n in range(len(top)))
    return (
        (has_labels and has_figures)
        or not set(used[1]) <= set(used[0])
        or (has_labels and used[0] != used[1])
    )


def _stacked(grid: Sequence[Row]) -> Iterator[list[Row]]:
    """Cuts where another table starts. An empty row alone does not end one."""
    table: list[Row] = []
    titles: list[Row] = []  # Lone cells, which may turn out to name the next table.
    sample: list[Row] = []
    after_gap = False
    for number, row in enumerate(grid):
        count = len(filled(row))
        if count == 0:
            after_gap = True
            if sample and titles and filled(grid[number - len(titles) - 1]):  # Notes right under the table.
                table, titles = table + titles, []
        elif count == 1 and (after_gap or not any(is_figure(cell.text) for cell in row[1:])):
            titles.append(row)
        else:
            is_styled = _is_styled(row) and not _is_styled(grid[number - 1])
            is_candidate = after_gap or titles or is_styled
            if sample and is_candidate and _starts_anew(sample, _band(grid, number), after_gap):
                yield table
                table, sample = [], []
            table += [*titles, row]
            sample += [row] * (len(sample) < SAMPLE_ROWS)
            titles, after_gap = [], False
    yield table + titles


def _band(grid: Sequence[Row], start: int) -> list[Row]:
    """The rows from `start` to the next empty one."""
    rows = grid[start : start + SAMPLE_ROWS]
    return list(rows[: next((n for n, row in enumerate(rows) if not filled(row)), None)])


def _starts_anew(above: Sequence[Row], band: Sequence[Row], after_gap: bool) -> bool:
    top, *rest = band
    if not rest and _kinds(top) == _kinds(above[-1]):  # Rows that are only spaced out.
        return False
    if len(above) == 1:  # A header may have an empty row under it, and so may a title, which is narrower.
        return after_gap and len(filled(top)) <= len(filled(above[0])) and names_over_figures(top, rest)
    table = above[title_rows(above, is_sheet=True) :]
    if not after_gap and header_depth([*table, *band], is_expected=True) > len(table):
        return False  # It is the header's second row.
    depth = header_depth(table, is_expected=True)
    header, body = table[0], table[depth:]
    if rest and is_set_apart(top, rest) and not _continues_figures(top, body, rest):
        return True
    # Under a bold header, a plain row of words is data, such as "On request".
    is_plainer = depth and _is_styled(header) and not any(cell.bold or cell.header for cell in top)
    if is_plainer and _used_columns(table) == _used_columns(band):
        return False
    if depth and not _shares_a_name(top, header) and _repeats_values(top, body):
        return False
    if not after_gap:
        return names_over_figures(top, body) and names_over_figures(top, rest)
    if rest and (names_over_figures(top, rest) or _has_own_scale(top, rest)):
        return True
    if not depth:
        return _used_columns(table) != _used_columns(band) or header_depth(band, is_expected=False) > 0
    return not _fits_under(header, body, band)


def _repeats_values(row: Row, body: Sequence[Row]) -> bool:
    """Whether it has a word that its column had already, as `Juice | Small | ask` does. No header has."""
    return any(
        cell.text == above[n].text
        for n, cell in enumerate(row)
        if n and cell.text and not is_figure(cell.text)
        for above in body
    )


def _fits_under(header: Row, body: Sequence[Row], band: Sequence[Row]) -> bool:
    """Whether the band uses the same columns as the body, for the same kinds of value."""
    top, *rest = band
    before, now = _used_columns([header, *body]), _used_columns(band)
    if (added := now - before) and (len(added) > 1 or all(top[n].text for n in added)):
        return False
    if figures := [n for n in before if holds_figures(body, n)]:
        are_labels = len(now) == 2 < len(before) and any(
            holds_figures(band, n) != (n in figures) for n in now
        )
        return not are_labels and any(is_figure(row[n].text) for row in band for n in figures)
    # Only words: a header shares a name with the one above, or is much shorter than its rows.
    return not rest or not (
        _shares_a_name(top, header) or before != now or 2 * _length([top]) < _length(rest)
    )


def _shares_a_name(row: Row, header: Row) -> bool:
    return any(cell.text and cell.text == name.text for cell, name in zip(row, header, strict=True))


def _kinds(row: Row) -> list[tuple[bool, bool]]:
    return [(bool(cell.text), is_figure(cell.text)) for cell in row]


def _is_styled(row: Row) -> bool:
    cells = filled(row)
    return len(cells) > 1 and all(cell.bold or cell.header for cell in cells)


def _continues_figures(top: Row, body: Sequence[Row], rest: Sequence[Row]) -> bool:
    """A bold row of totals is no header."""
    has_figures = any(is_figure(cell.text) and holds_figures(body, n) for n, cell in enumerate(top) if n)
    return (
        has_figures
        and not top[0].header
        and not names_over_figures(top, rest)
        and not _has_own_scale(top, rest)
    )


def _has_own_scale(top: Row, rest: Sequence[Row]) -> bool:
    plain = [[Cell(cell.text) for cell in row] for row in (top, *rest)]
    return len(top) > 2 and is_figure(top[2].text) and header_depth(plain, is_expected=False) > 0


def _used_columns(rows: Sequence[Row]) -> set[int]:
    return {n for row in rows if len(filled(row)) > 1 for n, cell in enumerate(row) if cell.text}


def _length(rows: Sequence[Row]) -> float:
    return sum(len(cell.text) for row in rows for cell in row) / len(rows)
