"""Finds tables that ruled lines mark out."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

from pdfplumber import table as plumber

from chat_app.abilities.knowledge.formats.pdf.grids import Grid, GridCell
from chat_app.abilities.knowledge.formats.pdf.page import Box, Page, Word, edges
from chat_app.abilities.knowledge.formats.pdf.phrases import Row, into_phrases, into_rows, is_figure

_SNAP = 3
_WIDEST_HEADER_GAP = 24
_MOST_LINES = 600
"""A page with more is a drawing, and too slow to search for cells."""
_LONGEST_CELL = 250
"""In words. A longer one is a frame around the page's text."""


def ruled_grids(page: Page, words: list[Word]) -> Iterator[Grid]:
    lines = _merged([_edge(rule) for rule in page.rules])
    if len(lines) > _MOST_LINES:
        return
    lines = _merged([*lines, *_open_sides(lines, "h"), *_open_sides(lines, "v")])
    found = plumber.intersections_to_cells(plumber.edges_to_intersections(lines, _SNAP, _SNAP))
    tables = _with_headers_attached(
        [[Box(*box) for box in boxes] for boxes in plumber.cells_to_tables(found)]
    )
    areas = [Box(*edges(boxes)) for boxes in tables]
    loose = [word for word in words if not any(area.holds(word) for area in areas)]
    # A table inside another's cell comes first.
    for boxes in sorted(tables, key=lambda boxes: Box(*edges(boxes)).height):
        grid = _filled(boxes + _label_boxes(boxes, words, loose), words)
        if (
            grid.cells
            and grid.is_table
            and not _frames_text(grid)
            and not _hides_columns(grid)
            and not _is_part(grid, loose)
        ):
            yield _with_unruled_rows(grid)
            taken = set(grid.words)
            words = [word for word in words if word not in taken]


def _with_headers_attached(tables: list[list[Box]]) -> list[list[Box]]:
    """A header may be ruled by itself, a little above the rows."""
    joined: list[list[Box]] = []
    for boxes in sorted(tables, key=lambda boxes: edges(boxes)[1]):
        above = joined[-1] if joined else []
        is_header = len({box.top for box in above}) == 1 and {b.left for b in above} == {
            b.left for b in boxes
        }
        if is_header and edges(boxes)[1] - edges(above)[3] < _WIDEST_HEADER_GAP:
            above += boxes
        else:
            joined.append(boxes)
    return joined


def _edge(rule: Box) -> dict[str, Any]:
    is_level = rule.width > rule.height
    box = (
        Box(rule.left, rule.y, rule.right, rule.y) if is_level else Box(rule.x, rule.top, rule.x, rule.bottom)
    )
    sides = {"x0": box.left, "x1": box.right, "top": box.top, "bottom": box.bottom}
    return sides | {"width": box.width, "height": box.height, "orientation": "h" if is_level else "v"}


def _merged(lines: list[dict[str, Any]]) -> list[dict[str, Any]]:
    merged = plumber.merge_edges(lines, _SNAP, _SNAP, _SNAP, _SNAP)
    return [line for line in merged if line["width"] + line["height"] > 2 * _SNAP]


def _open_sides(lines: list[dict[str, Any]], orientation: str) -> Iterator[dict[str, Any]]:
    """The outer border of a table that is ruled only inside: it joins the ends of its lines."""
    boxes = [
        (line["orientation"], Box(line["x0"], line["top"], line["x1"], line["bottom"])) for line in lines
    ]
    for across in (box for each, box in boxes if each != orientation):
        met = [
            box
            for each, box in boxes
            if each == orientation and min(box.x_overlap(across), box.y_overlap(across)) >= -_SNAP
        ]
        for pick, end in (
            ((min, "left"), (max, "right")) if orientation == "h" else ((min, "top"), (max, "bottom"))
        ):
            at = pick((getattr(box, end) for box in met), default=0)
            if len(reaching := [box for box in met if abs(getattr(box, end) - at) <= _SNAP]) > 1:
                left, top, right, bottom = edges([*reaching, across])
                yield _edge(Box(at, top, at, bottom) if orientation == "h" else Box(left, at, right, at))


