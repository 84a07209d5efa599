"""Rewinding a dry run, for a tour: its agents' transcripts and its copy of the data.

The turns in between stay on the screen. A real conversation is never rewound.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.data_store import DataStore, scope_of
from chat_app.desk.conversations.running_turns import RunningTurns
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.handoffs.handoffs import HandOffs
from chat_app.engine.transcript import Checkpoint
from chat_app.store import data, threads
from chat_app.store.database import Database
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class Bookmark:
    thread: Thread
    checkpoint: Checkpoint
    data: Mapping[str, str]


@dataclass
class Bookmarks:
    _db: Database
    _data_store: DataStore
    _running: RunningTurns
    _visibility: Visibility
    _hand_offs: HandOffs

    async def take(self, person: Person, workspace: Workspace, thread_id: str) -> Bookmark:
        await self._visibility.own_thread(person, thread_id)
        thread, checkpoint = await self._db.write(transactions.lock_thread, thread_id)
        return Bookmark(thread, checkpoint, await self._data_store.texts(workspace, thread))

    async def go_back_to(self, person: Person, workspace: Workspace, mark: Bookmark) -> None:
        """Does nothing if a card or hand-off was open at the bookmark, since those cannot be reopened."""
        assert mark.thread.dry_run
        if mark.thread.waiting_turn or mark.thread.hand_off:
            return
        now = await self.take(person, workspace, mark.thread.id)
        if now.thread.turn_count == mark.thread.turn_count:
            return
        if now.thread.waiting_turn:
            await self._running.end_waiting_turn(now.thread.id, now.thread.waiting_turn, "withdrawn")
        if now.thread.hand_off:
            await self._hand_offs.take_back(person, now.thread.id)

        def put_back(connection: Connection) -> None:
            thread, _ = transactions.lock_idle_thread(connection, mark.thread.id)
            threads.change(connection, thread.id, mark.checkpoint)
            if changed := {name for name, _ in now.data.items() ^ mark.data.items()}:
                data.write(connection, scope_of(thread), {name: mark.data.get(name) for name in changed})

        await transactions.when_idle(self._db, put_back)
