"""Writes out as text what HTML shows within a line: pictures, addresses, footnotes and formulas."""

import re
from contextlib import suppress
from urllib.parse import unquote, urljoin

from chat_app.abilities.knowledge.blocks import tidy
from chat_app.abilities.knowledge.formats.html.tree import Element, by_id, classes, replace, text_in, wrap

PICTURE = "x-picture"
"""Holds a picture's or an icon's label, which is read within a sentence or a cell, but not alone."""
FOR_SCREEN_READERS = {"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"}
_ICON_FONTS = re.compile(r"material-(?:icons|symbols)")
_ICON_SIGNS = {
    "check": "✓",
    "checkmark": "✓",
    "tick": "✓",
    "times": "✗",
    "xmark": "✗",
    "cross": "✗",
    "x": "✗",
}
_ICON_CLASS = re.compile(rf"\b(?:fa|bi|icon|glyphicon|lucide)-({'|'.join(_ICON_SIGNS)})(?![a-z])")
_POINTS_AT_ITS_ADDRESS = re.compile(
    r"\b(?:here|this|link|form|download|aqu[ií]|est[ae]|enlace|formulario|descarg\w+|ici|hier)\b"
    r"|这里|此处|链接|表单|下载",
    re.IGNORECASE,
)
_NOTE_MARKS = {"doc-noteref", "noteref", "footnote-ref", "footnote-reference"}
_BACK_MARKS = {"doc-backlink", "backlink", "footnote-backref", "footnote-back", "reversefootnote", "label"}
_LONGEST_INLINE_NOTE = 400


def label_pictures(page: Element) -> None:
    for element in list(page.iter()):
        if (label := _picture_label(element)) is not None:
            replace(element, tidy(label))
            element.tag = PICTURE


def _picture_label(element: Element) -> str | None:
    names = element.get("class", "")
    if element.tag == "input" and element.get("type") == "checkbox":
        is_a_mark = "disabled" in element.attrib or element.getparent().tag in ("td", "li")
        return ("☑" if "checked" in element.attrib else "☐") if is_a_mark else ""
    if names and (classes(element) & FOR_SCREEN_READERS or _ICON_FONTS.search(names)):
        return None if element.tag in ("th", "td", "thead", "caption") else text_in(element)
    if element.tag in ("img", "svg") or (
        names and element.tag in ("i", "span") and not element.text and not len(element)
    ):
        label = (
            element.get("alt")
            or element.get("aria-label")
            or element.get("title")
            or element.findtext("title")
        )
        return label or (_ICON_SIGNS[icon[1]] if (icon := _ICON_CLASS.search(names)) else "")
    return None


def write_addresses(page: Element, base: str) -> None:
    """An address is added where the link's words are no use without it, as in "write to us" or "here"."""
    for link in list(page.iter("a")):
        address, words = link.get("href", "").strip(), text_in(link)
        scheme, _, rest = address.partition(":")
        if address.startswith("#"):
            if "headerlink" in classes(link) or words in ("#", "¶", "§", "🔗"):
                replace(link)
        elif scheme.lower() in ("mailto", "tel"):
            contact = tidy(unquote(rest.partition("?")[0]))
            if re.sub(r"\W", "", contact)[-7:] not in re.sub(r"\W", "", words):
                wrap(link, "", f" ({contact})")
        elif address and len(words) < 80 and "://" not in words and _POINTS_AT_ITS_ADDRESS.search(words):
            with suppress(ValueError):
                if (address := urljoin(base, address)).startswith(("http://", "https://")):
                    wrap(link, "", f" ({tidy(address)})")


def inline_footnotes(page: Element) -> None:
    """A short note moves into the sentence that it qualifies, so that one passage holds both."""
    marks = [link for link in page.iter("a") if _NOTE_MARKS & (_kinds(link) | _kinds(link.getparent()))]
    ids = by_id(page) if marks else {}
    notes: dict[Element, str] = {}
    for mark in marks:
        note = ids.get(unquote(mark.get("href", "").partition("#")[2]))
        if note is None or note.tag == "a" or note in mark.iterancestors():
            continue
        if note not in notes:
            for back in [each for each in note.iterdescendants() if _BACK_MARKS & _kinds(each)]:
                if not (label := "label" in classes(back)) or len(text_in(note)) <= _LONGEST_INLINE_NOTE:
                    replace(back, " " * label)
            notes[note] = text_in(note)
        if 0 < len(notes[note]) <= _LONGEST_INLINE_NOTE:
            parent = mark.getparent()
            if parent.tag == "sup":
                parent.tag = "span"
            replace(mark, f" ({notes[note]})")
        elif mark.getparent().tag != "sup" and not len(mark):
            mark.tag = "sup"
    for note, text in notes.items():
        if len(text) <= _LONGEST_INLINE_NOTE:
            note.text, note[:] = None, []


def _kinds(element: Element) -> set[str]:
    return {*classes(element), element.get("role", ""), *element.get("epub:type", "").split()}


def write_formulas(page: Element) -> None:
    """MathML's parts would run together: one half is not 12."""
    for formula in list(page.iter("math")):
        if source := formula.findtext(".//annotation[@encoding='application/x-tex']"):
            replace(formula, f" {tidy(source)} ")
    for drawn in page.find_class("katex-html"):
        replace(drawn)
    signs = {"mfrac": ["/"], "msup": ["^"], "msub": ["_"], "msubsup": ["_", "^"], "munderover": ["_", "^"]}
    for element in reversed(list(page.iter(*signs, "msqrt", "mroot", "mtd", "mtr", "mfenced"))):
        parts = [
            text if len(text := text_in(child)) < 2 or text.isalnum() else f"({text})" for child in element
        ]
        if element.tag in signs:
            text = "".join(sign + part for sign, part in zip(["", *signs[element.tag]], parts, strict=False))
            replace(element, f" {text} " if element.tag == "mfrac" else text)
        elif element.tag in ("msqrt", "mroot"):
            replace(
                element, f"√({text_in(element)})" if element.tag == "msqrt" else f"root({', '.join(parts)})"
            )
        else:
            replace(element, text_in(element) if element.tag == "mtd" else f"({', '.join(parts)})")
