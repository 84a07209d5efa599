"""A small firm with customers and staff, whose conversations are real ones: only the provider is fake."""

import pytest

from tests.support.model_server import MODEL, Answer, ModelServer, calls, refuses
from tests.support.workspaces import write_workspace

PEOPLE = {
    "ada": {"name": "Ada Byron"},
    "bob": {"name": "Bob"},
    "olga": {"name": "Olga Petrova", "role": "operator"},
    "omar": {"name": "Omar", "role": "operator"},
    "bea": {"name": "Bea", "role": "builder"},
    "root": {"name": "Ruth", "role": "admin"},
}
TOOLS = '''
@tool(needs_approval="operator", local=True, says="Invoice {invoice} was refunded.")
def refund(invoice: int, why: str) -> str:
    """Refund an invoice."""
    return "done-in-secret"
'''


def _reply(request):
    if request.body["messages"][-1]["role"] == "user":
        if "human" in request.question:
            return calls("hand_off", reason="Wants <b>a person</b>")
        if "refund" in request.question:
            return calls("refund", invoice=88, why="x" * 500 + "<end>")
        if "break" in request.question:
            return refuses(400, "No.")
    return Answer("Hi.", usage=None if "guess" in request.question else (10, 100, 0))


@pytest.fixture
def firm(tmp_path, monkeypatch):
    """Gives a function that writes the workspace, with any further settings. A plain answer costs a cent."""
    with ModelServer(_reply) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)

        def write(**settings):
            agents = {
                "clerk": {"hand_off": True, "tools": ["refund"], "limits": {"output_tokens": 100}},
                "intern": {"model": "offline"},
                "stranger": {"model": "openai-chat:unknown"},
            }
            if "caps" in settings:
                del agents["stranger"]
            priced = {"model": MODEL, "prices": {MODEL: {"input": 0, "output": 100}}, "people": PEOPLE}
            return write_workspace(tmp_path / "firm", agents, TOOLS, **priced | settings)

        write.server = server
        yield write
