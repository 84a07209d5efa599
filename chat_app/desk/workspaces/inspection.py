"""How a workspace stands, for a command that must leave no trace in the store."""

from pathlib import Path

from chat_app.desk.config import Config
from chat_app.desk.workspaces.state import WorkspaceState
from chat_app.store.database import database_url
from chat_app.workspace.workspace import Workspace


async def read_state(files: Workspace, config: Config) -> WorkspaceState:
    """The files alone, unless the store has this very folder on record."""
    if not config.database_url and not Path(str(database_url(None, config.home).database)).exists():
        return WorkspaceState(files)
    from chat_app.desk.desk import Desk

    async with Desk.open(config) as desk:
        return await desk.definitions.peek(files)
