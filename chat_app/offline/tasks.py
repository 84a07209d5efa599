"""A request with the messages that belong to it, and the arguments that they have settled."""

from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice, product
from typing import Any, Literal

from chat_app.offline.dates import Calendar
from chat_app.offline.lexicon import has_cue
from chat_app.offline.routing.options import Option
from chat_app.offline.situation import Situation
from chat_app.offline.slots import Signature, Slot
from chat_app.offline.values import Reader, Reading, Values

SEPARATOR = "\n→ "
"""Joins a request and its follow-ups into the one question that a specialist is sent."""
DONE = "✓"
"""In that question, stands for a request that was carried out, with the references that it gave."""
MAX_CALLS = 12
MAX_MESSAGES = 16


@dataclass(frozen=True)
class Task:
    option: Option
    tool: Signature | None = None
    """None for a specialist or a search."""
    said: tuple[str, ...] = ()
    values: Values = field(default_factory=dict)
    unclear: tuple[str, ...] = ()
    """What the last message said that could not be used."""
    unchanged: bool = False
    """The last message left its card as it was, so the person is asked what should change."""
    state: Literal["open", "done", "waiting"] = "open"
    """It is `waiting` while a member of staff has its card."""
    answer: str = ""

    @property
    def writes(self) -> bool:
        return bool(self.tool and self.tool.writes)

    @property
    def missing(self) -> list[Slot]:
        """Also an optional argument that was spoken of and left in doubt."""
        slots = self.tool.slots if self.tool else ()
        return [each for each in slots if not self.values.get(each, not each.field.required)]

    @property
    def is_ready(self) -> bool:
        if not self.tool or not self.tool.slots:
            return True
        changes_nothing = self.tool.amends and all(slot.kind == "code" for slot in self.values)
        return not (self.missing or self.unclear or self.unchanged or changes_nothing)

    def read(self, text: str, situation: Situation) -> Reading:
        assert self.tool
        days = self.tool.of_kind("day")
        held = [day for slot in days[:1] for day in self.values.get(slot, ()) if isinstance(day, date)]
        past = any(has_cue("past", f"{slot.field.label} {slot.about}") for slot in days)
        earlier = " ".join(self.said[-2:])
        calendar = Calendar(situation.facts.today, situation.language, past, next(iter(held), None), earlier)
        filled = {slot: found for slot, found in self.values.items() if found}
        asked = self.missing if self.said else []
        return Reader(text, self.tool, calendar, filled, asked, situation.facts.person).read()

    def hear(self, text: str, situation: Situation) -> "Task":
        """The task after one more message."""
        task = replace(
            self, said=(*self.said, text)[-MAX_MESSAGES:], state="open", unclear=(), unchanged=False
        )
        if not self.tool:
            return task
        intent = situation.routes[text].intent if text in situation.routes else None
        if intent in ("yes", "no") and self.missing and self.missing[0].kind == "boolean":
            return replace(task, values={**self.values, self.missing[0]: [intent == "yes"]})
        reading = self.read(text, situation)
        if intent == "yes" and not reading.mentions:
            return replace(task, values={slot: found for slot, found in self.values.items() if found})
        values = {**self.values, **reading.values}
        restated = reading.values and (text in self.said or not reading.other_words)
        unchanged = self.writes and bool(self.said) and values == self.values and not restated
        return replace(task, values=values, unclear=tuple(reading.unclear), unchanged=unchanged)

    def with_arguments(self, arguments: dict[str, Any]) -> "Task":
        """With exactly these values, as a form or a card gives them."""
        values: dict[Slot, list[Any]] = {}
        for slot in self.tool.slots if self.tool else ():
            value: Any = arguments
            for key in slot.field.path:
                value = value.get(key, ...) if isinstance(value, dict) else ...
            if value is not ...:
                if slot.field.kind == "date-time" and isinstance(value, str):
                    value = value.partition("T")[0 if slot.kind == "day" else 2]
                if slot.field.kind in ("date", "date-time") and slot.kind == "day" and isinstance(value, str):
                    value = date.fromisoformat(value)
                values[slot] = value if slot.field.many and value else [value]
        return replace(self, values=values, unclear=(), unchanged=False)

    def with_values_of(self, other: "Task") -> "Task":
        """With the values that another tool has under the same names: a booking takes those of its quote."""
        given = {(slot.field.name, slot.kind): found for slot, found in other.values.items() if found}
        values = {
            slot: found
            for slot in (self.tool.slots if self.tool else ())
            if (found := given.get((slot.field.name, slot.kind))) and slot.kind != "prose"
            if len(found) == 1 or slot.field.many or not self.writes
        }
        return replace(self, values=values)

    def arguments(self) -> list[dict[str, Any]]:
        """Of each call. Only a read has several: one for each thing that is compared."""
        slots = [slot for slot in (self.tool.slots if self.tool else ()) if self.values.get(slot)]
        columns = [self.values[slot] for slot in slots]
        columns = [
            [each] if slot.field.many and each[0] else each for slot, each in zip(slots, columns, strict=True)
        ]
        rows = (dict(zip(slots, row, strict=True)) for row in islice(product(*columns), MAX_CALLS))
        return [_nested(row) for row in rows]


def start(option: Option, situation: Situation) -> Task:
    return Task(option, situation.signatures.get(option))


def _nested(row: dict[Slot, Any]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for slot, value in row.items():
        if slot.field.kind == "date-time":
            parts = {each.kind: part for each, part in row.items() if each.field is slot.field}
            if len(parts) < 2:
                continue
            value = value and f"{parts['day']}T{parts['time']}"
        place = arguments
        for key in slot.field.path[:-1]:
            place = place.setdefault(key, {})
        place[slot.field.path[-1]] = _as_json(value)
    return arguments


def _as_json(value: Any) -> Any:
    return (
        list(map(_as_json, value))
        if isinstance(value, list)
        else str(value)
        if isinstance(value, date)
        else value
    )
