"""OpenDocument text (.odt), with tracked changes taken as accepted and comments left out."""

import posixpath
from collections.abc import Iterator
from itertools import chain

from chat_app.abilities.knowledge.blocks import Block, Metadata, Table, Unreadable
from chat_app.abilities.knowledge.formats.office.opendocument_styles import Styles, next_marker
from chat_app.abilities.knowledge.formats.office.runs import PLAIN, Font, Run
from chat_app.abilities.knowledge.formats.office.text_flow import (
    BULLET,
    EMBEDDED_OBJECT,
    PAGE_NUMBER,
    TITLE_LEVEL,
    Box,
    Line,
    Part,
    blocks_of,
    footnote,
    margin_blocks,
    metadata,
    paragraph,
    table,
)
from chat_app.abilities.knowledge.formats.package import Element, Package, is_true, value
from chat_app.abilities.knowledge.formats.tables import Allowance

SHAPES = (
    "frame",
    "custom-shape",
    "g",
    "rect",
    "ellipse",
    "circle",
    "polygon",
    "path",
    "line",
    "caption",
    "connector",
)
_MARKS = {"s": " ", "tab": "\t", "line-break": "\n"}
_LEFT_OUT = {
    *(
        "tracked-changes",
        "annotation",
        "forms",
        "number",
        "ruby-text",
        "placeholder",
        "script",
        "binary-data",
    ),
    *("table-of-content", "alphabetical-index", "illustration-index", "table-index", "bibliography-source"),
}


def read_odt(data: bytes) -> Iterator[Block | Metadata]:
    package = open_package(data)
    styles, content = package.optional_xml("styles.xml"), package.xml("content.xml")
    (body,) = content.findall("body/text")
    reader = Text(package, Styles(styles, content))
    parts = list(reader.parts(body))
    yield properties(package, parts)
    yield from blocks_of(parts)
    used = {
        "Standard",
        *content.xpath("//@master-page-name"),
        *styles.xpath("//master-page/@next-style-name"),
    }
    pages = [page for page in styles.iterfind("master-styles/master-page") if page.get("name") in used]
    margins = Text(package, Styles(styles), is_margin=True)
    yield from margin_blocks(part for page in pages for part in margins.parts(page))


def open_package(data: bytes) -> Package:
    package = Package(data)
    if package.optional_xml("META-INF/manifest.xml").find(".//encryption-data") is not None:
        raise Unreadable("knowledge.encrypted")
    return package


def properties(package: Package, parts: list[Part]) -> Metadata:
    about = package.optional_xml("meta.xml")
    return metadata(parts, about.findtext("meta/title", ""), about.xpath("meta/keyword/text()"))


