"""Removes text that has the colour of its background, where the page's own styles show that it has."""

from collections.abc import Callable, Mapping

from tinycss2.color3 import RGBA, parse_color

from chat_app.abilities.knowledge.formats.html.tree import Element

_WHITE = RGBA(1, 1, 1, 1)


def remove_unseen_text(
    page: Element, styles: Mapping[Element, Mapping[str, str]], is_unsure: Callable[[Element], bool]
) -> None:
    """Where `is_unsure` says that styles are missing, only an element's own two colours count."""
    if not any("color" in style for style in styles.values()):
        return
    inherited: dict[Element | None, tuple[RGBA | None, RGBA | None]] = {None: (None, _WHITE)}
    for element in page.iter():
        style = styles.get(element, {})
        ink, paper = inherited[element.getparent()]
        if is_unsure(element) or style.get("position", "static") != "static":
            ink = paper = None
        if "color" in style or element.tag == "a":
            ink = _opaque(style.get("color", ""))
        if element.tag in ("mark", "button"):
            paper = None
        if style.get("background", "none") not in ("none", "transparent"):
            paper = _opaque(style["background"])
        if style.get("background-image", "none") != "none":
            paper = None
        inherited[element] = ink, paper
        if ink and ink == paper:
            element.text = element.text and " "  # It still takes room.
            for child in element:
                child.tail = child.tail and " "


def _opaque(written: str) -> RGBA | None:
    colour = parse_color(written)
    return colour if isinstance(colour, RGBA) and colour.alpha == 1 else None
