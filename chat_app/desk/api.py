"""Frontdesk from Python: what `frontdesk ask` and `frontdesk decide` do, as calls."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chat_app.desk.access import OWNER
from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.engine.runner import Incoming
from chat_app.engine.turn import Turn
from chat_app.workspace.definitions import Person
from chat_app.workspace.folders import find_workspace
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class Team:
    desk: Desk
    workspace: Workspace

    async def ask(
        self,
        message: str,
        *,
        person: str | None = None,
        agent: str | None = None,
        thread: str | None = None,
        draft: bool = False,
        shows_forms: bool = False,
    ) -> Turn:
        """One turn, in a new conversation unless `thread` names an earlier turn's."""
        speaker, thread = await self.join(person=person, agent=agent, thread=thread, draft=draft)
        await self.desk.toolset.library.prepare_once(self.workspace)
        return await self.desk.ask(speaker, thread, Incoming(message, shows_forms=shows_forms))

    async def decide(
        self, approval: str, approve: bool, *, reason: str | None = None, person: str | None = None
    ) -> Turn:
        """Without `person`, as an administrator who may decide any approval."""
        decider = OWNER if person is None else self.desk.person(self.workspace.id, person)
        return await self.desk.decide(decider, approval, approve, reason)

    async def edit(self, approval: str, changes: Mapping[str, Any], *, person: str | None = None) -> Turn:
        """Changes arguments on an open card, which gets a new id. `person` must be the one who asked."""
        editor = OWNER if person is None else self.desk.person(self.workspace.id, person)
        return await self.desk.card_edits.edit(editor, approval, changes)

    async def join(
        self,
        *,
        person: str | None = None,
        agent: str | None = None,
        thread: str | None = None,
        draft: bool = False,
    ) -> tuple[Person, str]:
        """The person, and the id of the conversation to send their message in."""
        desk, workspace_id = self.desk, self.workspace.id
        speaker = desk.person(workspace_id, person)
        if thread is None:
            author = OWNER if person is None else speaker
            return speaker, (
                await desk.start_thread(speaker, workspace_id, agent=agent, draft=draft, author=author)
            ).id
        known = await desk.threads.get(speaker, thread)
        if (agent and agent != known.agent) or (draft and not known.draft):
            raise Refused("invalid", "desk.thread_is_set", agent=known.agent)
        return speaker, thread


@asynccontextmanager
async def open_team(workspace: str | Path, **config: Any) -> AsyncIterator[Team]:
    """`workspace` is a folder or an id. `config` overrides the FRONTDESK_* variables: `model`, `home`…"""
    folder = find_workspace(str(workspace))
    settings = Config(**{name: v for name, v in config.items() if v is not None})
    async with Desk.open(settings, Mode(local=True, run_by_author=True)) as desk:
        yield Team(desk, await desk.add_workspace(folder))
