"""A model that was connected for the chat is not paid for by a scenario, unless someone chooses that."""

import pytest

from chat_app.desk.access import OWNER
from chat_app.scenarios import gate
from chat_app.scenarios.tours import sessions
from chat_app.views.reader import Reader
from chat_app.workspace.connected_model import ConnectedModel, write_connected
from tests.scenarios.tours.presenter import go_on
from tests.support.provider_server import KEY, ProviderServer
from tests.support.workspaces import write_workspace


@pytest.fixture
async def provider(desk, home, tmp_path):
    files = {"scenarios/hello.yaml": {"tour": True, "turns": [{"user": "Hello"}]}}
    with ProviderServer(key=KEY) as server:
        write_connected(home, ConnectedModel("vllm:house", server.url, KEY))
        workspace = await desk.add_workspace(write_workspace(tmp_path / "inn", {"front": {}}, files=files))
        assert workspace.default_model == "vllm:house"
        yield server


@pytest.mark.parametrize(("source", "calls"), [(None, 0), ("live", 1)])
async def test_a_tour_is_live_only_when_asked(desk, provider, source, calls):
    await go_on(await sessions.begin(desk, desk.person("inn"), "inn", "hello", source))
    assert len(provider.requests) == calls


async def test_publishing_runs_its_scenarios_on_the_stand_in(desk, provider):
    workspace = desk.workspace("inn")
    report = await gate.try_out(desk, OWNER, workspace, Reader.of(workspace, "en"))
    assert (report.passed, len(report.results), provider.requests) == (True, 1, [])
