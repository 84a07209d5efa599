"""Stored agents in which "a, b" was taken as one item get the two that were meant."""

import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

from chat_app.workspace.yaml.lists import split_items

revision = "0006"
down_revision = "0005"

_edits = sa.table("agent_edits", *map(sa.column, ("workspace", "agent", "definition", "original")))
_versions = sa.table("versions", *map(sa.column, ("workspace", "agent", "number", "definition")))


def upgrade() -> None:
    connection = op.get_bind()
    typed: dict[tuple[str, str], set[str]] = {}
    for workspace, agent, definition, original in connection.execute(sa.select(_edits)).all():
        own = typed[workspace, agent] = _all_phrases(definition) - _all_phrases(original or "{}")
        row = sa.update(_edits).filter_by(workspace=workspace, agent=agent)
        connection.execute(
            row.values(definition=_split(definition, own), original=original and _split(original, set()))
        )
    for workspace, agent, number, definition in connection.execute(sa.select(_versions)).all():
        row = sa.update(_versions).filter_by(workspace=workspace, agent=agent, number=number)
        connection.execute(row.values(definition=_split(definition, typed.get((workspace, agent), set()))))


def _split(definition: str, typed_in_studio: set[str]) -> str:
    """A phrase that a file gave as one of several had its comma on purpose."""
    agent = json.loads(definition)
    names = [agent.get("audience"), agent.get("fallback_models")]
    names += [use.get(key) for use in agent.get("mcp", ()) for key in ("tools", "no_approval")]
    for items in names:
        if isinstance(items, list):
            items[:] = [part for item in items for part in _parts(item)]
    for items in _phrases(agent):
        cut = {*items} if len(items) == 1 else typed_in_studio
        items[:] = [part for item in items for part in (_parts(item) if item in cut else [item])]
    return definition if agent == json.loads(definition) else json.dumps(agent, separators=(",", ":"))


def _parts(item: str) -> list[str]:
    return parts if len(parts := split_items(item)) > 1 else [item]


def _phrases(agent: dict[str, Any]) -> Iterator[list[str]]:
    for row in (*agent.get("guardrails", ()), *agent.get("collaborators", ())):
        yield from (row.get(key, []) for key in ("terms", "allowed", "refused", "keywords"))


def _all_phrases(definition: str) -> set[str]:
    return {item for items in _phrases(json.loads(definition)) for item in items}
