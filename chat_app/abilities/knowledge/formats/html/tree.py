"""Parses HTML into a tree, and edits the tree."""

import re
from typing import TypeAlias

from lxml import etree, html
from lxml.html import defs

from chat_app.abilities.knowledge.blocks import tidy

Element: TypeAlias = html.HtmlElement
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
TAGS = defs.tags | {
    *("main", "template", "dialog", "picture", "search", "data", "bdi", "slot", "nobr", "noframes"),
    *("details", "summary", "math", "svg", "wbr", "embed", "marquee", "blink", "rb"),
}
BLOCKS = {
    *("p", "div", "li", "ul", "ol", "dl", "dt", "dd", "blockquote", "section", "article", "main", "aside"),
    *("header", "footer", "figure", "figcaption", "details", "address", "table", "tr", "td", "th", "hr"),
    *("form", "fieldset", "legend", "center", "caption", "thead", "tbody", "tfoot", "summary", "pre", "nav"),
    *HEADINGS,
}
_BARE_TAG = re.compile(r"<([^\W\d_][\w.@+]*)(?: [^<>=/\n]*)?>")
_CLOSING_TAG = re.compile(r"</([\w.:-]+)")
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)


def parse(markup: str) -> Element:
    closed = TAGS | {name.lower() for name in _CLOSING_TAG.findall(markup)}
    # <order number> is no tag of HTML's and is never closed, so its author meant it as text.
    markup = _BARE_TAG.sub(lambda tag: tag[0] if tag[1].lower() in closed else f"&lt;{tag[0][1:]}", markup)
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # A browser shows what follows </html>, and libxml2 would drop it.
    page = etree.fromstring(_PAGE_END.sub("", markup).encode(), parser)
    if parser.error_log.filter_from_fatals():
        raise ValueError("The parser stopped before the end of the page.")
    return html.Element("html") if page is None else page


def replace(element: Element, text: str = "") -> None:
    """Leaves text in an element's place. drop_tree would join each tail to the last, which is quadratic."""
    element.clear(keep_tail=True)
    element.tag, element.text = "span", text


def wrap(element: Element, before: str, after: str) -> None:
    element.text, element.tail = before + (element.text or ""), after + (element.tail or "")


def text_in(element: Element) -> str:
    return tidy("".join(element.itertext()))


def classes(element: Element) -> set[str]:
    return set(element.get("class", "").split())


def number_of(element: Element, attribute: str, default: int) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if re.fullmatch("[0-9]{1,9}", value) else default


def by_id(page: Element) -> dict[str, Element]:
    return {name: element for element in reversed(list(page.iter())) if (name := element.get("id"))}