def _label_boxes(boxes: list[Box], words: list[Word], loose: list[Word]) -> list[Box]:
    """Cells for labels that stand unruled to the left of a grid of figures."""
    whole = Box(*edges(boxes))
    first = [box for box in boxes if box.left <= whole.left + _SNAP]
    beside = [w for w in loose if w.right <= whole.left + _SNAP and whole.top < w.y < whole.bottom]
    rows = [row for row in into_rows(into_phrases(beside)) if whole.left - row[-1].right < 15 * row[-1].size]
    is_running_text = sum(row[-1].is_prose and row[-1].text[0].islower() for row in rows) > len(rows) / 3
    if len(first) < 2 or len(rows) < 0.7 * len(first) or is_running_text:
        return []
    inside = [word for word in words if any(box.holds(word) for box in first)]
    if sum(is_figure(word.text) for word in inside) < len(inside) / 2:
        return []
    left = min(row[-1].left for row in rows)
    return [Box(left, box.top, whole.left, box.bottom) for box in first]


def _filled(boxes: list[Box], words: list[Word]) -> Grid:
    """Leaves out the rows and columns in which no text starts, such as the gap inside a double line."""
    whole = Box(*edges(boxes))
    words = sorted((word for word in words if whole.holds(word)), key=lambda word: word.y)
    levels = [word.y for word in words]
    borders = sorted({box.left for box in boxes})
    filled, taken = [], set[Word]()
    for box in sorted(boxes, key=lambda box: box.width * box.height):
        near = words[bisect_left(levels, box.top) : bisect_left(levels, box.bottom)]
        if inside := [word for word in near if box.holds(word) and word not in taken]:
            filled += _parted(box, sorted(inside, key=lambda word: word.order), borders)
            taken.update(inside)
    # Text between the cells means that the lines are not the table's whole grid.
    if len(taken) < 0.9 * len(words):
        return Grid([])
    xs, ys = _starts([(b.left, b.right) for b, _ in filled]), _starts([(b.top, b.bottom) for b, _ in filled])
    cells = []
    for box, inside in filled:
        row, column = bisect_left(ys, box.top), bisect_left(xs, box.left)
        cells.append(
            GridCell(
                row, column, inside, bisect_left(ys, box.bottom) - row, bisect_left(xs, box.right) - column
            )
        )
    return Grid(cells)


def _parted(box: Box, words: list[Word], borders: list[float]) -> list[tuple[Box, list[Word]]]:
    """A box whose texts stand apart in several columns is no merged cell: only the header is ruled."""
    inner = [x for x in borders if box.left < x < box.right]
    phrases = into_phrases(words) if inner else []
    is_crossed = any(word.left + _SNAP < x < word.right - _SNAP for word in words for x in inner)
    rows = into_rows(phrases)
    if all(len(row) == 1 for row in rows):
        return [(box, words)]
    if is_crossed:
        return (len(rows) == 1 and _centred(box, rows[0], inner)) or [(box, words)]
    parts = (Box(left, box.top, right, box.bottom) for left, right in pairwise([box.left, *inner, box.right]))
    return [(part, inside) for part in parts if (inside := [word for word in words if part.holds(word)])]


def _centred(box: Box, row: Row, borders: list[float]) -> list[tuple[Box, list[Word]]]:
    """The cells of a shaded band with no lines in it, if each text is centred over some columns."""
    parts, right = [], box.right
    for phrase in reversed(row):
        left = next((x for x in (box.left, *borders) if abs((x + right) / 2 - phrase.x) < _SNAP), None)
        if left is None:
            return []
        parts.append((Box(left, box.top, right, box.bottom), phrase.words))
        right = left
    return parts


def _starts(spans: Sequence[tuple[float, float]]) -> list[float]:
    """Where each column starts. Starts with no end between them are one column's, which takes the last."""
    starts, ends = sorted({start for start, _ in spans}), sorted({end for _, end in spans})
    return [
        start
        for start, following in pairwise([*starts, float("inf")])
        if ends[bisect_left(ends, start + 0.01)] <= following
    ]


