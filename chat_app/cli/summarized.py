"""Opens a workspace for a command that reads its summaries."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from chat_app.cli.progress import progress_bar
from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.workspace.folders import find_workspace
from chat_app.workspace.workspace import Workspace


@asynccontextmanager
async def summarized(name: str) -> AsyncIterator[tuple[Desk, Workspace]]:
    """`name` is a folder or an id. It applies `keep_days`, and waits until every turn is summarised."""
    async with Desk.open(mode=Mode(local=True)) as desk:
        try:
            folder = await desk.definitions.folder_of(name)
        except Refused:
            folder = find_workspace(name)
        workspace = await desk.add_workspace(folder)
        await desk.jobs.delete_expired()
        with progress_bar() as progress:
            await desk.indexer.catch_up(workspace.id, progress=partial(progress, "Summarising turns"))
        yield desk, workspace
