"""No two agents get the same name, since people and builders tell them apart by it."""

import itertools

from chat_app.desk.errors import Refused
from chat_app.desk.workspaces.state import WorkspaceState
from chat_app.workspace.definitions import Agent
from chat_app.workspace.team_checks import name_key


class BadName(Refused):
    """A refusal that a form shows beside the name."""


def check_name(state: WorkspaceState, agent: Agent, before: Agent | None = None) -> None:
    """A name that it had `before` is let through, so that two files with one name can still be edited."""
    restored = before is not None and before.archived and not agent.archived
    if before and name_key(before.name) == name_key(agent.name) and not restored:
        return
    if not name_key(agent.name):
        raise BadName("invalid", "studio.mistake_required")
    holder = _holder(state, agent.id, agent.name, archived_too=not restored)
    if holder is None:
        return
    if restored:
        raise BadName("conflict", "studio.rename_to_restore", name=holder.name)
    if holder.version:
        draft = state.written.get(holder.id, holder)
        raise BadName("conflict", "studio.name_in_production", name=holder.name, draft=draft.name)
    key = "studio.name_archived" if holder.archived else "studio.name_taken"
    raise BadName("conflict", key, name=holder.name)


def numbered_name(state: WorkspaceState, stem: str) -> str:
    names = itertools.chain([stem], (f"{stem} {number}" for number in itertools.count(2)))
    return next(name for name in names if _holder(state, "", name) is None)


def _holder(state: WorkspaceState, agent_id: str, name: str, archived_too: bool = True) -> Agent | None:
    """Another agent with that name, in its draft or else in production."""
    live = (agent for agent in state.live().values() if not agent.archived)
    others = (
        other
        for other in (*state.written.values(), *live)
        if other.id != agent_id and (archived_too or not other.archived)
    )
    return next((other for other in others if name_key(other.name) == name_key(name)), None)
