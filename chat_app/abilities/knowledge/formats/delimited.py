"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator

from chat_app.abilities.knowledge.blocks import Block, Unreadable, tidy
from chat_app.abilities.knowledge.formats.plain import text_of
from chat_app.abilities.knowledge.formats.sheets import separator_of, sheet_blocks
from chat_app.abilities.knowledge.formats.table_headers import EMPTY, Cell
from chat_app.abilities.knowledge.formats.tables import check_spread
from chat_app.abilities.knowledge.readers import MAX_BYTES

__all__ = ["read_csv", "separator_of"]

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
    _check_widths(rows, separator)
    width = max(map(len, rows.values()), default=0)
    check_spread(width * len(rows), sum(map(len, rows.values())))
    for row in rows.values():
        row += [EMPTY] * (width - len(row))
    return sheet_blocks(list(rows.values()))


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
    try:
        list(
            csv.reader(
                (padded.sub('"', each) for each in lines),
                delimiter=separator,
                skipinitialspace=True,
                strict=True,
            )
        )
    except csv.Error:
        raise Unreadable("knowledge.unclosed_quote", line=line) from None


def _check_widths(rows: dict[int, list[Cell]], separator: str) -> None:
    """A separator inside an unquoted value, as in 1,200, moves the values after it to other columns."""
    top = previous = 0
    agreeing = 0
    for line, row in rows.items():
        texts = [cell.text for cell in row]
        if sum(map(bool, texts)) < 2:  # Another table may follow.
            top = agreeing = 0
        elif top and any(texts[top:]) and (agreeing > 1 or _is_split_number(texts, separator)):
            raise Unreadable("knowledge.uneven_row", line=line, found=len(row), expected=top)
        else:
            agreeing = agreeing + 1 if len(row) == previous else 1
            top = max(top, len(row))
        previous = len(row)


def _is_split_number(texts: list[str], separator: str) -> bool:
    return (
        separator == "," and bool(re.search(r"\d,\d{2,3}\b", ",".join(texts))) and not texts[0][:1].isdigit()
    )
