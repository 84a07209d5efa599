"""Changing agents' drafts without touching their files."""

import asyncio
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from time import time
from typing import Any

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.config import Config
from chat_app.desk.errors import Refused
from chat_app.desk.studio.audiences import Audiences, check_entry_audience
from chat_app.desk.studio.documents import Uploads, check_uploads, free_name, store_uploads
from chat_app.desk.studio.links import with_link
from chat_app.desk.studio.names import check_name, numbered_name
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.desk.workspaces.state import WorkspaceState, decode_agent, encode_agent
from chat_app.models.checks import model_problems
from chat_app.store import audit, edits, versions
from chat_app.store.database import Database
from chat_app.text.normalize import fold
from chat_app.workspace.changes import content
from chat_app.workspace.definitions import Agent, Person
from chat_app.workspace.loader import id_from, read_agent
from chat_app.workspace.merge import merge_agents
from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.team_checks import agent_mistakes, team_warnings
from chat_app.workspace.workspace import Workspace
from chat_app.workspace.yaml.document import parse_yaml

_FILES_ONLY = ("instructions_file", "remote")
"""The web never chooses a path on the server, or an address for it to call."""


class EditConflict(Exception):
    """Someone else changed the draft after this person had read it."""

    def __init__(self, current: Agent, author: str | None) -> None:
        super().__init__(f'"{current.id}" was changed by {author or "an edit to its file"}.')
        self.current = current
        self.author = author


@dataclass(frozen=True)
class Proposal:
    """An agent as typed, and what `check` would say of it."""

    agent: Agent
    workspace: Workspace
    """The drafts, with this one among them."""
    mistakes: list[Mistake]
    warnings: list[Mistake]


