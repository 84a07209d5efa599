from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, IntEnum
from typing import Annotated, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field, field_validator

from chat_app import Context, ToolError, tool


class Tier(Enum):
    BASIC = "basic"
    PRO = "pro"


class Floor(IntEnum):
    GROUND = 0
    FIRST = 1


class Line(BaseModel, strict=True):
    title: str
    quantity: int = Field(ge=1, le=100)
    due: date | None = None

    @field_validator("title")
    @classmethod
    def in_print(cls, title):
        if title == "lost":
            raise ValueError("that book is out of print")
        return title


@dataclass
class Address:
    city: str


class Category(BaseModel):
    name: str
    children: list[Category] = []


@tool(aliases={"room": {"Focus": ["Sala Pequeña"]}, "tier": {Tier.PRO: ["专业"]}, "also": {"a-1": "First"}})
def order(
    ctx: Context,
    count: int,
    room: Literal["Focus", "Studio"] = "Studio",
    tier: Tier = Tier.BASIC,
    floor: Floor = Floor.GROUND,
    lines: list[Line] | None = None,
    to: Address | None = None,
    day: date | None = None,
    at: datetime | None = None,
    price: Decimal | None = None,
    weight: float = 1.0,
    gift: bool = False,
    code: Annotated[str, Field(pattern=r"^\p{Lu}\d$")] = "A1",
    also: list[str] | None = None,
    category: Category | None = None,
):
    """Place an order.

    Args:
        count: How many,
            in all.
        room (str): Where.
    """


def refusal(of, sent):
    with pytest.raises(ToolError) as raised:
        of.read_arguments(sent)
    return raised.value


def test_values_arrive_as_the_types_that_the_function_declares():
    read = order.read_arguments(
        {
            "count": 2,
            "tier": "pro",
            "floor": 1,
            "lines": [{"title": "A", "quantity": 3, "due": "2030-01-31"}],
            "to": {"city": "Rosario"},
            "at": "2030-01-31T15:00",
            "price": 19.99,
            "weight": 2,
        }
    )
    assert read["tier"] is Tier.PRO and read["floor"] is Floor.FIRST
    assert read["lines"] == [Line(title="A", quantity=3, due=date(2030, 1, 31))]
    assert (read["to"], read["at"]) == (Address("Rosario"), datetime(2030, 1, 31, 15))
    assert (read["price"], read["room"], read["day"]) == (Decimal("19.99"), "Studio", None)


@pytest.mark.parametrize(
    ("name", "value", "told"),
    [
        ("count", True, "whole number"),
        ("count", 2.5, "not 2.5"),
        ("count", "2", "without quotes"),
        ("count", None, "not null"),
        ("floor", True, "0, 1"),
        ("room", "Focuss", 'Did you mean "Focus"?'),
        ("tier", 3, "basic, pro"),
        ("gift", 1, "true or false"),
        ("weight", True, "a number"),
        ("weight", float("nan"), "finite"),
        ("price", "lots", "decimal"),
        ("day", "31/01/2030", "2030-01-31"),
        ("day", 1700000000, "string"),
        ("code", "a1", "pattern"),
        ("lines", [{"title": "A", "quantity": True}], "lines[0].quantity must be a whole number"),
        ("lines", [{"title": "A", "quantity": 101}], "at most 100"),
        ("lines", [{"title": "A"}], "quantity"),
        ("lines", [{"title": "A", "quantity": 1, "dew": "x"}], "dew"),
        ("lines", [{"title": "lost", "quantity": 1}], "out of print"),
        ("also", json.loads("[" * 500 + "]" * 500), "nested"),
        ("to", {"city": "A", "zip": "1"}, "zip"),
        ("category", {"name": "a", "children": [{"name": 1}]}, "category.children[0].name"),
    ],
)
def test_a_bad_value_is_refused_under_its_arguments_name_and_says_what_would_do(name, value, told):
    error = refusal(order, {"count": 1, name: value})
    assert error.code == f"invalid_{name}"
    assert told in error.message and name in error.hint
    assert error.message.count("The choices are") <= 1


@pytest.mark.parametrize(
    ("sent", "told"),
    [({}, "Missing argument: count"), ({"count": 1, "ctx": {}}, "Unknown argument: ctx"), ([1], "object")],
)
def test_missing_and_unknown_arguments_are_invalid_fields(sent, told):
    error = refusal(order, sent)
    assert error.code == "invalid_fields"
    assert told in error.message and "count, room (optional)" in error.hint


def test_a_whole_float_is_an_integer_and_null_leaves_an_optional_argument_out():
    read = order.read_arguments({"count": 2.0, "room": None, "lines": [{"title": "A", "quantity": 3.0}]})
    assert repr((read["count"], read["room"], read["lines"][0].quantity)) == "(2, 'Studio', 3)"


def test_aliases_are_resolved_whatever_their_case_accents_or_spacing_and_models_see_them():
    read = order.read_arguments({"count": 1, "room": "salapequena", "tier": "专业", "also": ["FIRST", "b"]})
    assert (read["room"], read["tier"], read["also"]) == ("Focus", Tier.PRO, ["a-1", "b"])
    assert order.parameters["properties"]["room"]["description"] == 'Where. Use "Focus" for Sala Pequeña.'


def test_the_docstring_describes_the_tool_and_its_arguments():
    assert order.description == "Place an order."
    assert order.parameters["properties"]["count"] == {"type": "integer", "description": "How many, in all."}
    assert order.parameters["required"] == ["count"]


def test_the_schema_has_nothing_that_some_provider_refuses():
    shown = json.dumps(order.parameters)
    assert not any(word in shown for word in ("$ref", "$defs", '"null"', "const", '"title": "'))
    assert list(order.parameters["properties"]["lines"]["items"]["properties"]) == [
        "title",
        "quantity",
        "due",
    ]


def test_arguments_may_have_names_that_pydantic_keeps_and_types_defined_nearby():
    class Local(BaseModel):
        size: int

    @tool
    def odd(json: str, model_config: Local, _hidden: int = Field(gt=0, description="Seen."), copy=3): ...

    sent = {"json": "a", "model_config": {"size": 1}, "_hidden": 1}
    assert odd.read_arguments(sent) == {"json": "a", "model_config": Local(size=1), "_hidden": 1, "copy": 3}
    assert odd.parameters["properties"]["_hidden"]["description"] == "Seen."
    assert refusal(odd, sent | {"_hidden": 0}).code == "invalid__hidden"


@tool(
    parameters={
        "type": "object",
        "properties": {
            "seats": {"type": "array", "items": {"$ref": "#/$defs/seat"}},
            "from": {"type": "string"},
        },
        "required": ["seats"],
        "$defs": {"seat": {"type": "object", "properties": {"row": {"type": "integer"}}}},
    }
)
def by_schema(**arguments): ...


def test_a_schema_written_by_hand_is_as_strict():
    assert by_schema.read_arguments({"seats": [{"row": 2.0}], "from": "A"}) == {
        "seats": [{"row": 2}],
        "from": "A",
    }
    assert refusal(by_schema, {"seats": [{"row": True}]}).code == "invalid_seats"
    assert refusal(by_schema, {"seats": [], "to": "B"}).code == "invalid_fields"
    assert "$ref" not in json.dumps(by_schema.parameters)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["title", "name", ""]), inner)
    ),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.sampled_from(list(order.parameters["properties"])), JSON)
def test_any_json_is_either_read_or_refused_by_name(name, value):
    try:
        assert name in order.read_arguments({"count": 1, name: value})
    except ToolError as error:
        assert error.code == f"invalid_{name}"
