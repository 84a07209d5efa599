"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

from chat_app.abilities.knowledge.blocks import Block, Unreadable, tidy
from chat_app.abilities.knowledge.formats.plain import text_of
from chat_app.abilities.knowledge.formats.sheets import sheet_blocks
from chat_app.abilities.knowledge.formats.table_headers import EMPTY, Cell, filled, names_over_figures
from chat_app.abilities.knowledge.formats.tables import check_spread
from chat_app.abilities.knowledge.readers import MAX_BYTES

csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)


def read_csv(data: bytes) -> Iterator[Block]:
    text = text_of(data)
    if declared := _DECLARED_SEPARATOR.match(text):
        separator, text = declared[1], "\n" + text[declared.end() :]
    else:
        separator = separator_of(text)
    rows = {
        line: [Cell(tidy(value)) if value else EMPTY for value in row] for line, row in _rows(text, separator)
    }
    _check_widths(rows)
    width = max(map(len, rows.values()), default=0)
    check_spread(width * len(rows), sum(map(len, rows.values())))
    for row in rows.values():
        row += [EMPTY] * (width - len(row))
    return sheet_blocks(list(rows.values()))


def separator_of(text: str) -> str:
    return max("\t;,|", key=lambda separator: _evenness(text, separator))


def _evenness(text: str, separator: str) -> tuple[int, bool]:
    """How many rows it cuts into one same number of columns. csv.Sniffer is misled by a title."""
    reader = csv.reader(io.StringIO(text[:100_000], newline=None), delimiter=separator, skipinitialspace=True)
    rows = [row for row in islice(reader, 200) if len(row) > 1]
    count = max(Counter(map(len, rows)).values(), default=0)
    return count, not any('"' in cell for row in rows for cell in row)


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    lines = io.StringIO(text + "\n").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    for row in reader:
        if any("\n" in value for value in row):
            _check_quotes(lines[start : reader.line_num], separator, start + 1)
        yield start + 1, row
        start = reader.line_num


def _check_quotes(lines: list[str], separator: str, line: int) -> None:
    """An unclosed quote swallows the lines after it, up to the end or to the next quoted value."""
    padded = re.compile(f'" +(?={re.escape(separator)}|$)')
    trimmed = (padded.sub('"', each) for each in lines)
    try:
        list(csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise Unreadable("knowledge.unclosed_quote", line=line) from None


def _check_widths(rows: dict[int, list[Cell]]) -> None:
    """A separator inside an unquoted value, as in 1,200, moves the values after it to other columns."""
    width = 0
    for (line, row), (_, following) in pairwise([*rows.items(), (0, [])]):
        if len(filled(row)) < 2:
            width = width if filled(row) else 0  # After an empty line, another table may follow.
        elif width and filled(row[width:]) and not _is_header_under_title(row, following, width):
            raise Unreadable("knowledge.uneven_row", line=line, found=len(row), expected=width)
        else:
            width = max(width, len(row))


def _is_header_under_title(row: list[Cell], following: list[Cell], title_width: int) -> bool:
    if len(following) != len(row):
        return False
    if names_over_figures(row, [following]):
        return True
    return len(row) > title_width + 1 and not any(re.fullmatch(r"\d{3}(\.\d+)?", cell.text) for cell in row)
