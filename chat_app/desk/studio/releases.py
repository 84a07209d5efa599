"""Publishing drafts as versions, and rolling back."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.desk.spending.limits import LedgerCaps
from chat_app.desk.studio.drafts import draft_of
from chat_app.desk.studio.names import check_name
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.desk.workspaces.state import WorkspaceState, decode_agent, encode_agent
from chat_app.models.checks import model_problems
from chat_app.store import audit, versions
from chat_app.store.database import Database
from chat_app.store.versions import Version
from chat_app.workspace.definitions import Agent, Person
from chat_app.workspace.mistakes import Mistake
from chat_app.workspace.team_checks import agent_mistakes
from chat_app.workspace.workspace import Workspace

Gate = Callable[[Workspace], Awaitable[Sequence[str]]]
"""Given what would be in production, an explanation of each scenario that fails on it."""


class Stopped(Exception):
    """Nothing was changed, because of these mistakes or failing scenarios."""

    def __init__(self, mistakes: Sequence[Mistake] = (), failures: Sequence[str] = ()) -> None:
        super().__init__("\n\n".join(map(str, [*mistakes, *failures])))
        self.mistakes = mistakes
        self.failures = failures


@dataclass
class Releases:
    _db: Database
    _definitions: Definitions

    async def publish(
        self,
        person: Person,
        workspace_id: str,
        agent_ids: Collection[str],
        gate: Gate,
        *,
        override: str | None = None,
        reviewed: str | None = None,
        then: Callable[[Connection, WorkspaceState], None] | None = None,
    ) -> dict[str, int]:
        """The new version of each agent, all or none. Raises Stopped.

        `override` is an administrator's reason to go on past failing scenarios, and `reviewed` the
        `candidate_digest` of what the person was shown. `then` is stored with the versions, or neither is.
        """
        access.require_role(person, workspace_id, "builder")
        check_override(person, override)
        state = await self._definitions.refresh(workspace_id)
        chosen = unpublished(state, agent_ids)
        tested = candidate_digest(state, chosen)
        if reviewed not in (None, tested):
            raise Refused("conflict", "studio.changed_meanwhile")
        candidate = state.live(chosen)
        await check_references(state, candidate, chosen)
        failures = await gate(state.serving(candidate))
        if failures and not override:
            raise Stopped(failures=failures)
        reason = override if failures else None

        def store(connection: Connection, latest: WorkspaceState) -> dict[str, int]:
            if candidate_digest(latest, chosen) != tested:
                raise Refused("conflict", "studio.changed_meanwhile")
            numbers = {}
            for id in unpublished(latest, chosen) if chosen else ():
                numbers[id] = versions.add(
                    connection, workspace_id, id, encode_agent(candidate[id]), person.name, reason
                )
                details = {"override": reason, "failed_scenarios": len(failures)} if reason else {}
                audit.record(
                    connection, workspace_id, person.id, "publish", id, version=numbers[id], **details
                )
            if then:
                then(connection, latest)
            return numbers

        return await self._definitions.change(workspace_id, store)

    def scenario_caps(self, person: Person, workspace_id: str, language: str) -> LedgerCaps:
        """The limit for the scenarios that run before publishing. Their cost counts as the person's."""
        access.require_role(person, workspace_id, "builder")
        return LedgerCaps(self._db, self._definitions.workspace(workspace_id), person, language)

    async def history(self, person: Person, workspace_id: str, agent_id: str) -> list[Version]:
        access.require_role(person, workspace_id, "builder")
        return await self._db.read(versions.history, workspace_id, agent_id)

    async def roll_back(
        self, person: Person, workspace_id: str, agent_id: str, number: int | None = None
    ) -> int:
        """Puts a version in production: by default, the one that the current one replaced. Raises Stopped."""
        access.require_role(person, workspace_id, "builder")
        state = await self._definitions.refresh(workspace_id)
        name = (state.published.get(agent_id) or draft_of(state, agent_id)).name
        known = {version.number: version for version in await self.history(person, workspace_id, agent_id)}
        current = state.released.get(agent_id)
        if current is None or (number is None and current.replaced is None):
            raise Refused("conflict", "studio.nothing_earlier", agent=name)
        if (wanted := known.get(current.replaced or 0 if number is None else number)) is None:
            raise Refused("not_found", "studio.no_version", agent=name, number=number)
        if wanted == current:
            return wanted.number
        if person is not access.OWNER:
            _check_address(state, decode_agent(wanted.definition, wanted.number))
        await check_references(
            state, state.live() | {agent_id: decode_agent(wanted.definition, wanted.number)}, [agent_id]
        )

        def store(connection: Connection, latest: WorkspaceState) -> None:
            if latest.released.get(agent_id) != current:
                raise Refused("conflict", "studio.changed_meanwhile")
            check_name(latest, decode_agent(wanted.definition), latest.published[agent_id])
            versions.release(connection, workspace_id, agent_id, wanted.number)
            audit.record(
                connection,
                workspace_id,
                person.id,
                "rollback",
                agent_id,
                version=wanted.number,
                was=current.number,
            )

        await self._definitions.change(workspace_id, store)
        return wanted.number


def check_override(person: Person, override: str | None) -> None:
    if override is not None and person.role != "admin":
        raise Refused("forbidden", "studio.admin_overrides")
    if override is not None and not override.strip():
        raise Refused("invalid", "studio.reason_needed")


def unpublished(state: WorkspaceState, agent_ids: Collection[str] = ()) -> list[str]:
    """Of these agents, or of all that are in service, those whose draft is not what is published."""
    chosen = [draft_of(state, id).id for id in dict.fromkeys(agent_ids)] or [
        id for id, agent in state.written.items() if not agent.archived or id in state.released
    ]
    return [id for id in chosen if state.status(id) != "published"]


def candidate_digest(state: WorkspaceState, agent_ids: Collection[str]) -> str:
    """Changes with the team that publishing these agents would put in production."""
    agents = state.live(agent_ids)
    return hashlib.sha256("".join(encode_agent(agents[id]) for id in sorted(agents)).encode()).hexdigest()


def _check_address(state: WorkspaceState, version: Agent) -> None:
    """Only someone who has the files may bring back a `remote` that they have since changed."""
    in_force = (agents.get(version.id) for agents in (state.files.agents, state.published))
    if version.remote and version.remote not in (agent.remote for agent in in_force if agent):
        command = f"frontdesk rollback {state.files.id} {version.id}"
        raise Refused("forbidden", "studio.remote_no_rollback", number=version.version, command=command)


async def check_references(
    state: WorkspaceState, agents: Mapping[str, Agent], changed: Collection[str]
) -> None:
    """Raises Stopped if a changed agent names something missing, or is archived while others use it."""
    whole = state.with_agents(agents)
    mistakes = [
        mistake
        for id, agent in agents.items()
        for mistake in agent_mistakes(whole, agent)
        if id in changed or (mistake.code == "archived_agent" and mistake.subject in changed)
    ]
    alone = state.with_agents({id: agents[id] for id in changed})
    mistakes += (await asyncio.to_thread(model_problems, alone, None))[0]
    if mistakes:
        raise Stopped(mistakes)
