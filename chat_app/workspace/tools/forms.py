"""A tool's arguments as a form: checking what was typed, and writing it as a message that reads back exactly.

"Values" are JSON arguments, as a model would send them. "Entries" are the texts of the controls, by field.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any

from pydantic import ValidationError

from chat_app.text.catalogue import LANGUAGES, t
from chat_app.workspace.definitions import WorkspaceSettings
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.form_fields import Field, fields_of, in_words
from chat_app.workspace.tools.offsets import with_offset
from chat_app.workspace.tools.tool import Tool

Entries = Mapping[str, Sequence[str]]

WHOLE_FORM = ""
"""The key of an error that belongs to no one field."""

_INDENT = "  "
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_SIZES = ("minLength", "maxLength", "minItems", "maxItems")


@dataclass(frozen=True)
class Submission:
    values: dict[str, Any]
    errors: dict[str, str] = field(default_factory=dict)
    """A sentence by field name. The values may be used only if there is none."""


@dataclass(frozen=True)
class Form:
    tool: Tool
    title: str
    fields: tuple[Field, ...]
    zone: tzinfo | None = None

    @classmethod
    def of(cls, tool: Tool, settings: WorkspaceSettings) -> "Form":
        english = settings.language.lower().startswith("en")
        return cls(
            tool,
            " ".join((tool.title or in_words(tool.name)).split()),
            fields_of(tool.schema, settings.labels, names_are_words=english),
            settings.zone,
        )

    @property
    def labels(self) -> dict[str, str]:
        """By key, at any depth. A key that two objects label differently has none."""
        found = defaultdict(set)
        for each in self.fields:
            for key, label in zip(each.path, each.label.split(" › ", len(each.path) - 1), strict=True):
                found[key].add(label)
        return {key: labels.pop() for key, labels in found.items() if len(labels) == 1}

    def entries(self, values: Mapping[str, Any]) -> dict[str, list[str]]:
        """What each control starts with: its value, or else its default."""
        return {each.name: self._texts(each, _get(values, each.path, each.default)) for each in self.fields}

    def valid_part(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values that their fields accept, to fill a form with."""
        kept: dict[str, Any] = {}
        for each in self.fields:
            value = _get(values, each.path)
            if self._texts(each, value) and not self._problem(each, value, "en"):
                _put(kept, each.path, value)
        return kept

    def submit(self, entries: Entries, language: str, before: Mapping[str, Any] | None = None) -> Submission:
        """Checks what was typed. A field that still shows its value in `before` keeps it exactly."""
        values, errors = deepcopy(dict(before or {})), {}
        shown = self.entries(before) if before else {}
        typed = {each.name: _cleaned(each, entries.get(each.name, ())) for each in self.fields}
        for each in self.fields:
            texts = typed[each.name]
            if before and _has(before, each.path) and texts == _cleaned(each, shown[each.name]):
                continue
            _remove(values, each.path)
            if self._is_left_out(each, typed):
                continue
            if not texts and not each.may_be_blank:
                errors[each.name] = t("fields.required", language)
                continue
            try:
                value = self._with_offset(each, _value(each, texts))
            except KeyError:
                continue
            except (ValueError, OverflowError):
                errors[each.name] = t(f"fields.not_{each.kind.replace('-', '_')}", language)
                continue
            if problem := self._problem(each, value, language):
                errors[each.name] = problem
            elif not (before and value == each.default and not _has(before, each.path)):
                _put(values, each.path, value)
        self._add_required_objects(values)
        return Submission(values, errors or self._tool_errors(values, language))

    def message(self, values: Mapping[str, Any], language: str) -> str:
        """The title, then `Label: value` for each field. A value's further lines are indented."""
        lines = [self.title]
        for each in self.fields:
            if _has(values, each.path):
                text = self._written(each, _get(values, each.path), language).replace("\n", f"\n{_INDENT}")
                lines.append(f"{each.label}:{text}" if text[:1] in ("", "\n") else f"{each.label}: {text}")
        return "\n".join(lines)

    def read_message(self, text: str) -> dict[str, Any] | None:
        """The values of a message that this form wrote, or None for any other text.

        A value that its field cannot hold, as when a guardrail has masked a number, is left out.
        """
        title, *lines = re.split(f"\n(?!{_INDENT})", text.strip())
        by_label = {each.label: each for each in self.fields}
        if title != self.title:
            return None
        values: dict[str, Any] = {}
        for line in lines:
            label, colon, written = line.partition(":")
            if not colon or not (each := by_label.pop(label, None)):
                return None
            with suppress(KeyError, ValueError):
                _put(values, each.path, _read(each, written.removeprefix(" ").replace(f"\n{_INDENT}", "\n")))
        if not lines and any(each.required for each in self.fields):
            return None
        self._add_required_objects(values)
        return values

    def _texts(self, each: Field, value: Any) -> list[str]:
        items = value if each.many and isinstance(value, list) else [] if each.many else [value]
        return [text for item in items if (text := each.to_text(item, self.zone))]

    def _written(self, each: Field, value: Any, language: str) -> str:
        if each.kind == "boolean" and value is not None:
            return t("workspace.yes" if value else "workspace.no", language)
        texts = self._texts(each, value)
        if each.kind == "date-time" and texts:  # With its offset, which the control does not show.
            items = value if each.many else [value]
            moments = (datetime.fromisoformat(item) for item in items if each.to_text(item, self.zone))
            texts = [moment.isoformat(" ", "auto" if moment.second else "minutes") for moment in moments]
        if each.many and any("," in text for text in texts):
            return "".join(f"\n{text}" for text in texts)
        return ", ".join(texts)

    def _is_left_out(self, each: Field, typed: Entries) -> bool:
        """Whether the field is in an optional object of which nothing was filled in."""
        siblings = [other for other in self.fields if other.path[: len(each.path) - 1] == each.path[:-1]]
        return each.in_optional_object and all(
            typed[other.name] in ([], self._texts(other, other.default)) for other in siblings
        )

    def _add_required_objects(self, values: dict[str, Any]) -> None:
        for each in self.fields:
            if len(each.path) > 1 and not each.in_optional_object and not _has(values, each.path[:-1]):
                _put(values, each.path[:-1], {})

    def _with_offset(self, each: Field, value: Any) -> Any:
        """JSON Schema's date-time has an offset. A Python function's `datetime` needs none."""
        if each.kind != "date-time" or value is None or not self.tool.needs_offset(each.path[0]):
            return value
        if isinstance(value, list):
            return [self._with_offset(each, item) for item in value]
        return with_offset(value, self.zone)

    def _problem(self, each: Field, value: Any, language: str) -> str | None:
        error = None if value is None else self.tool.first_error(value, each.schema)
        if error is None:
            return None
        rule, limit = error.validator, error.validator_value
        if error.path and each.kind == "json":
            return t("fields.invalid_part", language, part=" › ".join(map(str, error.path)))
        if rule in _BOUNDS:
            return t(f"fields.{rule}", language, limit=each.to_text(limit))
        if rule in _SIZES:
            return t(f"fields.{rule}", language, count=limit)
        return _mismatch(each, language) if rule == "pattern" else t("fields.invalid", language)

    def _tool_errors(self, values: Mapping[str, Any], language: str) -> dict[str, str]:
        """What only the tool's own types can tell, such as a pydantic validator's verdict."""
        try:
            self.tool.read_arguments(values)
        except ToolError as refusal:
            if not isinstance(cause := refusal.__cause__, ValidationError):
                name = refusal.code.removeprefix("invalid_")
                known = any(each.name == name for each in self.fields)
                return {name if known else WHOLE_FORM: t("fields.invalid", language)}
            errors = {}
            for error in cause.errors():
                at = next((each for each in self.fields if error["loc"][: len(each.path)] == each.path), None)
                problem = error.get("ctx", {}).get("error") if error["type"] == "value_error" else None
                if at and error["type"] == "string_pattern_mismatch":
                    problem = _mismatch(at, language)
                errors[at.name if at else WHOLE_FORM] = str(problem or t("fields.invalid", language))
            return errors
        return {}


