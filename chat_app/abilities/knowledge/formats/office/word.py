"""Word documents, with tracked changes taken as accepted and comments left out."""

from collections.abc import Iterator
from dataclasses import dataclass

from chat_app.abilities.knowledge.blocks import Block, Metadata
from chat_app.abilities.knowledge.formats.office.drawings import graphic_parts
from chat_app.abilities.knowledge.formats.office.equations import equation
from chat_app.abilities.knowledge.formats.office.runs import PLAIN, WHITE, Font, Run
from chat_app.abilities.knowledge.formats.office.text_flow import (
    EMBEDDED_OBJECT,
    INDEX_FIELDS,
    PAGE_FIELDS,
    PAGE_NUMBER,
    Box,
    Part,
    blocks_of,
    footnote,
    margin_blocks,
    metadata,
    paragraph,
    table,
)
from chat_app.abilities.knowledge.formats.office.word_styles import Numbering, Styles
from chat_app.abilities.knowledge.formats.package import Element, Package, is_on, is_true, value

_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_BACKDROPS = "background | //anchor[@behindDoc='1' or @behindDoc='true'] | //*[contains(@style, 'z-index:-')]"
_NOTES = {"footnoteReference": "footnotes", "endnoteReference": "endnotes"}


def read_docx(data: bytes) -> Iterator[Block | Metadata]:
    document = _Document(Package(data))
    root = document.package.xml(document.main)
    if root.tag != "document":
        raise ValueError("not a Word document")
    body = _Story(document, document.main)
    parts = list(body.parts(root))
    if not body.is_reading():
        raise ValueError("a field is never closed, and hides the text after it")
    yield metadata(parts, *document.package.properties())
    yield from blocks_of(parts)
    yield from margin_blocks(
        part
        for name in document.margins()
        for part in _Story(document, name, is_margin=True).parts(document.package.optional_xml(name))
    )


class _Document:
    def __init__(self, package: Package) -> None:
        self.package, self.main = package, package.main_part()
        self.styles = Styles(package.related_xml(self.main, "styles"))
        self.numbering = Numbering(package.related_xml(self.main, "numbering"), self.styles)
        self.notes = {
            (kind, note.get("id")): (part, note)
            for kind in _NOTES.values()
            for part in package.related(self.main, kind)
            for note in package.xml(part)
        }
        has_backdrop = any(
            package.optional_xml(part).xpath(_BACKDROPS) for part in (self.main, *self.margins())
        )
        self.page_colour = "" if has_backdrop else WHITE

    def margins(self) -> list[str]:
        """The parts of the headers and footers that are in use."""
        has_even = is_on(self.package.related_xml(self.main, "settings"), "evenAndOddHeaders")
        names = (
            self.package.target(self.main, reference.get("rel-id"))
            for section in self.package.xml(self.main).iter("sectPr")
            for reference in section.iterchildren("headerReference", "footerReference")
            if {"first": is_on(section, "titlePg"), "even": has_even}.get(reference.get("type"), True)
        )
        return list(dict.fromkeys(names))


@dataclass
class _Field:
    code: str = ""
    in_result: bool = False

    @property
    def kind(self) -> str:
        return next(iter(self.code.upper().split()), "")


