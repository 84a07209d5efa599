"""Builds every use case, and runs the background work. The chat, commands and HTTP API all enter here."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from chat_app.desk.accounts.callers import Callers
from chat_app.desk.accounts.installation import Installation
from chat_app.desk.accounts.logins import Logins
from chat_app.desk.accounts.members import Members
from chat_app.desk.accounts.oidc import SingleSignOn
from chat_app.desk.accounts.own_account import OwnAccount
from chat_app.desk.approvals.decisions import Approvals
from chat_app.desk.approvals.edits import CardEdits
from chat_app.desk.background_jobs import BackgroundJobs
from chat_app.desk.config import Config, Mode
from chat_app.desk.connect.connector import Connector
from chat_app.desk.conversations.admission import Admission
from chat_app.desk.conversations.agent_factory import AgentFactory
from chat_app.desk.conversations.bookmarks import Bookmarks
from chat_app.desk.conversations.data_store import DataStore
from chat_app.desk.conversations.dry_run import DryRuns
from chat_app.desk.conversations.files import Files, StoredFiles
from chat_app.desk.conversations.following import Following
from chat_app.desk.conversations.messages import Messages
from chat_app.desk.conversations.notes import Notes, StoredNotebook
from chat_app.desk.conversations.outside_questions import OutsideQuestions
from chat_app.desk.conversations.running_turns import STOP, RunningTurns
from chat_app.desk.conversations.shared_commits import SharedCommits
from chat_app.desk.conversations.threads import Threads
from chat_app.desk.conversations.toolset import ToolSources
from chat_app.desk.conversations.turn_feed import TurnFeed
from chat_app.desk.conversations.turn_host import TurnHost
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.handoffs.claims import Claims
from chat_app.desk.handoffs.contacts import Contacts
from chat_app.desk.handoffs.handoffs import HandOffs
from chat_app.desk.handoffs.inbox import Inboxes
from chat_app.desk.hub import Hub
from chat_app.desk.review.audit_log import AuditLog
from chat_app.desk.review.fixes.fixes import Fixes
from chat_app.desk.review.masking.masking import Masking
from chat_app.desk.review.overview.invented import InventedMonths
from chat_app.desk.review.overview.overview import Overviews
from chat_app.desk.review.overview.week_counter import WeekCounter
from chat_app.desk.review.privacy import Privacy
from chat_app.desk.review.queue.filing import QueueFiling
from chat_app.desk.review.queue.queue import ReviewQueue
from chat_app.desk.review.search.search import Search
from chat_app.desk.review.summaries.followers import Followers
from chat_app.desk.review.summaries.indexer import Indexer
from chat_app.desk.spending.limits import pay_for_indexing
from chat_app.desk.spending.usage import UsageReports
from chat_app.desk.studio.audiences import Audiences
from chat_app.desk.studio.deletion import Deletions
from chat_app.desk.studio.documents import Documents
from chat_app.desk.studio.drafts import Drafts
from chat_app.desk.studio.releases import Releases
from chat_app.desk.studio.scenarios import StoredScenarios
from chat_app.desk.studio.trials import Trials
from chat_app.desk.studio.write_back import WriteBack
from chat_app.desk.submissions import Submissions
from chat_app.desk.visitors.customer_data import CustomerData
from chat_app.desk.visitors.visitors import Visitors
from chat_app.desk.webhooks.sender import Sender
from chat_app.desk.webhooks.webhooks import Webhooks
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.desk.workspaces.state import WorkspaceState
from chat_app.engine.steps import new_id
from chat_app.models import price_list
from chat_app.store import processes
from chat_app.store.database import Database, StoreUnavailable, database_url
from chat_app.store.schema import migrate
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.models.providers import Providers


class Desk:
    """Each use case is an attribute, as in `desk.threads.rename(person, thread_id, title)`.

    A use case is given only the parts that it needs, never the desk, and can use only those built before it.
    """

    def __init__(self, config: Config, mode: Mode, db: Database) -> None:
        self.config, self.mode, self.db = config, mode, db
        self.process = new_id()
        self._closing = AsyncExitStack()

        # Shared parts.
        self.hub = hub = Hub(self.process)
        self.dry_runs = dry_runs = DryRuns()
        self.definitions = definitions = Definitions(config, mode, db, hub, dry_runs)
        self.visibility = visibility = Visibility(mode, db, definitions)
        self.data_store = data_store = DataStore(db)
        self.toolset = toolset = ToolSources(
            config.cache or config.home / "cache",
            partial(pay_for_indexing, db, capped=not config.scratch),
            files=partial(StoredFiles, db),
            notebook=partial(StoredNotebook, db),
            default_embeddings=config.embeddings,
        )
        self.agent_factory = agent_factory = lru_cache(64)(
            partial(AgentFactory, mode, lambda: self.providers, toolset.library)
        )
        self.running = running = RunningTurns(config, db, hub)
        self.admission = Admission(config, db, running)
        self.followers = followers = Followers()
        new_host = partial(
            TurnHost,
            config,
            db,
            hub,
            SharedCommits(db, self.process),
            dry_runs,
            agent_factory,
            toolset,
            data_store,
        )

        # Accounts and signing in.
        self.callers = callers = Callers(db, definitions)
        self.logins = logins = Logins(db, definitions, callers)
        self.single_sign_on = SingleSignOn(callers, logins)
        self.own_account = OwnAccount(db, callers, logins)
        self.members = Members(db, callers)
        self.installation = Installation(db, callers, logins, self.own_account)
        self.visitors = Visitors(config, mode, db, definitions, callers)
        self.submissions = Submissions(db, self.process)

        # Conversations.
        self.feed = feed = TurnFeed(db, hub, running, visibility)
        self.threads = threads = Threads(
            config, db, hub, dry_runs, definitions, data_store, running, visibility, followers, feed
        )
        self.messages = Messages(config, db, hub, definitions, running, new_host, visibility, threads)
        self.outside_questions = OutsideQuestions(dry_runs, definitions, visibility, threads)
        self.approvals = Approvals(
            config, mode, db, hub, definitions, agent_factory, running, new_host, visibility
        )
        self.card_edits = CardEdits(
            config, db, hub, definitions, running, new_host, visibility, self.approvals
        )
        self.files = Files(config, db, definitions, agent_factory, visibility)
        self.notes = Notes(db, definitions, agent_factory)
        self.hand_offs = HandOffs(mode, db, hub, visibility)
        self.contacts = Contacts(db, hub, definitions, visibility)
        self.claims = Claims(mode, db, hub, definitions, callers)
        self.inbox = Inboxes(db, hub, visibility, self.approvals, threads, self.claims, self.hand_offs)
        self.following = Following(db, hub, running, visibility, feed, self.hand_offs, self.inbox)
        self.bookmarks = Bookmarks(db, data_store, running, visibility, self.hand_offs)
        self.jobs = BackgroundJobs(mode, db, hub, definitions, running, self.claims, followers)

        # Webhooks.
        self.webhook_sender = Sender(db, hub, definitions, callers)
        self.webhooks = Webhooks(db, definitions)

        # Connecting a model.
        self.connector = Connector(config, mode, db, definitions)

        # Reports and privacy.
        self.indexer = Indexer(db, definitions, running, followers)
        self.indexer.follow(QueueFiling(db, toolset.library))
        self.review_queue = ReviewQueue(db, visibility, self.indexer)
        self.indexer.follow(WeekCounter(definitions))
        self.overviews = Overviews(db, definitions, visibility, self.indexer)
        self.invented = InventedMonths(mode, db, definitions, visibility, followers, self.indexer)
        self.search = Search(db, definitions, visibility, self.indexer)
        self.usage = UsageReports(db, definitions)
        self.audit_log = AuditLog(mode, db, definitions, visibility, callers, threads)
        self.masking = Masking(db, definitions, visibility)
        self.privacy = Privacy(db, hub, definitions, visibility, self.notes, threads)
        self.customer_data = CustomerData(db, definitions, self.privacy)

        # The Studio.
        self.audiences = Audiences(mode, db, callers)
        self.drafts = Drafts(config, db, definitions, self.audiences)
        self.deletions = Deletions(definitions)
        self.documents = Documents(db, definitions, toolset.library)
        self.trials = Trials(
            hub,
            dry_runs,
            definitions,
            self.approvals,
            self.messages,
            threads,
            self.hand_offs,
            self.card_edits,
        )
        self.releases = Releases(db, definitions)
        self.stored_scenarios = StoredScenarios(definitions)
        self.write_back = WriteBack(definitions)
        self.fixes = Fixes(db, definitions, self.documents, self.review_queue, self.masking)

        # Short names for what nearly every caller needs.
        self.workspaces, self.workspace, self.person = (
            definitions.workspaces,
            definitions.workspace,
            definitions.person,
        )
        self.add_workspace, self.open_workspace = definitions.add, definitions.open
        self.start_thread, self.watch, self.stop = threads.start, threads.watch, threads.stop
        self.ask, self.send, self.decide = self.messages.ask, self.messages.send, self.approvals.decide

    @classmethod
    @asynccontextmanager
    async def open(cls, config: Config | None = None, mode: Mode | None = None) -> AsyncIterator[Desk]:
        """On a normal exit, waits for running turns. On an exception, stops them."""
        config = config or Config()
        try:
            config.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Refused("invalid", "desk.bad_home", home=config.home, cause=error.strerror) from None
        url = database_url(config.database_url, config.home)
        db = Database(url, durable=not config.scratch, connections=config.database_connections)
        desk = cls(config, mode or Mode(), db)
        async with desk._closing as closing:
            closing.push_async_callback(desk.db.close)
            await desk.db.prepare(migrate)
            await desk.jobs.run_once()
            closing.push_async_callback(desk._leave)
            closing.push_async_callback(desk.toolset.aclose)
            closing.enter_context(desk.hub.listening(STOP, desk.running.stop))
            desk.in_background(desk.jobs.run_forever())
            await desk.db.scrub()
            desk.in_background(desk.db.keep_scrubbed())
            desk.in_background(desk.hub.relay(desk.db))
            desk.in_background(desk.definitions.keep_current())
            desk.in_background(desk.admission.run_forever())
            if not config.scratch:
                closing.enter_context(price_list.kept_in(config.home))
                desk._export_traces()
                closing.push_async_callback(desk.webhook_sender.finish)
                desk.in_background(desk.webhook_sender.run_forever())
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

    async def require_ready(self) -> None:
        """Raises while this process is shutting down, or cannot reach the store.

        Overload is no reason: it would take every replica out of service at once.
        """
        if self.running.draining:
            raise Refused("busy", "desk.busy")
        await self.db.read(lambda connection: connection.scalar(select(1)))

    def _export_traces(self) -> None:
        if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") or os.environ.get(
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"
        ):
            from chat_app.desk.traces import Traces

            traces = Traces()
            self.running.observers.append(traces.export)
            self._closing.push_async_callback(asyncio.to_thread, traces.close)

    async def _leave(self) -> None:
        with suppress(StoreUnavailable):
            await self.db.write(processes.unregister, self.process)


def store_exists(config: Config) -> bool:
    """For commands that only look, since opening a desk would create the store."""
    return bool(config.database_url) or Path(str(database_url(None, config.home).database)).exists()


async def read_state(files: Workspace, config: Config) -> WorkspaceState:
    """The files, with the Studio's edits and versions if the store has this very folder registered."""
    if not store_exists(config):
        return WorkspaceState(files)
    async with Desk.open(config, Mode(local=True)) as desk:
        return await desk.definitions.peek(files)
