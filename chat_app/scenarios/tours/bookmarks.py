"""Putting a tour's conversation back as it was: what its agents remember, and its copy of the data.

The turns in between stay on the screen. Only a rehearsal is ever put back.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from chat_app.desk.access import OWNER
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.data_store import scope_of
from chat_app.desk.desk import Desk
from chat_app.desk.handoffs import handoffs
from chat_app.engine.transcript import Checkpoint
from chat_app.store import data, threads
from chat_app.store.threads import Thread
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class Bookmark:
    thread: Thread
    checkpoint: Checkpoint
    data: Mapping[str, str]


async def bookmark(desk: Desk, workspace: Workspace, thread_id: str) -> Bookmark:
    thread, checkpoint = await desk.db.write(transactions.lock_thread, thread_id)
    return Bookmark(thread, checkpoint, await desk.data_store.texts(workspace, thread))


async def go_back_to(desk: Desk, workspace: Workspace, mark: Bookmark) -> None:
    """A card or a hand-off that was open then cannot be opened again, so such a mark changes nothing."""
    assert mark.thread.dry_run
    if mark.thread.waiting_turn or mark.thread.hand_off:
        return
    now = await bookmark(desk, workspace, mark.thread.id)
    if now.thread.turn_count == mark.thread.turn_count:
        return
    if now.thread.waiting_turn:
        await transactions.end_waiting_turn(desk, now.thread.id, now.thread.waiting_turn, "withdrawn")
    if now.thread.hand_off:
        await handoffs.take_back(desk, OWNER, now.thread.id)

    def put_back(connection: Connection) -> None:
        thread, _ = transactions.lock_idle_thread(connection, mark.thread.id)
        threads.change(connection, thread.id, mark.checkpoint)
        if changed := {name for name, _ in now.data.items() ^ mark.data.items()}:
            data.write(connection, scope_of(thread), {name: mark.data.get(name) for name in changed})

    await transactions.when_idle(desk.db, put_back)
