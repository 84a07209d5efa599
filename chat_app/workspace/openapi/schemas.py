"""OpenAPI's schemas as plain JSON Schema: no references, no `allOf`, and of a bounded size."""

import html
import json
import math
import re
import warnings
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

from chat_app.workspace.mistakes import shorten
from chat_app.workspace.tools.schemas import Schema, types_of

MAX_SCHEMA_CHARACTERS = 12_000
"""Of one tool's arguments. A model is sent them with every call."""
NULL: Schema = {"type": "null"}

_DEEPEST = 7
_MOST_PARTS = 3000
_MOST_ALTERNATIVES = 50
_LONGEST_DESCRIPTION = 400
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_FORMATS = ("date", "date-time", "binary")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_SIZES = ("minLength", "maxLength", "minItems", "maxItems")
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
}
_TEXT_TYPE = re.compile(r"^text/|[/+](json|xml|jwt)$")
_TAG = re.compile(r"</?(?:p|a|br|code|b|i|em|strong|ul|ol|li|div|span|h\d)\b[^<>]{0,300}>")
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")


def plain_text(written: object, length: int = _LONGEST_DESCRIPTION) -> str:
    """A description on one line, without its HTML and its links' addresses."""
    text = written[: 10 * length] if isinstance(written, str) else ""
    text = html.unescape(_LINK.sub(r"\1", _TAG.sub(" ", text))).encode(errors="replace").decode()
    return shorten(" ".join(text.split()), length)


class _TooLarge(Exception):
    pass


class SchemaConverter:
    """Keeps the keywords that every provider accepts, and drops whatever is malformed.

    The result allows at least what the original does: the service has the last word.
    """

    def __init__(self, look_up: Callable[[str], Any], hidden: str = "readOnly") -> None:
        self._look_up = look_up
        self._hidden = hidden
        self._parts = 0

    def convert(self, written: Any, deepest: int = _DEEPEST) -> Schema:
        for depth in range(deepest, -1, -1):
            self._parts = 0
            try:
                return self._convert(written, depth, ())
            except _TooLarge:
                continue
        return {}

    def _convert(self, written: Any, depth: int, inside: tuple[str, ...]) -> Schema:
        self._parts += 1
        if self._parts > _MOST_PARTS:
            raise _TooLarge
        if not isinstance(written, dict):
            return {}
        parts = [self._own_keywords(written, depth, inside)]
        if isinstance(reference := written.get("$ref"), str) and inside.count(reference) < 2:
            # A schema that holds itself is spelt out once, and is any object after that.
            below = 0 if reference in inside else depth
            parts.append(self._convert(self._look_up(reference), below, (*inside, reference)))
        parts += [self._convert(part, depth, inside) for part in _list(written.get("allOf"))]
        for keyword in ("oneOf", "anyOf"):
            if options := _list(written.get(keyword)):
                parts.append(any_of([self._convert(option, depth, inside) for option in options]))
        schema = reduce(_both, parts)
        return any_of([schema, NULL]) if written.get("nullable") is True else schema

    def _own_keywords(self, written: Schema, depth: int, inside: tuple[str, ...]) -> Schema:
        declared = written.get("type")
        kinds = [kind for kind in _list(declared) or [declared] if kind in _TYPES]
        if not kinds:
            kinds = ["object"] if "properties" in written else ["array"] if "items" in written else []
        if kinds == ["object"]:
            kinds = [*_kind_of_sample(written), "object"]
        schemas = []
        for kind in kinds or [""]:
            schema = dict(_value_keywords(written, kind)) if kind != "null" else dict(NULL)
            if kind == "array":
                schema["items"] = self._convert(written.get("items"), depth - 1, inside) if depth else {}
            if kind in ("object", "") and depth:
                schema |= self._object_keywords(written, depth, inside)
            schemas.append(schema)
        notes = {"description": plain_text(written.get("description")), "hidden": written.get(self._hidden)}
        return any_of(schemas) | {key: value for key, value in notes.items() if value}

    def _object_keywords(self, written: Schema, depth: int, inside: tuple[str, ...]) -> Schema:
        schema: Schema = {}
        if isinstance(properties := written.get("properties"), dict) and properties:
            schema["properties"] = {
                str(name): self._convert(part, depth - 1, inside) for name, part in properties.items()
            }
        elif isinstance(others := written.get("additionalProperties"), dict) and others:
            schema["additionalProperties"] = self._convert(others, depth - 1, inside)
        if required := [name for name in _list(written.get("required")) if isinstance(name, str)]:
            schema["required"] = required
        return schema


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _kind_of_sample(written: Schema) -> list[str]:
    """NestJS calls a value an object when it cannot tell its type. A plain default or example tells it."""
    sample = written.get("default", written.get("example"))
    if written.keys() & {"properties", "additionalProperties"} or str(sample).lstrip().startswith(("{", "[")):
        return []
    return [kind for kind in ("string", "boolean", "number") if type(sample) in _PYTHON_TYPES[kind]]


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _value_keywords(written: Schema, kind: str) -> Iterator[tuple[str, Any]]:
    def fits(value: Any) -> bool:
        is_plain = isinstance(value, str | bool) or _is_number(value)
        return is_plain and (not kind or type(value) in _PYTHON_TYPES.get(kind, ()))

    if kind:
        yield "type", kind
    choices = [written["const"]] if "const" in written else _list(written.get("enum"))
    if kind == "string":  # YAML reads an unquoted 2 as a number.
        choices = [json.dumps(each) if type(each) in (int, float, bool) else each for each in choices]
    if choices := list(filter(fits, choices)):
        yield "enum", choices
    if fits(default := written.get("default")) and (not choices or default in choices):
        yield "default", default
    if written.get("format") in _FORMATS and kind == "string":
        yield "format", written["format"]
    elif (
        not _TEXT_TYPE.search(str(written.get("contentMediaType", "text/")))
        and "contentEncoding" not in written
    ):
        yield "format", "binary"
    if isinstance(pattern := written.get("pattern"), str) and _is_portable_pattern(pattern):
        yield "pattern", pattern
    for key in _BOUNDS:
        if _is_number(limit := written.get(key)):
            exclusive = f"exclusive{key.title()}"  # 3.0 writes it as a flag.
            yield exclusive if written.get(exclusive) is True else key, limit
    yield from ((key, size) for key in _SIZES if type(size := written.get(key)) is int and size >= 0)


