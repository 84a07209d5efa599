"""Gathers the commands, and turns refusals into a sentence and exit status 2."""

import pkgutil
import sys
from importlib import import_module

import typer

from chat_app.cli import commands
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
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] != "--help"):
        arguments = ["serve", *arguments]
    try:
        build()(arguments, prog_name="frontdesk")
    except (Refused, WorkspaceError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
