"""Which parameters to fill from who is asking: by `--bind`, by asking at a terminal, or only suggested."""

import re
import shlex
from collections.abc import Iterator, Sequence

import typer

from chat_app.cli.apis.choice import printable
from chat_app.workspace.api_import.addition import Addition
from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.openapi.binding import value_for
from chat_app.workspace.openapi.checks import unbound_customer_ids
from chat_app.workspace.openapi.customer_ids import is_a_customer_only_here, likely_source
from chat_app.workspace.openapi.tools import ApiTool
from chat_app.workspace.workspace import Workspace

_SOURCE = re.compile(r"user\.(id|external_id|email|attributes\.\S+)")
_SOURCES = "user.external_id, user.email, user.id or user.attributes.NAME"


def read_bind(given: Sequence[str]) -> dict[str, str]:
    bind = {}
    for item in (item.strip() for each in given for item in each.split(",")):
        name, _, source = (part.strip() for part in item.rpartition("="))
        if not (name and _SOURCE.fullmatch(source)):
            fix = f"Write it as in --bind customer=user.external_id. After the = comes {_SOURCES}."
            raise WorkspaceError([Mistake(f"--bind {item}", None, "this binds nothing.", fix)])
        bind[name] = source
    return bind


def suggestions(tools: Sequence[ApiTool]) -> dict[str, str]:
    """A source for each parameter that looks like a customer's id, by what `--bind` calls it."""
    found = {}
    for tool in tools:
        for place in unbound_customer_ids(tool):
            operation = tool.endpoint.operation
            key = f"{operation.name}.{place.name}" if is_a_customer_only_here(place) else place.name
            found[key] = likely_source(place)
    return found


def ask_for_bind(suggested: dict[str, str]) -> dict[str, str]:
    bind = {}
    for name, source in suggested.items():
        print(printable(f'\n"{name}" looks like a customer\'s id. Unless it is bound, the model chooses it.'))
        question = f"Fill it from {_SOURCES}, or no?"
        while (typed := typer.prompt(question, default=source).strip()).lower() not in ("n", "no"):
            if _SOURCE.fullmatch(typed := source if typed.lower() in ("y", "yes") else typed):
                bind[name] = typed
                break
    return bind


def advice(workspace: Workspace, addition: Addition, tools: Sequence[ApiTool]) -> Iterator[str]:
    if suggested := suggestions(tools):
        options = " ".join(f"--bind {shlex.quote(f'{name}={source}')}" for name, source in suggested.items())
        yield (
            f"The model can choose {', '.join(suggested)}, so one customer could reach another's data.\n"
            f"To fill {'them' if len(suggested) > 1 else 'it'} from who is asking, run:\n"
            f"  frontdesk add-api {shlex.quote(str(workspace.folder))} {addition.api_name} {options}"
        )
    people = workspace.settings.people.values()
    for source in dict.fromkeys(source for tool in tools for _, source in tool.endpoint.bound):
        if all(value_for(source, person, {}) is None for person in people):
            field = source.removeprefix("user.")
            key, _, attribute = field.partition(".")
            value = "ana@example.com" if key == "email" else f'{{{attribute}: "42"}}' if attribute else '"42"'
            yield (
                f'Nobody under "people" in workspace.yaml has {field}, so their calls will fail. '
                "To try it, give the first of them a test customer's, as in:\n"
                f"  {next(iter(workspace.settings.people), 'ana')}: {{name: Ana, {key}: {value}}}"
            )
