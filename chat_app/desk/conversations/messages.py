"""Sending a message: claims its conversation in the store, then runs the turn."""

import asyncio
import re
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlalchemy import Connection

from chat_app.desk.config import Config
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.running_turns import RunningTurns
from chat_app.desk.conversations.threads import Threads
from chat_app.desk.conversations.turn_host import NewHost, TurnHost
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.hub import Hub
from chat_app.desk.spending import caps
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine import runner
from chat_app.engine.runner import Incoming
from chat_app.engine.steps import new_id
from chat_app.engine.transcript import Checkpoint
from chat_app.engine.turn import MESSAGE_LIMIT, Turn
from chat_app.store import signals, threads, turns
from chat_app.store.base import storable
from chat_app.store.database import Database
from chat_app.store.threads import Thread
from chat_app.text.catalogue import LANGUAGES, nearest_language, t
from chat_app.text.normalize import fold
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

HISTORY_LIMIT = 1_000_000
"""Characters in the history that a client sends with a message."""
_REQUEST_LENGTH = 2000


@dataclass
class Sent:
    """A message that is being handled. `host` is set once this process has claimed the thread."""

    ended: asyncio.Task[Turn]
    host: asyncio.Future[TurnHost]

    async def accepted(self) -> Turn:
        """Returns once the message is stored, or the turn has ended. Refuses if it could not be stored."""
        either: list[asyncio.Future[Any]] = [self.ended, self.host]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self.host.done():
            host = self.host.result()
            accepted = asyncio.ensure_future(host.accepted.wait())
            try:
                await asyncio.wait([self.ended, accepted], return_when=asyncio.FIRST_COMPLETED)
            finally:
                accepted.cancel()
            if not self.ended.done() and await host.step_writer.try_to_store():
                return host.step_writer.shown()
            turn, stored = await asyncio.shield(self.ended), host.step_writer.shown()
            if turn.error and turn.error.code == "not_saved" and not (stored.message or stored.attachments):
                # Given the turn, the sender would take the message as received, and drop their only copy.
                raise Refused("unavailable", "desk.unavailable")
        return await asyncio.shield(self.ended)