def _is_portable_pattern(pattern: str) -> bool:
    """Whether Python and the providers read it as JavaScript does. `/…/` is a common slip."""
    if re.search(r"\(\?[^:]|\\[1-9AZ]|^/.*/[a-z]*$", pattern):
        return False
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, Warning, OverflowError):
        return False
    return True


def alternatives(schema: Schema) -> list[Schema]:
    options: list[Schema] = schema.get("anyOf", [schema])
    return options


def any_of(schemas: list[Schema]) -> Schema:
    notes: Schema = {}
    options: list[Schema] = []
    for schema in schemas:
        if "anyOf" in schema or len([each for each in schemas if each != NULL]) == 1:
            notes = _notes(schema) | notes
            schema = {key: value for key, value in schema.items() if key not in notes}
        options += [option for option in alternatives(schema) if option not in options]
    if len(options) > _MOST_ALTERNATIVES:
        options = [{"type": kind} for kind in dict.fromkeys(t for each in options for t in types_of(each))]
    if not options or {} in options:
        return notes
    return (options[0] if len(options) == 1 else {"anyOf": options}) | notes


def _notes(schema: Schema) -> Schema:
    return {key: schema[key] for key in ("description", "hidden", "default") if key in schema}


def _both(ours: Schema, theirs: Schema) -> Schema:
    """One schema for what two say together. Where they disagree, the first holds."""
    if "anyOf" in ours or "anyOf" in theirs:
        notes = _notes(theirs) | _notes(ours)
        left, right = (alternatives({k: v for k, v in s.items() if k not in notes}) for s in (ours, theirs))
        pairs = [(a, b) for a in left for b in right if _agree(a, b)] or [(a, {}) for a in left]
        return any_of([NULL if NULL in pair else _both(*pair) for pair in pairs]) | notes
    merged = theirs | ours
    if "properties" in ours and "properties" in theirs:
        own, other = ours["properties"], theirs["properties"]
        merged["properties"] = {name: _both(own.get(name, {}), other.get(name, {})) for name in own | other}
    if "required" in ours and "required" in theirs:
        merged["required"] = list(dict.fromkeys([*ours["required"], *theirs["required"]]))
    if "items" in ours and "items" in theirs:
        merged["items"] = _both(ours["items"], theirs["items"])
    return merged


