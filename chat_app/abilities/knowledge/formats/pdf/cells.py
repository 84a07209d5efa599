"""The cells of an unruled table: which lines wrap within one, and which cells make a row."""

from itertools import pairwise
from statistics import median

from chat_app.abilities.knowledge.formats.pdf.columns import Placed, place
from chat_app.abilities.knowledge.formats.pdf.page import Box
from chat_app.abilities.knowledge.formats.pdf.phrases import Phrase, Row, is_figure, wraps


def find_cells(region: list[Row], columns: list[Box], *, names_on_top: bool = False) -> list[Placed]:
    """One for each phrase, with the lines of a wrapped cell joined."""
    cells: list[Placed] = []
    latest: dict[int, Placed] = {}
    drawn = sorted((phrase for row in region for phrase in row), key=lambda phrase: phrase.order)
    after, before = dict(pairwise(drawn)), dict(pairwise(reversed(drawn)))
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
                # The pen goes back up only to start a cell.
                starts_cell = is_by_row and line in before and before[line].top > line.y
                if is_next or (not starts_cell and (carries_on or (is_tight and is_partial))):
                    above.lines.append(line)
                    above.include(line)
                    continue
            cells.append(cell)
            latest |= dict.fromkeys(range(cell.first, cell.last + 1), cell)
    return cells


def _may_wrap(last: Phrase, line: Phrase) -> bool:
    return (
        line.top - last.bottom < (1.2 if line.text[0].islower() else 0.65) * line.size
        and last.bold == line.bold
        and not (is_figure(last.text) and is_figure(line.text))
    )


def into_table_rows(cells: list[Placed]) -> list[list[Placed]]:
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
