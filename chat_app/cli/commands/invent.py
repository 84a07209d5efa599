"""`frontdesk invent`: an invented month of conversations, to show the reviewer's pages with."""

from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def invent(
    workspace: Annotated[str, typer.Argument(help="A folder, or a workspace's id.")],
    remove: Annotated[bool, typer.Option("--remove", help="Remove it. Real conversations stay.")] = False,
) -> None:
    """Load a labelled, invented month of conversations from invented/month.yaml. It costs nothing."""
    import asyncio

    from chat_app.desk.access import OWNER
    from chat_app.desk.api import open_team
    from chat_app.scenarios.invented_month import load_invented_month

    async def run() -> str:
        async with open_team(workspace) as team:
            desk, id = team.desk, team.workspace.id
            if remove:
                return f"Removed {await desk.invented.remove(OWNER, id)} invented conversations from {id}."
            count = await load_invented_month(desk, OWNER, id)
            return f"{id} has {count} invented conversations, which its reviewer sees at /review/overview."

    print(asyncio.run(run()))
