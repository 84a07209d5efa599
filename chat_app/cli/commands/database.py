"""`frontdesk backup`, `restore` and `move`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from chat_app.desk.config import Config

commands = typer.Typer()


@commands.command()
def backup(file: Annotated[Path, typer.Argument(help="A new file.")]) -> None:
    """Write everything stored, as of one instant, to a file. The server may keep running."""
    from chat_app.desk import backups

    with _settings() as config:
        print(f"Backed up to {file}. Conversations: {backups.back_up(config, file)}.")


@commands.command()
def restore(file: Annotated[Path, typer.Argument(help="A file that `frontdesk backup` wrote.")]) -> None:
    """Fill an empty database from a backup."""
    from chat_app.desk import backups

    with _settings() as config:
        restored = backups.restore(config, file)
    print(f"Restored. Conversations: {restored}. Approvals that were open have expired.")


@commands.command()
def move(
    address: Annotated[str, typer.Argument(help="postgresql://user:password@host/name, empty.")],
) -> None:
    """Copy everything stored to PostgreSQL. Stop the server first; the old database is left as it is."""
    from chat_app.desk import backups

    with _settings() as config:
        moved = backups.move(config, address)
    print(
        f"Copied. Conversations: {moved}. Set FRONTDESK_DATABASE_URL to that address, and start the server."
    )


@contextmanager
def _settings() -> Iterator["Config"]:
    """Also turns a refused copy into a message and exit code 2."""
    from chat_app.desk.config import Config
    from chat_app.store.backups import CopyRefused

    try:
        yield Config()
    except CopyRefused as refusal:
        typer.echo(refusal, err=True)
        raise typer.Exit(2) from None
