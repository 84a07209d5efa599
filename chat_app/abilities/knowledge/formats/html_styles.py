"""Applies the styles that change what a page says: hidden, struck out, raised, lowered, numbered."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import cssselect2
import tinycss2

from chat_app.abilities.knowledge.formats.html_tree import BLOCKS, Element, classes, replace, wrap

Style = dict[str, str]
_HIDDEN, _STRUCK = {"display": "none"}, {"text-decoration": "line-through"}
_BY_TAG = {"s": _STRUCK, "del": _STRUCK, "strike": _STRUCK}
# A saved page has lost its style sheets, but the common frameworks agree on these names.
_BY_CLASS = {
    **dict.fromkeys(("hidden", "d-none", "is-hidden", "hide"), _HIDDEN),
    **dict.fromkeys(("line-through", "text-decoration-line-through", "strike", "strikethrough"), _STRUCK),
}
_SHOWN_ON_A_WIDE_SCREEN = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
_PROPERTIES = {
    **{name: name for name in ("display", "visibility", "vertical-align", "font-size", "text-decoration")},
    "text-decoration-line": "text-decoration",
    "list-style": "list-style-type",
    "list-style-type": "list-style-type",
}
_NUMBERINGS = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_NUMBERINGS |= {"lower-roman": "i", "upper-roman": "I", "decimal": "1"}
_NO_SIZE = re.compile(r"0(?:px|pt|r?em|%)?")


def apply_styles(page: Element, sheets: Iterable[str], folded: set[Element]) -> None:
    """`folded` are hidden only until a click, and are kept."""
    from_sheets = _cascade(
        page, [*sheets, *(sheet.text or "" for sheet in page.iter("style") if sheet.get("media") != "print")]
    )
    # Some sites hide the whole page until a script has run.
    mains = list(page.iter("main"))
    frame = {page, *page.iter("body"), *([*mains, *mains[0].iterancestors()] if len(mains) == 1 else [])}
    for element in list(page.iter()):
        style = _default_style(element) | from_sheets.get(element, {})
        if inline := element.get("style"):
            style |= _declared(inline)
        if element in frame or element in folded:
            style.pop("display", None)
            style.pop("visibility", None)
        if style:
            _apply(element, style)


def _default_style(element: Element) -> Style:
    style = dict(_BY_TAG.get(element.tag, {}))
    for name in classes(element) & _BY_CLASS.keys():
        style |= _BY_CLASS[name]
    if "display" in style and _SHOWN_ON_A_WIDE_SCREEN.search(element.get("class")):
        del style["display"]
    return style | _HIDDEN if element.get("hidden") is not None else style


def _apply(element: Element, style: Style) -> None:
    display, position = style.get("display", ""), style.get("vertical-align")
    if display == "none":
        replace(element)
    elif (
        "line-through" in style.get("text-decoration", "")
        or style.get("visibility") in ("hidden", "collapse")
        or (_NO_SIZE.fullmatch(style.get("font-size", "")) and not len(element))
    ):
        # It keeps its place: a cell its column, and an item its number.
        element.text, element[:] = None, []
    elif element.tag in ("ol", "li"):
        for word in _NUMBERINGS.keys() & style.get("list-style-type", "").split():
            element.set("type", _NUMBERINGS[word])
    elif position in ("super", "sub") and element.tag not in BLOCKS:
        element.tag = position[:3]
    elif display == "block" and element.tag not in BLOCKS:
        wrap(element, " ", " ")
    elif display.endswith(("flex", "grid")):
        for child in element:
            wrap(child, " " * (child.tag not in ("sup", "sub")), " ")


def _cascade(page: Element, sheets: list[str]) -> dict[Element, Style]:
    rules = [rule for sheet in sheets for rule in _rules(tinycss2.parse_stylesheet(sheet))]
    if not rules:
        return {}
    matcher = cssselect2.Matcher()
    for prelude, style in rules:
        with suppress(cssselect2.SelectorError):  # A browser skips such a rule too.
            for selector in cssselect2.compile_selector_list(prelude):
                if not selector.pseudo_element:
                    matcher.add_selector(selector, style)
    return {
        each.etree_element: {
            name: value for *_, style in matcher.match(each) for name, value in style.items()
        }
        for each in cssselect2.ElementWrapper.from_html_root(page).iter_subtree()
    }


def _rules(nodes: list[tinycss2.ast.Node]) -> Iterator[tuple[list[tinycss2.ast.Node], Style]]:
    for node in nodes:
        if node.type == "qualified-rule" and (style := _declared(node.content)):
            yield node.prelude, style
        elif (
            node.type == "at-rule"
            and node.lower_at_keyword in ("media", "layer", "supports")
            and node.content
        ):
            condition = tinycss2.serialize(node.prelude).strip()
            # The page is read as a wide screen shows it.
            if not re.search(r"print|speech|max-|<|\bnot\b|amzn", condition):
                yield from _rules(tinycss2.parse_rule_list(node.content))


def _declared(source: str | list[tinycss2.ast.Node]) -> Style:
    return {
        _PROPERTIES[each.lower_name]: tinycss2.serialize(each.value).strip().lower()
        for each in tinycss2.parse_blocks_contents(source)
        if each.type == "declaration" and each.lower_name in _PROPERTIES
    }
