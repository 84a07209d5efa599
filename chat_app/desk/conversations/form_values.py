"""A form that a program filled in with JSON values, checked as if they had been typed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from chat_app.desk.conversations.forms import FilledForm, check_form
from chat_app.desk.errors import Refused
from chat_app.engine.forms import open_forms
from chat_app.engine.turn import Turn
from chat_app.text.catalogue import t
from chat_app.workspace.tools.forms import Form
from chat_app.workspace.workspace import Workspace


async def message_of_values(
    turn_id: str,
    tool: str,
    values: Mapping[str, Any],
    turns: Sequence[Turn],
    workspace: Workspace,
    language: str,
) -> str:
    """The message to send. Raises Refused, naming each field that must be corrected."""
    forms = (each.form for turn in turns[-1:] if turn.id == turn_id for each in open_forms(turn, workspace))
    if not (form := next((each for each in forms if each.tool.name == tool), None)):
        raise Refused("conflict", "fields.outdated")
    entries = form.entries(values)
    checked = await check_form(FilledForm(turn_id, tool, entries), turns, workspace, language)
    errors = {**checked.errors, **{name: t(key, language) for name, key in _untypable(form, entries, values)}}
    if errors:
        problems = " ".join(f"{name}: {error}" if name else error for name, error in errors.items())
        raise Refused("invalid", "api.bad_form", problems=problems)
    return checked.message


def _untypable(
    form: Form, entries: Mapping[str, list[str]], values: Mapping[str, Any], above: tuple[str, ...] = ()
) -> Iterator[tuple[str, str]]:
    """The values that no control holds, which would otherwise be left out silently, and why."""
    for key, value in values.items():
        path = (*above, key)
        under = [each for each in form.fields if each.path[: len(path)] == path]
        if not under:
            yield ".".join(path), "api.no_such_field"
        elif value in (None, "", []):
            continue
        elif (field := under[0]).path == path:
            if len(entries[field.name]) != (len(value) if field.many and isinstance(value, list) else 1):
                yield field.name, "fields.invalid"
        elif isinstance(value, Mapping):
            yield from _untypable(form, entries, value, path)
        else:
            yield ".".join(path), "fields.invalid"
