"""The one way in. The chat, the commands, the HTTP API and the tests all enter here."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from chat_app.desk import background_jobs
from chat_app.desk.access import Member
from chat_app.desk.approvals import decisions
from chat_app.desk.config import Config
from chat_app.desk.conversations import messages, threads
from chat_app.desk.conversations.agent_factory import AgentFactory
from chat_app.desk.conversations.data_store import DataStore
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.conversations.running_turns import STOP, RunningTurns
from chat_app.desk.conversations.toolset import Toolset
from chat_app.desk.conversations.visibility import visible
from chat_app.desk.errors import Refused
from chat_app.desk.hub import Hub
from chat_app.desk.workspaces import definitions
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine.runner import Incoming
from chat_app.engine.steps import new_id
from chat_app.engine.turn import Turn
from chat_app.store import processes
from chat_app.store.database import Database, StoreUnavailable, database_url
from chat_app.store.schema import migrate
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.models.providers import Providers


class Desk:
    def __init__(self, config: Config, db: Database) -> None:
        self.config = config
        self.db = db
        self.process = new_id()
        self.local = True
        """Whether this is local mode, where nobody signs in and everyone may read the prompts."""
        self.run_by_author = False
        """Whether messages come from a command or program that holds the workspace's files, not the web."""
        self.pace = 0.0
        self.workspaces: dict[str, Workspace] = {}
        self.changed_seeds: dict[str, list[str]] = {}
        """By workspace, the files in data/ that have changed since they seeded `ctx.data`."""
        self.dry_runs: dict[str, DryRun] = {}
        self.just_started: WeakValueDictionary[str, Thread] = WeakValueDictionary()
        """Threads whose first message need not wait for the store to say whose they are."""
        self.observers: list[Callable[[Turn], None]] = []
        """Called with each turn as it ends or pauses."""
        self.hub = Hub(self.process)
        self.running = RunningTurns(self)
        self.data_store = DataStore(db)
        self.definitions = Definitions(self)
        self.toolset = Toolset(self)
        self.agent_factory: Callable[[Workspace], AgentFactory] = lru_cache(64)(
            lambda workspace: AgentFactory(self, workspace)
        )
        self._closing = AsyncExitStack()

    @classmethod
    @asynccontextmanager
    async def open(cls, config: Config | None = None) -> AsyncIterator[Desk]:
        """Leaving it lets running turns finish; leaving it by an exception stops them."""
        config = config or Config()
        try:
            config.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Refused("invalid", "desk.bad_home", home=config.home, cause=error.strerror) from None
        desk = cls(
            config, Database(database_url(config.database_url, config.home), durable=not config.scratch)
        )
        async with desk._closing as closing:
            closing.push_async_callback(desk.db.close)
            await desk.db.prepare(migrate)
            await background_jobs.run_once(desk)
            closing.push_async_callback(desk._leave)
            closing.push_async_callback(desk.toolset.aclose)
            closing.enter_context(desk.hub.listening(STOP, desk.running.stop))
            desk.in_background(background_jobs.run_forever(desk))
            await desk.db.scrub()
            desk.in_background(desk.db.keep_scrubbed())
            desk.in_background(desk.hub.relay(desk.db))
            desk.in_background(desk.definitions.keep_current())
            if not config.scratch:
                desk._export_traces()
            try:
                yield desk
            except BaseException:
                await desk.running.drain(stop=True)
                raise
            await desk.running.drain()

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        """Runs until the desk closes."""
        task = asyncio.create_task(work)
        self._closing.push_async_callback(asyncio.wait, [task])
        self._closing.callback(task.cancel)

    @cached_property
    def providers(self) -> Providers:
        from chat_app.models.providers import Providers

        providers = Providers(self.config.model_timeout)
        self._closing.push_async_callback(providers.aclose)
        return providers

    async def add_workspace(self, source: Path | Workspace) -> Workspace:
        """A folder is loaded and checked first. Raises WorkspaceError with every mistake in it."""
        return await self.definitions.add(source)

    async def open_workspace(self, workspace_id: str) -> Workspace:
        """From the folder on record, for a command that was given only a thread or an approval."""
        known = self.workspaces.get(workspace_id)
        return known or await self.add_workspace(await definitions.folder_of(self.db, workspace_id))

    def workspace(self, workspace_id: str) -> Workspace:
        if workspace_id not in self.workspaces:
            raise Refused("not_found", "desk.no_workspace", workspace=workspace_id)
        return self.workspaces[workspace_id]

    def person(self, workspace_id: str, person_id: str | None = None) -> Person:
        """One of the workspace's `people`; by default, the first."""
        workspace = self.workspace(workspace_id)
        people = workspace.settings.people
        if person_id is not None and person_id not in people:
            raise Refused("not_found", "desk.no_person", person=person_id, people=", ".join(people))
        person = workspace.default_person if person_id is None else people[person_id]
        return Member(workspace=workspace_id, **vars(person))

    def dry_run_of(self, thread: Thread) -> DryRun | None:
        # After a restart its stubs and script are gone, but it still changes nothing real.
        return self.dry_runs.get(thread.id, DryRun()) if thread.dry_run else None

    start_thread = messages.start_thread

    async def ask(
        self, person: Person, thread_id: str, message: str | Incoming, *, language: str | None = None
    ) -> Turn:
        """The turn, once it has ended or paused. Cancelling this call does not stop it: `stop` does."""
        sent = messages.send(self, person, thread_id, message, language)
        return visible(self, person, await asyncio.shield(sent.ended))

    async def send(
        self, person: Person, thread_id: str, message: str | Incoming, *, language: str | None = None
    ) -> Turn:
        """Returns as soon as the message is stored. `watch` shows the rest."""
        return visible(
            self, person, await messages.send(self, person, thread_id, message, language).accepted()
        )

    async def decide(
        self, person: Person, approval_id: str, approve: bool, reason: str | None = None
    ) -> Turn:
        work = self.running.spawn(decisions.decide(self, person, approval_id, approve, reason))
        return visible(self, person, await asyncio.shield(work))

    def watch(self, person: Person, thread_id: str) -> AsyncGenerator[Turn]:
        return threads.watch(self, person, thread_id)

    async def stop(self, person: Person, thread_id: str) -> None:
        await threads.stop(self, person, thread_id)

    def _export_traces(self) -> None:
        if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") or os.environ.get(
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"
        ):
            from chat_app.desk.traces import Traces

            traces = Traces()
            self.observers.append(traces.export)
            self._closing.push_async_callback(asyncio.to_thread, traces.close)

    async def _leave(self) -> None:
        with suppress(StoreUnavailable):
            await self.db.write(processes.leave, self.process)
