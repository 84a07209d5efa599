"""Background jobs: close the turns of dead processes, expire approvals and claims, delete old data.

Every process looks for dead ones, since only a neighbour on the same machine can tell at once. The rest is
done by one of the processes that serve the same workspaces. It is all safe to do twice, so that one is chosen
without a lock.
"""

import asyncio
import json
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256

from sqlalchemy import Connection

from chat_app.desk.accounts.names import GUEST, VISITOR
from chat_app.desk.config import Mode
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
    _mode: Mode
    _db: Database
    _hub: Hub
    _definitions: Definitions
    _running: RunningTurns
    _claims: Claims
    _followers: Followers
    _deleting_is_due: asyncio.Event = field(default_factory=asyncio.Event)

    async def run_forever(self) -> None:
        # Apart, since deleting can take minutes, and a process that misses its heartbeats counts as dead.
        await asyncio.gather(self._keep_expiring(), self._keep_house())

    async def run_once(self) -> None:
        await self.delete_expired()
        await self._beat_and_end_orphans(trust_silence=True)
        await self._tidy()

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
            await self._deleting_is_due.wait()
            self._deleting_is_due.clear()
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
                await self._beat_and_end_orphans(began - connected_since > 3 * _INTERVAL_SECONDS)
                recently = time.time() - 2 * _INTERVAL_SECONDS
                if await self._db.read(processes.is_first, self._hub.process, self._serves(), recently):
                    self._deleting_is_due.set()
                    await self._tidy()
            except Exception as error:
                log.warning("Housekeeping failed; it will run again: %s", error)
                connected_since = time.monotonic()
            if time.monotonic() - began > _INTERVAL_SECONDS:
                connected_since = time.monotonic()

    def _serves(self) -> str:
        """What decides the work that `_tidy` and `delete_expired` do here."""
        workspaces = sorted(
            (id, each.settings.keep_days, each.settings.claim_minutes)
            for id, each in self._definitions.workspaces.items()
        )
        return sha256(json.dumps([self._mode.local, workspaces]).encode()).hexdigest()

    async def _beat_and_end_orphans(self, trust_silence: bool) -> None:
        own = self._hub.process
        began = time.monotonic()
        await self._db.write_statement(processes.heartbeat, own, self._serves())
        # Whatever held this heartbeat up may have held up the others'.
        trust_silence &= time.monotonic() - began < _INTERVAL_SECONDS
        for turn_id, thread_id, process in await self._db.read(_possible_orphans, own, trust_silence):
            if process != own or not self._running.has(turn_id):
                await self._end_orphan(turn_id, thread_id, process)

    async def _tidy(self) -> None:
        await self._db.write_unsynced(_prune, self._kept_since())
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


def _possible_orphans(connection: Connection, own: str, trust_silence: bool) -> list[tuple[str, str, str]]:
    holders = processes.to_check_for_orphans(connection, own, trust_silence=trust_silence)
    return turns.running(connection, holders) if holders else []


def _prune(connection: Connection, kept_since: dict[str, float]) -> None:
    now = time.time()
    processes.prune(connection, now)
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
