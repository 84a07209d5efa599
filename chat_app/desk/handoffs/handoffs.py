"""Passing a conversation to a person: the inbox, claiming, replying, and handing it back."""

import time
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.config import Mode
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.hub import Hub
from chat_app.desk.shared_reads import SharedReads
from chat_app.engine.transcript import note
from chat_app.engine.turn import MESSAGE_LIMIT, Turn
from chat_app.models.protocol import Message
from chat_app.store import audit, signals, threads, turns
from chat_app.store import handoffs as stored
from chat_app.store.base import storable
from chat_app.store.database import Database
from chat_app.store.handoffs import HandOff
from chat_app.store.threads import Thread
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Person

PRESENT_SECONDS = 45
"""An operator counts as present for this long after `mark_present`."""


@dataclass
class HandOffs:
    _mode: Mode
    _db: Database
    _hub: Hub
    _visibility: Visibility

    async def open_to(self, operator: Person, workspace_id: str) -> list[HandOff]:
        """Oldest first: those that wait, and those that this operator has claimed."""
        access.require_role(operator, workspace_id, "operator")
        found = await self._db.read(stored.still_open, workspace_id, with_tours=self._mode.local)
        return [each for each in found if each.operator in (None, operator.id)]

    async def mark_present(self, operator: Person, workspace_id: str) -> None:
        access.require_role(operator, workspace_id, "operator")
        await self._db.write(stored.mark_present, workspace_id, operator.id)

    async def anyone_present(self, workspace_id: str) -> bool:
        return await self._db.read(any_operator_present, workspace_id)

    async def current(self, person: Person, thread_id: str) -> HandOff | None:
        thread = await self._visibility.readable_thread(person, thread_id, logged=False)
        return await self._db.read(stored.get, thread.hand_off) if thread.hand_off else None

    async def waiting_ahead(self, hand_off: HandOff) -> int:
        """How many conversations have waited longer for an operator."""
        return bisect_left(await self._queues.get(hand_off.workspace) or [], hand_off.created_at)

    @cached_property
    def _queues(self) -> SharedReads[str, list[float]]:
        """Shared, since everyone who waits asks again every few seconds."""
        return SharedReads(
            self._db,
            lambda connection, ids: {id: stored.queue_times(connection, id, self._mode.local) for id in ids},
        )

    async def claim(self, operator: Person, thread_id: str) -> None:
        def change(connection: Connection) -> Thread:
            thread, _ = transactions.lock_thread(connection, thread_id)
            self._claim(connection, operator, thread)
            return thread

        notify(self._hub, await self._db.write(change))

    def _claim(self, connection: Connection, operator: Person, thread: Thread) -> HandOff:
        hand_off = _for_operator(connection, operator, thread)
        if hand_off.operator is None:
            stored.assign(connection, hand_off.id, operator.id, operator.name)
            record(connection, self._hub.process, thread, operator.id, "claimed")
        return hand_off

    async def reply(self, operator: Person, thread_id: str, text: str, key: str = "") -> Turn:
        """Adds an operator's message to a conversation, and claims it if nobody has.

        Safe to repeat: the same text with the same `key` gives the first result, even once the operator has
        let the conversation go. With no key, a repeat of the last message is ignored.
        """
        if not text.strip():
            raise Refused("invalid", "desk.empty_message")
        if len(text) > MESSAGE_LIMIT:
            raise Refused("invalid", "desk.too_long", length=len(text), limit=MESSAGE_LIMIT)

        def change(connection: Connection) -> tuple[Thread, Turn]:
            thread, checkpoint = transactions.lock_idle_thread(connection, thread_id)
            turn = Turn(thread.id, thread.workspace, operator, thread.agent, number=thread.turn_count + 1)
            turn.status, turn.answer, turn.operator = "handed_off", storable(text), operator.name
            if key:
                turn.id = sha256(ascii((thread.id, operator.id, key, text)).encode()).hexdigest()[:24]
                if sent := turns.get(connection, turn.id):
                    return thread, sent
            hand_off = self._claim(connection, operator, thread)
            if not key and (sent := _repeated(connection, turn)):
                return thread, sent
            turns.add(connection, turn, None)
            stored.change(connection, hand_off.id, attended_at=time.time())
            said = note(f"{operator.name}, a human operator, told the person: {turn.answer}")
            checkpoint.transcript(thread.agent).messages.append(said)
            threads.change(connection, thread.id, checkpoint, turn_count=turn.number, updated_at=time.time())
            signals.emit(connection, self._hub.process, transactions.thread_topic(thread.id), turn.id)
            return thread, turn

        thread, turn = await transactions.when_idle(self._db, change)
        notify(self._hub, thread)
        self._hub.publish(transactions.thread_topic(thread_id), turn.id, turn)
        return turn

    async def hand_back(self, operator: Person, thread_id: str) -> None:
        def change(connection: Connection) -> Thread:
            _for_operator(connection, operator, transactions.lock_thread(connection, thread_id)[0])
            thread = _close(connection, self._hub.process, thread_id, operator, "handed_back")
            asked = turns.last_by(connection, thread.id, thread.owner)
            language = asked.language if asked else "en"
            transactions.add_notice(
                connection, self._hub.process, thread, language, answer=t("desk.handed_back", language)
            )
            return thread

        notify(self._hub, await transactions.when_idle(self._db, change))

    async def take_back(self, person: Person, thread_id: str) -> None:
        """The person leaves the hand-off and returns to the assistant."""
        await self._visibility.own_thread(person, thread_id)
        notify(
            self._hub,
            await transactions.when_idle(
                self._db, _close, self._hub.process, thread_id, person, "taken_back"
            ),
        )


def _repeated(connection: Connection, reply: Turn) -> Turn | None:
    last = turns.of_thread(connection, reply.thread, reply.number - 1)[-1]
    return last if (last.person.id, last.answer) == (reply.person.id, reply.answer) else None


def _close(connection: Connection, process: str, thread_id: str, actor: Person, state: str) -> Thread:
    thread, checkpoint = transactions.lock_idle_thread(connection, thread_id)
    if not thread.hand_off:
        raise Refused("conflict", "desk.not_handed_off")
    stored.change(connection, thread.hand_off, state=state)
    back = note("The conversation is back with you.")
    checkpoint.transcript(thread.agent).messages += [back, Message("assistant", "Noted.")]
    threads.change(connection, thread.id, checkpoint, hand_off=None)
    record(connection, process, thread, actor.id, state)
    return thread


def _for_operator(connection: Connection, operator: Person, thread: Thread) -> HandOff:
    if not access.has_role(operator, thread.workspace, "operator"):
        raise Refused("not_found", "desk.no_thread", thread=thread.id)
    if not (hand_off := stored.get(connection, thread.hand_off)):
        raise Refused("conflict", "desk.not_handed_off")
    if hand_off.operator not in (None, operator.id):
        raise Refused("conflict", "desk.claimed_by", name=hand_off.operator_name)
    return hand_off


def record(connection: Connection, process: str, thread: Thread, actor: str, action: str) -> None:
    if not thread.dry_run:
        audit.record(connection, thread.workspace, actor, action, thread.id)
    signals.emit(connection, process, transactions.inbox_topic(thread.workspace))
    signals.emit(connection, process, transactions.thread_topic(thread.id))


def notify(hub: Hub, thread: Thread) -> None:
    hub.publish(transactions.inbox_topic(thread.workspace))
    hub.publish(transactions.thread_topic(thread.id))


def any_operator_present(connection: Connection, workspace_id: str) -> bool:
    return stored.anyone_present(connection, workspace_id, time.time() - PRESENT_SECONDS)
