"""Applies the styles that change what a page says: hidden, struck out, raised, lowered, bold, numbered."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import cssselect2
import tinycss2

from chat_app.abilities.knowledge.formats.html.colours import remove_unseen_text
from chat_app.abilities.knowledge.formats.html.inline import FOR_SCREEN_READERS
from chat_app.abilities.knowledge.formats.html.tree import BLOCKS, Element, classes, replace, wrap

BOLD, POINTS = "data-is-bold", "data-points"
APART = "data-stands-apart"
"""Marks text that looks unlike its neighbours, so that its digits are not a part of their number."""
Style = dict[str, str]
_HIDDEN, _STRUCK = {"display": "none"}, {"text-decoration": "line-through"}
_BY_TAG = {"s": _STRUCK, "del": _STRUCK, "strike": _STRUCK}
# A saved page has lost its style sheets, but the common frameworks agree on these names.
_BY_CLASS = {
    **dict.fromkeys(("hidden", "d-none", "is-hidden", "hide"), _HIDDEN),
    **dict.fromkeys(("line-through", "text-decoration-line-through", "strike", "strikethrough"), _STRUCK),
    **dict.fromkeys(("old-price", "price-old", "was-price"), _STRUCK),
    "align-super": {"vertical-align": "super"},
}
_BY_ATTRIBUTE = {"color": "color", "text": "color", "bgcolor": "background", "background": "background-image"}
_SHOWN_ON_A_WIDE_SCREEN = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
_PROPERTIES = {
    **{name: name for name in ("display", "visibility", "vertical-align", "font-size", "text-decoration")},
    **{
        name: name
        for name in ("position", "top", "left", "font-weight", "color", "background", "background-image")
    },
    "background-color": "background",
    "text-decoration-line": "text-decoration",
    "list-style": "list-style-type",
    "list-style-type": "list-style-type",
}
_NUMBERINGS = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_NUMBERINGS |= {"lower-roman": "i", "upper-roman": "I", "decimal": "1"}
_HIDING = ("display", "visibility", "left")
_OFF_SCREEN = re.compile(r"-\d{4,}px|-\d{3,}em")
_NO_SIZE = re.compile(r"0(?:px|pt|r?em|%)?")
_SMALLER = re.compile(r"0?\.\d+em|\d\d?(?:\.\d+)?%|smaller|x+-small")
_SHIFT = re.compile(r"-?(?:0?\.[2-9]\d*r?em|(?:[4-9]|1\d)(?:\.\d+)?p[xt])")
"""Less only lines text up."""
_SIZE = re.compile(r"(\d{1,3}(?:\.\d+)?)(pt|px)")


def apply_styles(page: Element, sheets: Sequence[str], folded: set[Element]) -> None:
    """`folded` are hidden only until a click, and are kept."""
    # A script, or a sheet that is not at hand, may paint any element.
    lacks_styles = bool(
        page.xpath("//script") or (not sheets and page.xpath("//link[contains(@rel, 'stylesheet')]"))
    )
    sheets = [*sheets, *(sheet.text or "" for sheet in page.iter("style") if sheet.get("media") != "print")]
    from_sheets = _cascade(page, sheets)
    known_classes = {name for sheet in sheets for name in re.findall(r"\.([\w-]+)", sheet)}

    def has_unknown_style(element: Element) -> bool:
        return not classes(element) <= known_classes

    # Some sites hide the whole page until a script has run.
    mains = list(page.iter("main"))
    frame = {page, *page.iter("body"), *([*mains, *mains[0].iterancestors()] if len(mains) == 1 else [])}
    styles: dict[Element, Style] = {}
    for element in page.iter():
        style = _default_style(element) | from_sheets.get(element, {})
        if inline := element.get("style"):
            style |= _declared(inline)
        if element in frame or element in folded:
            style = {name: value for name, value in style.items() if name not in _HIDING}
        if style:
            styles[element] = style
        if _stands_apart(element, style) or (element.tag == "span" and has_unknown_style(element)):
            element.set(APART, "")
    remove_unseen_text(page, styles, lambda element: lacks_styles or has_unknown_style(element))
    for element, style in styles.items():
        _mark_type(element, style)
        _apply(element, style)


def _default_style(element: Element) -> Style:
    style = dict(_BY_TAG.get(element.tag, {}))
    style |= {_BY_ATTRIBUTE[name]: value for name, value in element.items() if name in _BY_ATTRIBUTE}
    for name in classes(element) & _BY_CLASS.keys():
        style |= _BY_CLASS[name]
    if "display" in style and _SHOWN_ON_A_WIDE_SCREEN.search(element.get("class")):
        del style["display"]
    return style | _HIDDEN if element.get("hidden") is not None else style


def _stands_apart(element: Element, style: Style) -> bool:
    """Word processors cut a number into spans too, but give each of them a style or a language."""
    return (
        element.tag == "small"
        or (element.tag == "span" and not element.attrib)
        or bool(_SMALLER.fullmatch(style.get("font-size", "")))
        or style.get("vertical-align", "baseline") != "baseline"
    )


def _mark_type(element: Element, style: Style) -> None:
    if style.get("font-weight") in ("bold", "bolder", "600", "700", "800", "900"):
        element.set(BOLD, "")
    elif element.tag == "b" and style.get("font-weight") in ("normal", "400"):
        element.tag = "span"  # Text that is pasted from Google Docs stands in one.
    if size := _SIZE.fullmatch(style.get("font-size", "")):
        element.set(POINTS, str(round(float(size[1]) * (0.75 if size[2] == "px" else 1))))


def _apply(element: Element, style: Style) -> None:
    display, position = style.get("display", ""), style.get("vertical-align")
    if style.get("position") == "relative" and "font-size" in style and element.tag == "span":
        is_shifted = len(element.text or "") <= 4 and _SHIFT.fullmatch(top := style.get("top", ""))
        position = ("super" if top.startswith("-") else "sub") if is_shifted else position
    is_off_screen = style.get("position") == "absolute" and _OFF_SCREEN.match(style.get("left", ""))
    if display == "none" or (is_off_screen and FOR_SCREEN_READERS.isdisjoint(classes(element))):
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
            if not re.search(r"print|speech|max-|<|\bnot\b|amzn|dark", condition):
                yield from _rules(tinycss2.parse_rule_list(node.content))


def _declared(source: str | list[tinycss2.ast.Node]) -> Style:
    return {
        _PROPERTIES[each.lower_name]: tinycss2.serialize(each.value).strip().lower()
        for each in tinycss2.parse_blocks_contents(source)
        if each.type == "declaration" and each.lower_name in _PROPERTIES
    }
