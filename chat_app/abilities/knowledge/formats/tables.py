"""Finds the header in a grid of cells, where the format does not mark one."""

from collections.abc import Iterable, Iterator, Sequence

from chat_app.abilities.knowledge.blocks import Table, Unreadable, tidy
from chat_app.abilities.knowledge.readers import MAX_BYTES, MOST_CHARACTERS

MOST_CELLS = MAX_BYTES
"""No CSV file holds more. A merged or far-off cell can stand for thousands."""
_ROWS_ABOVE_A_HEADER = 12


def find_table(cells: Iterable[Iterable[str]]) -> Table:
    """The header is the first row about as wide as the table."""
    rows = [row for row in _tidied(cells) if any(map(str.isalnum, "".join(row)))]
    top = [_filled(row) for row in rows[: 2 * _ROWS_ABOVE_A_HEADER]]
    if len(rows) < 2 or max(top) < 2:
        return Table([], rows)
    start = next(n for n in range(len(top)) if _spans(rows[n], rows[n + 1 :][:1], max(top)))
    titles = [" ".join(filter(None, row)) for row in rows[:start]]
    header = rows[start]
    if start > _ROWS_ABOVE_A_HEADER or start == len(rows) - 1 or _is_data(header):
        return Table([], rows)
    return Table(header, [row for row in rows[start + 1 :] if row != header], " ".join(titles))


def _tidied(rows: Iterable[Iterable[str]]) -> Iterator[list[str]]:
    count = characters = 0
    for row in map(list, rows):
        count, characters = count + len(row), characters + sum(map(len, row))
        if count > MOST_CELLS or characters > MOST_CHARACTERS:
            raise Unreadable("knowledge.too_repetitive")
        yield [cell and tidy(cell) for cell in row]


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _spans(row: list[str], following: list[list[str]], width: int) -> bool:
    """A header reaches the last column, though it may leave one unnamed. A title with a comma does not."""
    if _filled(row) == width:
        return True
    return _filled(row) > 0.6 * width and (any(row[width - 1 :]) or any(map(_is_data, following)))


def _is_data(row: Sequence[str]) -> bool:
    """Columns are named by words, or by years."""
    return any(cell[:1].isdigit() and not any(map(str.isalpha, cell)) and not _is_year(cell) for cell in row)


def _is_year(cell: str) -> bool:
    return cell.startswith(("19", "20")) and len(cell) in (4, 7, 9)
