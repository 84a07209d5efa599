"""A list or object that a model sends as a JSON string."""

import pytest
from pydantic import BaseModel

from chat_app import ToolError, tool
from chat_app.workspace.tools.json_strings import decode_json_strings

LIST, OBJECT, TEXT = {"type": "array"}, {"type": "object"}, {"type": "string"}


class Line(BaseModel):
    name: str
    sizes: list[int]


@tool
def order(lines: list[Line] | None = None) -> None:
    """Order."""


def test_a_python_tool_gets_what_the_strings_hold_at_any_depth():
    sent = {"lines": r'["{\"name\": \"[1]\", \"sizes\": \"[2, 3]\"}"]'}
    assert order.read_arguments(sent) == {"lines": [Line(name="[1]", sizes=[2, 3])]}


@pytest.mark.parametrize("sent", ["a, b", "[1,", '{"name": "a"}', "[7]", '[{"name": "a", "sizes": "[NaN]"}]'])
def test_what_a_string_holds_must_still_fit(sent):
    with pytest.raises(ToolError, match="lines"):
        order.read_arguments({"lines": sent})


@pytest.mark.parametrize(
    ("schema", "sent", "read"),
    [
        ({"$ref": "#/$defs/list"}, " [1]", [1]),
        ({"type": ["object", "null"]}, '{"a": "[1]"}', {"a": "[1]"}),
        ({"allOf": [OBJECT, {"properties": {"a": LIST}}]}, '{"a": "[1]"}', {"a": [1]}),
        (OBJECT | {"additionalProperties": LIST}, {"a": "[1]"}, {"a": [1]}),
        (LIST | {"prefixItems": [TEXT, LIST]}, ["[1]", "[1]", "[1]"], ["[1]", [1], "[1]"]),
        ({"anyOf": [LIST, {"anyOf": [OBJECT, TEXT]}]}, "[1]", "[1]"),
        ({"anyOf": [LIST, {"enum": ["[1]"]}]}, "[1]", "[1]"),
        ({"anyOf": [LIST | {"items": LIST}, LIST | {"items": TEXT}]}, ["[1]"], ["[1]"]),
        ({}, "[1]", "[1]"),
        (OBJECT, "[1]", "[1]"),
    ],
)
def test_a_string_is_read_only_where_the_schema_allows_none(schema, sent, read):
    root = OBJECT | {"properties": {"x": schema}, "$defs": {"list": LIST}}
    assert decode_json_strings({"x": sent}, root) == {"x": read}
