"""Checks a form that is being sent, and words it as the message that the person then sends."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from chat_app.desk.conversations.messages import check_message
from chat_app.desk.errors import Refused
from chat_app.engine.forms import open_forms
from chat_app.engine.runner import Incoming
from chat_app.engine.turn import Turn
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class FilledForm:
    turn: str
    tool: str
    entries: dict[str, list[str]]


@dataclass(frozen=True)
class CheckedForm:
    message: str = ""
    errors: Mapping[str, str] = field(default_factory=dict)
    """A sentence for each field that must be corrected."""


async def check_form(
    filled: FilledForm, turns: Sequence[Turn], workspace: Workspace, language: str
) -> CheckedForm:
    """Only a form under the last of `turns` can be sent."""
    latest = [turn for turn in turns[-1:] if turn.id == filled.turn]
    forms = (each.form for turn in latest for each in open_forms(turn, workspace))
    form = next((each for each in forms if each.tool.name == filled.tool), None)
    if form is None:
        raise Refused("conflict", "fields.outdated")
    if filled.entries.keys() != {each.name for each in form.fields}:
        raise Refused("conflict", "fields.changed")
    sent = await asyncio.to_thread(form.submit, filled.entries, language)  # It runs the author's validators.
    if sent.errors:
        return CheckedForm(errors=sent.errors)
    message = form.message(sent.values, language)
    check_message(Incoming(message))
    return CheckedForm(message)
