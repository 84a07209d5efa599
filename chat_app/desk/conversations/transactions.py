"""The transactions that change a turn. Each runs on a database thread, and signals other processes."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from sqlalchemy import Connection

from chat_app.desk.errors import Refused
from chat_app.engine import parked_turns
from chat_app.engine.interruption import abandon, mark_ended
from chat_app.engine.steps import Failure, Step, walk
from chat_app.engine.transcript import Checkpoint
from chat_app.engine.turn import NOTICES, Turn
from chat_app.store import approvals, signals, spending, threads, turns
from chat_app.store.base import decode, encode
from chat_app.store.database import Database
from chat_app.store.threads import Thread
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Agent
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class Paused:
    model: str | None
    """The model override when the turn began."""
    agents: list[dict[str, Any]]
    checkpoint: Checkpoint | None = None
    """The turn's own checkpoint once it is parked. Until then it uses the conversation's."""
    format: Literal[1] = 1

    @staticmethod
    def of(workspace: Workspace, model: str | None, checkpoint: Checkpoint | None) -> Paused:
        return Paused(model, [each.model_dump(mode="json") for each in workspace.agents.values()], checkpoint)

    @staticmethod
    def load(connection: Connection, turn_id: str) -> Paused | None:
        saved = turns.began_with(connection, turn_id)
        return decode(Paused, saved) if saved else None

    def encoded(self) -> str:
        return encode(self)

    def as_it_began(self, workspace: Workspace) -> Workspace:
        agents = {agent["id"]: Agent.model_validate(agent) for agent in self.agents}
        return workspace if agents == workspace.agents else workspace.with_agents(agents)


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
    """Retries while the change raises Busy. A turn's time limit bounds the wait."""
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
    """Returns whether an inbox has changed."""
    turns.save_steps(connection, turn.id, steps)
    if in_inbox := approvals.index(connection, turn, steps):
        signals.emit(connection, process, inbox_topic(turn.workspace))
    return in_inbox


def close_turn(
    connection: Connection, process: str, thread: Thread, checkpoint: Checkpoint, turn_id: str, code: str
) -> None:
    """Ends a waiting turn of the locked thread, or the one that a dead process was running."""
    turn, paused = turns.get(connection, turn_id), Paused.load(connection, turn_id)
    assert turn
    own = paused and paused.checkpoint
    if own:
        parked_turns.prepare_to_resume(turn, own, checkpoint)
    changed = abandon(turn, own or checkpoint, code, remembered=paused is not None)
    save_steps(connection, process, turn, changed)
    spending.record(connection, turn, walk(turn.steps), dry_run=thread.dry_run)
    turns.save(connection, turn, process=None, began_with=None)
    if own:
        deliver_parked_result(connection, process, thread, checkpoint, turn, own)
    waiting = None if thread.waiting_turn == turn_id else thread.waiting_turn
    threads.change(connection, thread.id, checkpoint, running_turn=None, waiting_turn=waiting)
    signals.emit(connection, process, thread_topic(thread.id), turn_id)


def release_orphan(connection: Connection, process: str, thread_id: str, turn_id: str) -> bool:
    """Frees a conversation from a dead process. Returns whether that ended the turn.

    A turn that is still `waiting` was only having a card edited, and keeps the card as it was.
    """
    thread, checkpoint = lock_thread(connection, thread_id)
    turn = turns.get(connection, turn_id)
    if not turn or turn.status != "waiting":
        close_turn(connection, process, thread, checkpoint, turn_id, "interrupted")
        return True
    checks = [step for step in walk(turn.steps) if step.status == "running"]
    for step in checks:
        mark_ended(step, Failure("interrupted", t("turn.check_failed", turn.language)))
    save_steps(connection, process, turn, checks)
    spending.record(connection, turn, walk(turn.steps), dry_run=thread.dry_run)
    turns.save(connection, turn, process=None)
    threads.change(connection, thread.id, running_turn=None)
    signals.emit(connection, process, thread_topic(thread.id), turn_id)
    return False


def park_or_withdraw(connection: Connection, process: str, thread: Thread, checkpoint: Checkpoint) -> None:
    """Lets a new message in: parks the waiting turn if it has cards for staff, or else withdraws it."""
    assert thread.waiting_turn
    turn, paused = turns.get(connection, thread.waiting_turn), Paused.load(connection, thread.waiting_turn)
    assert turn and paused
    if not any(approval.approver for approval in turn.approvals):
        close_turn(connection, process, thread, checkpoint, turn.id, "withdrawn")
        return
    own, withdrawn = parked_turns.park(turn, checkpoint)
    save_steps(connection, process, turn, withdrawn)
    turns.save(connection, turn, began_with=replace(paused, checkpoint=own).encoded())
    threads.change(connection, thread.id, checkpoint, waiting_turn=None)
    signals.emit(connection, process, thread_topic(thread.id), turn.id)


def withdraw_parked_calls(
    connection: Connection, process: str, checkpoint: Checkpoint, withdrawn: Mapping[str, str]
) -> None:
    """Stores what a turn's agents withdrew: `withdrawn` gives each call's parked turn, by step id."""
    for turn_id in dict.fromkeys(withdrawn.values()):
        turn, paused = turns.get(connection, turn_id), Paused.load(connection, turn_id)
        assert turn and paused and paused.checkpoint
        changed = parked_turns.withdraw(turn, paused.checkpoint, checkpoint, withdrawn)
        save_steps(connection, process, turn, changed)
        turns.save(connection, turn, began_with=paused.encoded() if turn.status == "waiting" else None)
        signals.emit(connection, process, thread_topic(turn.thread), turn.id)


def deliver_parked_result(
    connection: Connection, process: str, thread: Thread, checkpoint: Checkpoint, turn: Turn, own: Checkpoint
) -> None:
    """Posts a parked turn's outcome at the end of its conversation, where the person will see it."""
    parked_turns.merge_into_conversation(turn, own, checkpoint)
    if not (turn.status == "waiting" and turn.waits_for_staff):
        answer = f"{t('desk.about_earlier', turn.language)}\n\n{turn.answer}"
        said = {"answer": answer, "sources": turn.sources, "shown": turn.shown}
        add_notice(connection, process, thread, turn.language, **said)


def add_notice(connection: Connection, process: str, thread: Thread, language: str, **said: Any) -> None:
    number = thread.turn_count + 1
    notice = Turn(thread.id, thread.workspace, NOTICES, thread.agent, language, number=number, **said)
    turns.add(connection, replace(notice, status="completed"), None)
    threads.change(connection, thread.id, turn_count=number, updated_at=time.time())
    signals.emit(connection, process, thread_topic(thread.id), notice.id)
