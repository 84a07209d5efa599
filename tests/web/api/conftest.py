import openai
import pytest

from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from tests.support.model_server import MODEL, ModelServer
from tests.support.serving import serving
from tests.support.workspaces import write_workspace
from tests.web.api.shop import shop  # noqa: F401

TOOLS = '''
@tool(needs_approval=lambda ctx, amount: "operator" if amount > 100 else True, local=True)
def pay(amount: int) -> str:
    """Pay."""
    return "paid"
'''
GUARDRAILS = [
    {"kind": "personal_data", "at": "input", "action": "mask"},
    {"kind": "blocked_terms", "at": "input", "terms": ["heron"], "action": "block"},
]
PEOPLE = {"ada": {"name": "Ada"}, "bob": {"name": "Bob"}, "olga": {"name": "Olga", "role": "operator"}}


@pytest.fixture
def model(monkeypatch):
    with ModelServer("Hello there.") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def settings():
    return {}


@pytest.fixture
async def client(model, tmp_path, settings):
    agents = {"front": {"collaborators": ["back"], "tools": ["pay"], "guardrails": GUARDRAILS}, "back": {}}
    prices = {MODEL: {"input": 3, "output": 15}}
    folder = write_workspace(
        tmp_path / "bank", agents, TOOLS, model=MODEL, prices=prices, people=PEOPLE, **settings
    )
    async with Desk.open(Config(retries=0), Mode(local=True)) as desk, serving(desk) as address:
        await desk.add_workspace(folder)
        async with openai.AsyncOpenAI(base_url=f"{address}/v1", api_key="unused") as opened:
            yield opened
