"""Excel workbooks (.xlsx and .xlsm).

Sheets are streamed here, since openpyxl tells hidden rows, merges and struck-out runs only after loading
every cell, and cannot open Strict files.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta

from lxml import etree

from chat_app.abilities.knowledge.blocks import Block, Metadata
from chat_app.abilities.knowledge.formats.office.drawings import is_hidden, shape_lines
from chat_app.abilities.knowledge.formats.office.number_formats import BUILT_IN, as_shown, text_as_shown
from chat_app.abilities.knowledge.formats.office.runs import PLAIN, WHITE, Font, is_bold, shown
from chat_app.abilities.knowledge.formats.office.text_flow import Line, blocks_of, metadata
from chat_app.abilities.knowledge.formats.package import (
    SAFE_PARSING,
    Element,
    Package,
    is_on,
    is_true,
    plain,
    value,
)
from chat_app.abilities.knowledge.formats.sheets import Sheet, missing_values
from chat_app.abilities.knowledge.formats.tables import Allowance, Cell

_LAST_COLUMN = 16_384
_ADDRESS = re.compile(r"\$?([A-Za-z]{1,3})\$?(\d+)")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_Style = tuple[str, Font]
"""A number format and a font."""
_Text = Sequence[tuple[str, Font | None]]
"""Runs, of which those without a font take their cell's."""


def read_xlsx(data: bytes) -> Iterator[Block | Metadata]:
    package = Package(data)
    book = _Workbook(package)
    yield metadata([], *package.properties())
    allowance, sheets = Allowance(), []
    for entry in book.root.iterfind("sheets/sheet"):
        part = package.target(book.main, entry.get("rel-id"))
        if entry.get("state", "visible") == "visible" and part in package.related(book.main, "worksheet"):
            sheets.append(sheet := book.sheet(entry.get("name", ""), part))
            yield from sheet.blocks(allowance)
            yield from blocks_of(_text_boxes(package.related_xml(part, "drawing"), sheet))
    yield from missing_values(sheets)


class _Workbook:
    def __init__(self, package: Package) -> None:
        self._package, self.main = package, package.main_part()
        self.root = package.xml(self.main)
        if self.root.tag != "workbook":
            raise ValueError("not a workbook")
        self._from_1904 = is_true(value(self.root, "workbookPr", "date1904"))
        styles = package.related_xml(self.main, "styles")
        patterns = BUILT_IN | {
            int(f.get("numFmtId")): f.get("formatCode", "") for f in styles.iterfind("numFmts/numFmt")
        }
        fonts = dict(enumerate(map(_font, styles.iterfind("fonts/font"))))
        fills = dict(enumerate(map(_fill, styles.iterfind("fills/fill"))))
        self._styles = {
            str(n): (
                patterns.get(int(style.get("numFmtId", 0)), ""),
                fonts.get(int(style.get("fontId", 0)), PLAIN)._replace(
                    fill=fills.get(int(style.get("fillId", 0)), "")
                ),
            )
            for n, style in enumerate(styles.iterfind("cellXfs/xf"))
        }
        self._strings = [
            _text(item)
            for part in package.related(self.main, "sharedStrings")
            for item in self._stream(part, "si")
        ]

    def sheet(self, name: str, part: str) -> Sheet:
        sheet, row = Sheet(name), -1
        formulas: dict[tuple[int, int], str] = {}
        styles = self._styles
        if self._has_backdrop(part):
            styles = {name: (pattern, font._replace(fill="")) for name, (pattern, font) in styles.items()}
        headers = [
            table.get("ref")
            for table in map(self._package.xml, self._package.related(part, "table"))
            if table.get("headerRowCount") != "0"
        ]
        for element in self._stream(part, "row", "col", "mergeCell", "autoFilter"):
            tag = etree.QName(element).localname
            if tag == "row":
                row = int(element.get("r", row + 2)) - 1
                if is_true(element.get("hidden")) or float(element.get("ht", 1)) == 0:
                    sheet.hidden_rows.add(row)
                self._read_row(element, row, sheet, styles, formulas)
            elif tag == "mergeCell":
                sheet.merges.append(_area(element.get("ref")))
            elif tag == "autoFilter":
                headers.append(element.get("ref", ""))
            elif is_true(element.get("hidden")) or float(element.get("width", 1)) == 0:
                sheet.hidden_columns.update(
                    range(int(element.get("min")) - 1, min(int(element.get("max")), _LAST_COLUMN))
                )
        for rows, columns in map(_area, filter(_ADDRESS.match, headers)):
            for column, cell in sheet.cells.get(rows.start, {}).items():
                cell.header |= column in columns
        # Some libraries save 0 for every formula, and leave the calculation to Excel.
        if is_true(value(self.root, "calcPr", "fullCalcOnLoad")) and set(formulas.values()) == {"0"}:
            for row, column in formulas:
                sheet.cells[row].pop(column, None)
            sheet.without_value = sorted([*sheet.without_value, *formulas])
        return sheet

    def _has_backdrop(self, part: str) -> bool:
        """Whether anything but their own styles may colour the cells."""
        has_styled_parts = any(self._package.related(part, kind) for kind in ("table", "pivotTable", "image"))
        return has_styled_parts or b"conditionalFormatting" in self._package.read(part)

    def _read_row(
        self,
        element: Element,
        row: int,
        sheet: Sheet,
        styles: dict[str, _Style],
        formulas: dict[tuple[int, int], str],
    ) -> None:
        column = -1
        for cell in element.iterchildren("{*}c"):
            column = _place(cell.get("r"))[1] if cell.get("r") else column + 1
            contents = {child.tag.rpartition("}")[2]: child for child in cell}
            saved = (contents["v"].text or "").strip() if "v" in contents else ""
            kind = cell.get("t", "n")
            is_empty_text = (kind == "str" and "v" in contents) or "is" in contents
            if kind == "e" or ("f" in contents and not saved and not is_empty_text):
                sheet.without_value.append((row, column))
            elif saved or "is" in contents:
                if "f" in contents:
                    formulas[row, column] = saved
                style = styles.get(cell.get("s", "0"), ("", PLAIN))
                if (read := self._cell(kind, saved, contents.get("is"), style)).text:
                    sheet.cells[row][column] = read

    def _cell(self, kind: str, saved: str, inline: Element | None, style: _Style) -> Cell:
        pattern, font = style
        if kind in ("n", "d") and inline is None:
            number = float(saved) if kind == "n" else self._serial(saved)
            pattern = BUILT_IN[22] if kind == "d" and pattern in ("", "General") else pattern
            return Cell(as_shown(number, pattern, self._from_1904) if font.is_seen else "", bold=font.bold)
        if kind == "b":
            saved = "TRUE" if is_true(saved) else "FALSE"
        text = (
            self._strings[int(saved)] if kind == "s" else [(saved, None)] if inline is None else _text(inline)
        )
        runs = [(words, own._replace(fill=font.fill) if own else font) for words, own in text]
        return Cell(text_as_shown(shown(runs), pattern).strip(), bold=is_bold(runs))

    def _serial(self, written: str) -> float:
        """Strict files may store a date or a time as ISO text."""
        epoch = datetime(1904, 1, 1) if self._from_1904 else datetime(1899, 12, 30)
        is_date = "-" in written[:5]
        moment = (
            datetime.fromisoformat(written)
            if is_date
            else datetime.combine(epoch, time.fromisoformat(written))
        )
        return (moment.replace(tzinfo=None) - epoch) / timedelta(days=1)

    def _stream(self, part: str, *tags: str) -> Iterator[Element]:
        with self._package.open(part) as file:
            for _, element in etree.iterparse(file, tag=[f"{{*}}{tag}" for tag in tags], **SAFE_PARSING):
                # The anchors of controls have a <row> and a <col> too.
                if etree.QName(element.getparent()).localname not in ("from", "to"):
                    yield element
                element.clear()


