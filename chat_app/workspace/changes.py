"""An agent's definition as its author would write it, and what differs between two."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal

from chat_app.workspace.base import Definition
from chat_app.workspace.definitions import Agent


def written(definition: Definition) -> Any:
    """Without defaults, and in shorthand where there is one."""
    data: dict[str | None, Any] = {}
    fields = type(definition).model_fields
    for name in definition.key_order():
        value = getattr(definition, name)
        # A guardrail's default action depends on its kind, so it is always written.
        if name not in definition.unwritten and (value != fields[name].default or name == "action"):
            data[name] = [_plain(item) for item in value] if isinstance(value, list) else _plain(value)
    data.update((definition.model_extra or {}).items())
    return data[definition.shorthand] if list(data) == [definition.shorthand] else data


def _plain(value: Any) -> Any:
    return written(value) if isinstance(value, Definition) else value


Mark = Literal["+", "-", " "]
Wording = Callable[[str, Any], str]
"""Given a key and its value, or one item of it, as a file would hold it: a line for a reader."""

_LINES_AROUND = 1


@dataclass(frozen=True)
class Change:
    key: str
    lines: list[tuple[Mark, str]]

    def __str__(self) -> str:
        return "\n".join([f"  {self.key}:", *(f"  {mark} {line}" for mark, line in self.lines)])


def content(agent: Agent | None) -> dict[str, Any]:
    """The keys that decide an agent's behaviour, for comparing two agents."""
    found: dict[str, Any] = written(agent) if agent else {}
    found.pop("instructions_file", None)
    return found


def as_in_file(key: str, value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {as_in_file(name, item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(as_in_file(key, item) for item in value) + "]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def changes(before: Agent | None, after: Agent | None, wording: Wording = as_in_file) -> list[Change]:
    old, new = content(before), content(after)
    return [
        Change(key, list(_compare(_lines(key, old.get(key), wording), _lines(key, new.get(key), wording))))
        for key in Agent.model_fields
        if old.get(key) != new.get(key)
    ]


def _lines(key: str, value: Any, wording: Wording) -> list[str]:
    if isinstance(value, list):
        return [wording(key, item) for item in value]
    return [] if value is None else wording(key, value).split("\n")


def _compare(old: list[str], new: list[str]) -> Iterator[tuple[Mark, str]]:
    for index, group in enumerate(SequenceMatcher(None, old, new).get_grouped_opcodes(_LINES_AROUND)):
        if index:
            yield " ", "…"
        for kind, old_start, old_end, new_start, new_end in group:
            yield from ((" " if kind == "equal" else "-", line) for line in old[old_start:old_end])
            yield from (("+", line) for line in new[new_start:new_end] if kind != "equal")
