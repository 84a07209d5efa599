"""An author's mistakes: where, what, and how to fix it."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from chat_app.text.normalize import fold

KeyPath = tuple[str | int, ...]
"""The path to a value in a file, such as `("collaborators", 0, "agent")`."""

EXCERPT_WIDTH = 100
MAX_NAMES_LISTED = 30


@dataclass(frozen=True)
class Mistake:
    file: str
    line: int | None
    problem: str
    fix: str = ""
    excerpt: str = ""
    path: KeyPath = ()
    code: str = ""
    """The kind of mistake, so that a form can show a translated message."""
    subject: str = ""
    """The name or value at fault."""

    @property
    def headline(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.problem}"

    def __str__(self) -> str:
        gap = "\n\n" if self.excerpt else "\n"
        return gap.join(part for part in (self.headline, self.excerpt, self.fix) if part)


class WorkspaceError(Exception):
    def __init__(self, mistakes: Sequence[Mistake]) -> None:
        self.mistakes = in_reading_order(mistakes)
        super().__init__("\n\n".join(map(str, self.mistakes)))


def unreadable(mistake: Mistake) -> Mistake:
    """Marks a mistake that prevents reading the file at all."""
    return replace(mistake, code="unreadable")


def in_reading_order(mistakes: Iterable[Mistake]) -> list[Mistake]:
    return sorted(dict.fromkeys(mistakes), key=lambda mistake: (mistake.file, mistake.line or 0))


def excerpt(number: int, line: str, start: int = 0, end: int | None = None) -> str:
    """A numbered line, with carets under the characters from `start` to `end`."""
    # Slice first, for speed: one long line may hold thousands of mistakes.
    skipped = max(0, start - 2 * EXCERPT_WIDTH)
    line, start, end = line[skipped : start + 4 * EXCERPT_WIDTH], start - skipped, end and end - skipped
    line = "".join(char if char.isprintable() else " " for char in line).rstrip()
    if end is None:
        start, end = max(start, len(line) - len(line.lstrip())), len(line)
    first = max(0, start - EXCERPT_WIDTH // 2) if end > EXCERPT_WIDTH else 0
    last = first + EXCERPT_WIDTH
    before = ("…" if first else "") + line[first:start].ljust(start - first)
    shown = (before + line[start:last] + ("…" if len(line) > last else "")).rstrip()
    carets = "^" * max(1, _display_width(line[start : min(end, last)]))
    return f"  {number} | {shown}\n  {' ' * len(str(number))} | {' ' * _display_width(before)}{carets}"


def _display_width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(char) else 2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
    )


def suggest(wrong: str, known: Iterable[str], label: str = "The choices are") -> str:
    """`Did you mean "billing"? The choices are: billing, shipping.`, or as much of it as applies."""
    by_folded = {fold(name): name for name in known}
    if not by_folded:
        return ""
    close = get_close_matches(fold(wrong)[:100], by_folded, n=1)
    names = list(by_folded.values())
    listed = ", ".join(names[:MAX_NAMES_LISTED]) + (", …" if len(names) > MAX_NAMES_LISTED else "")
    return (f'Did you mean "{by_folded[close[0]]}"? ' if close else "") + f"{label}: {listed}."


def lines(*sentences: str) -> str:
    return "\n".join(sentence for sentence in sentences if sentence)


def shorten(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
