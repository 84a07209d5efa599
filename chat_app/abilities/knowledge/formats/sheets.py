"""CSV and Excel: a passage for each row."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time
from itertools import islice
from typing import Any

from chat_app.abilities.knowledge.blocks import Block, Heading
from chat_app.abilities.knowledge.formats.plain import text_of
from chat_app.abilities.knowledge.formats.tables import find_table
from chat_app.abilities.knowledge.readers import MAX_BYTES

csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_UNNAMED_SHEET = re.compile(r"(sheet|hoja|feuil|tabelle|planilha|工作表)\s*\d*", re.IGNORECASE)
_CURRENCY = re.compile(r"\[\$([^\]-]+)|(?<!\[)([$€£¥￥元])")


def read_csv(data: bytes) -> Iterator[Block]:
    text = text_of(data)
    if declared := _DECLARED_SEPARATOR.match(text):
        rows = _rows(text[declared.end() :], declared[1])
    else:
        rows = _rows(text, separator_of(text))
    yield replace(find_table(rows), is_records=True)


def read_xlsx(data: bytes) -> Iterator[Block]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no text
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # Some programs declare a wrong size.
            table = find_table(map(_as_shown, row) for row in sheet.iter_rows())
            if table.rows:
                yield Heading("" if _UNNAMED_SHEET.fullmatch(sheet.title) else sheet.title)
                yield replace(table, is_records=True)


def separator_of(text: str) -> str:
    return max("\t;,|", key=lambda separator: _evenness(text, separator))


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)


def _evenness(text: str, separator: str) -> tuple[int, bool]:
    """How many rows it cuts into one same number of columns. csv.Sniffer is misled by a title."""
    rows = [row for row in islice(_rows(text[:100_000], separator), 200) if len(row) > 1]
    count = max(Counter(map(len, rows)).values(), default=0)
    return count, not any('"' in cell for row in rows for cell in row)


def _as_shown(cell: Any) -> str:
    """A cell as Excel shows it: 15%, not 0.15."""
    value = cell.value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "minutes")
    if isinstance(value, time):
        return value.isoformat("minutes")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    pattern = (cell.number_format or "").split(";")[0]
    if re.fullmatch("0{2,}", pattern):  # a postcode
        return f"{value:0{len(pattern)}.0f}"
    value, unit = (value * 100, "%") if "%" in pattern else (value, "")
    if currency := _CURRENCY.search(pattern):
        unit = f" {currency[1] or currency[2]}"
    decimals = re.search(r"0\.(0+)(?![0#E])", pattern)
    return (f"{value:.{len(decimals[1])}f}" if decimals else f"{value:.15g}") + unit
