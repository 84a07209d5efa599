"""The headings and tables that a tagged PDF declares."""

import ctypes
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from chat_app.abilities.knowledge.formats.pdf.annotations import wide_string
from chat_app.abilities.knowledge.formats.pdf.page import Page, TaggedCell

_HEADING = re.compile("H[1-6]")
_DEEPEST = 60


@dataclass(frozen=True)
class _Element:
    kind: str
    handle: Any
    children: list["_Element"]
    marks: list[int]
    """Its own, and those of all inside it."""

    def descendants(self) -> Iterator["_Element"]:
        for child in self.children:
            yield child
            yield from child.descendants()


def read_tags(source: pdfium.PdfPage, page: Page) -> None:
    if not (tree := raw.FPDF_StructTree_GetForPage(source)):
        return
    try:
        tops = (
            raw.FPDF_StructTree_GetChildAtIndex(tree, n)
            for n in range(raw.FPDF_StructTree_CountChildren(tree))
        )
        for element in _Element("", None, [_element(top, 0) for top in tops if top], []).descendants():
            if _HEADING.fullmatch(element.kind):
                page.tagged_headings |= dict.fromkeys(element.marks, int(element.kind[1]))
            elif element.kind == "Table" and (rows := _rows(element)):
                page.tagged_tables.append(rows)
    finally:
        raw.FPDF_StructTree_Close(tree)


def _element(handle: Any, depth: int) -> _Element:
    children, marks = [], []
    for number in range(raw.FPDF_StructElement_CountChildren(handle) if depth < _DEEPEST else 0):
        if child := raw.FPDF_StructElement_GetChildAtIndex(handle, number):
            children.append(_element(child, depth + 1))
            marks += children[-1].marks
        elif (mark := raw.FPDF_StructElement_GetChildMarkedContentID(handle, number)) >= 0:
            marks.append(mark)
    return _Element(wide_string(raw.FPDF_StructElement_GetType, handle), handle, children, marks)


def _rows(table: _Element) -> list[list[TaggedCell]]:
    inside = list(table.descendants())
    if any(each.kind == "Table" or _HEADING.fullmatch(each.kind) for each in inside):
        return []  # It only lays the page out.
    return [
        [
            TaggedCell(cell.marks, _span(cell, b"ColSpan"), _span(cell, b"RowSpan"), cell.kind == "TH")
            for cell in row.children
        ]
        for row in inside
        if row.kind == "TR" and row.marks
    ]


def _span(cell: _Element, name: bytes) -> int:
    for number in range(raw.FPDF_StructElement_GetAttributeCount(cell.handle)):
        attributes = raw.FPDF_StructElement_GetAttributeAtIndex(cell.handle, number)
        value = raw.FPDF_StructElement_Attr_GetValue(attributes, name)
        if value and raw.FPDF_StructElement_Attr_GetNumberValue(value, span := ctypes.c_float()):
            return max(1, int(span.value))
    return 1
