"""What is stored with a turn that waits for an approval, so that any process can resume it."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlalchemy import Connection

from chat_app.engine.transcript import Checkpoint
from chat_app.store import turns
from chat_app.store.base import decode, encode
from chat_app.workspace.definitions import Agent
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class Paused:
    model: str | None
    """The model that overrode every agent's when it began."""
    agents: list[dict[str, Any]]
    checkpoint: Checkpoint | None = None
    """Its own, once it is parked. Until then it has the conversation's."""
    format: Literal[1] = 1

    @staticmethod
    def of(workspace: Workspace, model: str | None, checkpoint: Checkpoint | None) -> "Paused":
        return Paused(model, [each.model_dump(mode="json") for each in workspace.agents.values()], checkpoint)

    @staticmethod
    def load(connection: Connection, turn_id: str) -> "Paused | None":
        saved = turns.began_with(connection, turn_id)
        return decode(Paused, saved) if saved else None

    def encoded(self) -> str:
        return encode(self)

    def as_it_began(self, workspace: Workspace) -> Workspace:
        agents = {agent["id"]: Agent.model_validate(agent) for agent in self.agents}
        return workspace if agents == workspace.agents else replace(workspace, agents=agents)
