"""HTML, which Markdown, reStructuredText, EPUB and e-mail are read by way of.

The walk is ours because markitdown and kreuzberg join struck and raised digits to their neighbours.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from lxml import etree

from chat_app.abilities.knowledge.blocks import (
    Block,
    Heading,
    Metadata,
    Paragraph,
    Table,
    bold_line_level,
    reads_as_heading,
    tidy,
    visible,
)
from chat_app.abilities.knowledge.formats.html import inline
from chat_app.abilities.knowledge.formats.html.chrome import content_and_margins, facts_in
from chat_app.abilities.knowledge.formats.html.folds import LABEL, find_folds, label_folds
from chat_app.abilities.knowledge.formats.html.inline import PICTURE
from chat_app.abilities.knowledge.formats.html.lists import Markers
from chat_app.abilities.knowledge.formats.html.styles import APART, BOLD, POINTS, apply_styles
from chat_app.abilities.knowledge.formats.html.tree import (
    BLOCKS,
    HEADINGS,
    Element,
    classes,
    number_of,
    parse,
    replace,
    text_in,
)
from chat_app.abilities.knowledge.formats.plain import text_of
from chat_app.abilities.knowledge.formats.superscripts import lowered, raised
from chat_app.abilities.knowledge.formats.tables import Cell, table_blocks

_NOT_TEXT = (
    *("script", "style", "title", "template", "noscript", "noframes", "iframe", "select", "datalist"),
    *("textarea", "video", "audio", "canvas", "rt", "rp", "xml", "annotation", "annotation-xml"),
)
_ROLE_TAGS = {"table": "table", "grid": "table", "row": "tr", "cell": "td", "gridcell": "td"}
_ROLE_TAGS |= {"columnheader": "th", "rowheader": "th"}
_OPENS = {"aria-expanded", "aria-controls", "data-target", "data-bs-target"}
_LEAD_INS = {"admonition-title", "markdown-alert-title"}
_LEVELS_PER_FOLD = 100
"""The headings within an accordion or a tab rank below its label, and that below every heading outside."""
_BREAK = "\u2028"
_HAS_PLAIN_TYPE = etree.XPath(
    f"boolean(.//text()[normalize-space()][not(ancestor::*[self::b or self::strong or @{BOLD}])])"
)


def read_html(data: bytes) -> Iterator[Block | Metadata]:
    page = parse(text_of(data))
    about = _metadata(page)
    # Some sites put the whole page there, for readers that run no scripts.
    for fallback in list(page.iter("noscript")):
        if len(fallback.findall(".//p")) > 2:
            fallback.tag = "div"
    _prepare(page, (), about.link or "")
    content, margins = content_and_margins(page)
    blocks = [block for part in content for block in _Walk().blocks(part)]
    yield _titled(about, blocks)
    yield from blocks
    for margin in margins:
        yield from facts_in(_Walk().blocks(margin))


def html_blocks(markup: str, sheets: Sequence[str] = (), link: str | None = None) -> Iterator[Block]:
    """For HTML with no site around it. `sheets` are its style sheets, and `link` its address."""
    page = parse(markup)
    _prepare(page, sheets, link or "")
    for menu in list(page.iter("nav")):
        replace(menu)
    return _Walk().blocks(page)


def _metadata(page: Element) -> Metadata:
    said = {
        each.get("name", each.get("property", "")).lower(): each.get("content", "")
        for each in page.iter("meta")
    }
    links = [each.get("href", "") for each in page.iter("link") if each.get("rel", "").lower() == "canonical"]
    link = next(
        (each for each in [*links, said.get("og:url", "")] if each.strip().lower().startswith("http")), None
    )
    return Metadata(
        tidy(page.findtext("head/title") or said.get("og:title", "")),
        link,
        said.get("description") or said.get("og:description", ""),
        tuple(said.get("keywords", "").split(",")),
    )


def _titled(about: Metadata, blocks: list[Block]) -> Metadata:
    """<title> often adds the site's name, or is only that, so the page's one top heading comes first."""
    tops = [block.text for block in blocks if isinstance(block, Heading) and block.level == 1]
    if len(tops) != 1:
        return about
    if tops[0] not in about.title:
        return Metadata(tops[0], about.link, about.description, (*about.keywords, about.title))
    is_site_name = not about.title.startswith(tops[0]) and 2 * len(tops[0]) < len(about.title)
    return about if is_site_name else Metadata(tops[0], about.link, about.description, about.keywords)


def _prepare(page: Element, sheets: Sequence[str], link: str) -> None:
    folds = find_folds(page)
    apply_styles(page, sheets, set(folds))
    inline.write_formulas(page)
    inline.label_pictures(page)
    for element in list(page.iter(*_NOT_TEXT)):
        replace(element)
    for element in page.iter("div", "span"):
        if element.get("role") == "heading":
            element.tag = f"h{min(6, max(1, number_of(element, 'aria-level', 2)))}"
        else:
            element.tag = _ROLE_TAGS.get(element.get("role"), element.tag)
    inline.write_addresses(page, link)
    inline.inline_footnotes(page)
    label_folds(folds)


class _Walk:
    """Turns a prepared tree into blocks, in one pass."""

    def __init__(self) -> None:
        self._held: list[str] = []
        self._has_words = False
        self._is_apart = False
        self._bullet = ""
        self._lead_in = ""
        """A term or an admonition's title, which opens the next paragraph."""
        self._folds = 0
        self._markers = Markers()

    def blocks(self, root: Element, *, is_part: bool = False) -> Iterator[Block]:
        """With `is_part`, reads what is inside a heading, a cell or the like."""
        walker = etree.iterwalk(root, events=("start", "end"))
        for event, element in walker:
            is_own = not (is_part and element is root)
            is_fold = is_own and (element.tag == "details" or LABEL in element.attrib)
            if element.tag in BLOCKS or is_fold or element is root:
                yield from self._flush(keep_pictures=is_part)
            self._is_apart |= APART in element.attrib
            if event == "end":
                yield from self._end(element, is_fold)
                self._add(element.tail)
                continue
            if is_fold:
                self._folds += 1
                yield from self._heading(element.get(LABEL, ""), 0)
            if is_own and (whole := self._whole(element)) is not None:
                yield from whole
                walker.skip_subtree()
            else:
                self._add(element.text)
        yield from self._release_lead_in()

    def _whole(self, element: Element) -> Iterable[Block] | None:
        """The blocks of an element that is read in one piece."""
        tag = element.tag
        if tag in HEADINGS or tag == "summary":
            return self._heading(_line(element, pictures=False), 0 if tag == "summary" else int(tag[1]))
        if tag == "dt" or (tag == "p" and _LEAD_INS & classes(element)):
            earlier = list(self._release_lead_in())
            self._lead_in = _line(element)
            return earlier
        if tag == "p" and not self._lead_in and _is_bold_line(element):
            points = max(number_of(each, POINTS, 0) for each in element.iter())
            return self._heading(_line(element), bold_line_level(points))
        if tag == "pre":
            text = visible(_preformatted(element)).strip("\n").rstrip()
            return [*self._release_lead_in(), Paragraph(text)] if text else []
        if tag == "table" and _holds_data(element):
            return [*self._release_lead_in(), *_table(element)]
        if tag in ("ul", "ol") and self._lead_in:  # It introduces every item.
            self._held, self._has_words = [self._lead_in.rstrip(":：") + ":"], True
            self._lead_in = ""
        elif tag == "li":
            self._bullet = self._markers.of(element)
        elif tag == "br":
            self._held.append(_BREAK)
        elif tag in ("sup", "sub", PICTURE) or (
            tag == "button" and BLOCKS.isdisjoint(each.tag for each in element.iter())
        ):
            self._add_inline(element)
            return []
        return None

    def _add_inline(self, element: Element) -> None:
        if element.tag == PICTURE:
            label = element.text or ""
            self._held.append(f" [{label}] " if any(map(str.isalnum, label)) else label and f" {label} ")
        elif element.tag == "button":  # Alone, it is something to press and not to read.
            self._held.append(f" {(label := _line(element, pictures=False))}")
            self._has_words |= (
                label.endswith(("?", "？")) or len(label) > 40 or not _OPENS.isdisjoint(element.attrib)
            )
        else:
            text = re.sub(r"\s+", " ", "".join(element.itertext()))
            self._add(raised(text, "".join(self._held[-2:])) if element.tag == "sup" else lowered(text))

    def _end(self, element: Element, is_fold: bool) -> Iterator[Block]:
        if element.tag == "li":
            self._bullet = ""
        elif element.tag in ("dl", "dd"):
            yield from self._release_lead_in()
        if is_fold:
            yield Heading("", self._level(0))
            self._folds -= 1

    def _add(self, text: str | None) -> None:
        if text:
            is_beside_a_digit = self._held and self._held[-1][-1:].isdecimal() and text[0].isdecimal()
            self._held.append(f" {text}" if self._is_apart and is_beside_a_digit else text)
            self._is_apart = False
            self._has_words |= not text.isspace()

    def _flush(self, *, keep_pictures: bool) -> Iterator[Block]:
        held, has_words = self._held, self._has_words
        self._held, self._has_words = [], False
        if (has_words or keep_pictures) and (
            lines := list(filter(None, map(tidy, "".join(held).split(_BREAK))))
        ):
            text = lines[0] + "".join((" " if line[0].islower() else "\n") + line for line in lines[1:])
            if lead_in := self._lead_in:
                lead_in += " " if lead_in.endswith(tuple(":：?？.!")) else ": "
            yield Paragraph(self._bullet + lead_in + text)
            self._bullet = self._lead_in = ""

    def _release_lead_in(self) -> Iterator[Block]:
        if text := self._lead_in:
            self._lead_in = ""
            yield Paragraph(text)

    def _heading(self, text: str, level: int) -> list[Block]:
        return [*self._release_lead_in(), Heading(text, self._level(level))] if text else []

    def _level(self, level: int) -> int:
        return level + _LEVELS_PER_FOLD * (self._folds or not level)


