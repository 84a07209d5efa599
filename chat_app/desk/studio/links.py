"""Who consults whom, in the drafts and in production, and which drafts belong together."""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal

from chat_app.desk.workspaces.state import WorkspaceState
from chat_app.workspace.definitions import Agent, Collaborator
from chat_app.workspace.team_checks import LEVELS, levels
from chat_app.workspace.workspace import Workspace

Reach = Literal["both", "draft", "production", "neither"]
"""Where a question to the entry agent can get to an agent."""


def consults(agent: Agent, other_id: str) -> bool:
    return any(link.agent == other_id for link in agent.collaborators)


def with_link(state: WorkspaceState, caller: Agent, other_id: str, wanted: bool) -> Agent:
    if consults(caller, other_id) == wanted:
        return caller
    kept = [link for link in caller.collaborators if link.agent != other_id]
    if wanted:
        position, link = _earlier_link(state, caller.id, other_id) or (
            len(kept),
            Collaborator(agent=other_id),
        )
        kept.insert(position, link)
    return caller.model_copy(update={"collaborators": kept})


def _earlier_link(state: WorkspaceState, caller_id: str, other_id: str) -> tuple[int, Collaborator] | None:
    """As production or the file has it, so that undoing a removal keeps its `when` and keywords."""
    for caller in filter(None, (state.published.get(caller_id), state.files.agents.get(caller_id))):
        for position, link in enumerate(caller.collaborators):
            if link.agent == other_id:
                return position, link
    return None


def callers_of(agents: Iterable[Agent], agent_id: str) -> list[Agent]:
    return [agent for agent in agents if not agent.archived and consults(agent, agent_id)]


def published_callers(state: WorkspaceState, agent_id: str) -> list[Agent]:
    """Those that go on consulting it, whatever their drafts say, until they are published again."""
    return callers_of((agent for agent in state.live().values() if agent.version), agent_id)


def reached(workspace: Workspace) -> set[str]:
    return {id for id, level in levels(workspace).items() if level <= LEVELS}


def reach_of(state: WorkspaceState) -> dict[str, Reach]:
    drafts, production = reached(state.drafts), reached(state.production)
    found: dict[str, Reach] = dict.fromkeys(state.written, "neither")
    found |= dict.fromkeys(drafts, "draft")
    found |= dict.fromkeys(production, "production")
    found |= dict.fromkeys(drafts & production, "both")
    return found


def possible_callers(state: WorkspaceState, agent_id: str) -> list[Agent]:
    """Those that consult it, and those that could: the entry agent first."""
    depth, entry = levels(state.drafts), state.files.settings.entry
    offered = (
        agent
        for agent in state.written.values()
        if agent.id != agent_id and not agent.archived
        if consults(agent, agent_id) or (agent_id != entry and depth.get(agent.id, 0) < LEVELS)
    )
    return sorted(offered, key=lambda agent: agent.id != entry)


def belong_together(state: WorkspaceState, agent_ids: Collection[str]) -> list[str]:
    """Of these agents and those joined to them by a link that is not published, the ones to publish."""
    needs = [pair for agent in state.written.values() if not agent.archived for pair in _needs(state, agent)]
    found = list(dict.fromkeys(agent_ids))
    for id in found:
        found += dict.fromkeys(other for one, other in needs if one == id and other not in found)
    return [id for id in found if state.status(id) != "published"]


def _needs(state: WorkspaceState, caller: Agent) -> Iterator[tuple[str, str]]:
    """Pairs in which publishing the first calls for the second."""
    before = state.published.get(caller.id) or state.files.agents.get(caller.id)
    for id in state.written:
        was, now = before is not None and consults(before, id), consults(caller, id)
        if was != now:
            yield id, caller.id
        # A specialist from the files may be left unpublished on purpose, so that edits to it are live.
        if now and not (was and (id in state.published or id in state.files.agents)):
            yield caller.id, id
