"""`frontdesk export`: a conversation's receipt."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def export(
    thread: Annotated[str, typer.Argument(help="The conversation's id, as `ask` prints it.")],
    html: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the receipt.")],
    person: Annotated[str | None, typer.Option("--as", help="Hold only what this person may see.")] = None,
    language: Annotated[str | None, typer.Option(help="By default, the conversation's.")] = None,
    simple: Annotated[bool, typer.Option("--simple", help="Leave out models, tokens and arguments.")] = False,
) -> None:
    """Write a conversation as one HTML file that opens offline and prints well."""
    from chat_app.text.catalogue import LANGUAGES, nearest_language

    if language and not nearest_language(language, default=""):
        raise typer.BadParameter(f"Choose one of {', '.join(LANGUAGES)}.", param_hint="--language")
    text = asyncio.run(_receipt(thread.strip(), person, language, simple))
    try:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        typer.echo(f"{html} could not be written: {error.strerror}. Give --html another file.", err=True)
        raise typer.Exit(2) from None
    print(f"Wrote {html}")


async def _receipt(thread: str, person_id: str | None, language: str | None, simple: bool) -> str:
    from chat_app.desk.access import OWNER
    from chat_app.desk.config import Mode
    from chat_app.desk.desk import Desk
    from chat_app.views.reader import Reader
    from chat_app.views.receipt import receipt

    async with Desk.open(mode=Mode(local=True)) as desk:
        workspace = await desk.open_workspace(await desk.threads.workspace_of(thread))
        person = desk.person(workspace.id, person_id) if person_id else OWNER
        turns = await desk.threads.read_turns(person, thread)
    language = language or (turns[-1].language if turns else None)
    return receipt(turns, workspace, Reader.of(workspace, language, "simple" if simple else "detailed"))
