"""frontdesk check"""

from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def check(
    workspace: Annotated[str, typer.Argument(help="A folder, or the id of a workspace.")],
    model: Annotated[str | None, typer.Option(help="Check as if every agent used this model.")] = None,
) -> None:
    """Report every mistake in a workspace."""
    from chat_app.desk.checking import check_workspace
    from chat_app.workspace.finding import find_workspace

    loaded, warnings = check_workspace(find_workspace(workspace), model)
    for warning in warnings:
        print(f"Warning: {warning}\n")
    print(f"{loaded.id}: no mistakes.")
