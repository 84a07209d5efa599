"""A person's own notes: reading, correcting and deleting them. No role can reach anyone else's."""

from dataclasses import dataclass
from datetime import datetime

from chat_app.abilities.guardrails.stored_text import NeedsModel, Screened, screen_as_message
from chat_app.abilities.knowledge.blocks import tidy
from chat_app.abilities.memory import MOST_CHARACTERS
from chat_app.desk import access
from chat_app.desk.conversations.agent_factory import AgentFactories
from chat_app.desk.errors import Refused
from chat_app.desk.spending import caps
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine.data import Data
from chat_app.engine.secrets import Secrets
from chat_app.engine.steps import new_id
from chat_app.engine.worker_threads import off_loop
from chat_app.store import notes as stored
from chat_app.store.database import Database
from chat_app.store.notes import Note, NoteFilter
from chat_app.workspace.definitions import Person
from chat_app.workspace.tools.context import Context


@dataclass(frozen=True)
class StoredNotebook:
    db: Database
    whose: NoteFilter

    async def read(self) -> list[str]:
        return [note.text for note in await self.db.read(stored.read, self.whose)]

    async def add(self, note: str, most: int) -> bool:
        return await self.db.write(stored.add, self.whose, note, most)

    async def remove(self, note: str) -> None:
        await self.db.write(stored.remove, self.whose, text=note)


@dataclass
class Notes:
    _db: Database
    _definitions: Definitions
    _agent_factory: AgentFactories

    async def list_own(self, person: Person, workspace_id: str) -> list[Note]:
        return await self._db.read(stored.read, _whose(person, workspace_id))

    async def correct(self, person: Person, workspace_id: str, note_id: str, text: str) -> None:
        """A note reaches the model as a message does, so it passes the same guardrails."""
        note = next((note for note in await self.list_own(person, workspace_id) if note.id == note_id), None)
        if note is None:
            raise Refused("not_found", "notes.not_found")
        if not 0 < len(text := tidy(text)) <= MOST_CHARACTERS:
            raise Refused("invalid", "notes.length", limit=MOST_CHARACTERS)
        await self._db.write_unsynced(caps.count_request, self._definitions.workspace(workspace_id), person)
        text = await self.guarded(person, workspace_id, note.agent, text)
        await self._db.write(stored.change, _whose(person, workspace_id), note.id, text)

    async def delete(self, person: Person, workspace_id: str, note_id: str) -> None:
        if not await self._db.write(stored.remove, _whose(person, workspace_id), id=note_id):
            raise Refused("not_found", "notes.not_found")

    async def delete_all(self, person: Person, workspace_id: str) -> None:
        await self._db.write(stored.remove, _whose(person, workspace_id))

    async def guarded(self, person: Person, workspace_id: str, agent_id: str, text: str) -> str:
        """The text after the input guardrails of the entry agent and of `agent_id`. Raises Refused."""
        workspace = self._definitions.workspace(workspace_id)
        # What a person tells a specialist goes through the entry agent.
        agents = [workspace.agents.get(each) for each in dict.fromkeys([workspace.settings.entry, agent_id])]
        guardrails = [
            each for agent in agents if agent for each in self._agent_factory(workspace).guardrails(agent)
        ]
        secrets = Secrets(workspace, [])
        data = Data(workspace.seeds)
        ctx = Context(person, "", new_id(), datetime.now().astimezone(), {}, data, secrets.reveal)
        try:
            return await screen_as_message(await off_loop(text, secrets.mask, text), guardrails, ctx)
        except Screened:
            raise Refused("invalid", "notes.refused") from None
        except NeedsModel:
            raise Refused("invalid", "notes.only_in_chat") from None


def _whose(person: Person, workspace_id: str) -> NoteFilter:
    if not access.belongs(person, workspace_id):
        raise Refused("not_found", "desk.no_workspace", workspace=workspace_id)
    return NoteFilter(workspace_id, person.id)
