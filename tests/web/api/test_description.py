"""`tests.support.v1` checks the replies and events of the other tests against the description."""

import re

import pytest
from fastapi.routing import iter_route_contexts
from jsonschema import ValidationError
from openapi_spec_validator import validate

from chat_app.web.app import create_app
from tests.support.v1 import Description


async def test_the_description_is_valid_and_lists_every_v1_route_and_no_other(shop):
    document = await shop.nobody.get("/openapi.json")
    operations = {
        (m.upper(), path): each for path, item in document["paths"].items() for m, each in item.items()
    }
    routes = [
        each for each in iter_route_contexts(create_app(shop.desk).routes) if each.path.startswith("/v1")
    ]

    validate(document)
    assert set(operations) == {(method, route.path) for route in routes for method in route.methods}
    assert document["servers"] == [{"url": shop.address}]
    assert {path for (_, path), each in operations.items() if not each["security"]} == {
        "/v1/openapi.json",
        "/v1/guests",
    }
    for route, operation in operations.items():
        assert re.fullmatch("[a-z]+(_[a-z]+){0,2}", operation["operationId"]) and operation["description"], (
            route
        )
        replies = operation["responses"]
        assert "default" in replies and "422" not in replies, route
        assert all(each["schema"] for reply in replies.values() for each in reply.get("content", {}).values())


async def test_a_reply_with_a_missing_or_undescribed_field_does_not_fit(shop):
    description = Description(await shop.nobody.get("/openapi.json"))
    turn = await shop.ada.ask("Hello", "shop")

    for wrong in (turn | {"colour": "red"}, turn | {"status": "asleep"}, {"id": turn["id"]}):
        with pytest.raises(ValidationError):
            description.check({"$ref": "#/components/schemas/Turn"}, wrong)
