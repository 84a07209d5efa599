"""Sends stored deliveries. Each webhook has its own task, so a slow receiver delays only itself."""

import asyncio
import logging
import random
import time
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from math import inf

from sqlalchemy import Connection

from chat_app.desk.accounts.callers import Callers
from chat_app.desk.hub import Hub
from chat_app.desk.webhooks import events, request
from chat_app.desk.webhooks.request import Outcome
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store import webhooks as stored
from chat_app.store.database import Database, StoreUnavailable, with_retries
from chat_app.store.webhooks import Delivery, Receiver
from chat_app.workspace.webhooks import Webhook

log = logging.getLogger(__name__)

_MINUTE, _HOUR = 60, 3600
RETRY_SECONDS = (5, _MINUTE, 5 * _MINUTE, 30 * _MINUTE, *(hours * _HOUR for hours in (2, 5, 10, 14, 20, 24)))
CLAIM_SECONDS = 2 * request.TIMEOUT_SECONDS
EXIT_SECONDS = 5
_LOOK_SECONDS = 1
_OVERLOADED = (429, 502, 504)
_GONE = Outcome("not sent, since this address has answered 410 Gone", 410)

_Key = tuple[str, str]
"""A workspace's id and a webhook's name."""


class Sender:
    def __init__(self, db: Database, hub: Hub, definitions: Definitions, callers: Callers) -> None:
        self._db = db
        self._hub = hub
        self._definitions = definitions
        self._callers = callers
        self._tasks: dict[_Key, asyncio.Task[None]] = {}
        self.listening_at = "http://127.0.0.1:8000"
        """Where links lead if FRONTDESK_PUBLIC_URL is not set."""

    async def run_forever(self) -> None:
        """Reads the store only after a signal, when the webhooks change, or when a retry is due."""
        known: dict[_Key, Webhook] = {}
        due_at = inf
        with self._hub.subscribe(stored.TOPIC) as signals:
            while True:
                signalled = await signals.next(min(_LOOK_SECONDS, max(0, due_at - time.time())))
                if signalled or due_at <= time.time() or known != self._webhooks():
                    known = self._webhooks()
                    try:
                        due_at = await self._start_those_due()
                    except StoreUnavailable:
                        due_at = time.time() + _LOOK_SECONDS

    async def finish(self) -> None:
        """Sends what is due before the process exits, as a command has no later chance. The rest is kept."""
        deadline = time.monotonic() + EXIT_SECONDS
        try:
            with suppress(StoreUnavailable):
                await self._start_those_due()
                while self._tasks and (left := deadline - time.monotonic()) > 0:
                    await asyncio.wait(self._tasks.values(), timeout=left, return_when="FIRST_COMPLETED")
                    await self._start_those_due()
        finally:
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    def _webhooks(self) -> dict[_Key, Webhook]:
        return {
            (workspace.id, name): webhook
            for workspace in self._definitions.workspaces.values()
            for name, webhook in workspace.settings.webhooks.items()
        }

    async def _start_those_due(self) -> float:
        """Returns when the next is due."""
        if not (webhooks := self._webhooks()):
            return inf
        found = await self._db.read(stored.next_due, {workspace for workspace, _ in webhooks})
        idle = {key: at for key, at in found.items() if key in webhooks and key not in self._tasks}
        for key, at in idle.items():
            if at <= time.time():
                self._tasks[key] = asyncio.create_task(self._send_all(key))
        return min((at for key, at in idle.items() if key not in self._tasks), default=inf)

    async def _send_all(self, key: _Key) -> None:
        try:
            while (webhook := self._webhooks().get(key)) and (
                delivery := await self._db.write(stored.claim, *key, CLAIM_SECONDS)
            ):
                await self._send(delivery, webhook)
        except Exception as error:
            log.warning("Webhooks could not be sent; trying again: %s", error)
            await asyncio.sleep(_LOOK_SECONDS)
        finally:
            del self._tasks[key]
            self._hub.publish(stored.TOPIC)

    async def _send(self, delivery: Delivery, webhook: Webhook) -> None:
        receiver = await self._db.read(stored.receiver, delivery.workspace, delivery.webhook)
        address = str(self._callers.settings.public_url or self.listening_at).rstrip("/")
        body = events.body_of(delivery, webhook, address)
        secrets = webhook.secrets(self._definitions.workspace(delivery.workspace).env)
        try:
            gone = is_gone(receiver, webhook)
            outcome = _GONE if gone else await request.post(webhook.url, secrets, delivery.id, body)
        except asyncio.CancelledError:
            await self._db.write(_hand_over, delivery)
            raise
        await with_retries(lambda: self._db.write(_settle, delivery, webhook, outcome))
        if outcome.error and not gone:
            facts = {"workspace": delivery.workspace, "delivery": delivery.id, "attempt": delivery.attempts}
            log.warning('The webhook "%s" failed: %s', delivery.webhook, outcome.error, extra=facts)


def is_gone(receiver: Receiver, webhook: Webhook) -> bool:
    return receiver.gone_address == _hashed(webhook.url)


def _hashed(url: str) -> str:
    return sha256(url.encode(errors="replace")).hexdigest()


def _hand_over(connection: Connection, delivery: Delivery) -> None:
    stored.settle(connection, delivery, due_at=0, attempts=delivery.attempts - 1)
    stored.wake_senders(connection)


def _settle(connection: Connection, delivery: Delivery, webhook: Webhook, outcome: Outcome) -> None:
    if not outcome.error:
        stored.settle(connection, delivery, state="delivered")
        return
    now, receiver = time.time(), stored.receiver(connection, delivery.workspace, delivery.webhook)
    backoff = RETRY_SECONDS[min(delivery.attempts, len(RETRY_SECONDS)) - 1] * random.uniform(0.9, 1.1)
    asked = min(outcome.retry_after or 0, RETRY_SECONDS[-1])
    if outcome.status == 410:
        stored.save_receiver(connection, replace(receiver, gone_address=_hashed(webhook.url)))
    elif asked or outcome.status in _OVERLOADED:
        pause = asked or min(backoff, _MINUTE)
        stored.save_receiver(connection, replace(receiver, paused_until=now + pause))
    if outcome.status == 410 or delivery.attempts > len(RETRY_SECONDS):
        stored.settle(connection, delivery, state="failed", error=outcome.error)
    else:
        stored.settle(connection, delivery, due_at=now + max(backoff, asked), error=outcome.error)
        stored.wake_senders(connection)  # This process may be gone by then.
