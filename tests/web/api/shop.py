"""A shop with customers and staff, served over real HTTP. Only the provider is fake."""

from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from tests.support.accounts import add_account
from tests.support.model_server import MODEL, calls
from tests.support.serving import serving
from tests.support.v1 import v1_client
from tests.support.visitors import SECRET_FILE, sign, website
from tests.support.workspaces import write_workspace

TOOLS = '''
@tool(says="PLAIN-SENTENCE")
def look_up(code: str) -> str:
    """Look an order up."""
    return "TOOL-RESULT"

@tool(needs_approval=lambda ctx, amount: "operator" if amount > 100 else True, local=True)
def refund(amount: int, tags: list[str] = [], urgent: bool = False) -> str:
    """Refund."""
    return "refunded"
'''
AGENTS = {
    "front": {
        "collaborators": ["orders"],
        "tools": ["refund", "look_up"],
        "hand_off": True,
        "files": "read",
        "memory": True,
        "guardrails": [{"kind": "personal_data", "at": ["input", "output"], "action": "mask"}],
    },
    "orders": {"tools": ["look_up"]},
}
STAFF = {"ada": "user", "olga": "operator", "omar": "operator", "bea": "builder", "ruth": "admin"}
HANDS_OFF = calls("hand_off", reason="Wants a person")
CONSULTS = calls("ask_orders", question="Where is it?"), calls("look_up", code="TOOL-ARGUMENT"), "On its way."


def write_shop(folder, **settings):
    usual = {"model": MODEL, "prices": {MODEL: {"input": 3, "output": 15}}, "reviewer": "builder"}
    return write_workspace(folder / "shop", AGENTS, TOOLS, SECRET_FILE, website=website(), **usual | settings)


@asynccontextmanager
async def replica(folder):
    async with Desk.open(Config(retries=1), Mode(local=False)) as desk:
        await desk.add_workspace(folder)
        async with serving(desk) as address, v1_client(address) as nobody:
            yield SimpleNamespace(desk=desk, nobody=nobody, address=address, folder=folder)


@pytest.fixture
async def shop(model, tmp_path, settings):
    """It has a client for each of STAFF, and for `visitor`, a signed-in customer."""
    async with replica(write_shop(tmp_path, **settings)) as served:
        for name, role in STAFF.items():
            key = (await add_account(served.desk, name, shop=role)).key
            setattr(served, name, served.nobody.with_token(key))
        served.visitor = served.nobody.with_token(sign("shop", name="Vera"))
        yield served
        model.release()  # Or a failed test would wait for its stalled turn.


async def handed_off(shop, model):
    model.script(HANDS_OFF)
    return (await shop.visitor.ask("I need a person", "shop"))["thread"]
