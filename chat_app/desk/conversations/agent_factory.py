"""The models and guardrails for one set of definitions, each built once."""

from __future__ import annotations

from typing import TYPE_CHECKING

from chat_app.abilities.guardrails.build import build_guardrails
from chat_app.engine.guardrail import Guardrail
from chat_app.models.protocol import Model
from chat_app.workspace.definitions import Agent
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk


class AgentFactory:
    def __init__(self, desk: Desk, workspace: Workspace) -> None:
        self._desk = desk
        self._workspace = workspace
        self._models: dict[tuple[str, str], Model] = {}
        self._guardrails: dict[str, list[Guardrail]] = {}

    def model(self, agent: Agent, name: str) -> Model:
        if (agent.id, name) not in self._models:
            self._models[agent.id, name] = self._build(agent, name)
        return self._models[agent.id, name]

    def guardrails(self, agent: Agent) -> list[Guardrail]:
        if agent.id not in self._guardrails:
            self._guardrails[agent.id] = build_guardrails(self._workspace, agent)
        return self._guardrails[agent.id]

    def _build(self, agent: Agent, name: str) -> Model:
        desk, workspace = self._desk, self._workspace
        if name != "offline":
            return desk.providers.model(name, workspace)
        from chat_app.offline.model import OfflineModel

        embedder = desk.toolset.library.embedder(workspace) if workspace.settings.embeddings else None
        return OfflineModel(workspace, agent, pace=desk.pace, embedder=embedder)
