"""Definitions that a tool's schema keeps elsewhere than in its own `$defs`."""

import pytest

from chat_app.workspace.tools.schemas import portable

CITY = {"type": "string", "enum": ["Lima"]}


@pytest.mark.parametrize(
    ("reference", "inside", "beside"),
    [
        ("#/$defs/City", {"$defs": {"City": CITY}}, {}),
        ("#/components/schemas/City", {}, {"components": {"schemas": {"City": CITY}}}),
    ],
)
def test_they_are_written_out_in_place(reference, inside, beside):
    schema = portable({"properties": {"to": {"items": {"$ref": reference}} | inside}} | beside)
    assert schema == {"type": "object", "properties": {"to": {"items": CITY}}}
