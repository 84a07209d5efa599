"""OpenDocument spreadsheets (.ods), which store each value also as it is shown."""

import re
from collections.abc import Iterator

from chat_app.abilities.knowledge.blocks import Block, Metadata
from chat_app.abilities.knowledge.formats.office.number_formats import as_shown
from chat_app.abilities.knowledge.formats.office.opendocument import (
    SHAPES,
    Text,
    open_package,
    properties,
    rows_of,
)
from chat_app.abilities.knowledge.formats.office.opendocument_styles import Styles
from chat_app.abilities.knowledge.formats.office.runs import PLAIN, Font, Run, is_bold, shown
from chat_app.abilities.knowledge.formats.office.text_flow import Line, Part, blocks_of
from chat_app.abilities.knowledge.formats.package import Element
from chat_app.abilities.knowledge.formats.sheets import Sheet, missing_values
from chat_app.abilities.knowledge.formats.tables import Allowance, Cell

_LAST_COLUMN, _LAST_ROW = 16_384, 1_048_576
_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A|Err:\d+")
_VALUES = ("string-value", "date-value", "time-value", "boolean-value", "value")


def read_ods(data: bytes) -> Iterator[Block | Metadata]:
    package = open_package(data)
    content = package.xml("content.xml")
    (body,) = content.findall("body/spreadsheet")
    styles = Styles(package.optional_xml("styles.xml"), content)
    yield properties(package, [])
    reader, allowance, sheets = _Reader(Text(package, styles), styles), Allowance(), []
    for element in body.iterfind("table"):
        if styles.setting("table", element.get("style-name"), "table-properties", "display") != "false":
            sheet, shapes = reader.sheet(element)
            sheets.append(sheet)
            yield from sheet.blocks(allowance)
            # A chart only draws what is in the cells.
            yield from blocks_of(Line(part.text) for part in shapes if isinstance(part, Line))
    yield from missing_values(sheets)


class _Reader:
    def __init__(self, text: Text, styles: Styles) -> None:
        self._text, self._styles = text, styles
        self._allowance = Allowance()

    def sheet(self, element: Element) -> tuple[Sheet, list[Part]]:
        sheet = Sheet(element.get("name", ""))
        shapes = [part for group in element.iterfind("shapes") for part in self._text.parts(group)]
        column_styles: dict[int, str | None] = {}
        for column, columns in _repeated(element.iter("table-column"), "columns", _LAST_COLUMN):
            column_styles |= dict.fromkeys(columns, column.get("default-cell-style-name"))
            sheet.hidden_columns.update(columns if _is_hidden(column) else ())
        for row, rows in _repeated(rows_of(element), "rows", _LAST_ROW):
            sheet.hidden_rows.update(rows if _is_hidden(row) else ())
            for cell, columns in _repeated(
                row.iterchildren("table-cell", "covered-table-cell"), "columns", _LAST_COLUMN
            ):
                if cell.tag == "table-cell" and (len(cell) or cell.get("value-type") or cell.get("formula")):
                    style = cell.get("style-name") or row.get("default-cell-style-name")
                    self._place(cell, style or column_styles.get(columns.start), rows, columns, sheet)
                    if not _is_hidden(row) and columns.start not in sheet.hidden_columns:
                        shapes += (
                            part for shape in cell.iterchildren(*SHAPES) for part in self._text.parts(shape)
                        )
        return sheet, shapes

    def _place(self, cell: Element, style: str | None, rows: range, columns: range, sheet: Sheet) -> None:
        font = self._styles.font("table-cell", style, Font(fill=self._styles.page_colour))
        runs: list[Run] = []
        for line in cell.iterfind("p"):
            runs += [*self._text.runs(line, font, []), ("\n", PLAIN)]
        text = shown(runs or [(_unformatted(cell), font)])
        if cell.get("formula") and (
            _ERROR.fullmatch(text) or not (runs or text or cell.get("value-type") == "string")
        ):
            sheet.without_value.append((rows.start, columns.start))
        elif text:
            copies = len(rows) * len(columns) - 1
            self._allowance.spend(copies, copies * len(text))
            bold = is_bold(runs)
            for row in rows:
                sheet.cells[row].update((column, Cell(text, bold=bold)) for column in columns)
            height, width = (int(cell.get(f"number-{axis}-spanned", 1)) for axis in ("rows", "columns"))
            if height * width > 1:
                sheet.merges += [
                    (range(row, row + height), range(columns.start, columns.start + width)) for row in rows
                ]


def _unformatted(cell: Element) -> str:
    """Libraries may store the value alone."""
    stored = next(filter(None, map(cell.get, _VALUES)), "")
    if stored and cell.get("value-type") == "percentage":
        return as_shown(100 * float(stored), "") + "%"
    return f"{stored} {cell.get('currency', '')}" if stored else ""


def _is_hidden(element: Element) -> bool:
    return bool(element.get("visibility", "visible") != "visible")


def _repeated(elements: Iterator[Element], axis: str, last: int) -> Iterator[tuple[Element, range]]:
    """Each with the rows or columns that it stands for. Empty ones are repeated to the sheet's end."""
    start = 0
    for element in elements:
        end = start + int(element.get(f"number-{axis}-repeated", 1))
        yield element, range(start, min(end, max(last, start + 1)))
        start = end
