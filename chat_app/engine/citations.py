"""Citation marks, such as [2], in an answer."""

import re
from collections.abc import Callable, Sequence

from chat_app.engine.turn import Source

# Code comes first, so that an index inside it is passed over.
_MARK = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`"
    r"|(?P<space> ?)[\[【](?P<numbers>[1-9]\d{0,2}(?: ?[,，] ?[1-9]\d{0,2})*)[\]】](?!\()",
    re.DOTALL,
)
UNFINISHED_MARK = re.compile(r" ?(?:[\[【][\d,， ]{0,40}[\]】]?)?\Z")


def renumber(text: str, new_number: Callable[[int], int | None]) -> str:
    """Rewrites each mark, and drops those whose number becomes None."""

    def rewrite(match: re.Match[str]) -> str:
        if not match["numbers"]:
            return match[0]
        numbers = dict.fromkeys(new_number(int(old)) for old in re.findall(r"\d+", match["numbers"]))
        marks = "".join(f"[{number}]" for number in numbers if number)
        return marks and match["space"] + marks

    return _MARK.sub(rewrite, text) if "[" in text or "【" in text else text


def drop_unknown(text: str, known: Sequence[Source]) -> tuple[str, list[int]]:
    """Without marks for what was never retrieved, and their numbers.

    It comes before the guardrails, since dropping a mark joins the text on either side of it.
    """
    dropped: list[int] = []

    def keep(number: int) -> int | None:
        if number > len(known):
            dropped.append(number)
            return None
        return number

    return renumber(text, keep), dropped


def in_order(text: str, known: Sequence[Source]) -> tuple[str, list[Source]]:
    """With its sources numbered from 1 as they appear."""
    order: dict[int, int] = {}
    text = renumber(text, lambda old: order.setdefault(old, len(order) + 1) if old <= len(known) else old)
    return text, [known[old - 1] for old in order]
