"""HTML, and Markdown by way of it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from lxml import etree, html
from markdown_it import MarkdownIt

from chat_app.abilities.knowledge.blocks import Block, Heading, Paragraph, Unreadable, tidy, visible
from chat_app.abilities.knowledge.formats.plain import text_of
from chat_app.abilities.knowledge.formats.tables import MOST_CELLS, find_table

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?=[\w-]+:).*?\n---[ \t]*\n", re.DOTALL)
_LEVELS = {f"h{level}": level for level in range(1, 7)} | {"summary": 7}
_BREAKS = {
    *("p", "div", "li", "ul", "ol", "dl", "dt", "dd", "blockquote", "section", "article", "main", "aside"),
    *("header", "footer", "figure", "figcaption", "details", "address", "table", "tr", "td", "th", "hr"),
}
_NOT_CONTENT = {"script", "style", "nav", "template", "noscript", "svg", "select", "s", "del"}


def read_markdown(data: bytes) -> Iterator[Block]:
    return html_blocks(_MARKDOWN.render(_FRONT_MATTER.sub("", text_of(data))))


def read_html(data: bytes) -> Iterator[Block]:
    return html_blocks(text_of(data))


def html_blocks(markup: str) -> Iterator[Block]:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    page = etree.fromstring(markup.encode(), parser)
    if page is None or (body := page.find("body")) is None:
        return
    # Not by XPath and drop_tree: a union of paths, and joining each tail to the last, are quadratic.
    for element in [each for each in page.iterdescendants() if each is not body and _is_not_content(each)]:
        element.clear(keep_tail=True)
        element.tag = "span"
    for element in body.iter("br", "p", "li", "div"):  # so that a cell's lines do not run together
        element.tail = f"\n{element.tail or ''}"
    if body.find(".//h1") is None and (title := tidy(page.findtext("head/title") or "")):
        yield Heading(title)
    main = [each for each in body.iterdescendants() if each.tag == "main" or each.get("role") == "main"]
    yield from _walk(main[0] if len(main) == 1 else body)


def _is_not_content(element: html.HtmlElement) -> bool:
    return (
        element.tag in _NOT_CONTENT
        or element.get("hidden") is not None
        or element.get("role") in ("navigation", "search")
        or (element.tag == "a" and "headerlink" in element.get("class", ""))
        or "display:none" in element.get("style", "").replace(" ", "")
    )


def _walk(root: html.HtmlElement) -> Iterator[Block]:
    held: list[str] = []
    bullet = ""
    items_so_far: Counter[html.HtmlElement] = Counter()
    walker = etree.iterwalk(root, events=("start", "end"))
    for event, element in walker:
        whole = _whole(element) if event == "start" else None
        if whole is not None or element.tag in _BREAKS or element is root:
            if text := tidy("".join(held)):
                yield Paragraph(bullet + text)
                bullet = ""
            held = []
        if element.tag == "li":
            bullet = _bullet(element.getparent(), items_so_far) if event == "start" else ""
        if whole is not None:
            yield from whole
            walker.skip_subtree()
        else:
            held.append((element.text if event == "start" else element.tail) or "")


def _whole(element: html.HtmlElement) -> Iterable[Block] | None:
    """The blocks of an element that is read in one piece."""
    if element.tag in _LEVELS:
        return [Heading(text, _LEVELS[element.tag])] if (text := tidy(element.text_content())) else []
    if element.tag == "pre":
        return [Paragraph(text)] if (text := visible(element.text_content()).strip()) else []
    # A table that holds headings or other tables only lays the page out.
    if element.tag == "table" and next(element.iterdescendants("table", "h1", "h2", "h3"), None) is None:
        captions = [[caption.text_content()] for caption in element.iter("caption")]
        return [find_table(chain(captions, _grid(element)))]
    return None


def _bullet(parent: html.HtmlElement, items_so_far: Counter[html.HtmlElement]) -> str:
    if parent.tag != "ol":
        return "- "
    items_so_far[parent] += 1
    return f"{_number(parent, 'start') + items_so_far[parent] - 1}. "


def _grid(table: html.HtmlElement) -> Iterator[list[str]]:
    """Rows with every cell in its column: one that spans rows is repeated in each."""
    above: dict[int, tuple[str, int]] = {}  # By column: the text, and the row before which it ends.
    for number, row in enumerate(table.iter("tr")):
        cells: list[str] = []
        for cell in [*row.iterchildren("td", "th"), None]:
            while (spanning := above.get(len(cells))) and number < spanning[1]:
                cells.append(spanning[0])
            if cell is not None:
                text = cell.text_content()
                above[len(cells)] = text, number + _number(cell, "rowspan")
                cells += [text] + [""] * (_number(cell, "colspan") - 1)
            if len(cells) > MOST_CELLS:
                raise Unreadable("knowledge.too_repetitive")
        yield cells


def _number(element: html.HtmlElement, attribute: str) -> int:
    value = element.get(attribute, "")
    return int(value) if re.fullmatch("[0-9]{1,3}", value) else 1
