"""Raised and lowered text, written so that it never joins the number before it.

Struck-out text needs no function: every reader leaves it out, as it does hidden text.
"""

_FIGURES = "0123456789+-−=()"
_RAISED = str.maketrans(_FIGURES, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_FIGURES, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")


def raised(text: str, before: str = "") -> str:
    """19⁹⁹, 1st, x^n. `before` is the text that it follows; its last two characters are enough."""
    is_ordinal = before.rstrip(".")[-1:].isdigit() and text.strip().isalpha()
    return text if is_ordinal else _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    """H₂O, V_max."""
    return _shifted(text, _LOWERED, "_")


def _shifted(text: str, figures: dict[int, int], sign: str) -> str:
    core = text.strip()
    # ® and [1] stand apart already.
    if not any(map(str.isalnum, core)) or core.startswith("["):
        return text
    if all(char in _FIGURES for char in core):
        return text.translate(figures)
    return text.replace(core, sign + core if core.isalpha() else f"{sign}({core})")
