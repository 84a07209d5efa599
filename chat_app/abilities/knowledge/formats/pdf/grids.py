"""A table as it lies on one page, and those that the file's tags declare."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from chat_app.abilities.knowledge.formats.pdf.page import Box, Page, TaggedCell, Word, edges

_WIDEST_MERGE = 100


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

    @property
    def is_table(self) -> bool:
        """Some cells stand side by side, and it is not nearly empty, as a chart's grid is."""
        filled = [cell for cell in self.cells if cell.words]
        return len({cell.row for cell in filled}) < len(filled) > max(2, 0.15 * self.width * self.height)

    def column_boxes(self) -> dict[int, Box]:
        """Around the text of each column that has any."""
        words = defaultdict[int, list[Word]](list)
        for cell in self.cells:
            if cell.columns == 1:
                words[cell.column] += cell.words
        return {column: Box(*edges(words[column])) for column in sorted(words) if words[column]}


def tagged_grids(page: Page, words: list[Word]) -> Iterator[Grid]:
    marked = defaultdict(list)
    for word in words:
        marked[word.mark].append(word)
    for rows in filter(None, page.tagged_tables):
        # Empty cells are often not tagged, so the widest row shows where the columns are.
        widest = max(rows, key=len)
        columns = [Box(*edges(inside)) for cell in widest if (inside := _words_of(cell, marked))]
        if len(columns) < sum(cell.columns for cell in widest):
            columns = []
        cells, ends = [], dict[int, int]()  # By column, the row before which its last cell ends.
        widths = set()
        for number, row in enumerate(rows):
            column = 0
            for cell in row:
                inside = _words_of(cell, marked)
                if columns and inside and len(row) < len(widest) and cell.columns == 1:
                    box = Box(*edges(inside))
                    column = max(column, columns.index(max(columns, key=box.x_overlap)))
                while ends.get(column, 0) > number:
                    column += 1
                height, width = min(cell.rows, len(rows) - number), min(cell.columns, _WIDEST_MERGE)
                cells.append(GridCell(number, column, inside, height, width, cell.is_header))
                ends |= dict.fromkeys(range(column, column + width), number + height)
                column += width
            widths.add(sum(end > number for end in ends.values()))
        grid = Grid(cells)
        if (
            cells
            and (len(widths) == 1 or grid.width == len(columns))
            and grid.is_table
            and _matches_page(grid, words)
        ):
            yield grid


def _words_of(cell: TaggedCell, marked: Mapping[int, list[Word]]) -> list[Word]:
    return sorted(
        (word for mark in set(cell.marks) for word in marked.get(mark, ())), key=lambda word: word.order
    )


def _matches_page(grid: Grid, words: list[Word]) -> bool:
    tagged = set(grid.words)
    area = Box(*edges(tagged))
    is_whole = all(word in tagged or word.is_turned or not area.holds(word) for word in words)
    return is_whole and all(a.x_overlap(b) < 3 for a, b in pairwise(grid.column_boxes().values()))
