"""Specialists whose descriptions are too alike for their caller to choose between."""

from collections.abc import Iterator

from chat_app.offline.routing.words import stems
from chat_app.workspace.definitions import Agent
from chat_app.workspace.workspace import Workspace

ALIKE = 0.6
"""The share of their meaningful words that two descriptions have in common (Dice's coefficient)."""


def overlaps(workspace: Workspace, agent: Agent) -> list[tuple[Agent, Agent]]:
    """Among its own collaborators, and between it and the others that its callers consult."""
    pairs = list(_alike(workspace, agent, None))
    for caller in workspace.agents.values():
        if not caller.archived and any(link.agent == agent.id for link in caller.collaborators):
            pairs += _alike(workspace, caller, agent.id)
    distinct: dict[frozenset[str], tuple[Agent, Agent]] = {}
    for one, other in pairs:
        distinct.setdefault(frozenset((one.id, other.id)), (one, other))
    return list(distinct.values())


def _alike(workspace: Workspace, caller: Agent, only: str | None) -> Iterator[tuple[Agent, Agent]]:
    """Each specialist with the first other that is like it."""
    words = {
        link.agent: set(stems(link.when or workspace.agents[link.agent].description))
        for link in caller.collaborators
        if link.agent in workspace.agents
    }
    for id in [only] if only else words:
        for other, theirs in words.items():
            if (
                other != id
                and theirs
                and 2 * len(words[id] & theirs) >= ALIKE * (len(words[id]) + len(theirs))
            ):
                yield workspace.agents[id], workspace.agents[other]
                break
