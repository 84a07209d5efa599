"""Excel's old format (.xls), by xlrd."""

import io
import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import xlrd
from xlrd.compdoc import SIGNATURE, CompDoc

from chat_app.abilities.knowledge.blocks import Block, Omission, Unreadable
from chat_app.abilities.knowledge.formats.office.number_formats import BUILT_IN, as_shown, text_as_shown
from chat_app.abilities.knowledge.formats.office.runs import WHITE, Font, is_bold, shown
from chat_app.abilities.knowledge.formats.sheets import Sheet, column_name, missing_values, without_values
from chat_app.abilities.knowledge.formats.tables import Allowance, Cell

_LOCAL_DATES = {14, 22, *range(27, 37), *range(50, 59)}
_FORMULA_RECORD, _OBJECT_RECORD, _TEXT_RECORD = 0x06, 0x5D, 0x1B6
_BACKDROP_RECORDS = {0x1B0, 0x879, 0x872, 0xB0, 0xE9}
"""Conditional formats of both kinds, a table, a pivot table and a background picture."""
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
    has_backdrop = any(kind in _BACKDROP_RECORDS for kind, _ in _records(data))
    sheets = [_sheet(book, source, has_backdrop) for source in book.sheets() if not source.visibility]
    allowance = Allowance()
    for sheet in sheets:
        yield from sheet.blocks(allowance)
    yield from missing_values(sheets)
    yield from _omissions(data)


def _sheet(book: Any, source: Any, has_backdrop: bool) -> Sheet:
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
                fill = "" if has_backdrop else _fill(book, book.xf_list[cell.xf_index].background)
                if (read := _cell(book, cell, changes, fill)).text:
                    sheet.cells[row][column] = read
    return sheet


def _cell(book: Any, cell: Any, changes: list[tuple[int, int]], fill: str) -> Cell:
    """`changes` are the offsets in its text at which another font starts."""
    style = book.xf_list[cell.xf_index]
    key, font = style.format_key, _font(book, style.font_index, fill)
    pattern = (
        BUILT_IN[key] if key in _LOCAL_DATES else getattr(book.format_map.get(key), "format_str", "") or ""
    )
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return Cell(
            as_shown(cell.value, pattern, bool(book.datemode)) if font.is_seen else "", bold=font.bold
        )
    text = str(bool(cell.value)).upper() if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
    units = text.encode("utf-16-le", "surrogatepass")  # Offsets count these.
    edges = [(0, style.font_index), *changes, (len(units), 0)]
    runs = [
        (units[2 * start : 2 * end].decode("utf-16-le", "replace"), _font(book, number, fill))
        for (start, number), (end, _) in pairwise(edges)
    ]
    return Cell(text_as_shown(shown(runs), pattern).strip(), bold=is_bold(runs))


def _font(book: Any, number: int, fill: str) -> Font:
    font = book.font_list[min(number, len(book.font_list) - 1)]
    return Font(
        font.weight > 500,
        bool(font.struck_out),
        shift={1: 1, 2: -1}.get(font.escapement, 0),
        name=font.name,
        colour=_colour(book, font.colour_index),
        fill=fill,
    )


def _fill(book: Any, background: Any) -> str:
    is_solid = background.fill_pattern == 1
    return (
        _colour(book, background.pattern_colour_index) if is_solid else WHITE * (not background.fill_pattern)
    )


def _colour(book: Any, index: int) -> str:
    return bytes(book.colour_map.get(index) or ()).hex().upper()


def _records(data: bytes) -> Iterator[tuple[int, list[int]]]:
    """Each record's kind, and its first seven numbers."""
    stream = data.startswith(SIGNATURE) and CompDoc(data, logfile=io.StringIO()).get_named_stream("Workbook")
    position = 0
    while stream and position + 18 <= len(stream):
        kind, length, *fields = struct.unpack_from("<9H", stream, position)
        yield kind, fields
        position += 4 + length


def _omissions(data: bytes) -> Iterator[Omission]:
    """What xlrd passes over without a word: text boxes, and formulas that were never calculated."""
    shape = 0
    has_text_boxes = has_results = False
    formulas = []
    for kind, fields in _records(data):
        if kind == _OBJECT_RECORD:
            shape = fields[2]
        elif kind == _TEXT_RECORD:
            has_text_boxes |= shape in _DRAWN_SHAPES and fields[5] > 0
        elif kind == _FORMULA_RECORD:
            formulas.append(f"{column_name(fields[1])}{fields[0] + 1}")
            has_results |= fields[3:] != _EMPTY_RESULT
    if formulas and not has_results:
        yield without_values(formulas)
    if has_text_boxes:
        yield Omission("knowledge.old_text_boxes")
