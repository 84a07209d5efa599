"""Tells a page's content from the site around it: menus, banners, sidebars and footers.

Not by an article extractor such as trafilatura, which drops part of the content too and reads hidden text.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from chat_app.abilities.knowledge.blocks import Block, Heading, Paragraph, lines_of
from chat_app.abilities.knowledge.formats.html.folds import LABEL
from chat_app.abilities.knowledge.formats.html.tree import BLOCKS, HEADINGS, Element, replace

_ROLES = {"navigation", "search", "menu", "menubar", "toolbar", "dialog", "alertdialog"}
_SECTIONING = ("article", "main", "section", "blockquote", "figure", "details")
_WITHIN_TEXT = {"a", "span", "code", "b", "strong", "em", "td", "th", "tr", *HEADINGS}
# A name alone is never enough: a restaurant has a menu, and a help page may be about cookies.
_LINKS_NAME = re.compile(
    r"\b(?:nav|(?:main|sub|top)?(?:menu|nav)|breadcrumb|header|toc\b|shar|social|pagina|pager|skip|tags\b|topbar)"
)
_MARGIN_NAME = re.compile(r"\b(?:sidebar|aside|complementary|footer|related|recent|widget)")
_CONSENT_NAME = re.compile(r"cookie|consent|gdpr|onetrust|\bcc (?:window|banner)")
_BANNER_NAME = re.compile(r"banner|\bbar\b|notice|popup")
_FOOTER_NAME = re.compile(r"(?:(?:site|page|global|main)[-_]?)?footer(?:[-_]?(?:wrap\w*|container))?")
_COMMENTS_NAME = re.compile(
    r"(?:article-|post-)?(?:comments(?:-area|-section)?|comment-?list|comment-respond)"
)
_WIDGET_NAME = re.compile(r"\b(?:feedback|votes?|rating|helpful|newsletter)\b")
_LONGEST_WIDGET = 400
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_CONTACT = re.compile(r"\w@\w|\d{3}[ .-]?\d{3}")
_COPYRIGHT = re.compile(r"©|\(c\) ?\d{4}|copyright", re.IGNORECASE)


class _Sizes:
    """For each element: its characters, those in links and in headings, its controls and its <h1>s."""

    def __init__(self, page: Element) -> None:
        self.text: Counter[Element] = Counter()
        self.linked: Counter[Element] = Counter()
        self.headed: Counter[Element] = Counter()
        self.controls: Counter[Element] = Counter()
        self.titles: Counter[Element] = Counter()
        for element in reversed(list(page.iter())):
            own = [element.text, *(child.tail for child in element)]
            self.text[element] += sum(len(text.strip()) for text in own if text)
            if _is_link(element):
                self.linked[element] = self.text[element]
            self.controls[element] += (
                element.tag in ("button", "input", "form")
                or element.get("href") == "#"
                or element.get("role") == "button"
            )
            if element.tag in HEADINGS:
                self.headed[element] = self.text[element] - self.linked[element]
            self.titles[element] += element.tag == "h1" and self.text[element] > self.linked[element]
            for counts in (self.text, self.linked, self.headed, self.controls, self.titles):
                counts[element.getparent()] += counts[element]


def content_and_margins(page: Element) -> tuple[list[Element], list[Element]]:
    """The page's own text, and what the site puts around it, without menus. Both are cut out of `page`."""
    sizes = _Sizes(page)
    mains = [
        each
        for each in page.iter()
        if (each.tag == "main" or each.get("role") == "main") and sizes.text[each]
    ]
    outermost = [each for each in mains[:20] if set(mains).isdisjoint(each.iterancestors())]
    root = outermost[0] if len(outermost) == 1 else page
    titles = [] if sizes.titles[root] else [each for each in page.iter("h1") if sizes.titles[each]]
    content = [_cut_out(title) for title in titles[:1]]
    frame = {root, *root.iterancestors()}
    ends = [each for each in page.iter() if each not in frame and _is_header_or_footer(each, sizes, root)]
    margins = [_cut_out(each) for each in ends]
    prose = sizes.text[root] - sizes.linked[root]
    for element in list(root.iterdescendants()):
        if not sizes.text[element] or sizes.titles[element] or element.tag == "body":
            continue
        is_minor = 2 * (sizes.text[element] - sizes.linked[element]) <= prose
        if _is_marked(element, sizes) or (is_minor and _is_widget(element, sizes)):
            replace(element)
        elif is_minor and _is_link_list(element, sizes):
            is_on_page = page in element.iterancestors() and not _is_in_a_section(element)
            margins += [_cut_out(element)] if is_on_page else []
            replace(element)
    content.append(_cut_out(root))
    for margin in [page, *margins]:
        _clear_margin(margin, sizes)
    return content, [page, *margins]


