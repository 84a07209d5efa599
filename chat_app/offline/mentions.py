"""Tracks which spans of a message have been used as argument values."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from chat_app.offline.slots import Slot
from chat_app.offline.words import WORD, pattern, spaced, stem
from chat_app.text.numbers import fold_in_place

LISTING = re.compile(
    r"\s*(?:,|、|/|&|和|与|跟|或|,? ?(?:and|or|y|e|o|vs\.?|versus|contra))\s*(?:the |el |la |#)?"
)
_TAKEN = "\0"


@dataclass(frozen=True, slots=True)
class Mention:
    value: Any
    start: int
    end: int


Found = dict[Slot, list[Mention]]


class MessageScan:
    def __init__(self, text: str, asked: Sequence[Slot]) -> None:
        self.text = text
        self.folded = fold_in_place(text)
        self.free = self.folded
        """The folded text, with what has been taken blanked out."""
        self.asked = asked
        """The arguments that this message is a reply about."""
        self.found: Found = {}
        self.ambiguous: dict[Slot, list[list[str]]] = {}
        """For arguments with an ambiguous date such as 4/6, the dates under each reading."""

    def take(self, mentions: Iterable[Mention]) -> None:
        for mention in mentions:
            blank = _TAKEN * (mention.end - mention.start)
            self.free = self.free[: mention.start] + blank + self.free[mention.end :]

    def is_free(self, start: int, end: int) -> bool:
        return _TAKEN not in self.free[start:end]

    def give(self, slot: Slot, mention: Mention) -> None:
        self.found.setdefault(slot, []).append(mention)
        self.take([mention])

    def words_before(self, position: int, count: int) -> list[str]:
        return WORD.findall(self.free[max(position - 40, 0) : position].rpartition(_TAKEN)[2])[-count:]

    def share(self, slots: Sequence[Slot], mentions: Sequence[Mention]) -> None:
        """Assigns mentions to arguments of one kind: by the preceding word, or else in order."""
        left = []
        for mention in sorted(mentions, key=lambda mention: mention.start):
            announced = [slot for slot in slots if self._announces(slot, mention)]
            if len(slots) == 1 or len(announced) == 1:
                self.give((announced or slots)[0], mention)
            else:
                left.append(mention)
        empty = [slot for slot in slots if slot not in self.found]
        for slot, mention in zip(sorted(empty, key=lambda slot: slot not in self.asked), left, strict=False):
            self.give(slot, mention)

    def _announces(self, slot: Slot, mention: Mention) -> bool:
        before = self.words_before(mention.start, 2)
        name = spaced(slot.name)
        for role in ("origin", "destination"):
            if before and (cue := pattern("cues", role)).search(name) and cue.fullmatch(before[-1]):
                return True
        return any(stem(word) in slot.cues for word in before)