def _frames_text(grid: Grid) -> bool:
    return any(len(cell.words) > _LONGEST_CELL and not _stacked_figures(cell) for cell in grid.cells)


def _is_part(grid: Grid, loose: list[Word]) -> bool:
    """Whether its rows go on outside it, as where only some of a table's columns are boxed."""
    inside = set(grid.words)
    area = Box(*edges(inside))
    beside = (
        w for w in loose if w not in inside and w.y_overlap(area) > 0 and w.x_overlap(area) > -8 * w.size
    )
    levels = {round(word.baseline) for word in inside}
    return len(levels & {round(word.baseline) for word in beside if is_figure(word.text)}) > 0.7 * len(levels)


def _hides_columns(grid: Grid) -> bool:
    """Whether cells hold figures side by side, as where only some columns are ruled."""
    rows = (row for cell in grid.cells if len(cell.words) > 1 for row in into_rows(into_phrases(cell.words)))
    side_by_side = sum(len(row[0].text) > 1 and any(is_figure(each.text) for each in row[1:]) for row in rows)
    return side_by_side >= max(3, grid.height / 2)


def _stacked_figures(cell: GridCell) -> bool:
    rows = into_rows(into_phrases(cell.words)) if len(cell.words) > 1 else []
    short = [row[0] for row in rows if len(row) == 1 and len(row[0].words) <= 3]
    figures = [
        each for each in short if is_figure(each.text) or (len(rows) > 2 and any(map(str.isdigit, each.text)))
    ]
    return len(figures) >= max(2, 0.6 * len(rows))


def _with_unruled_rows(grid: Grid) -> Grid:
    """Parts a ruled row that holds several, as where only the columns are ruled."""
    rows = defaultdict(list)
    for cell in grid.cells:
        rows[cell.row].append(cell)
    height = grid.height
    levels = [_inner_rows([cell for cell in rows[n] if cell.rows == 1], height) for n in range(height)]
    starts = [0, *accumulate(max(len(each), 1) for each in levels)]
    cells = []
    for cell in grid.cells:
        start, tops = starts[cell.row], levels[cell.row]
        if tops and cell.rows == 1:
            parts = defaultdict(list)
            for word in cell.words:
                parts[max(0, bisect_left(tops, word.y) - 1)].append(word)
            cells += [replace(cell, row=start + n, words=words) for n, words in parts.items()]
        else:
            cells.append(replace(cell, row=start, rows=starts[cell.row + cell.rows] - start))
    return Grid(cells)


def _inner_rows(row: list[GridCell], table_height: int) -> list[float]:
    """The top of each row inside a ruled one, or nothing if it is only one."""
    if len(row) < 2:
        return []
    first = min(row, key=lambda cell: cell.column)
    labels = [line[0] for line in into_rows(into_phrases(first.words)) if not line[0].text[0].islower()]
    if len(labels) < 2:  # One label with two figures, such as a value and its error, stays one row.
        return []
    lines = into_rows(phrase for cell in row for phrase in into_phrases(cell.words))
    stacked = [cell for cell in row if _stacked_figures(cell)]
    figures = into_rows(phrase for cell in stacked for phrase in into_phrases(cell.words))
    is_ruled_by_row = table_height > 4 and len(stacked) < 2 and len(figures) < 4
    if stacked and len(labels) >= len(figures) and not is_ruled_by_row:
        # Each line is a row, unless it carries on a sentence.
        tops = [line[0].top for line in figures]
        others = (line[0] for line in lines if not line[0].text[0].islower())
        return sorted(
            tops + [each.top for each in others if all(abs(each.top - top) > 0.7 * each.size for top in tops)]
        )
    # Or a blank line runs right across, with a new label and its text below.
    return [lines[0][0].top] + [
        line[0].top
        for above, line in pairwise(lines)
        if line[0].top - above[0].bottom > 0.8 * line[0].size
        and len(line) > 1
        and line[0].words[0] in first.words
    ]
