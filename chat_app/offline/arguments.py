"""From what was said to a tool's arguments: one set for each value named, or what is still missing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice, product
from typing import Any, Literal

from chat_app.offline.exact_values import read_booleans, read_exact
from chat_app.offline.history import Result
from chat_app.offline.identifiers import choose, identifiers_in
from chat_app.offline.mentions import Found, Mention, Reading
from chat_app.offline.number_values import read_counts
from chat_app.offline.slots import Slot
from chat_app.offline.text_values import read_words
from chat_app.offline.words import has_cue, spaced, stems
from chat_app.text.normalize import fold

Manner = Literal["request", "reply", "glance", "background"]
"""A glance takes no free words, which any message has. Of background, only what is unmistakable is taken."""
MOST_CALLS = 12
_WORDY = ("prose", "question", "text", "person", "place", "address")


@dataclass(frozen=True)
class Setting:
    """What the instructions tell any model."""

    today: date
    asker: str = ""
    language: str = "en"


@dataclass
class Form:
    """A tool's arguments, filled in one message at a time."""

    slots: Sequence[Slot]
    known: frozenset[str]
    setting: Setting
    values: Found = field(default_factory=dict)
    offers: dict[Slot, list[Any]] = field(default_factory=dict)
    """For a missing argument, the values from earlier results that it might be."""
    doubts: dict[Slot, list[list[str]]] = field(default_factory=dict)

    @property
    def missing(self) -> list[Slot]:
        return [
            slot for slot in self.slots if slot in self.doubts or (slot.required and not self._is_whole(slot))
        ]

    @property
    def to_ask(self) -> list[Slot]:
        """All that is missing, but just one argument in free words, or the reply could not be divided."""
        wordy = [slot for slot in self.missing if slot.kind in _WORDY]
        return [slot for slot in self.missing if slot not in wordy[1:]]

    def read(self, text: str, manner: Manner) -> Found:
        """Takes in a message, and returns the values that it held."""
        reading = Reading(text, self.to_ask if manner == "reply" else [])
        wordy = self.slots if manner in ("request", "reply") else []
        read_exact(reading, self.slots, self.setting.today, self.setting.language)
        addresses = [slot for slot in wordy if slot.kind == "address"]
        read_words(reading, addresses, self.values, self.known, self.setting.asker)
        read_counts(reading, self.slots, self.values, guess=manner != "background")
        read_booleans(reading, self.slots)
        read_words(reading, wordy, self.values, self.known, self.setting.asker)
        # The story of what happened may name other things: it does not undo what was settled.
        story = any(slot.kind == "prose" for slot in reading.found)
        for slot, mentions in reading.found.items():
            if story and manner == "reply" and self._is_whole(slot) and slot not in self.doubts:
                continue
            if slot.kind == "datetime" and slot in self.values:
                mentions = [_with_rest(mentions[0], self.values[slot][0])]
            elif slot in self.values and len(mentions) == 1 and re.search("^compar|比", fold(text)):
                mentions = [*self.values[slot], *mentions]
            self.values[slot] = _in_order(mentions)[:1] if story and slot.names else mentions
        self.doubts = {slot: ways for slot, ways in self.doubts.items() if slot not in reading.found}
        self.doubts |= reading.doubts
        if wordy and has_cue("compare", text):
            self._take_all_of(text)
        return reading.found

    def inherit(self, earlier: "Form") -> None:
        """Takes what another tool was given under the same names."""
        given = {
            (slot.name, slot.kind): found
            for slot, found in earlier.values.items()
            if slot.kind != "prose" and slot not in earlier.doubts
        }
        self.values |= {
            slot: given[slot.name, slot.kind] for slot in self.slots if (slot.name, slot.kind) in given
        }

    def _take_all_of(self, text: str) -> None:
        """ "Which size is cheapest?" asks about every size."""
        for slot in self.missing:
            if slot.kind == "choice" and slot.cues & set(stems(text)):
                self.values[slot] = [Mention(value, 0, 0) for value in slot.schema["enum"]]
                return

    def recall(self, results: Sequence[Result], text: str) -> None:
        """Take a missing identifier from the latest result that has one."""
        for slot in (slot for slot in self.missing if slot.kind == "code"):
            for result in reversed([result for result in results if not result.code]):
                held = dict(identifiers_in(slot, [result.arguments, result.data], spaced(result.tool)))
                if len(chosen := choose(held, text)) == 1:
                    self.values[slot] = [Mention(chosen[0], 0, 0)]
                elif held:
                    self.offers[slot] = chosen
                if held:
                    break

    def calls(self) -> list[dict[str, Any]]:
        single = {slot: _in_order(found) for slot, found in self.values.items() if not slot.many}
        lists = {
            slot: [one.value for one in _in_order(found)] for slot, found in self.values.items() if slot.many
        }
        rows = [{slot: mention.value for slot, mention in row.items()} | lists for row in _rows(single)]
        if any("[]" in slot.path for slot in self.values):
            return [_nest(rows, self.slots)]
        built = [_nest([row], self.slots) for row in rows]
        return [arguments for index, arguments in enumerate(built) if arguments not in built[:index]]

    def _is_whole(self, slot: Slot) -> bool:
        if slot.kind == "datetime" and slot in self.values:
            return all(self.values[slot][0].value.partition("T"))
        return slot in self.values


def _with_rest(new: Mention, old: Mention) -> Mention:
    """A day and a time may come in different messages."""
    day, _, time = new.value.partition("T")
    old_day, _, old_time = old.value.partition("T")
    return Mention(f"{day or old_day}T{time or old_time}", new.start, new.end)


def _in_order(mentions: Sequence[Mention]) -> list[Mention]:
    return sorted(mentions, key=lambda mention: mention.start)


def _rows(values: Found) -> Iterator[dict[Slot, Mention]]:
    """ "A x, B y" pairs its values off; "A and B, x and y" wants every combination."""
    several = [found for found in values.values() if len(found) > 1]
    if len({len(found) for found in several}) == 1 and all(
        max(found[index].start for found in several) < min(found[index + 1].start for found in several)
        for index in range(len(several[0]) - 1)
    ):
        for index in range(min(len(several[0]), MOST_CALLS)):
            yield {slot: found[index if len(found) > 1 else 0] for slot, found in values.items()}
    else:
        for combination in islice(product(*values.values()), MOST_CALLS):
            yield dict(zip(values, combination, strict=True))


def _nest(rows: Sequence[dict[Slot, Any]], slots: Sequence[Slot]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for index, row in enumerate(rows):
        for slot, value in sorted(row.items(), key=lambda pair: slots.index(pair[0])):
            place: Any = arguments
            for key, following in zip(slot.path, slot.path[1:], strict=False):
                if key == "[]":
                    place += [{} for _ in range(index + 1 - len(place))]
                    place = place[index]
                else:
                    place = place.setdefault(key, [] if following == "[]" else {})
            place[slot.name] = value
    return arguments
