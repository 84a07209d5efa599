"""Office equations as one line of text, so that a half never reads as 12."""

from chat_app.abilities.knowledge.formats.package import Element, value
from chat_app.abilities.knowledge.formats.superscripts import lowered, raised


def equation(element: Element | None) -> str:
    if element is None or element.tag == "del" or element.tag.endswith("Pr"):
        return ""
    match element.tag:
        case "t":
            return element.text or ""
        case "f":
            return f" {_term(element.find('num'))}/{_term(element.find('den'))} "
        case "sup" | "deg":
            return raised(_inside(element))
        case "sub" | "lim":
            return lowered(_inside(element))
        case "rad":
            return f"{equation(element.find('deg'))}√{_term(element.find('e'))}"
        case "nary":
            return (value(element, "naryPr/chr") or "∫") + " ".join(map(equation, element)).strip()
        case "d":
            opening, closing = value(element, "dPr/begChr"), value(element, "dPr/endChr")
            terms = ", ".join(map(equation, element.iterfind("e")))
            return f"{'(' if opening is None else opening}{terms}{')' if closing is None else closing}"
        case "m" | "mr" | "eqArr" | "func" | "oMathPara":
            separator = {"mr": ", ", "func": " "}.get(element.tag, "; ")
            return separator.join(filter(None, map(equation, element)))
    return _inside(element)


def _inside(element: Element) -> str:
    return "".join(map(equation, element))


def _term(element: Element | None) -> str:
    text = equation(element).strip()
    return text if text.isalnum() else f"({text})"
