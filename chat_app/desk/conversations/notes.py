"""A person's own notes: reading, correcting and deleting them. No role can reach anyone else's."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from chat_app.abilities.guardrails.stored_text import Screened, screen
from chat_app.abilities.knowledge.blocks import tidy
from chat_app.abilities.memory import MOST_CHARACTERS
from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.engine.data import Data
from chat_app.engine.guardrail import Evidence, Guardrail, Matcher
from chat_app.engine.secrets import Secrets
from chat_app.engine.steps import new_id
from chat_app.engine.worker_threads import off_loop
from chat_app.store import notes as stored
from chat_app.store.database import Database
from chat_app.store.notes import Note, Whose
from chat_app.workspace.definitions import Person
from chat_app.workspace.tools.context import Context

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk


@dataclass(frozen=True)
class StoredNotebook:
    db: Database
    whose: Whose

    async def read(self) -> list[str]:
        return [note.text for note in await self.db.read(stored.read, self.whose)]

    async def add(self, note: str, most: int) -> bool:
        return await self.db.write(stored.add, self.whose, note, most)

    async def remove(self, note: str) -> None:
        await self.db.write(stored.remove, self.whose, text=note)


async def list_notes(desk: Desk, person: Person, workspace_id: str) -> list[Note]:
    return await desk.db.read(stored.read, _whose(person, workspace_id))


async def correct_note(desk: Desk, person: Person, workspace_id: str, note_id: str, text: str) -> None:
    """A note reaches the model as a message does, so it passes the same guardrails."""
    note = next((note for note in await list_notes(desk, person, workspace_id) if note.id == note_id), None)
    if note is None:
        raise Refused("not_found", "notes.not_found")
    if not 0 < len(text := tidy(text)) <= MOST_CHARACTERS:
        raise Refused("invalid", "notes.length", limit=MOST_CHARACTERS)
    text = await guarded(desk, person, workspace_id, note.agent, text)
    await desk.db.write(stored.change, _whose(person, workspace_id), note.id, text)


async def delete_note(desk: Desk, person: Person, workspace_id: str, note_id: str) -> None:
    if not await desk.db.write(stored.remove, _whose(person, workspace_id), id=note_id):
        raise Refused("not_found", "notes.not_found")


async def delete_notes(desk: Desk, person: Person, workspace_id: str) -> None:
    await desk.db.write(stored.remove, _whose(person, workspace_id))


def _whose(person: Person, workspace_id: str) -> Whose:
    if not access.belongs(person, workspace_id):
        raise Refused("not_found", "desk.no_workspace", workspace=workspace_id)
    return Whose(workspace_id, person.id)


async def guarded(desk: Desk, person: Person, workspace_id: str, keeper: str, text: str) -> str:
    """The text as they leave it, or Refused. `keeper` is the agent whose note it is."""
    workspace = desk.workspace(workspace_id)
    # What a person tells a specialist goes through the entry agent.
    keepers = [workspace.agents.get(each) for each in dict.fromkeys([workspace.settings.entry, keeper])]
    guardrails = [
        each for agent in keepers if agent for each in desk.agent_factory(workspace).guardrails(agent)
    ]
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