def _font(element: Element) -> Font:
    shift = {"superscript": 1, "subscript": -1}.get(value(element, "vertAlign") or "", 0)
    name = value(element, "name") or value(element, "rFont") or ""
    colour = _colour(element.find("color"))
    return Font(is_on(element, "b"), is_on(element, "strike"), shift=shift, name=name, colour=colour)


def _fill(element: Element) -> str:
    if (pattern := element.find("patternFill")) is None:
        return ""
    kind = pattern.get("patternType", "none")
    return WHITE if kind == "none" else _colour(pattern.find("fgColor")) if kind == "solid" else ""


def _colour(element: Element | None) -> str:
    """A name that is equal for equal colours."""
    if element is None or is_true(element.get("auto")):
        return ""
    if float(element.get("tint", 0)) or not ("rgb" in element.attrib or _is_white(element)):
        return str(sorted(element.items()))
    return str(element.get("rgb", WHITE)[-6:].upper())


def _is_white(colour: Element) -> bool:
    return colour.get("theme") == "0" or colour.get("indexed") in ("1", "9")


def _text(item: Element) -> _Text:
    runs: list[tuple[str, Font | None]] = []
    for child in item.iterchildren("{*}t", "{*}r"):
        font = child.find("{*}rPr")
        text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), child.findtext("{*}t", child.text or ""))
        runs.append((text, None if font is None else _font(plain(font))))
    return runs


def _place(address: str) -> tuple[int, int]:
    ((letters, row),) = _ADDRESS.findall(address)
    column = 0
    for letter in letters.upper():
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(row) - 1, column - 1


def _area(reference: str) -> tuple[range, range]:
    corners = reference.split(":")
    (top, left), (bottom, right) = _place(corners[0]), _place(corners[-1])
    return range(top, bottom + 1), range(left, right + 1)


def _text_boxes(drawing: Element, sheet: Sheet) -> Iterator[Line]:
    for anchor in drawing:
        is_covered = any(
            all(int(anchor.findtext(f"{corner}/{axis}", "-1")) in hidden for corner in ("from", "to"))
            for axis, hidden in (("row", sheet.hidden_rows), ("col", sheet.hidden_columns))
        )
        for shape in () if is_covered else anchor.iter("sp"):
            if not any(map(is_hidden, (shape, *shape.iterancestors("grpSp")))):
                yield from (Line(line.text) for line in shape_lines(shape.find("txBody")))
