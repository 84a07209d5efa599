"""The input guardrails, run on a note that a person corrects outside any turn."""

from __future__ import annotations

import asyncio
from datetime import datetime
from typing import TYPE_CHECKING

from chat_app.abilities.screening import Screened, screen
from chat_app.desk.errors import Refused
from chat_app.engine.checks import Evidence, Guardrail, Matcher
from chat_app.engine.data import Data
from chat_app.engine.secrets import Secrets
from chat_app.engine.steps import new_id
from chat_app.engine.threads import off_loop
from chat_app.workspace.context import Context
from chat_app.workspace.definitions import Person

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk


async def guarded(desk: Desk, person: Person, workspace_id: str, keeper: str, text: str) -> str:
    """The text as they leave it, or Refused. `keeper` is the agent whose note it is."""
    workspace = desk.workspace(workspace_id)
    # What a person tells a specialist goes through the entry agent.
    keepers = [workspace.agents.get(each) for each in dict.fromkeys([workspace.settings.entry, keeper])]
    guardrails = [each for agent in keepers if agent for each in desk.cast(workspace).guardrails(agent)]
    secrets = Secrets(workspace, [])
    data = Data(workspace.seeds)
    ctx = Context(person, "", new_id(), datetime.now().astimezone(), {}, data, secrets.reveal)
    try:
        text = await off_loop(text, lambda: screen(secrets.mask(text), guardrails))
    except Screened:
        raise Refused("invalid", "notes.refused") from None
    for guardrail in guardrails:
        text = await _judged(text, guardrail, ctx)
    return text


async def _judged(text: str, guardrail: Guardrail, ctx: Context) -> str:
    spec = guardrail.spec
    if isinstance(guardrail, Matcher) or spec.action == "warn" or "input" not in spec.at:
        return text
    evidence = Evidence("input", ctx, [text], {}, {}, False, _no_model)
    try:
        finding = await asyncio.wait_for(guardrail.check(text, evidence), spec.timeout)
    except Refused:
        raise
    except Exception:  # A check that fails blocks.
        raise Refused("invalid", "notes.refused") from None
    if finding is None or finding.passed:
        return text
    if spec.action == "mask" and finding.masked is not None:
        return finding.masked
    raise Refused("invalid", "notes.refused")


async def _no_model(instructions: str, text: str) -> str:
    # Outside a turn, a model call would have no step to be costed in.
    raise Refused("invalid", "notes.only_in_chat")
