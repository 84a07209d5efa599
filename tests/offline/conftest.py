from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from chat_app.desk.conversations.dry_run import DryRun
from chat_app.workspace.folders import find_workspace
from tests.support.workspaces import Conversation

WORKSPACES = Path(__file__).parent / "workspaces"
WEDNESDAY = datetime(2030, 5, 15, 12, tzinfo=ZoneInfo("UTC"))


@pytest.fixture
def talk(desk):
    """Says each message to the stand-in, and gives the last turn. A bool decides a card; a dict edits it."""

    async def talk(name, *messages, person=None):
        folder = WORKSPACES / name if (WORKSPACES / name).is_dir() else find_workspace(str(name))
        workspace = desk.workspaces.get(folder.name) or await desk.add_workspace(folder)
        speaker = desk.person(workspace.id, person)
        thread = await desk.start_thread(speaker, workspace.id, dry_run=DryRun(now=WEDNESDAY))
        conversation, turn = Conversation(desk, workspace, speaker, thread.id), None
        for message in messages:
            if isinstance(message, dict):
                turn = await desk.card_edits.edit(speaker, turn.approvals[0].id, message)
            elif isinstance(message, bool):
                turn = await conversation.decide(turn, message)
            else:
                turn = await conversation.ask(message)
        return turn

    return talk
