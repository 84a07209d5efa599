"""A request with the messages that belong to it, and the arguments that they have settled."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice, product
from typing import Any, Literal

from chat_app.offline.dates import Calendar
from chat_app.offline.lexicon import has_cue
from chat_app.offline.routing.options import Option
from chat_app.offline.routing.router import Route
from chat_app.offline.routing.words import is_question
from chat_app.offline.situation import Situation
from chat_app.offline.slots import Signature, Slot
from chat_app.offline.values import Reader, Reading, Values
from chat_app.text.normalize import fold

SEPARATOR = "\n→ "
"""Joins a request and its follow-ups into the one question that a specialist is sent."""
DONE = "✓"
"""In that question, stands for a request that was carried out, with the references that it gave."""
REJECTED = "✗"
MARKS = (DONE, REJECTED)
MAX_CALLS = 12
MAX_MESSAGES = 16


@dataclass(frozen=True, eq=False)
class Task:
    option: Option
    situation: Situation
    said: tuple[str, ...] = ()
    values: Values = field(default_factory=dict)
    unclear: Sequence[str] = ()
    """What the last message said that could not be used."""
    needs_yes: bool = False
    """The last message did not plainly ask for this call, so the form is shown even if nothing is missing."""
    period: Slot | None = None
    """A number of nights that was counted to a last day, and so depends on the first."""
    state: Literal["open", "done", "rejected", "waiting"] = "open"
    """It is `waiting` while a member of staff has its card."""
    answer: str = ""

    @property
    def tool(self) -> Signature | None:
        """None for a specialist or a search."""
        return self.situation.signatures.get(self.option)

    @property
    def tools(self) -> list[Signature]:
        return [self.tool] if self.tool else [self.situation.signatures[each] for each in self.option.inner]

    @property
    def slots(self) -> Sequence[Slot]:
        return self.tool.slots if self.tool else ()

    @property
    def writes(self) -> bool:
        return self.option.writes

    @property
    def missing(self) -> list[Slot]:
        """Also an optional argument that was spoken of and left in doubt."""
        return [slot for slot in self.slots if not self.values.get(slot, not slot.field.required)]

    @property
    def is_ready(self) -> bool:
        changes_nothing = self.tool and self.tool.amends and all(slot.kind == "code" for slot in self.values)
        return not self.slots or not (self.missing or self.unclear or self.needs_yes or changes_nothing)

    def readings(self, text: str) -> list[Reading]:
        """What the message gives to each of its tools."""
        facts, earlier = self.situation.facts, fold(" ".join(self.said[-2:]))
        held = {slot: found for slot, found in self.values.items() if found}
        days = (each[0] for each in held.values() if isinstance(each[0], date))
        day = next((each for each in days if 1 < each.year < 9999), None)
        asked, readings = self.missing if self.said else [], []
        for tool in self.tools:
            calendar = Calendar(facts.today, self.situation.language, tool.is_past, day, earlier)
            readings.append(Reader(text, tool, calendar, held, asked, facts.person).read())
        return readings

    def hear(self, text: str) -> "Task":
        """The task after one more message."""
        said = (*self.said, text)[-MAX_MESSAGES:]
        task = replace(self, said=said, state="open", unclear=(), needs_yes=False)
        if not self.tool:
            return task
        [reading], intent = self.readings(text), self.situation.routes.get(text, Route()).intent
        if intent in ("yes", "no") and self.missing and self.missing[0].kind == "boolean":
            return replace(task, values={**self.values, self.missing[0]: [intent == "yes"]})
        insists = self.tool.is_commanded(text) and has_cue("pointing", text) and not reading.other_words
        if self.said and (intent == "yes" or insists) and not reading.mentions:
            return task
        values = {**self.values, **reading.values}
        for slot in self.tool.of_kind("prose"):
            if begun := self._prose_continued(self.tool, slot, text, reading):
                values[slot] = [f"{begun.rstrip('.。')}. {text}"]
        period = next((each.slot for each in reading.mentions if each.ends_period), None)
        if self.period and self.period not in reading.values:
            period = self.period
            values |= {period: []} if any(slot.kind == "day" for slot in reading.values) else {}
        needs_yes = self.writes and not self._plainly_asks(self.tool, text, reading)
        return replace(task, values=values, unclear=reading.unclear, needs_yes=needs_yes, period=period)

    def _prose_continued(self, tool: Signature, slot: Slot, text: str, reading: Reading) -> str | None:
        """The earlier words that this message adds to, in an argument that tells what happened."""
        if self.said and slot in self.missing and reading.values.get(slot) == [text]:
            # The opening message told a part of the story, unless it was only an order.
            return None if tool.is_commanded(self.said[0]) else self.said[0]
        if slot in reading.values or not self.values.get(slot):
            return None
        # Words that hold a corrected value would contradict it on the card.
        told = str(self.values[slot][0])
        changed = (each for each, found in reading.values.items() if found != self.values.get(each))
        return (
            told if any(str(old) in told for each in changed for old in self.values.get(each, ())) else None
        )

    def _plainly_asks(self, tool: Signature, text: str, reading: Reading) -> bool:
        """Whether the message asks for this write, and says nothing that was not understood."""
        if reading.stray_words or has_cue("hedge", text) or (has_cue("aspect", text) and is_question(text)):
            return False
        if self.said:
            return bool(reading.values)
        if has_cue("change", text) and not tool.of_kind("code"):
            return False  # It may correct a record that exists, and this tool would make another.
        # Free text suits any tool, so it alone does not show that this one was meant.
        return tool.is_commanded(text) or len(self.slots) > 1 or [text] not in reading.values.values()

    def closed(self, mark: str) -> "Task":
        return replace(self, said=(*self.said, mark), state="rejected" if mark == REJECTED else "done")

    def best_read(self, text: str) -> "Task":
        """A read gives way to its prerequisite, or to the read that follows it, if that one fits better."""
        first_of = self.situation.prerequisite
        for option in self.situation.of_kind("tool") if not self.writes else ():
            if not option.writes and (self.option is first_of(option) or option is first_of(self.option)):
                other = Task(option, self.situation).with_values_of(self).hear(text)
                if other.is_ready and len(other.values) > len(self.values) * self.is_ready:
                    return other
        return self

    def with_reference_from(self, recent: Sequence["Task"]) -> "Task":
        """Takes a missing identifier from what has just been done, if that gave only one."""
        if not self.tool or not recent or recent[-1].state == "open":
            return self
        given = Task(self.option, self.situation).readings(recent[-1].said[-1])[0].values
        codes = {slot: found for slot, found in given.items() if slot.kind == "code" and len(found) == 1}
        return replace(self, values={**codes, **self.values})

    def without_assumed_reference(self) -> "Task":
        """ "Move the Pine to Monday" may be of another record than the last, so the records are listed."""
        if not self.situation.prerequisite(self.option) or not self.tool:
            return self
        [reading] = Task(self.option, self.situation).readings(self.said[-1])
        if not reading.other_words and not any(each.kind == "choice" for each in reading.mentions):
            return self
        values = {
            slot: each for slot, each in self.values.items() if slot.kind != "code" or slot in reading.values
        }
        return replace(self, values=values)

    def with_values_of(self, other: "Task") -> "Task":
        """With the values that another tool has under the same names: a booking takes those of its quote."""
        given = {(slot.field.name, slot.kind): found for slot, found in other.values.items()}
        values = {}
        for slot in self.slots:
            found = given.get((slot.field.name, slot.kind), []) if slot.kind != "prose" else []
            if len(found) == 1 or (found and not self.writes):
                values[slot] = found
        return replace(self, values=values)

    def with_arguments(self, arguments: dict[str, Any], message: str) -> "Task":
        """With exactly the values of a form or an edited card."""
        values = {slot: found for slot in self.slots if (found := slot.taken_from(arguments))}
        return replace(self, said=(message,), values=values, unclear=(), needs_yes=False, period=None)

    def arguments(self) -> list[dict[str, Any]]:
        """Of each call. Only a read has several: one for each thing that is compared."""
        slots = [slot for slot in self.slots if self.values.get(slot)]
        columns = ([self.values[slot]] if slot.field.many else self.values[slot] for slot in slots)
        calls: list[dict[str, Any]] = []
        for row in islice(product(*columns), MAX_CALLS):
            calls.append({})
            for slot, value in zip(slots, row, strict=True):
                slot.put(calls[-1], value)
        return calls


def all_tasks(situation: Situation) -> list[Task]:
    """An empty one for each option."""
    return [Task(option, situation) for option in situation.options.values()]
