"""The bullet or number that a browser draws before each item of a list."""

from chat_app.abilities.knowledge.formats.html.tree import Element, classes, number_of

_ROMAN = {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


class Markers:
    def __init__(self) -> None:
        self._next: dict[Element, int] = {}

    def of(self, item: Element) -> str:
        """Call it for each item in turn."""
        parent = item.getparent()
        if parent.tag != "ol":
            return "- "
        step = -1 if "reversed" in parent.attrib else 1
        if parent not in self._next:
            self._next[parent] = number_of(parent, "start", 1 if step > 0 else len(parent.findall("li")))
        number = number_of(item, "value", self._next[parent])
        self._next[parent] = number + step
        kind = item.get("type") or parent.get("type") or _class_numbering(parent)
        return f"{_numeral(number, kind)}. "


def _class_numbering(items: Element) -> str:
    """As docutils writes it."""
    kinds = {"loweralpha": "a", "upperalpha": "A", "lowerroman": "i", "upperroman": "I"}
    return next((kinds[name] for name in classes(items) & kinds.keys()), "1")


def _numeral(number: int, kind: str) -> str:
    text = ""
    if kind in ("a", "A") and number > 0:
        while number:
            number, letter = divmod(number - 1, 26)
            text = chr(ord("a") + letter) + text
    elif kind in ("i", "I") and 0 < number < 40:
        for letters, value in _ROMAN.items():
            count, number = divmod(number, value)
            text += letters * count
    return (text.upper() if kind.isupper() else text) or str(number)
