"""Gathers the commands, and turns refusals into a sentence and exit status 2."""

import os
import pkgutil
import sys
from importlib import import_module
from io import TextIOWrapper

import typer

from chat_app.cli import commands
from chat_app.desk import logs
from chat_app.desk.errors import Refused
from chat_app.workspace.mistakes import WorkspaceError


def build() -> typer.Typer:
    app = typer.Typer(
        help="A chat assistant that consults specialist agents. With no command, it serves the chat.",
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(import_module(f"{commands.__name__}.{module.name}").commands)
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] != "--help"):
        arguments = ["serve", *arguments]
    try:
        logs.configure(os.environ.get("FRONTDESK_LOG"))
        build()(arguments, prog_name="frontdesk")
    except (Refused, WorkspaceError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        if (explained := _explain(error)) is None:
            raise
        print(explained[0], file=sys.stderr)
        sys.exit(explained[1])


def _explain(error: Exception) -> tuple[str, int] | None:
    """For errors whose classes are slow to import: a sentence, and the exit status."""
    from pydantic import ValidationError

    from chat_app.store.database import StoreUnavailable

    if isinstance(error, StoreUnavailable):
        return (
            f"The database cannot be used: {error} (FRONTDESK_DATABASE_URL or FRONTDESK_HOME chooses it.)",
            1,
        )
    if isinstance(error, ValidationError) and error.title == "Config":
        problems = (f"FRONTDESK_{str(each['loc'][0]).upper()}: {each['msg']}." for each in error.errors())
        return "\n".join(problems), 2
    return None
