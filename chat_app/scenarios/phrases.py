"""A part of a failure's explanation, for two kinds of reader."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Phrase:
    text: str = ""
    """For the terminal and the reports: English, with ids and file names."""
    messages: tuple[tuple[str, dict[str, Any]], ...] = field(default=(), compare=False)
    """For a builder: names in the catalogue's [failure], with the values that `reports/reasons.py` words."""

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return bool(self.text or self.messages)


def phrase(text: str, message: str, /, **values: Any) -> Phrase:
    return Phrase(text, ((message, values),))


def joined(separator: str, phrases: Iterable[Phrase]) -> Phrase:
    phrases = list(phrases)
    text = separator.join(each.text for each in phrases if each.text)
    return Phrase(text, tuple(message for each in phrases for message in each.messages))
