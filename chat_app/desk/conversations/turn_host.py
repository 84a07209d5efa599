"""The engine's `Host` for one turn: gives it models, tools, data and limits, and stores its steps."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace

from sqlalchemy import Connection

from chat_app.abilities.remote.specialist import RemoteSpecialist
from chat_app.desk.config import Config
from chat_app.desk.conversations.agent_factory import AgentFactories
from chat_app.desk.conversations.data_store import DataStore
from chat_app.desk.conversations.dry_run import DryRun, DryRuns
from chat_app.desk.conversations.shared_commits import SharedCommits
from chat_app.desk.conversations.step_writer import StepWriter
from chat_app.desk.conversations.toolset import ToolSources
from chat_app.desk.hub import Hub
from chat_app.desk.spending.limits import turn_limits
from chat_app.engine.data import Data
from chat_app.engine.guardrail import Guardrail
from chat_app.engine.host import NotSaved
from chat_app.engine.run import RunConfig
from chat_app.engine.specialist import Specialist
from chat_app.engine.spending import SpendLimit
from chat_app.engine.steps import Step
from chat_app.engine.tool_source import ToolListing, ToolScope
from chat_app.engine.turn import Turn
from chat_app.models.endpoints import model_of
from chat_app.models.protocol import Model
from chat_app.store import threads, turns
from chat_app.store.base import storable
from chat_app.store.database import Database, StoreUnavailable, with_retries
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Agent
from chat_app.workspace.workspace import Workspace

log = logging.getLogger(__name__)

TITLE_LENGTH = 80


@contextmanager
def _needing_the_store() -> Iterator[None]:
    try:
        yield
    except StoreUnavailable as error:
        log.error("The store stayed away: %s", error)
        raise NotSaved from error


class TurnHost:
    def __init__(
        self,
        config: Config,
        db: Database,
        hub: Hub,
        shared_commits: SharedCommits,
        dry_runs: DryRuns,
        agent_factory: AgentFactories,
        toolset: ToolSources,
        data_store: DataStore,
        thread: Thread,
        turn: Turn,
        workspace: Workspace,
        model_override: str | None,
    ) -> None:
        self._config = config
        self._toolset = toolset
        self._data_store = data_store
        self.thread = thread
        self.turn = turn
        self.workspace = workspace
        self.model_override = model_override
        dry_run = dry_runs.of(thread)
        self.dry_run: DryRun | None = dry_run and dry_run.for_turn(turn)
        self.step_writer = StepWriter(db, hub, shared_commits, turn)
        self._limits = (
            []
            if config.scratch
            else turn_limits(db, workspace, turn, self.step_writer.also, dry_run=thread.dry_run)
        )
        self.accepted = asyncio.Event()
        self.task: asyncio.Task[None] | None = None
        """The engine's work, which Stop cancels."""
        self._agent_factory = agent_factory(workspace)
        self._dry_run_models: dict[tuple[str, str], Model] = {}

    @property
    def run_config(self) -> RunConfig:
        specialists = {
            id: self._specialist(agent) for id, agent in self.workspace.agents.items() if agent.remote
        }
        config = RunConfig(self._config.retries, specialists=specialists)
        if (dry_run := self.dry_run) is None:
            return config
        return replace(
            config,
            now=dry_run.now,
            stubs=dry_run.stubs,
            live_writes=dry_run.live_writes,
            user=dry_run.user,
            recorder=dry_run.recorder,
        )

    def _specialist(self, agent: Agent) -> Specialist:
        specialist = RemoteSpecialist(self.workspace, agent)
        wrap = self.dry_run.specialists if self.dry_run else None
        return wrap(agent, specialist) if wrap else specialist

    def model(self, agent: Agent, name: str | None = None) -> Model:
        if name is None or (name not in agent.fallback_models and self.model_override):
            name = model_of(agent, self.workspace, self.model_override)
        if not (self.dry_run and self.dry_run.models):
            return self._agent_factory.model(agent, name)
        if (key := (agent.id, name)) not in self._dry_run_models:
            self._dry_run_models[key] = self.dry_run.models(
                agent, name, lambda: self._agent_factory.model(agent, key[1])
            )
        return self._dry_run_models[key]

    def guardrails(self, agent: Agent) -> Sequence[Guardrail]:
        return self._agent_factory.guardrails(agent)

    async def list_tools(self, agent: Agent) -> Sequence[ToolListing]:
        recorder = self.dry_run.recorder if self.dry_run else None
        scope = ToolScope(
            self.workspace, agent, self.turn, self.guardrails, bool(self.thread.dry_run), recorder
        )
        with _needing_the_store():
            listings = await with_retries(lambda: self._toolset.list_tools(scope))
        if not (self.dry_run and (instead := self.dry_run.tools)):
            return listings
        return [replace(each, tools=[instead(agent, tool) for tool in each.tools]) for each in listings]

    def spend_limits(self) -> Sequence[SpendLimit]:
        return self._limits

    @asynccontextmanager
    async def data(self, *, writing: bool = False) -> AsyncIterator[Data]:
        data_store = self._data_store
        with _needing_the_store():
            if writing:
                async with data_store.held(self.thread, self.turn.id, self.step_writer):
                    yield Data(await data_store.texts(self.workspace, self.thread))
            else:
                yield Data(await data_store.texts(self.workspace, self.thread))

    def accept(self) -> None:
        accepted = replace(self.turn, steps=[], shown=[])

        def save(connection: Connection) -> None:
            if not self.thread.title:
                title = " ".join(storable(accepted.message).split())[:TITLE_LENGTH]
                threads.change(connection, self.thread.id, title=title)
            turns.save(connection, accepted)

        self.step_writer.also(save, durable=True)
        self.accepted.set()

    def report(self, step: Step, changed: Data | None = None) -> None:
        self.step_writer.report(step)
        if changed is not None:
            self._data_store.commit(self.thread, self.step_writer, changed)

    async def stored(self) -> None:
        await self.step_writer.stored()

    def stream(self, step_id: str | None, text: Callable[[], str] | None) -> None:
        self.step_writer.streams.update(step_id, text)


NewHost = Callable[[Thread, Turn, Workspace, str | None], TurnHost]
"""TurnHost, with the arguments that are the same for every turn already given."""
