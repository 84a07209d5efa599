"""A table as it lies on one page, and those that the file's tags declare."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from chat_app.abilities.knowledge.formats.pdf.page import Box, Page, Word, edges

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
    for rows in page.tagged_tables:
        cells, ends = [], dict[int, int]()  # By column, the row before which its last cell ends.
        widths = set()
        for number, row in enumerate(rows):
            column = 0
            for cell in row:
                while ends.get(column, 0) > number:
                    column += 1
                inside = sorted((w for mark in set(cell.marks) for w in marked[mark]), key=lambda w: w.order)
                span = min(cell.rows, len(rows) - number), min(cell.columns, _WIDEST_MERGE)
                cells.append(GridCell(number, column, inside, *span, cell.is_header))
                ends |= dict.fromkeys(range(column, column + span[1]), number + span[0])
                column += span[1]
            widths.add(sum(end > number for end in ends.values()))
        # Some programs tag no empty cells or merges. The page's geometry then knows better.
        if len(widths) == 1 and (grid := Grid(cells)).is_table and _matches_page(grid, words):
            yield grid


def _matches_page(grid: Grid, words: list[Word]) -> bool:
    tagged = set(grid.words)
    area = Box(*edges(tagged))
    is_whole = all(word in tagged or word.is_turned or not area.holds(word) for word in words)
    return is_whole and all(a.x_overlap(b) < 3 for a, b in pairwise(grid.column_boxes().values()))
