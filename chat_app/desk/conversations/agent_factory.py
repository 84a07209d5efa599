"""The models and guardrails for one set of definitions, each built once."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from chat_app.abilities.guardrails.build import build_guardrails
from chat_app.abilities.knowledge.library import Library
from chat_app.desk.config import Mode
from chat_app.engine.guardrail import Guardrail
from chat_app.models.protocol import Model
from chat_app.workspace.definitions import Agent
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.models.providers import Providers


class AgentFactory:
    """`providers` is a function, so that the HTTP client is imported only when an agent needs it."""

    def __init__(
        self,
        mode: Mode,
        providers: Callable[[], Providers],
        library: Library,
        workspace: Workspace,
    ) -> None:
        self._mode = mode
        self._providers = providers
        self._library = library
        self._workspace = workspace
        self._models: dict[tuple[str, str], Model] = {}
        self._guardrails: dict[str, list[Guardrail]] = {}

    def model(self, agent: Agent, name: str) -> Model:
        if (agent.id, name) not in self._models:
            self._models[agent.id, name] = self._build(agent, name)
        return self._models[agent.id, name]

    def guardrails(self, agent: Agent) -> list[Guardrail]:
        if agent.id not in self._guardrails:
            embedder = partial(self._library.embedder, self._workspace)
            self._guardrails[agent.id] = build_guardrails(self._workspace, agent, embedder)
        return self._guardrails[agent.id]

    def _build(self, agent: Agent, name: str) -> Model:
        workspace = self._workspace
        if name != "offline":
            return self._providers().model(name, workspace)
        from chat_app.offline.model import OfflineModel

        embedder = self._library.embedder(workspace)
        search = partial(self._library.search, workspace)
        return OfflineModel(workspace, agent, pace=self._mode.pace, embedder=embedder, search=search)


AgentFactories = Callable[[Workspace], AgentFactory]
