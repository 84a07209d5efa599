"""A page's tables and runs of lines, in reading order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from chat_app.abilities.knowledge.formats.pdf.flows import flows
from chat_app.abilities.knowledge.formats.pdf.grids import Grid, tagged_grids
from chat_app.abilities.knowledge.formats.pdf.page import Box, Page, Word, edges
from chat_app.abilities.knowledge.formats.pdf.phrases import Phrase, into_lines, into_phrases
from chat_app.abilities.knowledge.formats.pdf.ruled import ruled_grids
from chat_app.abilities.knowledge.formats.pdf.unruled import unruled_grids

_MOST_PIECES_SORTED = 300


@dataclass(slots=True, eq=False)
class Piece(Box):
    """A table, or lines that run down the page."""

    content: Grid | list[Phrase]


def lay_out(page: Page, body_size: float, earlier_columns: Sequence[Box]) -> list[Piece]:
    for order, word in enumerate(page.words):
        word.order = order
    grids = list(tagged_grids(page, page.words))
    grids += ruled_grids(page, _outside(grids, page.words))
    for flow in flows(into_phrases(_outside(grids, page.words)), body_size):
        grids += unruled_grids(flow, page.rules, body_size, earlier_columns)
        earlier_columns = ()
    grid_of = {word: grid for grid in grids for word in grid.words}
    pieces, placed = [], set()
    for grid, words in groupby(sorted(page.words, key=lambda word: word.order), grid_of.get):
        if grid is None:
            pieces += [Piece(*edges(run), run) for run in _runs(into_lines(into_phrases(words)))]
        elif grid not in placed:
            pieces.append(Piece(*edges(grid.words), grid))
            placed.add(grid)
    turned = [
        piece for piece in pieces if isinstance(piece.content, list) and piece.content[0].words[0].is_turned
    ]
    return _in_reading_order([piece for piece in pieces if piece not in turned]) + turned


def _outside(grids: list[Grid], words: list[Word]) -> list[Word]:
    taken = {word for grid in grids for word in grid.words}
    return [word for word in words if word not in taken]


def _runs(lines: Iterator[Phrase]) -> Iterator[list[Phrase]]:
    run: list[Phrase] = []
    for line in lines:
        if run and not _is_below(run[-1], line):
            yield run
            run = []
        run.append(line)
    if run:
        yield run


def _is_below(last: Phrase, line: Phrase) -> bool:
    if last.words[0].is_turned or line.words[0].is_turned:
        return last.words[0].is_turned == line.words[0].is_turned
    return (
        line.y > last.y
        and line.top - last.bottom < 1.6 * min(last.size, line.size)
        and last.x_overlap(line) > -3 * line.size
    )


def _in_reading_order(pieces: list[Piece]) -> list[Piece]:
    """The order of drawing, except that nothing comes before what stands above it."""
    if len(pieces) > _MOST_PIECES_SORTED:
        return pieces
    ordered: list[Piece] = []
    seen: set[Piece] = set()

    def place(piece: Piece) -> None:
        seen.add(piece)
        for other in pieces:
            if other not in seen and other.x_overlap(piece) > 0 and other.bottom <= piece.top + 2:
                place(other)
        ordered.append(piece)

    for piece in pieces:
        if piece not in seen:
            place(piece)
    return ordered
