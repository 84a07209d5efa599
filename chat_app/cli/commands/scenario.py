"""frontdesk scenario"""

import re
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from pathlib import Path

commands = typer.Typer()


@commands.command(name="scenario")
def make_scenario(
    thread: Annotated[str, typer.Argument(help="The id of a conversation.")],
    name: Annotated[str | None, typer.Option(help="The file's name. By default, its first words.")] = None,
    to_screen: Annotated[bool, typer.Option("--print", help="Print it, and write no file.")] = False,
) -> None:
    """Turn a conversation into a scenario, in its workspace's scenarios/."""
    import asyncio

    from chat_app.text.normalize import fold

    if name and not re.fullmatch(r"[^\W_][\w-]*", name := re.sub(r"\.ya?ml$", "", name)):
        raise typer.BadParameter("Use letters, digits and hyphens.", param_hint="--name")
    folder, opening, text = asyncio.run(_draft(thread))
    if to_screen:
        print(text, end="")
        return
    stem = name or "-".join(re.findall(r"[^\W_]+", fold(opening))[:6])[:60] or "conversation"
    path = folder / "scenarios" / f"{stem}.yaml"
    if path.exists() or path.with_suffix(".yml").exists():
        raise typer.BadParameter(f'The scenario "{stem}" already exists. Choose another with --name.')
    try:
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise typer.BadParameter(f"{path} cannot be written: {error.strerror}. Try --print.") from None
    print(f"Wrote {path}\nRead its expectations over, then run: frontdesk test {folder} {stem}")


async def _draft(thread: str) -> tuple["Path", str, str]:
    """The workspace's folder, the conversation's first message, and the scenario."""
    from chat_app.desk.access import OWNER
    from chat_app.desk.config import Mode
    from chat_app.desk.desk import Desk
    from chat_app.scenarios.drafts import draft_scenario

    async with Desk.open(mode=Mode(local=True)) as desk:
        workspace = await desk.open_workspace(await desk.threads.workspace_of(thread))
        turns = await desk.threads.read_turns(OWNER, thread)
    try:
        text = draft_scenario(turns, workspace)
    except ValueError as empty:
        raise typer.BadParameter(str(empty)) from None
    return workspace.folder, turns[0].message, text
