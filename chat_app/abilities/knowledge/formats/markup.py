"""HTML, and Markdown by way of it."""

import re
from collections.abc import Iterator

from lxml import etree, html
from markdown_it import MarkdownIt

from chat_app.abilities.knowledge.blocks import Block, Heading, Paragraph, tidy, visible
from chat_app.abilities.knowledge.formats.plain import text_of
from chat_app.abilities.knowledge.formats.tables import table_paragraphs

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?=[\w-]+:).*?\n---[ \t]*\n", re.DOTALL)
_LEVELS = {f"h{level}": level for level in range(1, 7)} | {"summary": 7}
_BREAKS = {
    *("p", "div", "li", "ul", "ol", "dl", "dt", "dd", "blockquote", "section", "article", "main", "aside"),
    *("header", "footer", "figure", "figcaption", "details", "address", "table", "tr", "td", "th", "hr"),
}
_NOT_CONTENT = etree.XPath(
    "//script | //style | //nav | //template | //noscript | //svg | //select | //s | //del | //*[@hidden]"
    " | //*[@role='navigation' or @role='search'] | //a[contains(@class, 'headerlink')]"
    " | //body//*[contains(translate(@style, ' ', ''), 'display:none')]"
)


def read_markdown(data: bytes) -> Iterator[Block]:
    return _read(_MARKDOWN.render(_FRONT_MATTER.sub("", text_of(data))))


def read_html(data: bytes) -> Iterator[Block]:
    return _read(text_of(data))


def _read(markup: str) -> Iterator[Block]:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    page = etree.fromstring(markup.encode(), parser)
    if page is None or (body := page.find("body")) is None:
        return
    for element in _NOT_CONTENT(page):
        if element is not page:
            element.drop_tree()
    for element in body.iter("br", "p", "li", "div"):  # so that a cell's lines do not run together
        element.tail = f"\n{element.tail or ''}"
    if body.find(".//h1") is None and (title := tidy(page.findtext("head/title") or "")):
        yield Heading(title)
    main = body.xpath(".//main | .//*[@role='main']")
    yield from _walk(main[0] if len(main) == 1 else body)


def _walk(root: html.HtmlElement) -> Iterator[Block]:
    held: list[str] = []
    bullet = ""
    walker = etree.iterwalk(root, events=("start", "end"))
    for event, element in walker:
        whole = _whole(element) if event == "start" else None
        if whole is not None or element.tag in _BREAKS or element is root:
            if text := tidy("".join(held)):
                yield Paragraph(bullet + text)
                bullet = ""
            held = []
        if element.tag == "li":
            bullet = _bullet(element) if event == "start" else ""
        if whole is not None:
            yield from whole
            walker.skip_subtree()
        else:
            held.append((element.text if event == "start" else element.tail) or "")


def _whole(element: html.HtmlElement) -> list[Block] | None:
    """The blocks of an element that is read in one piece."""
    if element.tag in _LEVELS:
        return [Heading(text, _LEVELS[element.tag])] if (text := tidy(element.text_content())) else []
    if element.tag == "pre":
        return [Paragraph(text)] if (text := visible(element.text_content()).strip()) else []
    # A table that holds headings or other tables only lays the page out.
    if element.tag == "table" and not element.xpath(".//table | .//h1 | .//h2 | .//h3"):
        captions = [[caption.text_content()] for caption in element.iter("caption")]
        return list(table_paragraphs([*captions, *_grid(element)]))
    return None


def _bullet(item: html.HtmlElement) -> str:
    if item.getparent().tag != "ol":
        return "- "
    return f"{_number(item.getparent(), 'start') + int(item.xpath('count(preceding-sibling::li)'))}. "


def _grid(table: html.HtmlElement) -> Iterator[list[str]]:
    """Rows with every cell in its column: one that spans rows is repeated in each."""
    above: dict[tuple[int, int], str] = {}
    for number, row in enumerate(table.iter("tr")):
        cells: list[str] = []
        for cell in row.iterchildren("td", "th"):
            while (number, len(cells)) in above:
                cells.append(above.pop((number, len(cells))))
            text = cell.text_content()
            for below in range(1, _number(cell, "rowspan")):
                above[number + below, len(cells)] = text
            cells += [text] + [""] * (_number(cell, "colspan") - 1)
        while (number, len(cells)) in above:
            cells.append(above.pop((number, len(cells))))
        yield cells


def _number(element: html.HtmlElement, attribute: str) -> int:
    value = element.get(attribute, "")
    return int(value) if re.fullmatch("[0-9]{1,3}", value) else 1
