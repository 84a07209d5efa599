"""Word documents, with tracked changes taken as accepted."""

import io
import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph as WordParagraph

from chat_app.abilities.knowledge.blocks import Block, Heading, Paragraph, reads_as_heading, tidy
from chat_app.abilities.knowledge.formats.tables import find_table

_BOLD_LINE_LEVEL = 11
_MARKS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
# A text box is saved twice, and moved text in both its places.
_LEFT_OUT = ("{*}Fallback", qn("w:moveFrom"), qn("w:del"))
_HIDDEN = "/".join(map(qn, ("w:rPr", "w:vanish")))


def read_docx(data: bytes) -> Iterator[Block]:
    document = docx.Document(io.BytesIO(data))
    body = document.element.body
    for element in [*body.iter(*_LEFT_OUT), *filter(_is_hidden, body.iter(qn("w:r")))]:
        element.getparent().remove(element)
    styles = {style.style_id: style for style in document.styles}
    levels = {name: _style_level(style, styles) for name, style in styles.items()}
    for element in _contents(body):
        if element.tag == qn("w:tbl"):
            yield find_table(_grid(element))
        elif text := tidy(_text(element)):
            yield from _paragraph(WordParagraph(element, document), text, levels)


def _is_hidden(run: Any) -> bool:
    return any(mark.get(qn("w:val")) is None for mark in run.iterfind(_HIDDEN))


def _contents(parent: Any) -> Iterator[Any]:
    """Paragraphs and tables, those inside content controls too."""
    for child in parent:
        if child.tag in (qn("w:p"), qn("w:tbl")):
            yield child
        else:
            yield from _contents(child)


def _paragraph(paragraph: WordParagraph, text: str, levels: dict[str, int | None]) -> Iterator[Block]:
    element = paragraph._p
    style = element.style or ""
    if re.match(r"(TOC|TDC)\d", style):  # The table of contents would match every question.
        return
    runs = [run for run in paragraph.runs if run.text.strip()]
    if level := _outline_level(element) or levels.get(style):
        yield Heading(text, level)
    elif runs and all(run.bold for run in runs) and reads_as_heading(text):
        yield Heading(text, _BOLD_LINE_LEVEL)
    else:
        listed = element.xpath("w:pPr/w:numPr") or style.startswith(("ListBullet", "ListNumber"))
        yield Paragraph(f"- {text}" if listed else text)


def _style_level(style: Any, styles: dict[str, Any]) -> int | None:
    for _ in range(10):  # Styles can be based on each other in a circle.
        if style is None:
            break
        if style.name == "Title":
            return 1
        if numbered := re.fullmatch(r"heading (\d)", style.name or "", re.IGNORECASE):
            return int(numbered[1]) + 1
        if level := _outline_level(style.element):
            return level
        style = styles.get(style.element.basedOn_val)
    return None


def _outline_level(element: Any) -> int | None:
    """Word counts from 0, and 9 is body text. Level 1 is kept for the title."""
    return next((int(n) + 2 for n in element.xpath("w:pPr/w:outlineLvl/@w:val") if n != "9"), None)


def _text(element: Any) -> str:
    parts = element.iter(qn("w:t"), qn("w:p"), *_MARKS)
    return "".join(part.text or "" if part.tag == qn("w:t") else _MARKS.get(part.tag, "\n") for part in parts)


def _grid(table: Any) -> Iterator[list[str]]:
    above: list[str] = []
    for row in table.tr_lst:
        cells: list[str] = []
        for cell in row.tc_lst:
            continues = cell.vMerge == "continue" and len(cells) < len(above)
            cells += [above[len(cells)] if continues else _text(cell)] + [""] * (min(cell.grid_span, 63) - 1)
        yield cells
        above = cells
