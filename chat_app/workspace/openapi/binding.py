"""`bind`: finds the places in a request that a name stands for, and fills them from who is asking."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from chat_app.workspace.definitions import Person
from chat_app.workspace.openapi.operations import Operation, Parameter
from chat_app.workspace.openapi.schemas import alternatives
from chat_app.workspace.tools.schemas import Schema, types_of

_MEANS_WHAT_HOLDS_IT = re.compile(r"u?u?id|guid|key|code|ref|number|name|email|phone")
"""`recipient.email` is not the asker's, as `order.customer` is."""


@dataclass(frozen=True)
class Place:
    """A parameter, or a field at any depth inside one."""

    parameter: Parameter
    keys: tuple[str, ...]
    schema: Schema

    @property
    def name(self) -> str:
        """As `bind` writes it: `customer`, or `filter.customer`."""
        return ".".join(self.keys if self.is_in_whole_body else (self.parameter.name, *self.keys))

    @property
    def is_in_whole_body(self) -> bool:
        return self.parameter.location == "body" and bool(self.keys)

    def is_named(self, name: str) -> bool:
        return self.name.lower() == name.lower() if self.parameter.location == "header" else self.name == name

    def resembles(self, name: str) -> bool:
        """That name in another spelling, or inside an object: `X-Customer`, `order.customer`."""
        own = re.sub(r"(?i)^x-", "", self.name)
        wanted = spelling_key(re.sub(r"(?i)^x-", "", name))
        last = spelling_key(re.split(r"[.\[]", own.removesuffix("[]"))[-1])
        return spelling_key(own) == wanted or (last == wanted and not _MEANS_WHAT_HOLDS_IT.fullmatch(last))

    @property
    def can_hold_an_id(self) -> bool:
        return any(
            "enum" not in shape and shape.get("type") not in ("boolean", "object", "null")
            for shape in _shapes(self.schema)
        )

    @property
    def depth(self) -> int:
        return len(self.keys) - self.is_in_whole_body


def places_in(operation: Operation) -> Iterator[Place]:
    for parameter in operation.parameters:
        yield from places_of(parameter)


def places_of(parameter: Parameter) -> Iterator[Place]:
    def walk(keys: tuple[str, ...], schema: Schema) -> Iterator[Place]:
        yield Place(parameter, keys, schema)
        for shape in _shapes(schema):
            for key, part in shape.get("properties", {}).items():
                yield from walk((*keys, key), part)

    return walk((), parameter.json_schema)


def places_given(parameter: Parameter, value: Any, keys: tuple[str, ...] = ()) -> Iterator[Place]:
    """The fields that a value has, at any depth, whether or not the description names them."""
    if isinstance(value, list):
        for item in value:
            yield from places_given(parameter, item, keys)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield Place(parameter, (*keys, key), {})
            yield from places_given(parameter, item, (*keys, key))


def _shapes(schema: Schema) -> Iterator[Schema]:
    """Its alternatives, and those of its items."""
    for option in alternatives(schema):
        yield from _shapes(option["items"]) if "items" in option else [option]


def hide(schema: Schema, keys: tuple[str, ...]) -> None:
    """Takes a field out of a schema, in place."""
    for shape in _shapes(schema):
        if keys[0] not in (properties := shape.get("properties", {})):
            continue
        if keys[1:]:
            hide(properties[keys[0]], keys[1:])
            continue
        del properties[keys[0]]
        if required := [name for name in shape.pop("required", ()) if name != keys[0]]:
            shape["required"] = required


def value_for(source: str, person: Person, schema: Schema) -> Any:
    """What `user.…` holds for the person, as the type that the description wants. None if nothing."""
    field, _, attribute = source.removeprefix("user.").partition(".")
    value: Any = getattr(person, field)
    if attribute:
        value = value.get(attribute)
    if value in (None, [], {}) or (isinstance(value, str) and not value.strip()):
        return None
    return _as_type(value, schema)


def _as_type(value: Any, schema: Schema) -> Any:
    kinds = {kind for option in alternatives(schema) for kind in types_of(option)} - {"null"}
    if kinds == {"array"}:
        items = next(option.get("items", {}) for option in alternatives(schema))
        return [_as_type(each, items) for each in (value if isinstance(value, list) else [value])]
    if isinstance(value, str) and kinds and kinds <= {"integer", "number"}:
        # 007 stays text: as a number it would be someone else's id.
        return int(value) if re.fullmatch(r"0|[1-9][0-9]{0,30}", value) else value
    return str(value) if type(value) is int and kinds == {"string"} else value


def spelling_key(name: str) -> str:
    """The same for names that a lenient service takes for one: `customer_id`, `CustomerId[]`."""
    return re.sub(r"[\W_]", "", name.casefold())


def filled(given: Any, schema: Schema, keys: tuple[str, ...], value: Any, creates: bool) -> Any:
    """What a model gave, with the value at `keys` in every item. It `creates` an object left out."""
    if not keys:
        return value
    if isinstance(given, list):
        return [filled(item, next(_shapes(schema)), keys, value, creates) for item in given]
    if not (creates or isinstance(given, dict)):
        return given
    if given is None and all(types_of(option) in (["array"], ["null"]) for option in alternatives(schema)):
        return None
    fields = given if isinstance(given, dict) else {}
    holders = (shape["properties"] for shape in _shapes(schema) if keys[0] in shape.get("properties", ()))
    part: Schema = next((properties[keys[0]] for properties in holders), {})
    # A key such as `customer][` would reach the same place once it is written in brackets.
    others = {
        key: item
        for key, item in fields.items()
        if spelling_key(re.split(r"[\[\]]", key.lstrip("[]"))[0]) != spelling_key(keys[0])
    }
    inner = filled(fields.get(keys[0]), part, keys[1:], value, creates)
    return others if inner is None else others | {keys[0]: inner}
