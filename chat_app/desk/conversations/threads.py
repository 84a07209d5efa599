"""A person's conversations: starting, listing, reading, watching, stopping, rating and deleting them."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from chat_app.desk import access
from chat_app.desk.config import Config
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.data_store import DataStore
from chat_app.desk.conversations.dry_run import DryRun, DryRuns
from chat_app.desk.conversations.running_turns import STOP, RunningTurns
from chat_app.desk.conversations.turn_feed import TurnFeed, Who
from chat_app.desk.conversations.turn_host import TITLE_LENGTH
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.hub import Hub, Subscription
from chat_app.desk.review.summaries.followers import Followers
from chat_app.desk.spending import caps
from chat_app.desk.webhooks import events
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine.steps import new_id
from chat_app.engine.turn import Turn
from chat_app.store import data, signals, summaries, thread_lists, turns
from chat_app.store import threads as stored
from chat_app.store.base import storable
from chat_app.store.database import Database
from chat_app.store.thread_activity import Activity, activity
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person

COMMENT_LENGTH = 2000


@dataclass
class Threads:
    _config: Config
    _db: Database
    _hub: Hub
    _dry_runs: DryRuns
    _definitions: Definitions
    _data_store: DataStore
    _running: RunningTurns
    _visibility: Visibility
    _followers: Followers
    _feed: TurnFeed
    _just_started: WeakValueDictionary[str, Thread] = field(default_factory=WeakValueDictionary)

    async def start(
        self,
        person: Person,
        workspace_id: str,
        *,
        agent: str | None = None,
        draft: bool = False,
        dry_run: DryRun | None = None,
        id: str | None = None,
        author: Person | None = None,
    ) -> Thread:
        """Drafts answer only if `author` (by default, the person) is a builder."""
        if not access.belongs(person, workspace_id):
            raise Refused("not_found", "desk.no_workspace", workspace=workspace_id)
        if draft:
            access.require_role(author or person, workspace_id, "builder")
        draft = dry_run.draft if dry_run else draft
        workspace = (dry_run and dry_run.workspace) or self._definitions.in_force(workspace_id, draft=draft)
        agent = agent or workspace.settings.entry
        thread = Thread(
            storable(id or new_id()),
            workspace_id,
            person.id,
            agent,
            draft=draft,
            dry_run=bool(dry_run),
            listed=not dry_run or dry_run.listed,
        )

        self._visibility.require_agent(workspace, thread, person)

        def add(connection: Connection) -> None:
            if not self._config.scratch:
                caps.count_request(connection, workspace, person)
            stored.add(connection, thread)
            if dry_run:
                data.add_dry_run(connection, thread.id)

        try:
            await self._db.write_unsynced(add)
        except IntegrityError:
            raise Refused("conflict", "desk.thread_exists", thread=thread.id) from None
        if dry_run:
            self._dry_runs[thread.id] = dry_run
        self._just_started[thread.id] = thread
        return thread

    async def for_message(self, person: Person, thread_id: str) -> Thread:
        """The person's own thread. A first message saves a query, since the thread is still in memory."""
        thread = self._just_started.pop(thread_id, None)
        if thread and access.owns(person, thread):
            return thread
        return await self._visibility.own_thread(person, thread_id)

    async def list_own(
        self,
        person: Person,
        workspace_id: str | None = None,
        *,
        search: str = "",
        before: str | None = None,
        limit: int = 50,
    ) -> list[Thread]:
        """Their own, newest first. `before` is the id of the last thread on the previous page."""
        if isinstance(person, access.Member):
            workspace_id = workspace_id or person.workspace
        if workspace_id and not access.belongs(person, workspace_id):
            return []
        return await self._db.read(stored.recent, person.id, workspace_id, search, before, limit)

    async def page_of_own(
        self, person: Person, workspace_id: str, *, search: str, after: tuple[float, str] | None, limit: int
    ) -> list[Activity]:
        """As `list_own`, but `after` is a time and an id, so that its thread may have changed or gone."""
        if not access.belongs(person, workspace_id):
            return []
        found = await self._db.read(stored.older_than, person.id, workspace_id, search, after, limit)
        return await self._db.read(activity, found)

    async def read_whole(self, person: Person, thread_id: str) -> tuple[Activity, list[Turn]]:
        found = await self.read_turns(person, thread_id)
        return (await self._db.read(activity, [await self.get(person, thread_id)]))[0], found

    async def workspace_of(self, thread_id: str) -> str:
        """Lets a caller find the person's role, which depends on the workspace."""
        if not (thread := await self._db.read(stored.get, thread_id)):
            raise Refused("not_found", "desk.no_thread", thread=thread_id)
        return thread.workspace

    async def workspace_of_turn(self, turn_id: str) -> str:
        if not (workspace := await self._db.read(turns.workspace_of, turn_id)):
            raise Refused("not_found", "desk.no_turn", turn=turn_id)
        return workspace

    async def own_thread_of_turn(self, person: Person, turn_id: str) -> Thread:
        turn = await self._db.read(turns.get, turn_id)
        try:
            return await self._visibility.own_thread(person, turn.thread if turn else "")
        except Refused:
            raise Refused("not_found", "desk.no_turn", turn=turn_id) from None

    async def get(self, person: Person, thread_id: str) -> Thread:
        return await self._visibility.readable_thread(person, thread_id, logged=False)

    async def read_turns(self, person: Person, thread_id: str, *, from_number: int = 1) -> list[Turn]:
        await self._visibility.readable_thread(person, thread_id)
        found = await self._db.read(turns.of_thread, thread_id, from_number)
        return [self._visibility.visible(person, self._feed.live(turn.id) or turn) for turn in found]

    async def read_turn(self, person: Person, turn_id: str) -> Turn:
        turn = self._feed.live(turn_id) or await self._db.read(turns.get, turn_id)
        try:
            await self._visibility.readable_thread(person, turn.thread if turn else "")
        except Refused:
            raise Refused("not_found", "desk.no_turn", turn=turn_id) from None
        assert turn
        return self._visibility.visible(person, turn)

    async def read_data(self, person: Person, thread_id: str) -> dict[str, Any]:
        """The thread's `ctx.data`. Only an admin may read the real data; a dry run has its own copy."""
        thread = await self._visibility.own_thread(person, thread_id)
        if not thread.dry_run:
            access.require_role(person, thread.workspace, "admin")
        return await self._data_store.values(self._definitions.for_thread(thread), thread)

    def watch(
        self, person: Person, thread_id: str, from_number: int | None = None, *, who: Who | None = None
    ) -> AsyncGenerator[Turn]:
        return self._feed.watch(person, thread_id, from_number, who=who)

    async def stop(self, person: Person, thread_id: str) -> None:
        """Cancels the running turn, in whichever process, or withdraws the waiting turn's cards."""
        thread = await self._visibility.own_thread(person, thread_id)
        while await self._card_is_being_edited(thread):
            await asyncio.sleep(0.1)
            thread = await self._visibility.own_thread(person, thread_id)
        if thread.running_turn and self._running.has(thread.running_turn):
            self._running.stop(thread.running_turn)
        elif thread.running_turn:
            await self._db.write(signals.emit, self._hub.process, STOP, thread.running_turn)
        elif thread.waiting_turn:
            await self._running.end_waiting_turn(thread.id, thread.waiting_turn, "stopped")

    async def _card_is_being_edited(self, thread: Thread) -> bool:
        """An edit holds the conversation for its waiting turn, and has no task to cancel."""
        if not thread.running_turn or thread.running_turn in self._running.hosts:
            return False
        turn = await self._db.read(turns.get, thread.running_turn)
        return turn is not None and turn.status == "waiting"

    async def rename(self, person: Person, thread_id: str, title: str) -> None:
        thread = await self._visibility.own_thread(person, thread_id)
        if not (title := " ".join(storable(title).split())):
            raise Refused("invalid", "desk.empty_title")

        def retitle(connection: Connection) -> None:
            stored.change(connection, thread_id, title=title[: 3 * TITLE_LENGTH])
            thread_lists.announce_thread_list(connection, thread.workspace, thread.owner)

        await self._db.write(retitle)

    def list_changes(self, person: Person, workspace_id: str) -> AbstractContextManager[Subscription]:
        """Notifies when one of the person's conversations is renamed or deleted, in any process."""
        return self._hub.subscribe(thread_lists.thread_list_topic(workspace_id, person.id))

    async def rate(
        self, person: Person, turn_id: str, rating: int | None, comment: str | None = None
    ) -> None:
        """1 for helpful, 0 for not, None to take a rating back."""
        thread = await self.own_thread_of_turn(person, turn_id)
        if rating not in (0, 1, None):
            raise Refused("invalid", "desk.bad_rating")
        if comment and len(comment) > COMMENT_LENGTH:
            raise Refused("invalid", "desk.too_long", length=len(comment), limit=COMMENT_LENGTH)

        def save(connection: Connection) -> None:
            turns.rate(connection, turn_id, rating, comment)
            if rating == 0 and (workspace := self._definitions.workspaces.get(thread.workspace)):
                events.rated_down(connection, workspace, thread, person, turn_id, comment)

        await self._db.write(save)

    async def delete(self, person: Person, thread_id: str) -> None:
        def remove(connection: Connection) -> Thread:
            summaries.lock(connection)
            thread, _ = transactions.lock_idle_thread(connection, thread_id)
            self._followers.remove_threads(connection, thread.workspace, [thread_id])
            thread_lists.announce_thread_list(connection, thread.workspace, thread.owner)
            signals.emit(connection, self._hub.process, transactions.inbox_topic(thread.workspace))
            return thread

        await self.stop(person, thread_id)
        thread = await transactions.when_idle(self._db, remove)
        self._dry_runs.pop(thread_id, None)
        self._just_started.pop(thread_id, None)
        self._hub.publish(transactions.inbox_topic(thread.workspace))