def _agree(one: Schema, other: Schema) -> bool:
    kinds = {*types_of(one), *types_of(other)}
    return len(kinds) < 2 or kinds == {"integer", "number"}


def _map_parts(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    changed = dict(schema)
    for key in schema.keys() & {"items", "additionalProperties"}:
        changed[key] = change(schema[key]) if isinstance(schema[key], dict) else schema[key]
    if "properties" in schema:
        changed["properties"] = {name: change(part) for name, part in schema["properties"].items()}
    return changed


def without_hidden(schema: Schema) -> Schema:
    """Without the properties that only the service sets, even where they are listed as required."""
    schema = {key: value for key, value in schema.items() if key != "hidden"}
    if "anyOf" in schema:
        return schema | {"anyOf": list(map(without_hidden, schema["anyOf"]))}
    known = schema.get("properties", {})
    required = dict.fromkeys(schema.pop("required", ()))
    if known:
        # Gemini refuses a required name that is no property.
        known = known | {name: {} for name in required if name not in known}
        schema["properties"] = known = {name: part for name, part in known.items() if not part.get("hidden")}
    if kept := [name for name in required if name in known]:
        schema["required"] = kept
    return _map_parts(schema, without_hidden)


def without_defaults(schema: Schema) -> Schema:
    """For a field that a form must not fill unasked."""
    schema = {key: value for key, value in schema.items() if key != "default"}
    if "anyOf" in schema:
        return schema | {"anyOf": list(map(without_defaults, schema["anyOf"]))}
    return _map_parts(schema, without_defaults)


def as_one_object(schema: Schema) -> Schema | None:
    """The fields of all its alternatives together. None unless it is an object with named fields."""
    options = [option for option in alternatives(schema) if option != NULL]
    shapes = [option for option in options if option.get("properties")]
    if not shapes:
        return None
    properties = {}
    for name in dict.fromkeys(name for shape in shapes for name in shape["properties"]):
        parts = [shape["properties"].get(name) for shape in shapes]
        merged = any_of([part for part in parts if part is not None])
        properties[name] = without_defaults(merged) if None in parts else merged
    required = [name for name in properties if all(name in shape.get("required", ()) for shape in shapes)]
    return {"properties": properties, "required": required}


def bounded(schema: Schema) -> Schema | None:
    """With less and less detail until it fits. None if even the arguments' names do not."""
    attempts = [(_DEEPEST, _DEEPEST, 400), (_DEEPEST, 2, 200), (4, 1, 200), (3, 1, 120), (2, 1, 120)]
    for depth, described, length in (*attempts, (1, 1, 120), (1, 1, 50), (1, 0, 0)):
        smaller = _cut(schema, depth, described, length)
        if len(json.dumps(smaller, ensure_ascii=False, separators=(",", ":"))) <= MAX_SCHEMA_CHARACTERS:
            return smaller
    return None


def _cut(schema: Schema, depth: int, described: int, length: int) -> Schema:
    """`described` is how many levels keep their descriptions, each of at most `length` characters."""
    schema = dict(schema)
    if (description := schema.pop("description", "")) and described >= 0:
        schema["description"] = shorten(description, length)
    if len(schema.get("enum", ())) > max(length, 20):
        del schema["enum"]
    if "anyOf" in schema:
        return any_of([_cut(option, depth, -1, length) for option in schema.pop("anyOf")]) | schema
    if depth <= 0:
        for key in ("properties", "required", "additionalProperties"):
            schema.pop(key, None)
    if "items" in schema:
        return schema | {"items": _cut(schema["items"], depth, described - 1, length)}
    return _map_parts(schema, lambda part: _cut(part, depth - 1, described - 1, length))
