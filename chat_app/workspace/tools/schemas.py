"""JSON Schema as every provider accepts it."""

from collections.abc import Mapping
from typing import Any

Schema = dict[str, Any]

_ONE_SCHEMA = ("items", "additionalProperties")
_SEVERAL_SCHEMAS = ("anyOf", "allOf", "prefixItems")
_NOISE = ("title", "$defs", "definitions", "$schema", "discriminator")


def portable(schema: Schema) -> Schema:
    """The schema without references, titles or the nulls of optional arguments."""
    return {"type": "object", "properties": {}} | _simplify(schema, schema, ())


def resolve(part: Any, root: Schema) -> Schema:
    """What a part of a schema says, with its `$ref` followed."""
    if not isinstance(part, dict):
        return {}
    reference = part.get("$ref")
    if not isinstance(reference, str) or not reference.startswith("#"):
        return part
    target: Any = root
    for key in reference.split("/")[1:]:
        target = target.get(key, {}) if isinstance(target, dict) else {}
    siblings = {key: value for key, value in part.items() if key != "$ref"}
    return (target if isinstance(target, dict) else {}) | siblings


def branches(part: Any, root: Schema) -> list[Schema]:
    """The alternatives that a part of a schema allows."""
    schema = resolve(part, root)
    return [resolve(option, root) for option in schema.get("anyOf") or schema.get("oneOf") or [schema]]


def types_of(schema: Mapping[str, Any]) -> list[str]:
    declared = schema.get("type", [])
    return [declared] if isinstance(declared, str) else list(declared)


def _simplify(part: Any, root: Schema, inside: tuple[str, ...], optional: bool = False) -> Schema:
    if isinstance(part, dict) and (reference := part.get("$ref")):
        if reference in inside:
            return {"type": "object", "description": "Has the same shape as the object that holds it."}
        inside = (*inside, reference)
    schema = {key: value for key, value in resolve(part, root).items() if key not in _NOISE}
    if "oneOf" in schema:
        schema["anyOf"] = schema.pop("oneOf")
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if schema.get("default", ...) is None:
        del schema["default"]
    for key in _ONE_SCHEMA:
        if isinstance(schema.get(key), dict):
            schema[key] = _simplify(schema[key], root, inside)
    for key in _SEVERAL_SCHEMAS:
        if key in schema:
            schema[key] = [_simplify(option, root, inside) for option in schema[key]]
    if "properties" in schema:
        required = schema.get("required", ())
        schema["properties"] = {
            name: _simplify(value, root, inside, name not in required)
            for name, value in schema["properties"].items()
        }
    if schema.get("type") == "array":
        schema.setdefault("items", {})
    if optional and "anyOf" in schema:
        schema["anyOf"] = [option for option in schema["anyOf"] if option != {"type": "null"}] or [{}]
    if len(schema.get("anyOf", ())) == 1:
        return dict(schema.pop("anyOf")[0]) | schema
    return schema
