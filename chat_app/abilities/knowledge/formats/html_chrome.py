"""Tells a page's content from the site around it: menus, banners, sidebars and footers.

Not by an article extractor such as trafilatura, which drops part of the content too and reads hidden text.
"""

import re
from collections import Counter

from chat_app.abilities.knowledge.formats.html_tree import HEADINGS, Element, replace

_ROLES = {"navigation", "search", "menu", "menubar", "toolbar", "dialog", "alertdialog", "contentinfo"}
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


class _Sizes:
    """For each element, its characters, those of them in links, its controls and its top headings."""

    def __init__(self, page: Element) -> None:
        self.text: Counter[Element] = Counter()
        self.linked: Counter[Element] = Counter()
        self.controls: Counter[Element] = Counter()
        self.titles: Counter[Element] = Counter()
        for element in reversed(list(page.iter())):
            own = [element.text, *(child.tail for child in element)]
            self.text[element] += sum(len(text.strip()) for text in own if text)
            if element.tag == "a" and "href" in element.attrib:
                self.linked[element] = self.text[element]
            self.controls[element] += (
                element.tag in ("button", "input", "form")
                or element.get("href") == "#"
                or element.get("role") == "button"
            )
            self.titles[element] += element.tag == "h1" and self.text[element] > self.linked[element]
            for counts in (self.text, self.linked, self.controls, self.titles):
                counts[element.getparent()] += counts[element]


def content_of(page: Element) -> list[Element]:
    """The elements to read, with the site's parts removed from them."""
    sizes = _Sizes(page)
    mains = [
        each
        for each in page.iter()
        if (each.tag == "main" or each.get("role") == "main") and sizes.text[each]
    ]
    outermost = [each for each in mains[:20] if set(mains).isdisjoint(each.iterancestors())]
    root = outermost[0] if len(outermost) == 1 else page
    titles = [] if sizes.titles[root] else [each for each in page.iter("h1") if sizes.titles[each]]
    prose = sizes.text[root] - sizes.linked[root]
    for element in list(root.iterdescendants()):
        if not sizes.text[element] or element.tag == "body":
            continue
        is_minor = not sizes.titles[element] and 2 * (sizes.text[element] - sizes.linked[element]) <= prose
        if _is_marked(element, sizes, in_main=root is not page) or (is_minor and _is_named(element, sizes)):
            replace(element)
    return [*titles[:1], root]


def _is_marked(element: Element, sizes: _Sizes, *, in_main: bool) -> bool:
    """What the page itself says is not its content."""
    role = element.get("role")
    if sizes.titles[element]:
        return False
    if role in _ROLES or role == "banner" or element.tag in ("nav", "dialog", "search"):
        return True
    is_outside = element.tag in ("header", "footer") and not in_main and not _is_in_a_section(element)
    # A header with no links is a document's own.
    return is_outside and (element.tag == "footer" or sizes.linked[element] > 0)


def _is_named(element: Element, sizes: _Sizes) -> bool:
    """What is named as a part of the site, and is built like one."""
    names = f"{element.get('id', '')} {element.get('class', '')}".lower().split()
    words = re.sub("[-_]", " ", " ".join([*names, element.tag, element.get("role", "")]))
    if element.tag in _WITHIN_TEXT:
        return "skip" in words and element.get("href", "").startswith("#")
    text, linked, controls = sizes.text[element], sizes.linked[element], sizes.controls[element]
    is_outside = any(map(_FOOTER_NAME.fullmatch, names)) and not _is_in_a_section(element)
    is_margin = _MARGIN_NAME.search(words) and linked > text / (2 if _is_in_a_section(element) else 4)
    asks_consent = _CONSENT_NAME.search(words) and (controls or _BANNER_NAME.search(words))
    return bool(
        is_outside
        or is_margin
        or (_LINKS_NAME.search(words) and linked > text / 2)
        or (asks_consent and element.tag != "section" and element.find(".//table") is None)
        or (
            any(map(_COMMENTS_NAME.fullmatch, names))
            and (controls or linked)
            and element.tag != "p"
            and element.find(".//pre") is None
        )
        or (_WIDGET_NAME.search(words) and controls and text < _LONGEST_WIDGET)
    )


def _is_in_a_section(element: Element) -> bool:
    return next(element.iterancestors(*_SECTIONING), None) is not None
