"""The transactions that change a turn. Each runs on a store thread, and tells the other processes."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from chat_app.desk.errors import Refused
from chat_app.engine.closing import abandon
from chat_app.engine.steps import Step, walk
from chat_app.engine.transcript import Checkpoint
from chat_app.engine.turn import Turn
from chat_app.store import approvals, signals, spending, threads, turns
from chat_app.store.database import Database
from chat_app.store.threads import Thread

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

P = ParamSpec("P")
T = TypeVar("T")


class Busy(Exception):
    """A turn is running in the thread."""


def thread_topic(thread_id: str) -> str:
    return f"thread:{thread_id}"


def inbox_topic(workspace_id: str) -> str:
    return f"inbox:{workspace_id}"


async def when_idle(
    db: Database, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kw: P.kwargs
) -> T:
    """Tries again for as long as the change finds its thread Busy, which a turn's time limit bounds."""
    while True:
        try:
            return await db.write(change, *args, **kw)
        except Busy:
            await asyncio.sleep(0.1)


def lock_thread(connection: Connection, thread_id: str) -> tuple[Thread, Checkpoint]:
    if not (found := threads.lock(connection, thread_id)):
        raise Refused("not_found", "desk.no_thread", thread=thread_id)
    return found


def lock_idle_thread(connection: Connection, thread_id: str) -> tuple[Thread, Checkpoint]:
    thread, checkpoint = lock_thread(connection, thread_id)
    if thread.running_turn:
        raise Busy
    return thread, checkpoint


def save_steps(connection: Connection, process: str, turn: Turn, steps: Sequence[Step]) -> bool:
    """Whether an inbox has changed."""
    turns.save_steps(connection, turn.id, steps)
    if in_inbox := approvals.index(connection, turn, steps):
        signals.emit(connection, process, inbox_topic(turn.workspace))
    return in_inbox


def bill(connection: Connection, thread: Thread, turn: Turn, steps: Iterable[Step]) -> None:
    """Enters their model calls in the ledger, once each. A rehearsal's count only if they cost money."""
    billed = [step for step in steps if step.kind == "model"]
    if thread.rehearsal:
        billed = [s for s in billed if s.totals.cost_basis != "simulated" and "source" not in s.details]
    spending.record(connection, turn, billed)


def close_turn(
    connection: Connection, process: str, thread: Thread, checkpoint: Checkpoint, turn_id: str, code: str
) -> None:
    """Ends the locked thread's waiting turn, or the one that a dead process was running."""
    turn = turns.get(connection, turn_id)
    assert turn
    changed = abandon(turn, checkpoint, code, remembered=turns.began_with(connection, turn_id) is not None)
    save_steps(connection, process, turn, changed)
    bill(connection, thread, turn, walk(turn.steps))
    turns.save(connection, turn, process=None, began_with=None)
    threads.change(connection, thread.id, checkpoint, running_turn=None, waiting_turn=None)
    signals.emit(connection, process, thread_topic(thread.id), turn_id)


async def end_waiting_turn(desk: Desk, thread_id: str, turn_id: str, code: str) -> None:
    """Unless a decision has got there first."""

    def end(connection: Connection) -> bool:
        thread, checkpoint = lock_thread(connection, thread_id)
        if thread.waiting_turn == turn_id:
            close_turn(connection, desk.process, thread, checkpoint, turn_id, code)
        return thread.waiting_turn == turn_id

    if await desk.db.write(end):
        await announce_closed(desk, turn_id)


async def announce_closed(desk: Desk, turn_id: str) -> None:
    """Follows the commit of `close_turn`."""
    if turn := await desk.db.read(turns.get, turn_id):
        desk.running.announce(turn)
        desk.hub.publish(inbox_topic(turn.workspace))
