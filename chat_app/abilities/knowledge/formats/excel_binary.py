"""Excel's old format (.xls), by xlrd."""

import io
import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import xlrd
from xlrd.compdoc import SIGNATURE, CompDoc

from chat_app.abilities.knowledge.blocks import Block, Omission, Unreadable
from chat_app.abilities.knowledge.formats.number_formats import BUILT_IN, as_shown, text_as_shown
from chat_app.abilities.knowledge.formats.runs import Font, is_bold, shown
from chat_app.abilities.knowledge.formats.sheets import Sheet, column_name, missing_values, without_values
from chat_app.abilities.knowledge.formats.tables import Allowance, Cell

_LOCAL_DATES = {14, 22, *range(27, 37), *range(50, 59)}
_FORMULA_RECORD, _OBJECT_RECORD, _TEXT_RECORD = 0x06, 0x5D, 0x1B6
_EMPTY_RESULT = [3, 0, 0, 0xFFFF]
_DRAWN_SHAPES = {2, 3, 6, 9, 30}
"""Rectangle, oval, text box, polygon and any other drawing; not a comment or a button."""


def read_xls(data: bytes) -> Iterator[Block]:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except Exception as error:  # xlrd raises anything at all, also for files that Excel still opens.
        if "encrypted" in str(error):
            raise Unreadable("knowledge.encrypted") from error
        if data.startswith(SIGNATURE[:4]):
            raise Unreadable("knowledge.old_office") from error
        raise
    sheets = [_sheet(book, source) for source in book.sheets() if not source.visibility]
    allowance = Allowance()
    for sheet in sheets:
        yield from sheet.blocks(allowance)
    yield from missing_values(sheets)
    yield from _omissions(data)


def _sheet(book: Any, source: Any) -> Sheet:
    sheet = Sheet(source.name)
    sheet.merges = [
        (range(top, bottom), range(left, right)) for top, bottom, left, right in source.merged_cells
    ]
    sheet.hidden_rows = {n for n, row in source.rowinfo_map.items() if row.hidden}
    sheet.hidden_columns = {
        n for n, column in source.colinfo_map.items() if column.hidden or not column.width
    }
    for row in range(source.nrows):
        for column, cell in enumerate(source.row(row)):
            if cell.ctype == xlrd.XL_CELL_ERROR:
                sheet.without_value.append((row, column))
            elif cell.value != "":
                changes = source.rich_text_runlist_map.get((row, column), [])
                if (read := _cell(book, cell, changes)).text:
                    sheet.cells[row][column] = read
    return sheet


def _cell(book: Any, cell: Any, changes: list[tuple[int, int]]) -> Cell:
    """`changes` are the offsets in its text at which another font starts."""
    style = book.xf_list[cell.xf_index]
    key, font = style.format_key, _font(book, style.font_index)
    pattern = (
        BUILT_IN[key] if key in _LOCAL_DATES else getattr(book.format_map.get(key), "format_str", "") or ""
    )
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return Cell("" if font.struck else as_shown(cell.value, pattern, bool(book.datemode)), bold=font.bold)
    text = str(bool(cell.value)).upper() if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
    units = text.encode("utf-16-le", "surrogatepass")  # Offsets count these.
    edges = [(0, style.font_index), *changes, (len(units), 0)]
    runs = [
        (units[2 * start : 2 * end].decode("utf-16-le", "replace"), _font(book, number))
        for (start, number), (end, _) in pairwise(edges)
    ]
    return Cell(text_as_shown(shown(runs), pattern).strip(), bold=is_bold(runs))


def _font(book: Any, number: int) -> Font:
    font = book.font_list[min(number, len(book.font_list) - 1)]
    return Font(
        font.weight > 500, bool(font.struck_out), False, {1: 1, 2: -1}.get(font.escapement, 0), font.name
    )


def _omissions(data: bytes) -> Iterator[Omission]:
    """What xlrd passes over without a word: text boxes, and formulas that were never calculated."""
    records = data.startswith(SIGNATURE) and CompDoc(data, logfile=io.StringIO()).get_named_stream("Workbook")
    position = shape = 0
    has_text_boxes = has_results = False
    formulas = []
    while records and position + 18 <= len(records):
        kind, length, *fields = struct.unpack_from("<9H", records, position)
        if kind == _OBJECT_RECORD:
            shape = fields[2]
        elif kind == _TEXT_RECORD:
            has_text_boxes |= shape in _DRAWN_SHAPES and fields[5] > 0
        elif kind == _FORMULA_RECORD:
            formulas.append(f"{column_name(fields[1])}{fields[0] + 1}")
            has_results |= fields[3:] != _EMPTY_RESULT
        position += 4 + length
    if formulas and not has_results:
        yield without_values(formulas)
    if has_text_boxes:
        yield Omission("knowledge.old_text_boxes")
