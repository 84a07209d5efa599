"""What the `team` fixture gives: a workspace's agents, for scenarios written in Python."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal
from anyio.to_thread import run_sync

from chat_app.desk.access import OWNER
from chat_app.desk.config import Config
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.desk import Desk
from chat_app.engine.runner import Incoming
from chat_app.engine.turn import Approval, Turn
from chat_app.models.protocol import Model
from chat_app.scenarios.scratch import scratch_desk
from chat_app.workspace.definitions import Agent
from chat_app.workspace.folders import find_workspace
from chat_app.workspace.loader import load_workspace
from chat_app.workspace.workspace import Workspace

T = TypeVar("T")


@dataclass
class TrialTeam:
    """Its desk has an event loop of its own, so it works under whichever plugin runs the test."""

    workspace: Workspace
    _desk: Desk
    _portal: BlockingPortal
    stubs: dict[str, Any] = field(default_factory=dict)
    """By tool, the result that stands in for running it, or a ToolError to raise."""
    _model: Model | None = None
    _threads: dict[tuple[str, str | None], str] = field(default_factory=dict)
    _last: str | None = None

    async def ask(
        self,
        message: str,
        *,
        model: Model | None = None,
        person: str | None = None,
        agent: str | None = None,
        shows_forms: bool = False,
    ) -> Turn:
        """Continues this person's conversation with this agent. `model` answers for every agent."""
        self._model = model

        async def ask() -> Turn:
            speaker = self._desk.person(self.workspace.id, person)
            self._last = await self._thread(person, agent)
            return await self._desk.ask(speaker, self._last, Incoming(message, shows_forms=shows_forms))

        return await self._on_desk_loop(ask)

    async def decide(
        self,
        approval: Approval | str,
        approve: bool,
        *,
        reason: str | None = None,
        model: Model | None = None,
    ) -> Turn:
        """As an administrator, and by default with the model of the last message."""
        self._model = model or self._model
        card = approval if isinstance(approval, str) else approval.id
        return await self._on_desk_loop(lambda: self._desk.decide(OWNER, card, approve, reason))

    async def edit(self, approval: Approval | str, changes: Mapping[str, Any]) -> Turn:
        """Changes arguments on an open card. Decide the new one, in the turn that this returns."""
        card = approval if isinstance(approval, str) else approval.id
        return await self._on_desk_loop(lambda: self._desk.card_edits.edit(OWNER, card, changes))

    async def data(self) -> dict[str, Any]:
        """The last conversation's copy of `ctx.data`."""

        async def read() -> dict[str, Any]:
            return await self._desk.threads.read_data(OWNER, self._last or await self._thread(None, None))

        return await self._on_desk_loop(read)

    async def _thread(self, person: str | None, agent: str | None) -> str:
        speaker = self._desk.person(self.workspace.id, person)
        if (speaker.id, agent) not in self._threads:
            dry_run = DryRun(models=self._model_for, stubs=self.stubs, workspace=self.workspace)
            thread = await self._desk.start_thread(speaker, self.workspace.id, agent=agent, dry_run=dry_run)
            self._threads[speaker.id, agent] = thread.id
        return self._threads[speaker.id, agent]

    def _model_for(self, agent: Agent, name: str, build: Callable[[], Model]) -> Model:
        return self._model or self._desk.agent_factory(self.workspace).model(
            agent, self._desk.config.model or name
        )

    async def _on_desk_loop(self, work: Callable[[], Awaitable[T]]) -> T:
        return await run_sync(self._portal.call, work)


@contextmanager
def trial_team(name_or_folder: str, model: str | None = None) -> Iterator[TrialTeam]:
    """With no model named the stand-in answers, so that a test never spends money by accident."""
    workspace = load_workspace(find_workspace(name_or_folder))
    opening = scratch_desk(workspace, Config(model=model or "offline"))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(opening) as desk:
        portal.call(desk.toolset.library.prepare_once, workspace)
        yield TrialTeam(workspace, desk, portal)
