"""A tool's arguments, and what kind of thing in a message could fill each."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chat_app.offline.words import entries, spaced, stems
from chat_app.workspace.tools.schemas import Schema, branches, types_of

_FORMATS = {"date": "date", "time": "time", "date-time": "datetime", "email": "email"}
_DEEPEST = 4


@dataclass(frozen=True, eq=False)
class Slot:
    path: tuple[str, ...]
    """The keys that lead to it, with "[]" for a list of objects."""
    schema: Schema
    kind: str
    """choice, number, boolean, datetime, text, or one of the lexicon's kinds."""
    required: bool
    many: bool
    names: Sequence[tuple[str, Any]]
    """Each way of writing an allowed value, with that value."""
    about: str
    cues: frozenset[str]
    """The stems that come before its value: "invoice" in "invoice 88"."""
    unit: str | None

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def label(self) -> str:
        return self.about or spaced(self.name).removesuffix(" cents")

    @property
    def is_numeric(self) -> bool:
        return bool({"integer", "number"} & set(types_of(self.schema)))


def slots_of(tool: str, schema: Schema, aliases: Mapping[str, Mapping[Any, Sequence[str]]]) -> list[Slot]:
    def walk(part: Schema, path: tuple[str, ...], needed: bool) -> Iterator[Slot]:
        for name, child in part.get("properties", {}).items():
            required = needed and name in part.get("required", ())
            child = _plain(child, schema)
            many = "array" in types_of(child)
            item = _plain(child.get("items"), schema) if many else child
            if "properties" not in item:
                about = _first_words(child.get("description", ""))
                yield _slot(tool, (*path, name), item, required, many, about, aliases.get(name, {}))
            elif len(path) < _DEEPEST:
                yield from walk(item, (*path, name, *["[]"] * many), required)

    return list(walk(schema, (), True))


def _plain(part: Any, root: Schema) -> Schema:
    options = [option for option in branches(part, root) if types_of(option) != ["null"]]
    return (part if isinstance(part, dict) else {}) | (options[0] if options else {})


def _first_words(description: str) -> str:
    """A description up to its first stop, which leaves out examples and the list of aliases."""
    return re.split(r'[.;:(。；：（]|, |，|\s*\bUse ["\d]', description, maxsplit=1)[0].strip()


def _slot(
    tool: str,
    path: tuple[str, ...],
    schema: Schema,
    required: bool,
    many: bool,
    about: str,
    aliases: Mapping[Any, Sequence[str]],
) -> Slot:
    name = spaced(path[-1])
    values = [*schema.get("enum", ()), *aliases]
    names = [(str(value), value) for value in values if isinstance(value, str)]
    names += [(alias, value) for value, others in aliases.items() for alias in others]
    units = entries("units", name) or entries("units", about)
    kind = _kind(schema, name, about, bool(units))
    # An identifier is announced by the thing that it identifies, which is in the tool's name.
    cues = stems(f"{name} {about} {spaced(tool) if kind == 'code' else ''}")
    unit = units[0] if units and kind == "number" else None
    return Slot(path, schema, kind, required, many, names, about, frozenset(cues), unit)


def _kind(schema: Schema, name: str, about: str, has_unit: bool) -> str:
    types = types_of(schema)
    hinted = entries("kinds", name) or entries("kinds", about)
    if "boolean" in types:
        return "boolean"
    if "integer" in types or "number" in types:
        return "code" if "code" in entries("kinds", name) and not has_unit else "number"
    if "enum" in schema:
        return "choice"
    if schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    if "pattern" in schema and hinted[:1] not in (["date"], ["time"], ["email"]):
        return "code"
    return hinted[0] if hinted else "text"
