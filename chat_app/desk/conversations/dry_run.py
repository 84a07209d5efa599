"""A conversation that changes nothing real: a test, a tour or a trial."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from chat_app.engine.recorder import Recorder
from chat_app.engine.specialist import Specialist
from chat_app.engine.turn import Turn
from chat_app.models.protocol import Model
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Agent, Person
from chat_app.workspace.tools.tool import Tool
from chat_app.workspace.workspace import Workspace


@dataclass
class DryRun:
    """Its thread gets a fresh copy of the workspace's data, and notes of its own."""

    models: Callable[[Agent, str, Callable[[], Model]], Model] | None = None
    """Given an agent, a model's name and a way to build that model, returns the model to use instead."""
    tools: Callable[[Agent, Tool], Tool] | None = None
    """Given an agent and one of its tools, returns the tool to use instead."""
    specialists: Callable[[Agent, Specialist], Specialist] | None = None
    """Given an agent that runs elsewhere and the way to consult it, returns the way to use instead."""
    recorder: Recorder | None = None
    stubs: Mapping[str, Any] = field(default_factory=dict)
    """By tool name, the result to return in place of running it, or a ToolError to raise."""
    live_writes: bool = False
    now: datetime | None = None
    """Fixes the clock. Without a time zone, it is in the workspace's."""
    draft: bool = True
    workspace: Workspace | None = None
    """Definitions to use in place of the desk's own."""
    user: Person | None = None
    """The `ctx.user` that tools see, in place of the thread's owner."""
    listed: bool = True
    """False keeps it out of conversation lists and inboxes."""

    def for_turn(self, turn: Turn) -> "DryRun":
        """Overridden by tours, which script their own turns but not the audience's."""
        return self


class DryRuns(dict[str, DryRun]):
    """The dry runs that this process started, by thread id."""

    def of(self, thread: Thread) -> DryRun | None:
        # After a restart its stubs and script are gone, but it must still change nothing real.
        return self.get(thread.id, DryRun()) if thread.dry_run else None
