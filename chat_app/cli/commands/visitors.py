"""`frontdesk visitors`: exporting and erasing the data of a website's visitors."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from chat_app.desk.access import Member
    from chat_app.desk.visitors.customer_data import CustomerData

commands = typer.Typer()
visitors = typer.Typer(help="Export or erase the data of a website's visitor.", no_args_is_help=True)
commands.add_typer(visitors, name="visitors")

Workspace = Annotated[str, typer.Argument(help="A folder, or a workspace's id.")]
Who = Annotated[str, typer.Argument(metavar="ID", help="Your website's id for the customer: `sub`.")]
Label = Annotated[bool, typer.Option("--label", help="ID is a guest's label, as in K7M-4QX.")]


@visitors.command()
def export(
    workspace: Workspace,
    who: Who,
    to: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the ZIP archive.")],
    label: Label = False,
) -> None:
    """Write a visitor's conversations, files and notes to a ZIP archive."""
    import asyncio

    from chat_app.desk.access import OWNER

    async def write() -> None:
        async with _found(workspace, who, label) as (data, customer):
            try:
                to.touch(mode=0o600, exist_ok=False)
            except OSError as error:
                raise typer.BadParameter(f"{to}: {error.strerror}.", param_hint="--to") from None
            with to.open("wb") as file:
                await data.export(OWNER, customer, file)
        print(f"Wrote {to}")

    asyncio.run(write())


@visitors.command()
def erase(
    workspace: Workspace,
    who: Who,
    label: Label = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase a visitor's conversations, files and notes. It cannot be undone."""
    import asyncio

    from chat_app.desk.access import OWNER

    async def remove() -> None:
        async with _found(workspace, who, label) as (data, customer):
            held = await data.held_on(OWNER, customer)
            print(f"{customer.name}. Conversations: {held.conversations}. Notes: {held.notes}.")
            if not yes:
                typer.confirm("Erase them?", abort=True)
            await data.erase(OWNER, customer)
        print("Erased.")

    asyncio.run(remove())


@asynccontextmanager
async def _found(workspace: str, who: str, label: bool) -> AsyncIterator[tuple[CustomerData, Member]]:
    from chat_app.desk.access import OWNER
    from chat_app.desk.config import Mode
    from chat_app.desk.desk import Desk
    from chat_app.desk.errors import Refused
    from chat_app.workspace.folders import find_workspace

    async with Desk.open(mode=Mode(local=True)) as desk:
        try:
            folder = await desk.definitions.folder_of(workspace)
        except Refused:
            folder = find_workspace(workspace)
        workspace_id = (await desk.add_workspace(folder)).id
        find = desk.customer_data.by_label if label else desk.customer_data.by_customer_id
        yield desk.customer_data, await find(OWNER, workspace_id, who)
