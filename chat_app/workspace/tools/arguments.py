"""Checking what a model sent for a tool, with errors that tell it what to correct."""

import json
import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, validators
from jsonschema.exceptions import best_match
from pydantic import ValidationError
from referencing import Registry

from chat_app.text.normalize import fold
from chat_app.workspace.mistakes import shorten, suggest
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.json_strings import decode_json_strings
from chat_app.workspace.tools.schemas import Schema, branches, types_of
from chat_app.workspace.tools.signatures import Signature

Aliases = Mapping[str, Mapping[Any, Sequence[str]]]

MAX_DEPTH = 40
_MOST_PROBLEMS_REPORTED = 5
_WANTED = {
    "integer": "a whole number, without quotes",
    "number": "a number, without quotes",
    "string": "a string",
    "boolean": "true or false",
    "array": "an array",
    "object": "an object",
    "date": "a date such as 2030-01-31",
    "date-time": "a date and time such as 2030-01-31T15:00:00",
    "time": "a time such as 15:00",
}
_BOUNDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "more than {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} characters long",
    "maxLength": "at most {} characters long",
    "minItems": "an array of at least {} items",
    "maxItems": "an array of at most {} items",
    "pattern": "a string that matches {}",
}

_FORMATS = FormatChecker(formats=())
for _name, _kind in (("date", date), ("date-time", datetime), ("time", time)):
    _FORMATS.checks(_name, raises=ValueError)(
        lambda value, kind=_kind: not isinstance(value, str) or bool(kind.fromisoformat(value))
    )

# A signature's patterns are in pydantic's dialect, so they are left to pydantic.
_SignatureValidator = validators.extend(Draft202012Validator, {"pattern": lambda *_: iter(())})


def alias_key(name: object) -> str:
    return "".join(fold(str(name)).split())


class ArgumentReader:
    def __init__(self, schema: Schema, signature: Signature | None, aliases: Aliases) -> None:
        self.signature = signature
        self.schema = schema
        self.names: Mapping[str, Any] = self.schema.get("properties", {})
        unlisted = "properties" not in self.schema or "patternProperties" in self.schema
        self.is_open = self.schema.get("additionalProperties", unlisted) is not False
        self.aliases = {
            argument: {alias_key(name): value for value, names in table.items() for name in (*names, value)}
            for argument, table in aliases.items()
        }
        kind = _SignatureValidator if signature else validators.validator_for(schema, Draft202012Validator)
        # An empty registry, so that a `$ref` is never fetched from the network.
        self.validator = kind(self.schema, format_checker=_FORMATS, registry=Registry())

    def read(self, sent: object) -> dict[str, Any]:
        if not isinstance(sent, Mapping):
            raise ToolError("The arguments are not a JSON object.", "invalid_fields", self._usage())
        self._check_names(sent)
        decoded = decode_json_strings(dict(sent), self.schema)
        values = {name: self.unalias(name, value) for name, value in decoded.items()}
        values = self._normalize(values, self.schema, ())
        if errors := list(self.validator.iter_errors(values)):
            raise self._invalid([_describe_error(error) for error in errors[:_MOST_PROBLEMS_REPORTED]])
        try:
            return self.signature.convert(values) if self.signature else values
        except ValidationError as error:
            problems = [(each["loc"], f"is not valid: {each['msg']}") for each in error.errors()]
            raise self._invalid(problems[:_MOST_PROBLEMS_REPORTED]) from error

    def first_error(self, value: Any, part: Schema) -> Any:
        return best_match(self.validator.evolve(schema=part).iter_errors(value))

    def _check_names(self, sent: Mapping[str, Any]) -> None:
        missing = [name for name in self.schema.get("required", ()) if name not in sent]
        unknown = [] if self.is_open else [shorten(str(name)) for name in sent if name not in self.names]
        sentence = [
            f"{kind} argument{'s' * (len(names) > 1)}: {', '.join(names[:_MOST_PROBLEMS_REPORTED])}."
            for kind, names in (("Missing", missing), ("Unknown", unknown))
            if names
        ]
        if sentence:
            raise ToolError(" ".join(sentence), "invalid_fields", self._usage())

    def _usage(self) -> str:
        required = self.schema.get("required", ())
        listed = ", ".join(name if name in required else f"{name} (optional)" for name in self.names)
        return f"Call it again with a JSON object of: {listed}." if listed else "Call it again with {}."

    def unalias(self, argument: str, value: Any) -> Any:
        if argument not in self.aliases:
            return value

        def resolve(item: Any) -> Any:
            return self.aliases[argument].get(alias_key(item), item) if isinstance(item, str) else item

        return list(map(resolve, value)) if isinstance(value, list) else resolve(value)

    def _normalize(self, value: Any, part: Any, path: tuple[str | int, ...]) -> Any:
        """Undo providers' habits: 2.0 for 2, and null for an optional argument left out."""
        options = branches(part, self.schema)
        if len(path) > MAX_DEPTH:
            raise self._invalid([(path[:1], f"is nested more than {MAX_DEPTH} deep")])
        if isinstance(value, float):
            if not math.isfinite(value):
                raise self._invalid([(path, "must be a finite number")])
            whole = value.is_integer() and any("integer" in types_of(option) for option in options)
            return int(value) if whole else value
        if isinstance(value, list):
            items = next((option["items"] for option in options if "items" in option), None)
            return [self._normalize(item, items, (*path, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        shapes = [option for option in options if "properties" in option]
        shape = max(shapes, key=lambda option: len(value.keys() & option["properties"]), default={})
        known, required = shape.get("properties", {}), shape.get("required", ())
        return {
            key: self._normalize(item, known.get(key), (*path, key))
            for key, item in value.items()
            if item is not None or key not in known or key in required or self._takes_null(known[key])
        }

    def _takes_null(self, part: Any) -> bool:
        return any("null" in types_of(option) for option in branches(part, self.schema))

    def _invalid(self, problems: Sequence[tuple[Sequence[str | int], str]]) -> ToolError:
        message = " ".join(
            dict.fromkeys(f"{_path_text(path)} {problem.rstrip('.')}." for path, problem in problems)
        )
        if not (path := problems[0][0]):
            return ToolError(message, "invalid_fields", self._usage())
        hint = f"Correct {path[0]} and call it again, or ask for the right value if you do not have it."
        return ToolError(message, f"invalid_{path[0]}", hint)


def _path_text(path: Sequence[str | int]) -> str:
    written = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)
    return shorten(written.lstrip("."), 100) or "The call"


def _describe_error(error: Any) -> tuple[list[str | int], str]:
    # Of an optional value's alternatives, null is never the one that was meant.
    while meant := [each for each in error.context if each.validator_value != "null"]:
        error = best_match(meant)
    rule, limit = error.validator, error.validator_value
    if rule == "type" and "enum" in error.schema:
        rule, limit = "enum", error.schema["enum"]
    sent = shorten(json.dumps(error.instance, ensure_ascii=False, default=str))
    if rule in ("enum", "const"):
        choices = map(str, limit if rule == "enum" else [limit])
        sentence = f"cannot be {sent}. {suggest(str(error.instance), choices)}"
    elif rule in ("type", "format"):
        kinds = [limit] if isinstance(limit, str) else limit
        sentence = f"must be {' or '.join(_WANTED.get(kind, kind) for kind in kinds)}, not {sent}"
    elif rule in _BOUNDS:
        sentence = f"must be {_BOUNDS[rule].format(limit)}, not {sent}"
    else:
        sentence = f"is not valid: {shorten(error.message, 200)}"
    return list(error.absolute_path), sentence