def _line(element: Element, *, pictures: bool = True) -> str:
    """All that is in an element, as one line."""
    if not len(element):
        return tidy(element.text or "")
    if not pictures:
        for picture in list(element.iter(PICTURE)):
            replace(picture)
    tail, element.tail = element.tail, None
    texts: list[str] = []
    for block in _Walk().blocks(element, is_part=True):
        if isinstance(block, Table):
            texts += [block.caption, *(f"({block.line(row)})" for row in block.rows)]
        elif isinstance(block, Heading | Paragraph):
            texts.append(block.text)
    element.tail = tail
    # Two numbers on two lines are not one number.
    line = tidy(re.sub(r"(?<=\d)\n(?=\d)", ", ", "\n".join(filter(None, texts))))
    return (
        line[1:-1]
        if re.fullmatch(r"\[[^\[\]]+\]", line) and element.find(f".//{PICTURE}") is not None
        else line
    )


def _is_bold_line(paragraph: Element) -> bool:
    """Whether it serves as a heading. With a colon or a price, it is a statement in bold."""
    if _HAS_PLAIN_TYPE(paragraph) or paragraph.xpath(
        "ancestor::li | ancestor::blockquote | .//br | .//a[@href]"
    ):
        return False
    return reads_as_heading(text := text_in(paragraph)) and not re.search("[:：$€£¥%]", text)


