"""The last caption of a tour invites the audience to type, so the assistant must be there to answer."""

import pytest

from chat_app.scenarios.loader import load_scenarios
from chat_app.scenarios.play import Play
from chat_app.workspace.folders import bundled

DEMOS = sorted(file.parent for file in bundled("agents").glob("*/workspace.yaml"))


@pytest.mark.parametrize("folder", DEMOS, ids=lambda folder: folder.name)
async def test_a_question_after_a_tour_is_answered(desk, folder):
    workspace = await desk.add_workspace(folder)
    [tour] = load_scenarios(workspace, ["tour"])
    play = Play(desk, workspace, tour)
    while play.upcoming:
        assert not (await play.step()).departures

    turn = await desk.ask(play.players.person, play.thread.id, workspace.settings.starters[1])

    assert turn.status in ("completed", "waiting")
    assert turn.steps
