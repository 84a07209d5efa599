"""frontdesk new"""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def new(folder: Annotated[Path, typer.Argument(help="A new or empty folder. Its name is the id.")]) -> None:
    """Write a small working workspace."""
    from chat_app.workspace.folders import create_workspace

    for file in create_workspace(folder):
        print(f"Wrote {folder / file}")
    name = f'"{folder}"' if " " in str(folder) else folder
    print(f"\nChat with it:  frontdesk serve {name}\nTest it:       frontdesk test {name}")
