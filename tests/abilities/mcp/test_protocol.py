"""Against the official SDK's own server."""

import asyncio
import json

import pytest

from chat_app.scenarios.fake_model import FakeModel, calls
from chat_app.workspace.tools.schemas import portable
from tests.support.workspaces import converse, write_workspace

SERVER = """
import asyncio
from pathlib import Path

from mcp.server.fastmcp import FastMCP

server = FastMCP("slow")


@server.tool()
async def wait() -> str:
    Path("started").touch()
    try:
        await asyncio.sleep(200)
    except asyncio.CancelledError:
        Path("cancelled").touch()
        raise
    return "done"


server.run()
"""


async def appears(path):
    async with asyncio.timeout(60):
        while not path.exists():
            await asyncio.sleep(0.02)
    return True


async def test_stop_cancels_the_call_on_the_server(desk, tmp_path):
    agents = {"clerk": {"mcp": [{"server": "slow", "no_approval": True}]}}
    servers = {"slow": {"command": ["python", "server.py"], "timeout": 120}}
    folder = write_workspace(tmp_path / "shop", agents, files={"server.py": SERVER}, mcp=servers)
    with FakeModel(clerk=[calls("wait")]) as model:
        chat = await converse(desk, folder, model)
        await chat.send("Go")
        await appears(folder / "started")
        await desk.stop(chat.person, chat.thread)
        assert await appears(folder / "cancelled")


CITY = {"type": "string", "enum": ["Lima"]}
TO_CITY = {"$ref": "#/$defs/City"}


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ({"$ref": "#/$defs/Alias"}, CITY),
        ({"$ref": "#/$defs/Either/anyOf/1"}, CITY),
        ({"$ref": "#/$defs/a~1b%20c"}, CITY),
        ({"$ref": "#/properties/other"}, CITY),
        ({"$ref": "#town"}, CITY),
        ({"not": TO_CITY}, {"not": CITY}),
        ({"patternProperties": {"^x": TO_CITY}}, {"patternProperties": {"^x": CITY}}),
        ({"type": "array", "items": [TO_CITY]}, {"type": "array", "items": [CITY]}),
        ({"if": TO_CITY, "then": TO_CITY}, {"if": CITY, "then": CITY}),
        ({"$ref": "#/$defs/Loop"}, {}),
        ({"$ref": "other.json#/City", "description": "Where."}, {"description": "Where."}),
    ],
)
def test_no_reference_is_left_in_the_schema_that_a_model_is_shown(written, shown):
    definitions = {
        "City": CITY,
        "Alias": TO_CITY,
        "Either": {"anyOf": [{"type": "integer"}, TO_CITY]},
        "a/b c": CITY,
        "Town": CITY | {"$anchor": "town"},
        "Loop": {"$ref": "#/$defs/Loop"},
    }
    schema = portable({"properties": {"to": written, "other": TO_CITY}, "$defs": definitions})
    assert schema["properties"]["to"] == shown
    assert "$ref" not in json.dumps(schema)
