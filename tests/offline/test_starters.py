import pytest

from chat_app.workspace.folders import demo_folders
from chat_app.workspace.loader import load_workspace
from tests.support.workspaces import steps_of


@pytest.mark.parametrize("folder", demo_folders(), ids=lambda folder: folder.name)
async def test_every_starter_of_a_demo_sets_something_going(talk, folder):
    workspace = load_workspace(folder)
    assert workspace.settings.starters and not workspace.warnings
    for starter in workspace.settings.starters:
        turn = await talk(folder.name, starter)
        assert turn.status in ("completed", "waiting", "handed_off"), starter
        assert steps_of(turn, "tool") or (turn.consulted and turn.answer.endswith("?")), starter
