"""Fills a tool's arguments from messages: one call for each value named, or a list of what is missing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice, product
from typing import Any, Literal

from chat_app.offline.exact_values import read_booleans, read_exact_values
from chat_app.offline.history import Result
from chat_app.offline.mentions import Found, Mention, MessageScan
from chat_app.offline.number_values import read_number_values
from chat_app.offline.slots import Slot
from chat_app.offline.text_values import read_text_values
from chat_app.offline.words import has_cue, spaced, stems, terms
from chat_app.text.normalize import fold

ReadMode = Literal["request", "reply", "glance", "background"]
"""How to read a message: `glance` skips free text, and `background` takes only unmistakable values."""
MAX_CALLS = 12
_FREE_TEXT_KINDS = ("prose", "question", "text", "person", "place", "address")
_ORDINALS = {"first|primer[oa]?|第一": 0, "second|segund[oa]|第二": 1, "third|tercer[oa]?|第三": 2}
_ORDINALS["last|latest|ultim[oa]|最后"] = -1


@dataclass(frozen=True)
class PromptFacts:
    """The facts that the engine's prompt gives every model."""

    today: date
    asker: str = ""
    language: str = "en"


@dataclass
class Form:
    """A tool's arguments, filled in one message at a time."""

    slots: Sequence[Slot]
    known: frozenset[str]
    facts: PromptFacts
    values: Found = field(default_factory=dict)
    offers: dict[Slot, list[Any]] = field(default_factory=dict)
    """For a missing argument, the values from earlier results that it might be."""
    ambiguous: dict[Slot, list[list[str]]] = field(default_factory=dict)

    @property
    def missing(self) -> list[Slot]:
        return [
            slot
            for slot in self.slots
            if slot in self.ambiguous or (slot.required and not self._is_complete(slot))
        ]

    @property
    def to_ask(self) -> list[Slot]:
        """The missing arguments, with at most one in free text: a reply cannot be split between two."""
        free_text = [slot for slot in self.missing if slot.kind in _FREE_TEXT_KINDS]
        return [slot for slot in self.missing if slot not in free_text[1:]]

    def read(self, text: str, mode: ReadMode) -> Found:
        """Fills arguments from a message, and returns the values found in it."""
        scan = MessageScan(text, self.to_ask if mode == "reply" else [])
        free_text = self.slots if mode in ("request", "reply") else []
        read_exact_values(scan, self.slots, self.facts.today, self.facts.language)
        addresses = [slot for slot in free_text if slot.kind == "address"]
        read_text_values(scan, addresses, self.values, self.known, self.facts.asker)
        read_number_values(scan, self.slots, self.values, guess=mode != "background")
        read_booleans(scan, self.slots)
        read_text_values(scan, free_text, self.values, self.known, self.facts.asker)
        # A description may mention other values, which must not replace those already given.
        has_prose = any(slot.kind == "prose" for slot in scan.found)
        for slot, mentions in scan.found.items():
            if has_prose and mode == "reply" and self._is_complete(slot) and slot not in self.ambiguous:
                continue
            if slot.kind == "datetime" and slot in self.values:
                mentions = [_merge_day_and_time(mentions[0], self.values[slot][0])]
            elif slot in self.values and len(mentions) == 1 and re.search("^compar|比", fold(text)):
                mentions = [*self.values[slot], *mentions]
            self.values[slot] = _in_order(mentions)[:1] if has_prose and slot.names else mentions
        self.ambiguous = {slot: ways for slot, ways in self.ambiguous.items() if slot not in scan.found}
        self.ambiguous |= scan.ambiguous
        if free_text and has_cue("compare", text):
            self._expand_choices(text)
        return scan.found

    def inherit(self, earlier: "Form") -> None:
        """Copies the values that another tool's form has under the same names."""
        given = {
            (slot.name, slot.kind): found
            for slot, found in earlier.values.items()
            if slot.kind != "prose" and slot not in earlier.ambiguous
        }
        self.values |= {
            slot: given[slot.name, slot.kind] for slot in self.slots if (slot.name, slot.kind) in given
        }

    def _expand_choices(self, text: str) -> None:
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

    def _is_complete(self, slot: Slot) -> bool:
        if slot.kind == "datetime" and slot in self.values:
            return all(self.values[slot][0].value.partition("T"))
        return slot in self.values


def _merge_day_and_time(new: Mention, old: Mention) -> Mention:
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
        for index in range(min(len(several[0]), MAX_CALLS)):
            yield {slot: found[index if len(found) > 1 else 0] for slot, found in values.items()}
    else:
        for combination in islice(product(*values.values()), MAX_CALLS):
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


def identifiers_in(slot: Slot, data: Any, owner: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each value that could be this identifier, with the record that holds it."""
    if isinstance(data, list):
        for item in data:
            yield from identifiers_in(slot, item, owner)
    if not isinstance(data, dict):
        return
    for key, value in data.items():
        named = set(stems(spaced(key))) == set(stems(spaced(slot.name)))
        implied = key == "id" and slot.cues & (set(stems(owner)) - {"id"})
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield from identifiers_in(slot, item, f"{owner} {spaced(key)}")
            elif (named or implied) and isinstance(item, str | int):
                yield item, data


def choose(held: dict[Any, dict[str, Any]], text: str) -> list[Any]:
    values = list(held)
    for words, index in _ORDINALS.items():
        if re.search(rf"(?<![a-z])(?:{words})(?![a-z])", fold(text)) and index < len(values) and values:
            return [values[index]]
    prices = {
        value: amount
        for value, record in held.items()
        for key, amount in record.items()
        if "#price" in terms(spaced(key)) and isinstance(amount, int | float)
    }
    if prices and has_cue("compare", text):
        return [min(prices, key=prices.__getitem__)]
    shared = {
        value: len(set(stems(text)) & set(stems(str([*record.values()])))) for value, record in held.items()
    }
    return [value for value in values if shared[value] == max(shared.values())]
