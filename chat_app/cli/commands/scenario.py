"""frontdesk scenario"""

import re
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from chat_app.scenarios.drafts import Draft
    from chat_app.workspace.workspace import Workspace

commands = typer.Typer()


@commands.command(name="scenario")
def make_scenario(
    thread: Annotated[str, typer.Argument(help="The id of a conversation.")],
    name: Annotated[str | None, typer.Option(help="The file's name. By default, its first words.")] = None,
    to_screen: Annotated[bool, typer.Option("--print", help="Print it, and write no file.")] = False,
) -> None:
    """Turn a conversation into a scenario. If it went wrong, the scenario fails until that is fixed."""
    import asyncio
    import sys

    from chat_app.text.catalogue import t
    from chat_app.workspace.stored_scenarios import free_name, name_from

    if name and not re.fullmatch(r"[^\W_][\w-]*", name := re.sub(r"\.ya?ml$", "", name)):
        raise typer.BadParameter("Use letters, digits and hyphens.", param_hint="--name")
    workspace, draft = asyncio.run(_draft(thread))
    invented = f" These are invented: {', '.join(draft.stand_ins)}." if draft.stand_ins else ""
    caution = t("masking.limits", "en") + invented
    if to_screen:
        print(draft.text, end="")
        print(caution, file=sys.stderr)
        return
    folder, stem = workspace.folder, name or name_from(draft.title)
    path = folder / "scenarios" / f"{stem}.yaml"
    if path.exists() or free_name(workspace, stem) != stem:
        raise typer.BadParameter(f'The scenario "{stem}" already exists. Choose another with --name.')
    try:
        path.parent.mkdir(exist_ok=True)
        path.write_text(draft.text, encoding="utf-8")
    except OSError as error:
        raise typer.BadParameter(f"{path} cannot be written: {error.strerror}. Try --print.") from None
    then = "It fails until the fault is fixed, and stops publishing" if draft.went_wrong else "Then run it"
    print(f"Wrote {path}:\n\n{draft.text}\n{caution}\n{then}: frontdesk test {folder} {stem}")


async def _draft(thread: str) -> tuple["Workspace", "Draft"]:
    from chat_app.desk.access import OWNER
    from chat_app.desk.config import Mode
    from chat_app.desk.desk import Desk
    from chat_app.scenarios.drafts import draft_of_thread

    async with Desk.open(mode=Mode(local=True)) as desk:
        workspace = await desk.open_workspace(await desk.threads.workspace_of(thread))
        return workspace, await draft_of_thread(desk, OWNER, thread)
