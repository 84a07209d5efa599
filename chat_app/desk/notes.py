"""A person's own notes: reading, correcting and deleting them. No role can reach anyone else's."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from chat_app.abilities.knowledge.blocks import tidy
from chat_app.abilities.memory.ability import MOST_CHARACTERS
from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.desk.note_checks import guarded
from chat_app.store import notes as stored
from chat_app.store.database import Database
from chat_app.store.notes import Note, Whose
from chat_app.workspace.definitions import Person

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
