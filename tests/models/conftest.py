import json
from pathlib import Path

import pytest

from chat_app.models.protocol import Message, ModelError, Request
from chat_app.models.providers import Providers
from chat_app.workspace.definitions import WorkspaceSettings
from chat_app.workspace.workspace import Workspace
from tests.support.model_server import MODEL, ModelServer


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


def make_workspace(env=None, agents=(), **settings):
    by_id = {agent.id: agent for agent in agents}
    return Workspace("desk", Path(), WorkspaceSettings(entry="front", **settings), by_id, env=env or {})


@pytest.fixture
def workspace_with():
    return make_workspace


class Caller:
    """Calls models at the loopback server, as the engine would."""

    def __init__(self, server):
        self.server = server
        self.providers = Providers(timeout=60)
        self.settings = {}
        self.streamed = []
        self.env = {}
        for prefix in ("OPENAI", "DEEPSEEK", "ANTHROPIC", "GOOGLE"):
            native = prefix in ("ANTHROPIC", "GOOGLE")
            self.env[f"{prefix}_BASE_URL"] = server.origin if native else server.url
            self.env[f"{prefix}_API_KEY"] = server.env["OPENAI_API_KEY"]

    async def __call__(self, *history, model=MODEL, instructions="Be brief.", **fields):
        workspace = make_workspace(self.env, **self.settings)
        request = Request("front", instructions, [Message("user", "Hello?"), *history], **fields)
        self.streamed.clear()
        return await self.providers.model(model, workspace).reply(request, self.streamed.append)

    async def fails(self, *history, **options):
        with pytest.raises(ModelError) as raised:
            await self(*history, **options)
        return raised.value

    @property
    def sent(self):
        return self.server.requests[-1].body

    @staticmethod
    def answered(reply):
        """The messages that a reply and its tools' results add, with the echo as a store would return it."""
        echo = json.loads(json.dumps(reply.echo))
        results = [Message("tool", '{"data": 1}', call_id=call.id, tool=call.name) for call in reply.calls]
        return [Message("assistant", reply.text, reply.calls, echo=echo), *results]


@pytest.fixture
async def call(server):
    caller = Caller(server)
    yield caller
    await caller.providers.aclose()
