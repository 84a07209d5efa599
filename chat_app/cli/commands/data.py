"""`frontdesk reset` and `frontdesk point`."""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def reset(workspace: Annotated[str, typer.Argument(help="A folder, or a workspace's id.")]) -> None:
    """Seed a workspace's ctx.data again from its data/ folder. Conversations are kept."""
    import asyncio

    from chat_app.desk.api import open_team

    async def seed() -> None:
        async with open_team(workspace) as team:
            await team.desk.data_store.reset(team.workspace)
            print(f"The data of {team.workspace.id} is as its data/ folder has it.")

    asyncio.run(seed())


@commands.command()
def point(folder: Annotated[Path, typer.Argument(help="Where the workspace is now.")]) -> None:
    """Say that a workspace has moved. Its conversations, data and versions follow it."""
    import asyncio

    from chat_app.desk.config import Mode
    from chat_app.desk.desk import Desk
    from chat_app.workspace.folders import find_workspace

    async def move(found: Path) -> None:
        async with Desk.open(mode=Mode(local=True)) as desk:
            await desk.definitions.register(found.name, found, move=True)
        print(f"The workspace {found.name} is now {found}.")

    asyncio.run(move(find_workspace(str(folder))))