@dataclass
class Drafts:
    _config: Config
    _db: Database
    _definitions: Definitions
    _audiences: Audiences

    async def propose(
        self,
        state: WorkspaceState,
        agent_id: str,
        fields: Mapping[str, Any],
        callers: Mapping[str, bool] | None = None,
    ) -> Proposal:
        """`fields` are keys of an agent's file. The others stay as they are in the draft."""
        # In a thread, since the first look at a model's price loads the price list.
        return await asyncio.to_thread(_propose, state, agent_id, fields, callers or {}, self._config.model)

    async def save(
        self,
        person: Person,
        workspace_id: str,
        seen: Agent,
        fields: Mapping[str, Any],
        uploads: Uploads | None = None,
        *,
        may_lock_out: bool = False,
    ) -> None:
        """`seen` is the draft that the person was editing. Raises WorkspaceError or EditConflict."""
        store = await self.prepare_save(
            person, workspace_id, seen, fields, uploads, may_lock_out=may_lock_out
        )
        await self._definitions.change(workspace_id, store)

    async def prepare_save(
        self,
        person: Person,
        workspace_id: str,
        seen: Agent,
        fields: Mapping[str, Any],
        uploads: Uploads | None = None,
        *,
        callers: Mapping[str, bool] | None = None,
        may_lock_out: bool = False,
    ) -> Callable[[Connection, WorkspaceState], None]:
        """Validates a save, and returns a transaction that stores the draft with its documents.

        `callers` are the agents that are to start or stop consulting it. `may_lock_out` confirms a
        narrower audience on the entry agent.
        """
        access.require_role(person, workspace_id, "builder")
        state = await self._definitions.refresh(workspace_id)
        if uploads:
            await self._db.read(check_uploads, state, uploads)
            fields = {
                **fields,
                "knowledge": [*dict.fromkeys([*fields.get("knowledge", seen.knowledge), uploads.base])],
            }
        proposal = await self.propose(state, seen.id, fields)
        current = draft_of(state, seen.id)
        if content(current) != content(seen) and _only_its_file_changed(state, seen):
            merged, clashes = merge_agents(seen, proposal.agent, current)
            if not clashes and not _mistakes(proposal, uploads):
                seen, fields = current, merged.model_dump(exclude=set(Agent.unwritten))
                proposal = await self.propose(state, seen.id, fields)
        agent, mistakes = proposal.agent, _mistakes(proposal, uploads)
        await self._check_callers(state, agent, callers or {})

        def check(latest: WorkspaceState) -> None:
            is_repeat = not uploads and not mistakes and content(draft_of(latest, seen.id)) == content(agent)
            if not is_repeat:
                _check_unchanged(latest, seen)
            if mistakes:
                raise WorkspaceError(mistakes)
            if agent.archived and not seen.archived:
                _check_unused(latest, agent)
            check_name(latest, agent, seen)

        def store(connection: Connection, latest: WorkspaceState) -> None:
            check(latest)
            if uploads:
                store_uploads(connection, latest, person, uploads)
            store_draft(connection, latest, person, agent)
            _store_callers(connection, latest, person, agent.id, callers or {})

        check(state)
        if agent.id == state.files.settings.entry and agent.audience != current.audience:
            population = await self._audiences.population(person, state.files)
            check_entry_audience(population, current, agent, may_lock_out)
        return store

    async def set_callers(
        self, person: Person, workspace_id: str, agent_id: str, callers: Mapping[str, bool]
    ) -> None:
        """Has each of these agents start or stop consulting it, in their drafts."""
        access.require_role(person, workspace_id, "builder")
        state = await self._definitions.refresh(workspace_id)
        await self._check_callers(state, draft_of(state, agent_id), callers)

        def store(connection: Connection, latest: WorkspaceState) -> None:
            _store_callers(connection, latest, person, draft_of(latest, agent_id).id, callers)

        await self._definitions.change(workspace_id, store)

    async def _check_callers(self, state: WorkspaceState, agent: Agent, callers: Mapping[str, bool]) -> None:
        for caller in (draft_of(state, id) for id, wanted in callers.items() if wanted):
            if agent.archived:
                raise Refused("conflict", "studio.mistake_archived_agent", name=agent.name)
            if caller.id == agent.id:
                raise Refused("invalid", "studio.mistake_self_link")
            linked = state.with_agents({caller.id: with_link(state, caller, agent.id, True)})
            mistakes, _ = await asyncio.to_thread(model_problems, linked, None)
            if any(mistake.code == "no_tool_calls" for mistake in mistakes):
                raise Refused("conflict", "studio.caller_has_no_tools", agent=caller.name)

    async def create(
        self, person: Person, workspace_id: str, fields: Mapping[str, Any], callers: Collection[str] = ()
    ) -> str:
        """The new agent's id. The drafts of `callers` consult it. Raises WorkspaceError."""
        access.require_role(person, workspace_id, "builder")
        state = await self._definitions.refresh(workspace_id)
        name = str(fields.get("name", ""))
        proposal = await self.propose(state, _free_id(state, name), fields)
        if proposal.mistakes:
            raise WorkspaceError(proposal.mistakes)
        await self._check_callers(state, proposal.agent, dict.fromkeys(callers, True))

        def store(connection: Connection, latest: WorkspaceState) -> str:
            agent = proposal.agent.model_copy(update={"id": _free_id(latest, name)})
            check_name(latest, agent)
            store_draft(connection, latest, person, agent)
            _store_callers(connection, latest, person, agent.id, dict.fromkeys(callers, True))
            return agent.id

        return await self._definitions.change(workspace_id, store)

    async def duplicate(
        self, person: Person, workspace_id: str, agent_id: str, rename: Callable[[str], str]
    ) -> str:
        state = self._definitions.of(workspace_id)
        original = state.drafts.agents[draft_of(state, agent_id).id]
        if original.remote:
            raise Refused("conflict", "studio.remote_no_copy", agent=original.name)
        name = numbered_name(state, rename(original.name[:80]))
        return await self.create(person, workspace_id, content(original) | {"name": name, "archived": False})

    async def set_archived(self, person: Person, workspace_id: str, agent_id: str, archived: bool) -> None:
        access.require_role(person, workspace_id, "builder")

        def store(connection: Connection, latest: WorkspaceState) -> None:
            agent = draft_of(latest, agent_id)
            if archived:
                _check_unused(latest, agent)
            changed = agent.model_copy(update={"archived": archived})
            check_name(latest, changed, agent)
            store_draft(connection, latest, person, changed)

        await self._definitions.change(workspace_id, store)

    async def discard(self, person: Person, workspace_id: str, seen: Agent) -> None:
        """Drops the Studio's edit, so the file applies again. The audit log keeps it. Raises EditConflict."""
        access.require_role(person, workspace_id, "builder")

        def store(connection: Connection, latest: WorkspaceState) -> None:
            _check_unchanged(latest, seen)
            if seen.id in latest.files.agents and seen.id in latest.edits:
                check_name(latest, latest.files.agents[seen.id], seen)
                edits.drop_agent(connection, workspace_id, seen.id)
                audit.record(
                    connection, workspace_id, person.id, "discard_edit", seen.id, definition=content(seen)
                )

        await self._definitions.change(workspace_id, store)


