"""Runs this process's turns. A turn continues even if the caller that started it disconnects."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

from sqlalchemy import Connection

from chat_app.desk.config import Config
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.transactions import Paused
from chat_app.desk.conversations.turn_host import TurnHost
from chat_app.desk.errors import Refused
from chat_app.desk.handoffs import creation
from chat_app.desk.hub import Hub
from chat_app.desk.logs import CURRENT_TURN
from chat_app.desk.visitors import merges
from chat_app.desk.webhooks import events
from chat_app.engine.host import NotSaved
from chat_app.engine.run import TurnContext
from chat_app.engine.steps import Failure, walk
from chat_app.engine.transcript import Checkpoint
from chat_app.engine.turn import Turn
from chat_app.store import signals, spending, threads, turns
from chat_app.store.database import Database, StoreUnavailable, with_retries
from chat_app.text.catalogue import t

log = logging.getLogger(__name__)
T = TypeVar("T")

STOP = "stop"
"""Publishing a turn's id on this topic stops the turn, in whichever process runs it."""
DRAINED = "drained"
"""Published when this process is shutting down, and its last turn has ended."""


class RunningTurns:
    def __init__(self, config: Config, db: Database, hub: Hub) -> None:
        self._config = config
        self._db = db
        self._hub = hub
        self._tasks: set[asyncio.Task[Any]] = set()
        self._admitted: set[asyncio.Task[Any] | None] = set()
        """The tasks that hold a place for a turn which they have yet to spawn."""
        self._claims: list[str] = []
        self._stop_early: set[str] = set()
        self.hosts: dict[str, TurnHost] = {}
        self.draining = self.drained = False
        self.observers: list[Callable[[Turn], None]] = []
        """Called with each turn as it ends or pauses."""

    @property
    def count(self) -> int:
        return len(self._tasks) + len(self._admitted)

    def hold_place(self, task: asyncio.Task[Any] | None) -> None:
        """The task's next `spawn` cannot be refused, and counts as a turn from now."""
        self._admitted.add(task)

    def release_place(self, task: asyncio.Task[Any] | None) -> None:
        self._admitted.discard(task)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Refuses at once at the ceiling of turns, or when shutting down, unless the caller has a place."""
        if (caller := asyncio.current_task()) in self._admitted:
            self.release_place(caller)
        elif self.draining or len(self._tasks) >= self._config.max_turns:
            work.close()
            raise Refused("busy", "desk.busy")
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    @contextmanager
    def claiming(self, turn_id: str) -> Iterator[None]:
        """Hold it for as long as the store may list the turn as ours, or it is ended as an orphan."""
        self._claims.append(turn_id)
        try:
            yield
        finally:
            self._claims.remove(turn_id)
            self._stop_early.discard(turn_id)

    def has(self, turn_id: str) -> bool:
        return turn_id in self._claims

    def stop(self, turn_id: str, _: object = None) -> None:
        if (host := self.hosts.get(turn_id)) and host.task:
            host.task.cancel()
        elif self.has(turn_id):
            self._stop_early.add(turn_id)

    async def drain(self, *, stop: bool = False) -> None:
        """Takes no new turns, and waits for those that are running or admitted."""
        self.draining = True
        if stop:
            self._admitted.clear()
            for turn_id in list(self._claims):
                self.stop(turn_id)
        while self._admitted:
            await asyncio.sleep(0.05)
        if self._tasks:
            await asyncio.wait(self._tasks)
        self.drained = True
        self._hub.publish(DRAINED)

    async def perform(
        self,
        host: TurnHost,
        checkpoint: Checkpoint,
        act: Callable[[TurnContext], Awaitable[None]],
        *,
        parked: bool = False,
    ) -> Turn:
        """Runs `act`, then stores how the turn ended.

        The checkpoint is the conversation's, unless the turn is `parked`: it waited for staff while the
        conversation went on, and has its own.
        """
        turn = host.turn
        context = TurnContext(turn, host.workspace, checkpoint, host, host.run_config)

        async def work() -> None:
            # Set here, since a task that is cancelled before it starts could not end its turn.
            host.task = asyncio.current_task()
            if turn.id in self._stop_early:
                self.stop(turn.id)
            await act(context)

        self.hosts[turn.id] = host
        host.step_writer.streams.share_with(len(self.hosts))
        CURRENT_TURN.set(turn.id)
        self._hub.publish(transactions.thread_topic(turn.thread), turn.id)
        try:
            await asyncio.create_task(work())
            await self._finish(host, context, parked)
        except (NotSaved, StoreUnavailable):
            failure = Failure("not_saved", t("turn.not_saved", turn.language))
            turn = replace(turn, status="failed", answer=failure.message, error=failure)
        finally:
            del self.hosts[turn.id]
            host.step_writer.streams.close()
        for turn_id in set(context.withdrawn.values()):
            with suppress(StoreUnavailable):
                await self.announce_closed(turn_id)
        self.announce(turn)
        if parked:
            self._hub.publish(transactions.thread_topic(turn.thread))  # A notice follows it.
        return turn

    def announce(self, turn: Turn) -> None:
        """Tells watchers and observers that the turn has ended or paused."""
        self._hub.publish(transactions.thread_topic(turn.thread), turn.id, turn)
        _log_ending(turn)
        for observe in self.observers:
            observe(turn)

    async def end_waiting_turn(self, thread_id: str, turn_id: str, code: str) -> bool:
        """False if a decision came first, or if another turn is running in the conversation."""

        def end(connection: Connection) -> bool:
            thread, checkpoint = transactions.lock_thread(connection, thread_id)
            turn = turns.get(connection, turn_id)
            if thread.running_turn or not turn or turn.status != "waiting":
                return False
            transactions.close_turn(connection, self._hub.process, thread, checkpoint, turn_id, code)
            return True

        if ended := await self._db.write(end):
            await self.announce_closed(turn_id)
        return ended

    async def announce_closed(self, turn_id: str) -> None:
        """Call it after `close_turn` or `park_or_withdraw` has committed."""
        if turn := await self._db.read(turns.get, turn_id):
            self.announce(turn)
            self._hub.publish(transactions.thread_topic(turn.thread))  # A notice may follow it.
            self._hub.publish(transactions.inbox_topic(turn.workspace))

    async def _finish(self, host: TurnHost, context: TurnContext, parked: bool) -> None:
        turn = host.turn
        paused = None
        if turn.status == "waiting":
            turn.answer = t(
                "desk.waiting_for_role" if turn.waits_for_staff else "desk.waiting", turn.language
            )
            paused = Paused.of(host.workspace, host.model_override, context.checkpoint if parked else None)
        opening = turn.status == "handed_off" and bool(turn.answer) and not host.thread.hand_off
        hand_off = await with_retries(lambda: creation.prepare_hand_off(self._db, turn)) if opening else None

        def save(connection: Connection) -> None:
            spending.record(connection, turn, walk(turn.steps), dry_run=host.thread.dry_run)
            turns.save(connection, turn, process=None, began_with=paused and paused.encoded())
            checkpoint, waiting = context.checkpoint, turn.id if paused else None
            transactions.withdraw_parked_calls(connection, self._hub.process, checkpoint, context.withdrawn)
            if parked:
                thread, checkpoint = transactions.lock_thread(connection, turn.thread)
                if hand_off and thread.waiting_turn:
                    transactions.park_or_withdraw(connection, self._hub.process, thread, checkpoint)
                transactions.deliver_parked_result(
                    connection, self._hub.process, thread, checkpoint, turn, context.checkpoint
                )
                waiting = None if hand_off else thread.waiting_turn
            ended = {"running_turn": None, "waiting_turn": waiting, "updated_at": time.time()}
            threads.change(connection, turn.thread, checkpoint, **ended)
            if hand_off:
                creation.open_hand_off(connection, self._hub.process, host.thread, hand_off)
            person = merges.after_turn(connection, turn)
            if hand_off:
                events.hand_off_created(connection, host.workspace, host.thread, person, hand_off)
            if paused:
                events.approvals_requested(
                    connection, host.workspace, host.thread, replace(turn, person=person)
                )
            signals.emit(connection, self._hub.process, transactions.thread_topic(turn.thread), turn.id)

        host.step_writer.also(save, durable=True)
        await host.step_writer.stored()
        if hand_off:
            await creation.announce_hand_off(self._hub, host, context, hand_off)


def _log_ending(turn: Turn) -> None:
    if log.isEnabledFor(logging.INFO):
        facts = {
            "turn": turn.id,
            "conversation": turn.thread,
            "workspace": turn.workspace,
            "status": turn.status,
        }
        log.info("Turn %s", turn.status, extra=facts | {"seconds": turn.seconds} | turn.totals.to_json())
