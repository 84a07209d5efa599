"""Reads a list or object that a model sent as a JSON string, where the schema allows no string there."""

import json
from contextlib import suppress
from typing import Any

from chat_app.workspace.tools.schemas import Schema, resolve, types_of

_DEEPEST = 40
_DEEPEST_UNION = 8


def decode_json_strings(arguments: dict[str, Any], schema: Schema) -> dict[str, Any]:
    return dict(_decode(arguments, [schema], schema, 0))


def _decode(value: Any, parts: list[Any], root: Schema, depth: int) -> Any:
    """`parts` are the schemas of which the value must fit one."""
    may_hold_json = value.lstrip().startswith(("[", "{")) if isinstance(value, str) else True
    if not (parts and may_hold_json and isinstance(value, str | list | dict)) or depth > _DEEPEST:
        return value
    options = [option for part in parts for option in _alternatives(part, root, 0)]
    if isinstance(value, str):
        value = _parsed(value, options)
    if isinstance(value, list):
        return [_decode(item, _items(options, at), root, depth + 1) for at, item in enumerate(value)]
    if isinstance(value, dict):
        return {key: _decode(item, _members(options, key), root, depth + 1) for key, item in value.items()}
    return value


def _parsed(text: str, options: list[Schema]) -> Any:
    allowed = {kind for option in options for kind in types_of(option) or ["string"]}
    wanted = "array" if text.lstrip().startswith("[") else "object"
    if wanted in allowed and "string" not in allowed:
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def _alternatives(part: Any, root: Schema, depth: int) -> list[Schema]:
    """The part's plain schemas. One without a type allows anything."""
    schema = resolve(part, root)
    members = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    if not members or depth > _DEEPEST_UNION:
        return [schema]
    found = [option for member in members for option in _alternatives(member, root, depth + 1)]
    if "type" in schema or "allOf" in schema:
        # These all apply at once, so a type that one gives holds for the others.
        kind: Any = next((each["type"] for each in (schema, *found) if "type" in each), [])
        return [{"type": kind} | each for each in (schema, *found)]
    return found


def _items(options: list[Schema], index: int) -> list[Any]:
    def item(option: Schema) -> Any:
        rest = option.get("items")
        first = rest if isinstance(rest, list) else option.get("prefixItems", [])
        return first[index] if index < len(first) else rest

    return [item(option) for option in options if "array" in types_of(option)]


def _members(options: list[Schema], key: str) -> list[Any]:
    named = [option["properties"][key] for option in options if key in option.get("properties", ())]
    return named or [
        None if "patternProperties" in option else option.get("additionalProperties")
        for option in options
        if "object" in types_of(option)
    ]