def draft_of(state: WorkspaceState, agent_id: str) -> Agent:
    if agent_id not in state.written:
        raise Refused("not_found", "studio.no_agent", agent=agent_id)
    return state.written[agent_id]


def _propose(
    state: WorkspaceState,
    agent_id: str,
    fields: Mapping[str, Any],
    callers: Mapping[str, bool],
    model: str | None,
) -> Proposal:
    current = state.written.get(agent_id)
    typed = content(current) | {key: value for key, value in fields.items() if key not in _FILES_ONLY}
    file = parse_yaml(json.dumps(typed, indent=1), f"{agent_id}.yaml")
    agent, mistakes = read_agent(file, agent_id, state.files.folder)
    agent = agent.model_copy(update={"instructions_file": current and current.instructions_file})
    linked = {
        id: with_link(state, state.written[id], agent_id, on)
        for id, on in callers.items()
        if id in state.written
    }
    agents = {**state.written, **linked, agent_id: agent}
    whole = state.with_agents(agents)
    found, warnings = model_problems(state.with_agents({agent_id: agent}), None)
    mistakes += [*agent_mistakes(whole, agent), *found]
    warnings = [] if model else warnings
    warnings += [warning for warning in team_warnings(whole) if warning.file == file.name]
    return Proposal(agent, state.serving(agents), mistakes, warnings)


def _mistakes(proposal: Proposal, uploads: Uploads | None) -> list[Mistake]:
    """A base that the same save makes is not missing."""
    made = ("unknown_knowledge", uploads and uploads.base)
    return [mistake for mistake in proposal.mistakes if (mistake.code, mistake.subject) != made]


def _only_its_file_changed(state: WorkspaceState, seen: Agent) -> bool:
    edit = state.edits.get(seen.id)
    return edit is None or content(decode_agent(edit.definition)) == content(seen)


def _check_unchanged(state: WorkspaceState, seen: Agent) -> None:
    current = draft_of(state, seen.id)
    if content(current) != content(seen):
        in_file = _only_its_file_changed(state, seen)
        raise EditConflict(current, None if in_file else state.edits[seen.id].author)


def _check_unused(state: WorkspaceState, agent: Agent) -> None:
    if agent.id == state.files.settings.entry:
        raise Refused("conflict", "studio.is_entry", agent=agent.name)
    if users := state.users_of(agent.id):
        raise Refused("conflict", "studio.in_use", agent=agent.name, users=", ".join(u.name for u in users))


def _free_id(state: WorkspaceState, name: str) -> str:
    descriptions = (api.description.file.stem for api in state.files.apis.values())  # It may be shop.yaml.
    taken = (*state.written, *state.released, *state.deletions, *descriptions)
    return free_name(id_from(name), {fold(id) for id in taken})


def _store_callers(
    connection: Connection, state: WorkspaceState, person: Person, agent_id: str, callers: Mapping[str, bool]
) -> None:
    for caller_id, wanted in callers.items():
        caller = draft_of(state, caller_id)
        if (changed := with_link(state, caller, agent_id, wanted)) is caller:
            continue
        if caller_id == state.files.settings.entry and caller_id not in state.released:
            _freeze(connection, state.files.id, person, caller)
        store_draft(connection, state, person, changed)


def _freeze(connection: Connection, workspace_id: str, person: Person, entry: Agent) -> None:
    """Publishes the entry agent as it is, so that a new link waits in its draft and reaches nobody yet.

    People already get this definition, so there is nothing for the scenarios to check.
    """
    number = versions.add(connection, workspace_id, entry.id, encode_agent(entry), person.name, None)
    audit.record(connection, workspace_id, person.id, "publish", entry.id, version=number)


def store_draft(connection: Connection, state: WorkspaceState, person: Person, agent: Agent) -> None:
    workspace_id, in_file = state.files.id, state.files.agents.get(agent.id)
    if content(agent) == content(state.written.get(agent.id)):
        return
    if content(agent) == content(in_file):
        edits.drop_agent(connection, workspace_id, agent.id)
    else:
        original = state.original(agent.id)
        frozen = encode_agent(original) if original else None
        edit = edits.AgentEdit(workspace_id, agent.id, encode_agent(agent), frozen, time(), person.name)
        edits.save_agent(connection, edit)
    audit.record(connection, workspace_id, person.id, "edit_agent", agent.id)
