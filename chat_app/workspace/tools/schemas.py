"""JSON Schema as every provider accepts it."""

from collections.abc import Mapping
from typing import Any

Schema = dict[str, Any]

# The keywords that hold schemas: one or a list of them, or some by name.
_HOLD_SCHEMAS = (
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("anyOf", "allOf", "not", "if", "then", "else"),
)
_HOLD_NAMED_SCHEMAS = ("patternProperties", "dependentSchemas", "dependencies")
_MOST_HOPS = 20
_HOLD_DEFINITIONS = ("$defs", "definitions", "components")
_NOISE = (*_HOLD_DEFINITIONS, "title", "$schema", "$id", "$anchor", "discriminator")


def portable(schema: Schema) -> Schema:
    """The schema without references, titles or the nulls of optional arguments."""
    return {"type": "object", "properties": {}} | _simplify(schema, schema, ())


def resolve(part: Any, root: Schema) -> Schema:
    """What a part of a schema says, with its `$ref`s followed. One that leads nowhere allows anything."""
    schema = part if isinstance(part, dict) else {}
    for _ in range(_MOST_HOPS):
        if not isinstance(reference := schema.get("$ref"), str):
            return schema
        schema = _target(reference, root) | _without_reference(schema)
    return _without_reference(schema)


def _without_reference(schema: Schema) -> Schema:
    return {key: value for key, value in schema.items() if key != "$ref"}


def _target(reference: str, root: Schema) -> Schema:
    """Looks only inside `root`: the registry has no way to fetch anything."""
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    resolver = Registry[Any]().resolver_with_root(Resource.from_contents(root, DRAFT202012))
    try:
        target = resolver.lookup(reference).contents
    except (Unresolvable, ValueError, TypeError):
        return {}
    return target if isinstance(target, dict) else {}


def branches(part: Any, root: Schema) -> list[Schema]:
    """The alternatives that a part of a schema allows."""
    schema = resolve(part, root)
    return [resolve(option, root) for option in schema.get("anyOf") or schema.get("oneOf") or [schema]]


def types_of(schema: Mapping[str, Any]) -> list[str]:
    declared = schema.get("type", [])
    return [declared] if isinstance(declared, str) else list(declared)


def _with_definitions_of(part: Any, root: Schema) -> Schema:
    """Generators paste a whole schema in as one property, and its `#/$defs/…` then mean its own."""
    if part is root or not isinstance(part, dict):
        return root
    return root | {key: root.get(key, {}) | part[key] for key in _HOLD_DEFINITIONS if key in part}


def _simplify(part: Any, root: Schema, inside: tuple[str, ...], optional: bool = False) -> Schema:
    if isinstance(part, dict) and (reference := part.get("$ref")):
        if reference in inside:
            return {"type": "object", "description": "Has the same shape as the object that holds it."}
        inside = (*inside, reference)
    root = _with_definitions_of(part, root)
    schema = {key: value for key, value in resolve(part, root).items() if key not in _NOISE}
    if "oneOf" in schema:
        schema["anyOf"] = schema.pop("oneOf")
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if schema.get("default", ...) is None:
        del schema["default"]
    for key in schema.keys() & _HOLD_SCHEMAS:
        if isinstance(schema[key], dict):
            schema[key] = _simplify(schema[key], root, inside)
        elif isinstance(schema[key], list):
            schema[key] = [_simplify(option, root, inside) for option in schema[key]]
    for key in schema.keys() & _HOLD_NAMED_SCHEMAS:
        schema[key] = {
            name: _simplify(value, root, inside) if isinstance(value, dict) else value
            for name, value in schema[key].items()
        }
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
