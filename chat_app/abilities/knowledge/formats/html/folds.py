"""Accordions and tabs: what a click would show, and the label that it stands under."""

import re
from itertools import islice

from chat_app.abilities.knowledge.formats.html.tree import HEADINGS, Element, by_id, classes, replace, text_in

LABEL = "data-section-label"
"""An element with this attribute is read as a section under that label."""
_CONTROLS = ("aria-controls", "data-target", "data-bs-target", "popovertarget")
_TOGGLES = ("aria-expanded", "data-toggle", "data-bs-toggle", "onclick")
_PANEL_NAME = re.compile(
    r"(?:accordion|collapsible)\S*?(?:panel|content|body|answer|inner)|collapse\b|tab-?(?:pane|content)|tabs?_+(?:panel|content)|faq[-_]*(?:answer|content|body|a\b)"
    r"|(?<![\w-])answer(?![\w-])|(?:toggle|expand)[-_]?content|spoiler",
    re.IGNORECASE,
)
_LONGEST_LABEL = 200


def find_folds(page: Element) -> dict[Element, Element | None]:
    """Each panel, with the control that opens it where that is known."""
    ids = by_id(page)
    folds: dict[Element, Element | None] = {}
    for element in page.iter():
        if element.get("role") == "tablist" or "tabbed-labels" in classes(element):
            folds |= _tabs_in_order(element)
        if _is_panel(element):
            folds.setdefault(element, ids.get(element.get("aria-labelledby")))
        if element.tag in HEADINGS and (answer := _sole_answer(element)) is not None:
            folds.setdefault(answer, None)
        if _is_accordion_title(element) and element.getnext() is not None:
            folds.setdefault(element.getnext(), None)
        if _is_toggle(element) and not _targets(element):
            head = parent if (parent := element.getparent()).tag in (*HEADINGS, "dt") else element
            if (
                (panel := head.getnext()) is not None
                and not (head.tail or "").strip()
                and not _is_toggle(panel)
            ):
                folds[panel] = element if _names_its_panel(element) and panel.tag != "p" else None
    for element in page.iter():
        for name in _targets(element):
            # Some sites keep one panel for all their tabs.
            if name in ids and (folds.get(ids[name]) is None or element.get("aria-selected") == "true"):
                folds[ids[name]] = element if _names_its_panel(element) else None
    return folds


def label_folds(folds: dict[Element, Element | None]) -> None:
    """Moves each control's text to its panel. A control that is a heading is in the right place already."""
    for panel, control in folds.items():
        if control is None or {control.tag, panel.tag} & {"tr", "td", "th", "tbody"} or panel.tag == "span":
            continue
        if panel in control.iterancestors() or control in panel.iterancestors():
            continue
        in_heading = next(control.iterancestors(*HEADINGS), None) is not None
        if in_heading or next(control.iter(*HEADINGS), None) is not None or not text_in(panel):
            continue
        if 0 < len(label := text_in(control)) <= _LONGEST_LABEL:
            panel.set(LABEL, label)
            replace(control)


def _tabs_in_order(tablist: Element) -> dict[Element, Element]:
    tabs = [each for each in tablist.iterdescendants() if each.get("role") == "tab" or each.tag == "label"]
    for start in (tablist, tablist.getparent()):
        if (following := start.getnext()) is not None:
            holder = start.getparent() if _is_tab_panel(following) else following
            if len(panels := list(filter(_is_tab_panel, holder))) == len(tabs):
                return dict(zip(panels, tabs, strict=True))
    return {}


def _is_tab_panel(element: Element) -> bool:
    return element.get("role") == "tabpanel" or "tabbed-block" in classes(element)


def _is_panel(element: Element) -> bool:
    return (
        _is_tab_panel(element)
        or element.get("hidden") == "until-found"
        or (element.get("role") == "region" and "aria-labelledby" in element.attrib)
        or element.get("itemprop") == "acceptedAnswer"
        or bool(_PANEL_NAME.search(element.get("class", "")))
    )


def _is_toggle(element: Element) -> bool:
    if "aria-expanded" in element.attrib:
        return element.getparent() is not None
    is_clicked = element.tag in ("button", "dt", "label") or "onclick" in element.attrib
    is_named = re.search("question|accordion|collapsible|toggle", element.get("class", ""))
    return (
        bool(is_clicked or (is_named and len(element) < 3))
        and element.getparent() is not None
        and ((element.tag == "button" and bool(is_named)) or _asks(element))
    )


def _is_accordion_title(element: Element) -> bool:
    is_title = "title" in element.get("class", "")
    return is_title and any(
        "accordion" in each.get("class", "") for each in islice(element.iterancestors(), 2)
    )


def _sole_answer(heading: Element) -> Element | None:
    """All that stands under a question is its answer, though a style may hide it until a click."""
    answer = heading.getnext()
    if answer is None or answer.tag in HEADINGS or (heading.tail or "").strip() or not _asks(heading):
        return None
    return answer if answer.getnext() is None or answer.getnext().tag == heading.tag else None


def _asks(element: Element) -> bool:
    return text_in(element).rstrip(" +›▼▾").endswith(("?", "？"))


def _names_its_panel(control: Element) -> bool:
    """A "Read more" link opens the rest of a text, and a Next button moves a carousel. Neither is a title."""
    return (
        control.get("role") == "tab"
        or control.get("data-toggle", control.get("data-bs-toggle")) in ("tab", "pill")
        or (control.tag != "a" and "aria-expanded" in control.attrib)
        or (control.tag != "dt" and _is_toggle(control) and "aria-expanded" not in control.attrib)
        or (control.tag != "dt" and _asks(control))
    )


def _targets(element: Element) -> list[str]:
    names = [name.lstrip("#") for each in _CONTROLS for name in element.get(each, "").split()]
    if element.get("role") == "tab" or any(each in element.attrib for each in _TOGGLES):
        names += re.findall(r"^#(.+)", element.get("href", ""))
        names += re.findall(r"""['"]#?([\w-]+)['"]""", element.get("onclick", ""))
    return names
