"""A table as it lies on one page, and finding those that tags or ruled lines mark out."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from pdfplumber import table as plumber

from chat_app.abilities.knowledge.formats.pdf.page import Box, Page, Word, edges
from chat_app.abilities.knowledge.formats.pdf.phrases import into_phrases, into_rows, is_figure

_SNAP = 3
_WIDEST_HEADER_GAP = 24
_MOST_LINES = 600
_LONGEST_CELL = 250
"""In words. A longer one is a frame around the page's text."""


@dataclass
class GridCell:
    row: int
    column: int
    words: list[Word]
    rows: int = 1
    columns: int = 1
    is_header: bool = False


@dataclass(eq=False)
class Grid:
    cells: list[GridCell]

    @property
    def words(self) -> list[Word]:
        return [word for cell in self.cells for word in cell.words]

    @property
    def width(self) -> int:
        return max(cell.column + cell.columns for cell in self.cells)

    @property
    def height(self) -> int:
        return max(cell.row + cell.rows for cell in self.cells)

    def column_boxes(self) -> dict[int, Box]:
        """Around the text of each column that has any."""
        words = defaultdict(list)
        for cell in self.cells:
            if cell.columns == 1:
                words[cell.column] += cell.words
        return {column: Box(*edges(words[column])) for column in sorted(words) if words[column]}


def tagged_grids(page: Page, words: list[Word]) -> Iterator[Grid]:
    marked = defaultdict(list)
    for word in words:
        marked[word.mark].append(word)
    for rows in page.tagged_tables:
        cells, ends = [], dict[int, int]()  # By column, the row before which its last cell ends.
        widths = set()
        for number, row in enumerate(rows):
            column = 0
            for cell in row:
                while ends.get(column, 0) > number:
                    column += 1
                inside = sorted((w for mark in set(cell.marks) for w in marked[mark]), key=lambda w: w.order)
                span = min(cell.rows, len(rows) - number), min(cell.columns, _MOST_LINES)
                cells.append(GridCell(number, column, inside, *span, cell.is_header))
                ends |= dict.fromkeys(range(column, column + span[1]), number + span[0])
                column += span[1]
            widths.add(sum(end > number for end in ends.values()))
        # Some programs tag no empty cells or merges. The page's geometry then knows better.
        if len(widths) == 1 and _is_table(grid := Grid(cells)) and _matches_page(grid, words):
            yield grid


def _matches_page(grid: Grid, words: list[Word]) -> bool:
    tagged = set(grid.words)
    area = Box(*edges(tagged))
    is_whole = all(word in tagged or word.is_turned or not area.holds(word) for word in words)
    return is_whole and all(a.x_overlap(b) < _SNAP for a, b in pairwise(grid.column_boxes().values()))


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
        if grid.cells and _is_table(grid) and not _hides_columns(grid):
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
    if len(first) < 2 or len(rows) < 0.7 * len(first):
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
    if is_crossed or all(len(row) == 1 for row in into_rows(phrases)):
        return [(box, words)]
    parts = (Box(left, box.top, right, box.bottom) for left, right in pairwise([box.left, *inner, box.right]))
    return [(part, inside) for part in parts if (inside := [word for word in words if part.holds(word)])]


def _starts(spans: Sequence[tuple[float, float]]) -> list[float]:
    """Where each column starts. Starts with no end between them are one column's, which takes the last."""
    starts, ends = sorted({start for start, _ in spans}), sorted({end for _, end in spans})
    return [
        start
        for start, following in pairwise([*starts, float("inf")])
        if ends[bisect_left(ends, start + 0.01)] <= following
    ]


def _is_table(grid: Grid) -> bool:
    filled = [cell for cell in grid.cells if cell.words]
    return (
        len({cell.row for cell in filled}) < len(filled) > 2
        and len(filled) > 0.15 * grid.width * grid.height
        and all(len(cell.words) <= _LONGEST_CELL or _stacked_figures(cell) for cell in filled)
    )


def _hides_columns(grid: Grid) -> bool:
    """Whether cells hold figures side by side, as where only some columns are ruled."""
    rows = (row for cell in grid.cells if len(cell.words) > 1 for row in into_rows(into_phrases(cell.words)))
    side_by_side = sum(len(row[0].text) > 1 and any(is_figure(each.text) for each in row[1:]) for row in rows)
    return side_by_side >= max(3, grid.height / 2)


def _stacked_figures(cell: GridCell) -> bool:
    rows = into_rows(into_phrases(cell.words)) if len(cell.words) > 1 else []
    figures = [row for row in rows if len(row) == 1 and is_figure(row[0].text)]
    return len(figures) >= max(2, 0.6 * len(rows))


def _with_unruled_rows(grid: Grid) -> Grid:
    """Parts a row whose cells hold a figure on each line, as where only the columns are ruled."""
    cells, starts = [], [0]
    for number in range(grid.height):
        row = [cell for cell in grid.cells if cell.row == number]
        own = [cell for cell in row if cell.rows == 1]
        stacked = [cell for cell in own if _stacked_figures(cell)]
        lines = into_rows(into_phrases(word for cell in stacked for word in cell.words))
        levels = [line[0].baseline for line in lines]
        # One label with two figures, such as a value and its error, stays one row.
        if not own or len(into_rows(into_phrases(min(own, key=lambda c: c.column).words))) < len(levels):
            levels = []
        if levels:
            levels = _with_label_lines(levels, own)
        starts.append(starts[-1] + max(len(levels), 1))
        for cell in row:
            if levels and cell.rows == 1:
                parts = defaultdict(list)
                for word in cell.words:
                    parts[min(range(len(levels)), key=lambda n: abs(levels[n] - word.baseline))].append(word)
                cells += [
                    (number, n, GridCell(0, cell.column, words, 0, cell.columns))
                    for n, words in parts.items()
                ]
            else:
                cells.append((number, 0, cell))
    for number, part, cell in cells:
        cell.row, cell.rows = starts[number] + part, max(1, starts[number + cell.rows] - starts[number])
    return Grid([cell for _, _, cell in cells])


def _with_label_lines(levels: list[float], row: list[GridCell]) -> list[float]:
    """Each line of text is a row, unless it carries on a sentence."""
    for line in into_rows(phrase for cell in row for phrase in into_phrases(cell.words)):
        first = line[0]
        if not first.text[0].islower() and all(
            abs(level - first.baseline) > 0.7 * first.size for level in levels
        ):
            levels.append(first.baseline)
    return sorted(levels)
