"""Citation marks, such as [2], in an answer."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from chat_app.engine.turn import Source

# Code comes first, so that an index inside it is passed over.
_MARK = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|(?P<space> ?)[\[【](?P<numbers>[1-9]\d{0,2}(?: ?[,，] ?[1-9]\d{0,2})*)[\]】](?!\()",
    re.DOTALL,
)
UNFINISHED_MARK = re.compile(r" ?[\[【][\d,， ]{0,40}\Z")


def renumber(text: str, new_number: Callable[[int], int | None]) -> str:
    """Rewrites each mark, and drops those whose number becomes None."""

    def rewrite(match: re.Match[str]) -> str:
        if not match["numbers"]:
            return match[0]
        numbers = dict.fromkeys(new_number(int(old)) for old in re.findall(r"\d+", match["numbers"]))
        marks = "".join(f"[{number}]" for number in numbers if number)
        return marks and match["space"] + marks

    return _MARK.sub(rewrite, text) if "[" in text or "【" in text else text


@dataclass(frozen=True)
class Cited:
    text: str
    sources: list[Source]
    dropped: list[int]


def resolve(text: str, known: Sequence[Source]) -> Cited:
    """Numbers the sources from 1 as they appear, and drops marks for what was never retrieved."""
    order: dict[int, int] = {}
    dropped: list[int] = []

    def new_number(old: int) -> int | None:
        if old > len(known):
            dropped.append(old)
            return None
        return order.setdefault(old, len(order) + 1)

    return Cited(renumber(text, new_number), [known[old - 1] for old in order], dropped)