def _mismatch(each: Field, language: str) -> str:
    if each.example:
        return t("fields.pattern_example", language, example=each.example)
    return t("fields.pattern", language)


def _cleaned(each: Field, texts: Sequence[str]) -> list[str]:
    """Without blank entries. In a list, each line is an item."""
    texts = [re.sub(r"\r\n?", "\n", text) for text in texts]
    items = [line for text in texts for line in text.split("\n")] if each.many else texts[:1]
    return [text for item in items if (text := item.strip())]


def _value(each: Field, texts: Sequence[str]) -> Any:
    """Raises ValueError, or KeyError if the argument is left out."""
    items = [each.from_text(text) for text in texts]
    return each.blank() if not items else items if each.many else items[0]


def _read(each: Field, written: str) -> Any:
    if each.kind == "boolean" and written:
        said = {t(f"workspace.{word}", tag): word == "yes" for tag in LANGUAGES for word in ("yes", "no")}
        return said[written]
    if each.many and written:
        return _value(each, written[1:].split("\n") if written[0] == "\n" else written.split(", "))
    return _value(each, [written] if written else [])


def _get(values: Any, path: Sequence[str], default: Any = None) -> Any:
    for key in path:
        if not isinstance(values, Mapping) or key not in values:
            return default
        values = values[key]
    return values


def _has(values: Mapping[str, Any], path: Sequence[str]) -> bool:
    return _get(values, path, ...) is not ...


def _put(values: dict[str, Any], path: Sequence[str], value: Any) -> None:
    for key in path[:-1]:
        if not isinstance(values.get(key), dict):
            values[key] = {}
        values = values[key]
    values[path[-1]] = value


def _remove(values: dict[str, Any], path: Sequence[str]) -> None:
    """Also removes the objects that this leaves empty."""
    if isinstance(holder := _get(values, path[:-1]), dict) and path[-1] in holder:
        del holder[path[-1]]
        if not holder and len(path) > 1:
            _remove(values, path[:-1])
