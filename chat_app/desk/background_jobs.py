"""Background jobs: close the turns of dead processes, expire approvals and claims, delete old data."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from chat_app.desk.accounts.names import GUEST, VISITOR
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.running_turns import RunningTurns
from chat_app.desk.errors import Refused
from chat_app.desk.handoffs.claims import Claims
from chat_app.desk.hub import Hub
from chat_app.desk.review.summaries.followers import Followers
from chat_app.desk.visitors import merges
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store import (
    approvals,
    guest_merges,
    networks,
    notes,
    privacy,
    processes,
    sign_in_attempts,
    signals,
    spending,
    summaries,
    thread_lists,
    threads,
    turns,
    webhooks,
)
from chat_app.store.database import Database

log = logging.getLogger(__name__)

_INTERVAL_SECONDS = 3
_DAY = 24 * 3600
_EXPIRED_AT_ONCE = 50


@dataclass
class BackgroundJobs:
    _db: Database
    _hub: Hub
    _definitions: Definitions
    _running: RunningTurns
    _claims: Claims
    _followers: Followers

    async def run_forever(self) -> None:
        # Apart, since deleting can take minutes, and a process that misses its heartbeats counts as dead.
        await asyncio.gather(self._keep_expiring(), self._keep_house())

    async def run_once(self) -> None:
        await self.delete_expired()
        await self._tidy(trust_silence=True)

    async def delete_expired(self) -> None:
        """Conversations past `keep_days`, in short transactions, so that chats can write between them."""
        for workspace_id, since in self._kept_since().items():
            if await self._db.read(threads.any_idle, workspace_id, since):
                async with self._db.scrubbing_once():
                    while await self._db.write_unsynced(_delete_idle, workspace_id, since, self._followers):
                        pass

    def _kept_since(self) -> dict[str, float]:
        days = {id: each.settings.keep_days for id, each in self._definitions.workspaces.items()}
        return {id: time.time() - kept * _DAY for id, kept in days.items() if kept}

    async def _keep_expiring(self) -> None:
        while True:
            await asyncio.sleep(_INTERVAL_SECONDS)
            try:
                await self.delete_expired()
            except Exception as error:
                log.warning("Deleting old conversations failed; it will run again: %s", error)

    async def _keep_house(self) -> None:
        connected_since = time.monotonic()
        while True:
            await asyncio.sleep(_INTERVAL_SECONDS)
            began = time.monotonic()
            try:
                await self._tidy(trust_silence=began - connected_since > 3 * _INTERVAL_SECONDS)
            except Exception as error:
                log.warning("Housekeeping failed; it will run again: %s", error)
                connected_since = time.monotonic()
            if time.monotonic() - began > _INTERVAL_SECONDS:
                connected_since = time.monotonic()

    async def _tidy(self, *, trust_silence: bool) -> None:
        await self._db.write_unsynced(_heartbeat_and_prune, self._hub.process, self._kept_since())
        alive: dict[str, bool] = {}
        for turn_id, thread_id, process in await self._db.read(turns.running):
            if process not in alive:
                alive[process] = await self._db.read(processes.is_alive, process, trust_silence=trust_silence)
            if not (self._running.has(turn_id) if process == self._hub.process else alive[process]):
                await self._end_orphan(turn_id, thread_id, process)
        for card in await self._db.read(approvals.overdue, time.time()):
            with suppress(Refused):  # Deleted meanwhile.
                await self._running.end_waiting_turn(card.thread_id, card.turn_id, "expired")
        for merge in await self._db.read(guest_merges.unfinished):
            await self._db.write(merges.resume, merge)
        for workspace_id in list(self._definitions.workspaces):
            await self._claims.release_lapsed(workspace_id)

    async def _end_orphan(self, turn_id: str, thread_id: str, process: str) -> None:
        def end(connection: Connection) -> bool:
            if not turns.hold(connection, turn_id, process) or (
                process == self._hub.process and self._running.has(turn_id)
            ):
                return False
            return transactions.release_orphan(connection, self._hub.process, thread_id, turn_id)

        if await self._db.write(end):
            log.warning("A turn was left running, and has been ended", extra={"turn": turn_id})
            await self._running.announce_closed(turn_id)


def _heartbeat_and_prune(connection: Connection, process: str, kept_since: dict[str, float]) -> None:
    now = time.time()
    processes.heartbeat(connection, process)
    signals.prune(connection, now)
    spending.prune(connection, now)
    webhooks.prune(connection, now)
    networks.prune(connection, now)
    sign_in_attempts.prune(connection, now)
    privacy.finish_erasures(connection, now)
    for workspace, since in kept_since.items():
        notes.remove_abandoned(connection, workspace, (GUEST, VISITOR), since)


def _delete_idle(connection: Connection, workspace: str, since: float, followers: Followers) -> bool:
    """Returns whether there were any."""
    summaries.lock(connection)
    idle = threads.lock_idle(connection, workspace, since, _EXPIRED_AT_ONCE)
    followers.remove_threads(connection, workspace, [thread.id for thread in idle])
    for owner in {thread.owner for thread in idle}:
        thread_lists.announce_thread_list(connection, workspace, owner)
    return bool(idle)
