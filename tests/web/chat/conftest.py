import pytest

from tests.support.model_server import MODEL, ModelServer
from tests.support.server import Server
from tests.support.workspaces import write_workspace

TOOLS = '''
@tool(says="Invoice {number} is {state}.")
def find_invoice(ctx: Context, number: int) -> dict:
    """Look an invoice up."""
    ctx.show(table=[{"item": "<i>Lamp</i>", "price": 12}], choices=["Refund it"])
    return {"state": "paid", "ledger": "LEDGER-7"}

@tool(needs_approval=True, local=True, preview=lambda ctx, number: f"Refund <b>invoice</b> {number}")
def refund(ctx: Context, number: int) -> dict:
    """Refund an invoice."""
    ctx.data["refunds"].append(number)
    return {"refunds": len(ctx.data["refunds"])}
'''
AGENTS = {
    "front": {"collaborators": ["billing"], "files": "write", "hand_off": True, "instructions": "FRONT"},
    "billing": {
        "tools": ["find_invoice", "refund"],
        "guardrails": [{"kind": "blocked_terms", "at": "output", "terms": ["Project Heron"]}],
    },
}
SETTINGS = {
    "model": MODEL,
    "prices": {MODEL: {"input": 3, "output": 15}},
    "people": {
        "ana": {"name": "Ana"},
        "ben": {"name": "Ben"},
        "iñaki": {"name": "Iñaki"},
        "noor": {"name": "Noor", "role": "operator"},
    },
    "sees": {"operator": "agents"},
    "reviewer": "admin",
    "brand": {"name": "Lamp <Shop>", "colour": "#ffee00"},
}


@pytest.fixture(scope="session")
def shop_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspaces") / "shop"
    return write_workspace(folder, AGENTS, TOOLS, {"data/refunds.json": []}, **SETTINGS)


@pytest.fixture(scope="session")
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="session")
def shop(tmp_path_factory, shop_folder, model):
    """A server whose model's lines a test writes."""
    with Server(tmp_path_factory.mktemp("shop"), shop_folder, env=model.env) as server:
        yield server