def facts_in(margin: Iterable[Block]) -> Iterator[Block]:
    """The sections that give a figure or an address, such as opening hours, under no heading of the page."""
    sections: list[list[Block]] = [[]]
    for block in margin:
        if isinstance(block, Heading):
            sections.append([Heading(block.text)])
        elif not isinstance(block, Paragraph) or _says_something(block.text):
            sections[-1].append(block)
    for section in sections:
        if any(_gives_a_fact(line) for block in section for line in lines_of(block)):
            yield Heading("", 0)
            yield from section


def _says_something(line: str) -> bool:
    return any(map(str.isalnum, line)) and (_gives_a_fact(line) or not _COPYRIGHT.search(line))


def _gives_a_fact(line: str) -> bool:
    """A line with a year is a date or a copyright, and a very short one a count."""
    has_figure = any(map(str.isdecimal, line)) and len(line) > 8 and not _YEAR.search(line)
    return has_figure or bool(_CONTACT.search(line))


def _cut_out(element: Element) -> Element:
    moved = element.makeelement("h1" if element.tag == "h1" else "div")
    moved.text, moved[:] = element.text, list(element)
    replace(element)
    element.tag = "div"
    return moved


def _clear_margin(margin: Element, sizes: _Sizes) -> None:
    """Removes line by line, since one box often holds both links and opening hours."""
    for element in list(margin.iterdescendants()):
        if _is_link(element):
            line = next(element.iterancestors(*BLOCKS), margin)
            if 2 * sizes.linked[line] >= sizes.text[line]:
                replace(element, " ")
        elif element.tag != "body" and (_is_marked(element, sizes) or _is_widget(element, sizes)):
            replace(element)


def _is_link(element: Element) -> bool:
    """To another page. A phone number or an e-mail address is something to read."""
    return element.tag == "a" and not element.get("href", "tel:").startswith(("tel:", "mailto:"))


def _is_header_or_footer(element: Element, sizes: _Sizes, root: Element) -> bool:
    """The site's, and not an article's."""
    if sizes.titles[element] or element.tag in ("body", *_WITHIN_TEXT):
        return False
    if element.get("role") in ("banner", "contentinfo"):
        return True
    is_minor = 2 * (sizes.text[element] - sizes.linked[element]) <= sizes.text[root] - sizes.linked[root]
    is_footer = element.tag == "footer" or (is_minor and any(map(_FOOTER_NAME.fullmatch, _names(element))))
    # A header with no links is a document's own.
    is_header = element.tag == "header" and sizes.linked[element] > 0
    return (is_footer or is_header) and not _is_in_a_section(element)


def _is_marked(element: Element, sizes: _Sizes) -> bool:
    """What the page itself says is not its content. Webflow puts an accordion's answer in a <nav>."""
    is_answer = LABEL in element.attrib and 2 * sizes.linked[element] < sizes.text[element]
    is_menu = element.tag == "nav" and not is_answer
    return is_menu or element.get("role") in _ROLES or element.tag in ("dialog", "search")


def _is_link_list(element: Element, sizes: _Sizes) -> bool:
    """Named as a menu or a sidebar, and made of links."""
    words, text, linked = _words(element), sizes.text[element] - sizes.headed[element], sizes.linked[element]
    if element.tag in _WITHIN_TEXT:
        return "skip" in words and element.get("href", "").startswith("#")
    is_sidebar = _MARGIN_NAME.search(words) and linked > text / (2 if _is_in_a_section(element) else 4)
    return bool(is_sidebar or (_LINKS_NAME.search(words) and linked > text / 2))


def _is_widget(element: Element, sizes: _Sizes) -> bool:
    """Named as a cookie banner, readers' comments or a form for feedback, and built like one."""
    if element.tag in _WITHIN_TEXT:
        return False
    words, controls = _words(element), sizes.controls[element]
    if _CONSENT_NAME.search(words) and (controls or _BANNER_NAME.search(words)):
        return element.tag != "section" and element.find(".//table") is None
    if any(map(_COMMENTS_NAME.fullmatch, _names(element))) and (
        controls or sizes.linked[element] or element.find_class("comment")
    ):
        return element.tag != "p" and element.find(".//pre") is None
    return bool(_WIDGET_NAME.search(words) and controls and sizes.text[element] < _LONGEST_WIDGET)


def _names(element: Element) -> list[str]:
    return f"{element.get('id', '')} {element.get('class', '')}".lower().split()


def _words(element: Element) -> str:
    return re.sub("[-_]", " ", " ".join([*_names(element), element.tag, element.get("role", "")]))


def _is_in_a_section(element: Element) -> bool:
    return any(each.tag in _SECTIONING or each.get("role") == "main" for each in element.iterancestors())