def _preformatted(element: Element) -> str:
    for each in list(element.iter("button", PICTURE)):
        replace(each)
    for each in element.findall("code")[:-1]:  # Two versions of one example.
        each.tail = each.tail or "\n"
    for each in element.iter("br", "div"):  # Highlighters put each line in one.
        if each.tag == "br" or (
            each.find(".//br") is None and each.find("div") is None and not each.text_content().endswith("\n")
        ):
            each.tail = "\n" + (each.tail or "")
    return "".join(element.itertext())


def _rows(table: Element) -> Iterator[Element]:
    return (row for row in table.iter("tr") if next(row.iterancestors("table")) is table)


def _cells(row: Element) -> Iterator[Element]:
    return (cell for cell in row.iter("td", "th") if next(cell.iterancestors("tr")) is row)


def _holds_data(table: Element) -> bool:
    """Other tables only lay the page out."""
    rows = [list(_cells(row)) for row in _rows(table)]
    # Intercom gives this role to every table, and e-mails to their receipts.
    if table.get("role") in ("presentation", "none") and (len(rows) < 2 or len(set(map(len, rows))) > 1):
        return False
    if any(cell.tag == "th" for row in rows for cell in row) and table.find(".//h1") is None:
        return True
    is_grid = len(rows) > 1 and any(len(row) > 1 or any(cell.get("rowspan") for cell in row) for row in rows)
    is_pair = len(rows) == 1 and len(rows[0]) > 1 and len(text_in(table)) < 200
    return (is_grid or is_pair) and next(
        table.iterdescendants("table", "h1", "h2", "h3", "pre"), None
    ) is None


def _table(table: Element) -> Iterator[Block]:
    places = {"thead": 0, "tfoot": 2}
    rows = sorted(_rows(table), key=lambda row: places.get(row.getparent().tag, 1))
    left_in_group, spans = Counter(row.getparent() for row in rows), []
    for row in rows:  # A cell spans no further than its <thead> or <tbody>.
        spans.append(left_in_group[row.getparent()])
        left_in_group[row.getparent()] -= 1
    grid = [[_cell(cell, most) for cell in _cells(row)] for row, most in zip(rows, spans, strict=True)]
    header_rows: int | None = sum(row.getparent().tag == "thead" for row in rows) or None
    if header_rows and not any(cell.text for row in grid[:header_rows] for cell in row):
        grid, header_rows = grid[header_rows:], None  # Markdown has no table without a header.
    elif header_rows == len(grid):
        header_rows = None
    caption = " ".join(map(_line, table.iterchildren("caption")))
    # A browser shows what is in a table but in no cell above it.
    for stray in [table, *table.iterchildren("thead", "tbody", "tfoot"), *rows]:
        loose = [stray.text, *(child.tail for child in stray)]
        loose += [
            _line(child) for child in stray if next(child.iter("tr", "td", "th", "caption"), None) is None
        ]
        if text := tidy(" ".join(filter(None, loose))):
            yield Paragraph(text)
    yield from table_blocks(grid, header_rows=header_rows, caption=caption)


def _cell(cell: Element, most_rows: int) -> Cell:
    return Cell(
        text := _line(cell),
        columns=min(1000, max(1, number_of(cell, "colspan", 1))),
        rows=min(number_of(cell, "rowspan", 1) or most_rows, most_rows),
        header=cell.tag == "th",
        bold=bool(text) and not _HAS_PLAIN_TYPE(cell),
    )