@dataclass
class Messages:
    _config: Config
    _db: Database
    _hub: Hub
    _definitions: Definitions
    _running: RunningTurns
    _new_host: NewHost
    _visibility: Visibility
    _threads: Threads

    async def ask(
        self, person: Person, thread_id: str, message: str | Incoming, *, language: str | None = None
    ) -> Turn:
        """The turn, once it has ended or paused. Cancelling this call does not stop it: `stop` does."""
        sent = self._start(person, thread_id, message, language)
        return self._visibility.visible(person, await asyncio.shield(sent.ended))

    async def send(
        self, person: Person, thread_id: str, message: str | Incoming, *, language: str | None = None
    ) -> Turn:
        """Returns as soon as the message is stored. `watch` shows the rest."""
        sent = self._start(person, thread_id, message, language)
        return self._visibility.visible(person, await sent.accepted())

    def _start(self, person: Person, thread_id: str, message: str | Incoming, language: str | None) -> Sent:
        incoming = Incoming(message) if isinstance(message, str) else message
        check_message(incoming)
        incoming = replace(incoming, text=storable(incoming.text))
        host: asyncio.Future[TurnHost] = asyncio.get_running_loop().create_future()
        return Sent(self._running.spawn(self._turn(person, thread_id, incoming, language, host)), host)

    async def _turn(
        self,
        person: Person,
        thread_id: str,
        incoming: Incoming,
        language: str | None,
        host_ready: asyncio.Future[TurnHost],
    ) -> Turn:
        thread = await self._threads.for_message(person, thread_id)
        workspace = self._definitions.for_thread(thread)
        self._visibility.require_agent(workspace, thread, person)
        language = nearest_language(language, nearest_language(workspace.settings.language))
        turn = Turn(thread.id, workspace.id, person, thread.agent, language, incoming.turn_id or new_id())
        with self._running.claiming(turn.id):
            try:
                thread, checkpoint, turn = await self._db.write_unsynced(
                    self._claim, workspace, turn, incoming
                )
            except transactions.Busy:
                raise Refused("conflict", "desk.still_answering") from None
            if turn.status != "running":
                self._hub.publish(transactions.thread_topic(thread.id), turn.id)
                return turn
            if thread.waiting_turn:
                await self._running.announce_closed(thread.waiting_turn)
            host = self._new_host(thread, turn, workspace, self._config.model)
            host_ready.set_result(host)
            answer = partial(runner.run_turn, incoming=incoming, asks_for_a_person=_asks_for_a_person)
            act = partial(runner.record_for_operator, incoming=incoming) if thread.hand_off else answer
            return await self._running.perform(host, checkpoint, act)

    def _claim(
        self, connection: Connection, workspace: Workspace, turn: Turn, incoming: Incoming
    ) -> tuple[Thread, Checkpoint, Turn]:
        thread, checkpoint = transactions.lock_idle_thread(connection, turn.thread)
        if not self._config.scratch:
            turn = replace(turn, network=caps.count_message(connection, workspace, turn.person))
            texts = (incoming.text, *(each.text for each in incoming.earlier))
            size = sum(len(text.encode(errors="replace")) for text in texts)
            caps.count_bytes(connection, workspace, turn.person, size)
        turn = replace(turn, number=thread.turn_count + 1)
        counted = {"turn_count": turn.number, "updated_at": time.time()}
        signals.emit(connection, self._hub.process, transactions.thread_topic(thread.id), turn.id)
        if thread.waiting_turn and _only_agrees(incoming.text) and not incoming.attachments:
            waiting = turns.get(connection, thread.waiting_turn)
            assert waiting
            pointer = t(
                "desk.waiting_for_role" if waiting.waits_for_staff else "desk.use_the_card", turn.language
            )
            turn = replace(turn, status="completed", message=incoming.text, answer=pointer)
            turns.add(connection, turn, None)
            threads.change(connection, thread.id, None, **counted)
            return thread, checkpoint, replace(turn, status="waiting", points_to=waiting.approvals)
        if thread.waiting_turn:
            transactions.park_or_withdraw(connection, self._hub.process, thread, checkpoint)
        turns.add(connection, turn, self._hub.process)
        threads.change(connection, thread.id, None, running_turn=turn.id, **counted)
        return thread, checkpoint, turn


def check_message(incoming: Incoming) -> None:
    if not incoming.text.strip() and not incoming.attachments:
        raise Refused("invalid", "desk.empty_message")
    for length, limit in (
        (len(incoming.text), MESSAGE_LIMIT),
        (max((len(each.text) for each in incoming.earlier), default=0), MESSAGE_LIMIT),
        (sum(len(each.text) for each in incoming.earlier), HISTORY_LIMIT),
    ):
        if length > limit:
            raise Refused("invalid", "desk.too_long", length=length, limit=limit)


def _asks_for_a_person(text: str) -> bool:
    from chat_app.offline.routing.hand_off import asks_for_a_person

    return asks_for_a_person(text[:_REQUEST_LENGTH])


def _only_agrees(text: str) -> bool:
    """Whether it is only "yes, go ahead" or similar. That approves nothing, but keeps the cards open."""
    if len(text) > 120:
        return False
    assent, filler = (
        {fold(word) for language in LANGUAGES for word in t(key, language).split()}
        for key in ("desk.words_of_assent", "desk.words_around_assent")
    )
    # Chinese has no spaces, so its words are looked for inside a run of characters.
    chinese = sorted((word for word in assent | filler if word > "\u2e80"), key=len, reverse=True)
    words = set(re.findall("|".join([*chinese, r"[a-z0-9']+", r"\w"]), fold(text).replace("’", "'")))
    return bool(words & assent) and words <= assent | filler
