"""A loaded workspace."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from chat_app.workspace.connected_model import ConnectedModel
from chat_app.workspace.definitions import Agent, Person, WorkspaceSettings
from chat_app.workspace.mistakes import KeyPath, Mistake
from chat_app.workspace.openapi.tools import ApiTools, listed_tools
from chat_app.workspace.tools.tool import Tool
from chat_app.workspace.yaml.document import YamlFile

REMOVED_LIST = ".removed"
"""In a base's folder of uploads: the documents of `knowledge/` that the Studio removed, one a line."""


@dataclass(frozen=True, eq=False)
class Workspace:
    id: str
    folder: Path
    settings: WorkspaceSettings
    """With `title` and `people` filled in: there is always at least one person."""
    agents: Mapping[str, Agent]
    tools: Mapping[str, Tool] = field(default_factory=dict)
    """By the name that an agent lists: `find_order` of tools.py, or `shop.getOrder` of an API."""
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    """The plain functions of tools.py: custom guardrails and `on_hand_off`."""
    seeds: Mapping[str, str] = field(default_factory=dict)
    """The JSON text of each file in data/."""
    env: Mapping[str, str] = field(default_factory=dict)
    """The variables of `.env`, overridden by the process's environment."""
    warnings: Sequence[Mistake] = ()
    sources: Mapping[str | None, YamlFile] = field(default_factory=dict)
    """Each agent's file by its id, and workspace.yaml under None."""
    uploads: Path | None = None
    """The local copy of the Studio's documents: a folder for each base, which overrides `knowledge/`."""
    staged: Path | None = None
    """Documents that are only being tried, laid out as `uploads`. Only a candidate has any."""
    connected: ConnectedModel | None = None
    """The model that was connected in the chat. Always None where people sign in."""
    deleted: Mapping[str, str] = field(default_factory=dict)
    """The names of the agents that were deleted in the Studio, by id."""
    stored_scenarios: Mapping[str, str] = field(default_factory=dict)
    """The YAML of the scenarios that were made in the browser, by name."""
    apis: Mapping[str, ApiTools] = field(default_factory=dict)
    _folder_cache: dict[str, list[str]] = field(default_factory=dict, init=False, repr=False)

    @property
    def default_person(self) -> Person:
        return next(iter(self.settings.people.values()))

    @property
    def default_model(self) -> str:
        """For the agents that name none."""
        connected = self.connected
        return connected.name if connected and connected.replaces_stand_in else self.settings.model

    @cached_property
    def tools_by_name(self) -> dict[str, Tool]:
        """By the name that models, steps and scenarios know. Of two APIs' tools with one name, the first."""
        found: dict[str, Tool] = {}
        for tool in self.tools.values():
            found.setdefault(tool.name, tool)
        return found

    def tools_of(self, agent: Agent) -> dict[str, Tool]:
        """Those that it lists, by the name that its model knows."""
        return {tool.name: tool for name in agent.tools if (tool := self.tools.get(name))}

    def with_agents(self, agents: Mapping[str, Agent]) -> "Workspace":
        """A draft or a published version may list an API's operation that no file does."""
        unknown = (name for agent in agents.values() for name in agent.tools if name not in self.tools)
        more = listed_tools(self.apis, unknown)
        return replace(self, agents=agents, tools={**self.tools, **more} if more else self.tools)

    def with_named_models_only(self) -> "Workspace":
        """With the stand-in where a connected model replaced it, so that nothing is spent unasked."""
        if not (self.connected and self.connected.replaces_stand_in):
            return self
        return replace(self, connected=replace(self.connected, replaces_stand_in=False))

    def mistake(
        self,
        agent_id: str | None,
        path: KeyPath,
        problem: str,
        fix: str = "",
        code: str = "",
        subject: str = "",
    ) -> Mistake:
        """A mistake at a key of an agent's file, or of workspace.yaml when `agent_id` is None."""
        if file := self.sources.get(agent_id):
            return file.mistake(path, problem, fix, code, subject)
        return Mistake(f"{agent_id or 'workspace'}.yaml", None, problem, fix, "", path, code, subject)

    def folders_in(self, kind: str) -> list[str]:
        """The names of its knowledge bases (`knowledge`) or its skills (`skills`)."""
        if kind not in self._folder_cache:
            self._folder_cache[kind] = self._list_folders(kind)
        return self._folder_cache[kind]

    def _list_folders(self, kind: str) -> list[str]:
        parents = [self.folder / kind, *((self.uploads, self.staged) if kind == "knowledge" else ())]
        found = [path for parent in parents if parent and parent.is_dir() for path in parent.iterdir()]
        return sorted({path.name for path in found if path.is_dir() and not path.name.startswith(".")})