class _Story:
    """The body, a note, a header or a footer. A field may run across its paragraphs."""

    def __init__(self, document: _Document, part: str, is_margin: bool = False) -> None:
        self._document, self._part, self._is_margin = document, part, is_margin
        self._fields: list[_Field] = []

    def parts(self, parent: Element) -> Iterator[Part]:
        styles = self._document.styles
        runs: list[Run] = []
        for element in _children(parent, "p", "tbl", "altChunk"):
            if element.tag != "p":
                yield from paragraph(runs)
                runs = []
                yield from self._table(element) if element.tag == "tbl" else [EMBEDDED_OBJECT]
                continue
            anchored: list[Part] = []
            runs += self._runs(element, styles.of(element), anchored)
            is_hidden = styles.font(element.find("pPr/rPr"), styles.of(element)).hidden
            is_hidden = is_hidden and all(font.hidden for _, font in runs)
            # Without its mark, a paragraph runs on into the next, as a large initial does.
            if not is_hidden and not element.xpath(
                "pPr/rPr/del | pPr/rPr/moveFrom | pPr/framePr[@dropCap!='none']"
            ):
                marker = self._document.numbering.marker(element)
                if not styles.is_contents(element):
                    yield from paragraph(runs, marker, styles.heading_level(element))
                runs = []
            yield from anchored
        yield from paragraph(runs)

    def _runs(self, parent: Element, style: str | None, anchored: list[Part]) -> Iterator[Run]:
        for element in _children(parent, "r", "fldSimple", "oMath", "oMathPara"):
            if element.tag == "r":
                font = self._document.styles.font(element.find("rPr"), style, self._document.page_colour)
                for content in element:
                    if content.tag in ("fldChar", "instrText"):
                        yield from self._field(content, font)
                    elif self.is_reading() and not font.hidden and not font.struck:
                        yield from self._content(content, font, style, anchored)
                    elif content.tag == "t" and font.hidden:
                        yield "", font
            elif element.tag == "fldSimple":
                self._fields.append(_Field(element.get("instr", ""), in_result=True))
                yield from self._runs(element, style, anchored)
                yield from self._end_field()
            elif self.is_reading():
                yield equation(element), PLAIN

    def _content(
        self, content: Element, font: Font, style: str | None, anchored: list[Part]
    ) -> Iterator[Run]:
        if content.tag == "t" or content.tag in _MARKS:
            yield _MARKS.get(content.tag, content.text or ""), font
        elif content.tag in ("sym", "symEx"):
            yield chr(int(content.get("char", "20"), 16)), font._replace(name=content.get("font", ""))
        elif content.tag == "ruby":
            yield from (
                run for base in content.iterfind("rubyBase") for run in self._runs(base, style, anchored)
            )
        elif content.tag in _NOTES:
            if note := self._document.notes.pop((_NOTES[content.tag], content.get("id")), None):
                yield footnote(_Story(self._document, note[0]).parts(note[1]))
        elif content.tag in ("drawing", "pict", "object"):
            anchored += self._drawing(content)

    def _drawing(self, element: Element) -> Iterator[Part]:
        if is_true(value(element, "docPr", "hidden")) or is_true(value(element, "cNvPr", "hidden")):
            return
        if "visibility:hidden" in element.get("style", ""):
            return
        if element.tag == "txbxContent":
            yield from _Story(self._document, self._part, self._is_margin).parts(element)
            return
        if element.tag == "OLEObject":
            yield EMBEDDED_OBJECT
        elif element.tag == "textpath":  # WordArt, or a watermark.
            yield from paragraph([(element.get("string", ""), PLAIN)])
        elif element.tag == "graphicData":
            yield from graphic_parts(element, self._document.package, self._part)
        for child in element:
            yield from self._drawing(child)

    def is_reading(self) -> bool:
        left_out = INDEX_FIELDS + PAGE_FIELDS * self._is_margin
        return all(field.in_result and field.kind not in left_out for field in self._fields)

    def _field(self, mark: Element, font: Font) -> Iterator[Run]:
        step = mark.get("fldCharType")
        if step == "begin":
            if self.is_reading():
                yield _form_value(mark.find("ffData")), font
            self._fields.append(_Field())
        elif step == "end":
            yield from self._end_field()
        elif self._fields:
            self._fields[-1].code += mark.text or ""
            self._fields[-1].in_result |= step == "separate"

    def _end_field(self) -> Iterator[Run]:
        if self._fields and self._fields.pop().kind in PAGE_FIELDS and self._is_margin:
            yield PAGE_NUMBER

    def _table(self, element: Element) -> Iterator[Part]:
        rows: list[list[Box]] = []
        above: dict[int, Box] = {}  # By the column where each starts.
        header_rows = 0
        for row in _children(element, "tr"):
            if row.find("trPr/del") is not None or is_on(row, "trPr/hidden"):
                continue
            header_rows += is_on(row, "trPr/tblHeader") and header_rows == len(rows)
            column = int(value(row, "trPr/gridBefore") or 0)
            boxes = [Box([], column)] if column else []
            here: dict[int, Box] = {}
            for cell in _children(row, "tc"):
                span = int(value(cell, "tcPr/gridSpan") or 1)
                parts = list(self.parts(cell))
                if _continues(cell, "vMerge") and column in above:
                    here[column] = above[column]
                    here[column].rows += 1
                elif _continues(cell, "hMerge") and boxes:
                    boxes[-1].columns += span
                else:
                    boxes.append(here.setdefault(column, Box(parts, span)))
                column += span
            rows.append(boxes)
            above = here
        return table(rows, header_rows, self._document.styles.marks_first_row(element))


def _children(parent: Element, *tags: str) -> Iterator[Element]:
    """Also those inside content controls, links and insertions; not deleted ones, or a control's prompt."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag == "sdt" and is_on(child, "sdtPr/showingPlcHdr"):
            for text in child.iter("t"):
                text.text = ""
            yield from _children(child, *tags)
        elif child.tag not in ("del", "moveFrom") and not str(child.tag).endswith("Pr"):
            yield from _children(child, *tags)


def _continues(cell: Element, merge: str) -> bool:
    return cell.find(f"tcPr/{merge}") is not None and value(cell, f"tcPr/{merge}") != "restart"


def _form_value(form: Element | None) -> str:
    """What a check box or drop-down list shows, which is stored with its field and not as text."""
    if form is None:
        return ""
    if (box := form.find("checkBox")) is not None:
        return "☒" if is_on(box, "default" if box.find("checked") is None else "checked") else "☐"
    chosen = int(value(form, "ddList/result") or value(form, "ddList/default") or 0)
    return "".join(form.xpath("ddList/listEntry/@val")[chosen : chosen + 1])
