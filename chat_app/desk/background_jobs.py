"""Background jobs: close the turns of dead processes, expire approvals and claims, delete old data."""

from __future__ import annotations

import asyncio
import logging
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from chat_app.desk.conversations import transactions
from chat_app.desk.errors import Refused
from chat_app.desk.handoffs import claims
from chat_app.store import approvals, privacy, processes, signals, spending, threads, turns

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

log = logging.getLogger(__name__)

_ROUND_SECONDS = 3
_DAY = 24 * 3600


async def run_forever(desk: Desk) -> None:
    in_touch_since = time.monotonic()
    while True:
        await asyncio.sleep(_ROUND_SECONDS)
        began = time.monotonic()
        try:
            await run_once(desk, trust_silence=began - in_touch_since > 3 * _ROUND_SECONDS)
        except Exception as error:
            log.warning("Housekeeping failed; it will run again: %s", error)
            in_touch_since = time.monotonic()
        if time.monotonic() - began > _ROUND_SECONDS:
            in_touch_since = time.monotonic()


async def run_once(desk: Desk, *, trust_silence: bool = True) -> None:
    keep = {w.id: w.settings.keep_days for w in desk.workspaces.values() if w.settings.keep_days}
    await desk.db.write_unsynced(_beat_and_prune, desk.process, keep)
    alive: dict[str, bool] = {}
    for turn_id, thread_id, process in await desk.db.read(turns.running):
        if process not in alive:
            alive[process] = await desk.db.read(processes.is_alive, process, trust_silence=trust_silence)
        if not (desk.running.has(turn_id) if process == desk.process else alive[process]):
            await _end_orphan(desk, turn_id, thread_id, process)
    for card in await desk.db.read(approvals.overdue, time.time()):
        with suppress(Refused):  # Deleted meanwhile.
            await transactions.end_waiting_turn(desk, card.thread_id, card.turn_id, "expired")
    for workspace_id in list(desk.workspaces):
        await claims.release_lapsed(desk, workspace_id)


def _beat_and_prune(connection: Connection, process: str, keep_days: dict[str, int]) -> None:
    now = time.time()
    processes.beat(connection, process)
    signals.prune(connection, now)
    spending.prune(connection, now)
    privacy.finish_erasures(connection, now)
    for workspace, days in keep_days.items():
        threads.remove_idle(connection, workspace, now - days * _DAY)


async def _end_orphan(desk: Desk, turn_id: str, thread_id: str, process: str) -> None:
    def end(connection: Connection) -> bool:
        if not turns.hold(connection, turn_id, process) or (
            process == desk.process and desk.running.has(turn_id)
        ):
            return False
        thread, checkpoint = transactions.lock_thread(connection, thread_id)
        transactions.close_turn(connection, desk.process, thread, checkpoint, turn_id, "interrupted")
        return True

    if await desk.db.write(end):
        log.warning("A turn was left running, and has been ended", extra={"turn": turn_id})
        await transactions.announce_closed(desk, turn_id)