class Text:
    """Reads paragraphs, lists, tables and shapes, in order: it counts the items of lists."""

    def __init__(self, package: Package, styles: Styles, is_margin: bool = False) -> None:
        self._package, self._styles, self._is_margin = package, styles, is_margin
        self._allowance = Allowance()
        self._outline: dict[int, int] = {}
        self._lists: dict[str | None, dict[int, int]] = {}  # By a list's id, and by its style's name.

    def parts(self, parent: Element, marker: str = "") -> Iterator[Part]:
        for element in parent:
            if element.tag in _LEFT_OUT or _is_hidden(element):
                continue
            if element.tag in ("p", "h"):
                yield from self._paragraph(element, marker)
                marker = ""
            elif element.tag == "list":
                yield from self._list(element)
            elif element.tag == "numbered-paragraph":
                counts = self._lists.setdefault(element.get("list-id"), {})
                style = self._styles.lists.get(element.get("style-name"))
                yield from self.parts(element, next_marker(style, counts, int(element.get("level", 1))))
            elif element.tag == "table":
                yield from self._table(element)
            elif element.tag in ("object", "object-ole"):
                yield from self._object(element)
            else:
                yield from self.parts(element)

    def runs(self, parent: Element, font: Font, anchored: list[Part]) -> Iterator[Run]:
        """Adds the contents of the shapes in it to `anchored`."""
        yield (parent.text or "").replace("\n", " "), font
        for child in parent:
            is_seen = not font.hidden and not font.struck
            if child.tag in _MARKS:
                yield _MARKS[child.tag], font
            elif child.tag == "note":
                yield from [footnote(self.parts(body)) for body in child.iterfind("note-body") if is_seen]
            elif child.tag == "fieldmark" and child.get("type", "").endswith("FORMCHECKBOX"):
                is_checked = is_true(value(child, "param[@name='Checkbox_Checked']", "value"))
                yield "☒" if is_checked else "☐", font
            elif child.tag in SHAPES:
                anchored += self.parts(child) if is_seen else []
            elif child.tag in ("page-number", "page-count") and self._is_margin:
                yield PAGE_NUMBER
            elif child.tag not in _LEFT_OUT and not _is_hidden(child):
                yield from self.runs(
                    child, self._styles.font("text", child.get("style-name"), font), anchored
                )
            yield (child.tail or "").replace("\n", " "), font

    def _paragraph(self, element: Element, marker: str) -> Iterator[Part]:
        if any(map(_is_hidden, element.iter("hidden-paragraph"))):
            return
        name = element.get("style-name")
        level = 0
        if element.tag == "h":
            depth = int(element.get("outline-level") or 1)
            level = TITLE_LEVEL + depth
            is_unnumbered = self._styles.setting("paragraph", name, ".", "list-style-name") == ""
            if not marker and not is_unnumbered and not is_true(element.get("is-list-header")):
                marker = next_marker(self._styles.outline, self._outline, depth, element.get("start-value"))
        if name == "Title" or any(
            style.get("name") == "Title" for style in self._styles.chain("paragraph", name)
        ):
            level = TITLE_LEVEL
        anchored: list[Part] = []
        font = self._styles.font("paragraph", name, Font(fill=self._fill_behind(element)))
        yield from paragraph(list(self.runs(element, font, anchored)), marker, level)
        yield from anchored

    def _fill_behind(self, element: Element) -> str:
        font = Font(fill=self._styles.page_colour)
        for around in reversed(list(element.iterancestors("table-cell", *SHAPES))):
            if around.tag != "table-cell":
                return ""
            font = self._styles.font("table-cell", around.get("style-name"), font)
        return font.fill

    def _list(self, element: Element) -> Iterator[Part]:
        first = next(element.iter("p", "h"), element).get("style-name")
        name = element.get("style-name") or self._styles.setting("paragraph", first, ".", "list-style-name")
        counts = {}
        if element.get("continue-list") or is_true(element.get("continue-numbering")):
            counts = self._lists.get(element.get("continue-list") or name, {})
        self._lists[name] = self._lists[element.get("id", name)] = counts
        return self._items(element, name, counts, 1)

    def _items(
        self, element: Element, name: str | None, counts: dict[int, int], depth: int
    ) -> Iterator[Part]:
        for item in element:
            style = self._styles.lists.get(item.get("style-override") or name)
            is_counted = item.tag == "list-item" and bool(
                item.xpath("*[self::p or self::h or self::list][1][not(self::list)]")
            )
            marker = next_marker(style, counts, depth, item.get("start-value")) if is_counted else ""
            for child in item:
                if child.tag == "list":
                    yield from self._items(child, child.get("style-name") or name, counts, depth + 1)
                elif child.tag in ("p", "h"):
                    yield from self._paragraph(child, marker or (BULLET if child.tag == "h" else ""))
                    marker = ""

    def _table(self, element: Element) -> Iterator[Part]:
        rows: list[list[Box]] = []
        for row in rows_of(element):
            boxes: list[Box] = []
            for cell in row.iterfind("table-cell"):
                spans = int(cell.get("number-columns-spanned", 1)), int(cell.get("number-rows-spanned", 1))
                repeats = int(cell.get("number-columns-repeated", 1))
                self._allowance.spend(repeats - 1)
                boxes += [Box(list(self.parts(cell)), *spans)] * repeats
            repeats = int(row.get("number-rows-repeated", 1))
            self._allowance.spend((len(boxes) + 1) * (repeats - 1))
            rows += [boxes] * repeats
        return table(rows, len(element.findall("table-header-rows/table-row")))

    def _object(self, element: Element) -> Iterator[Part]:
        """A chart keeps a table of its values, and an equation its source."""
        content = self._package.optional_xml(posixpath.normpath(f"{element.get('href', '')}/content.xml"))
        if content.tag == "math":
            source = content.findtext(".//annotation") or " ".join(content.itertext())
            yield from paragraph([(source, PLAIN)])
        elif (chart := content.find("body/chart/chart")) is not None and (
            values := chart.find("table")
        ) is not None:
            header, *rows = (
                ["".join(cell.xpath("p//text()")).replace("NaN", "") for cell in row]
                for row in rows_of(values)
            )
            titles = chain.from_iterable(map(self.parts, chart.iterfind("title")))
            yield Table(header, rows, " ".join(line.text for line in titles if isinstance(line, Line)))
        else:
            yield EMBEDDED_OBJECT


def rows_of(parent: Element) -> Iterator[Element]:
    for child in parent:
        if child.tag == "table-row":
            yield child
        elif child.tag in ("table-header-rows", "table-rows", "table-row-group"):
            yield from rows_of(child)


def _is_hidden(element: Element) -> bool:
    return element.get("display") in ("none", "false") or is_true(element.get("is-hidden"))
