"""A loaded workspace."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chat_app.workspace.definitions import Agent, Person, WorkspaceSettings
from chat_app.workspace.mistakes import Mistake
from chat_app.workspace.tools import Tool


@dataclass(frozen=True, eq=False)
class Workspace:
    id: str
    folder: Path
    settings: WorkspaceSettings
    """With `title` and `people` filled in: there is always at least one person."""
    agents: Mapping[str, Agent]
    tools: Mapping[str, Tool] = field(default_factory=dict)
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    """The plain functions of tools.py: custom guardrails and `on_hand_off`."""
    seeds: Mapping[str, str] = field(default_factory=dict)
    """The JSON text of each file in data/."""
    env: Mapping[str, str] = field(default_factory=dict)
    """`.env` under the process's environment."""
    warnings: Sequence[Mistake] = ()

    @property
    def default_person(self) -> Person:
        return next(iter(self.settings.people.values()))
