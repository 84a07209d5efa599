"""A tool's form, with what kind of thing in a message could fill each field."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from chat_app.offline.lexicon import entries, has_cue
from chat_app.offline.routing.options import Option
from chat_app.offline.routing.words import is_enquiry, is_negated, spaced, stems
from chat_app.workspace.definitions import WorkspaceSettings
from chat_app.workspace.tools.form_fields import Field
from chat_app.workspace.tools.forms import Form
from chat_app.workspace.tools.tool import Tool

FREE_TEXT = ("prose", "person", "text")
_FACTORS: dict[object, int] = {("weeks", "days"): 7, ("weeks", "nights"): 7, ("hours", "minutes"): 60}


@dataclass(frozen=True, eq=False)
class Slot:
    field: Field
    kind: str
    """choice, number, boolean, json, text, or one of the lexicon's kinds. A date-time has two slots."""
    about: str
    names: Mapping[str, Any]
    """Each way of writing an allowed value, with that value."""
    cues: frozenset[str]
    """The stems that stand beside its value: "invoice" in "invoice 88"."""
    unit: str | None

    @property
    def is_numeric(self) -> bool:
        return self.field.kind in ("integer", "number", "cents")

    def factor(self, unit: str | None) -> int | None:
        """How many of its own unit one of this unit makes."""
        return 1 if unit and unit == self.unit else _FACTORS.get((unit, self.unit))

    def taken_from(self, arguments: Any) -> list[Any]:
        """Its value in a call's arguments, or its items, or nothing."""
        for key in self.field.path:
            if not isinstance(arguments, dict) or key not in arguments:
                return []
            arguments = arguments[key]
        if self.field.many or arguments is None:
            return arguments or [None]
        if self.field.kind == "date-time":
            arguments = arguments.partition("T")[0 if self.kind == "day" else 2]
        return [
            date.fromisoformat(arguments) if self.kind == "day" and self.field.kind != "text" else arguments
        ]

    def shown(self, arguments: dict[str, Any]) -> str:
        """Its value in words. An id is shown by its first alias."""
        values = self.taken_from(arguments)
        aliases = [name for name, value in self.names.items() if value in values and self.kind == "code"]
        return aliases[1] if aliases[1:] else ", ".join(map(str, values))

    def put(self, arguments: dict[str, Any], value: Any) -> None:
        *above, name = self.field.path
        for key in above:
            arguments = arguments.setdefault(key, {})
        value = json.loads(json.dumps([] if value == [None] else value, default=str))
        is_second_half = self.field.kind == "date-time" and arguments.get(name)
        arguments[name] = f"{arguments[name]}T{value}" if is_second_half else value


@dataclass
class Mention:
    """Words of a message that could be an argument's value."""

    kind: str
    value: Any
    """None if it is not certain."""
    start: int
    end: int
    unit: str | None = None
    ends_period: bool = False
    slot: Slot | None = None


@dataclass(frozen=True, eq=False)
class Signature:
    option: Option
    form: Form
    slots: tuple[Slot, ...]
    own_words: frozenset[str]
    """The stems of its name, title and labels."""
    known_words: frozenset[str]
    """Those, and the stems of its description."""
    writes: bool

    @property
    def amends(self) -> bool:
        """Whether it changes a record that exists."""
        return self.writes and bool(self.of_kind("code")) and has_cue("amend", self.form.title)

    @property
    def searches(self) -> bool:
        return not self.writes and has_cue("search", f"{spaced(self.option.name)} {self.form.title}")

    @property
    def is_past(self) -> bool:
        return any(has_cue("past", f"{slot.field.label} {slot.about}") for slot in self.of_kind("day"))

    def is_commanded(self, text: str) -> bool:
        """Whether the message has its verb, as something to do."""
        return bool(self.option.verb_in(text)) and not is_enquiry(text) and not is_negated(text)

    def of_kind(self, *kinds: str) -> list[Slot]:
        return [slot for slot in self.slots if slot.kind in kinds]


def signature_of(option: Option, settings: WorkspaceSettings, title: str | None) -> Signature:
    # An MCP server's tool is known only by its schema, and is never run from here.
    tool = option.tool or Tool(option.name, option.about, dict(option.parameters), dict, title=title)
    form = Form.of(tool, settings)
    slots = tuple(slot for field in form.fields for slot in _slots(field, tool))
    own = frozenset(stems(f"{spaced(tool.name)} {form.title}")).union(*(slot.cues for slot in slots))
    return Signature(option, form, slots, own, own | frozenset(stems(tool.description)), option.writes)


def _slots(field: Field, tool: Tool) -> Iterator[Slot]:
    name = spaced(field.path[-1])
    # Up to the first stop, which leaves out examples and the list of aliases.
    about = re.split(r'[.;:(。；：（]|, |，|\s*\bUse ["\d]', field.schema.get("description", ""))[0].strip()
    names = {choice.label: choice.value for choice in field.choices}
    for value, aliases in tool.aliases.get(field.path[-1], {}).items():
        names |= dict.fromkeys([str(value), *aliases], value)
    unit = next(entries("units", name), None) or next(entries("units", about), None)
    for kind in _kinds(field, name, about, unit):
        # An identifier is announced by the thing that it identifies, which follows the verb in a tool's name.
        thing = spaced(tool.name).partition(" ")[2] if kind == "code" else ""
        yield Slot(field, kind, about, names, frozenset(stems(f"{name} {field.label} {about} {thing}")), unit)


def _kinds(field: Field, name: str, about: str, unit: str | None) -> list[str]:
    values = [choice.value for choice in field.choices]
    if field.kind in ("integer", "number", "cents") or (values and all(type(each) is int for each in values)):
        return ["code" if "code" in entries("kinds", name) and not unit else "number"]
    if values and all(re.fullmatch(r"\d\d:\d\d", str(each)) for each in values):
        return ["time"]
    if field.kind != "text":
        kinds = {"date": ["day"], "date-time": ["day", "time"], "long_text": ["prose"]}
        return kinds.get(field.kind, [field.kind])
    hinted = next(entries("kinds", name), None) or next(entries("kinds", about), None)
    if "pattern" in field.schema and hinted not in ("day", "time", "email", "phone"):
        return ["code"]
    return [hinted or "text"]
