"""The job that summarises changed turns, so that a chat pays only for marking them.

A batch is read and summarised outside any transaction. It is then stored for the conversations whose marks
have not changed meanwhile, so a racing change or replica costs repeated work and never an update.
"""

import asyncio
import itertools
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from chat_app.desk.conversations.running_turns import RunningTurns
from chat_app.desk.review.summaries.followers import Change, Follower, Followers
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine.turn import Turn
from chat_app.store import search_index, stale_turns, summaries, threads, turns
from chat_app.store.database import Database, StoreUnavailable
from chat_app.store.stale_turns import StaleTurn
from chat_app.workspace.workspace import Workspace

log = logging.getLogger(__name__)

_BATCH_TURNS = 20
_COMMAND_BATCH_TURNS = 100
_PAGE_SECONDS = 1.0
_LONGEST_PAGE_SECONDS = 10
"""One batch can take minutes, as when a new search model reads the whole queue again."""
_PROGRESS_SECONDS = 1
_INTERVAL_SECONDS = 3
_RETRY_SKIPPED_SECONDS = 600
_CONTENDED_SECONDS = 0.05
_REST_WHILE_CHATTING = 9
"""While turns run, the job rests this many times as long as it worked."""


@dataclass(frozen=True)
class _Batch:
    rows: dict[str, list[StaleTurn]]
    """By thread id."""
    changes: list[Change]


@dataclass
class Indexer:
    _db: Database
    _definitions: Definitions
    _running: RunningTurns
    _followers: Followers
    _working: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    _skipped: set[str] = field(default_factory=set)
    """Conversations that could not be summarised. They stay marked, and are tried again later."""

    def follow(self, follower: Follower) -> None:
        self._followers.append(follower)

    async def catch_up(
        self,
        workspace_id: str,
        seconds: float | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> bool:
        """Works until nothing is left, or a batch ends after `seconds`. Returns whether nothing is left."""
        size = _COMMAND_BATCH_TURNS if seconds is None else _BATCH_TURNS
        began = reported = time.monotonic()
        total = await self._db.read(stale_turns.count, workspace_id) if progress else 0
        while (stored := await self._work(workspace_id, size)) is not None:
            if seconds is not None and time.monotonic() - began > seconds:
                return not await self._db.read(stale_turns.newest, workspace_id, 1, set(self._skipped))
            if progress and time.monotonic() - reported > _PROGRESS_SECONDS:
                progress(max(0, total - await self._db.read(stale_turns.count, workspace_id)), total)
                reported = time.monotonic()
            if not stored:
                await asyncio.sleep(_CONTENDED_SECONDS)
        return True

    async def catch_up_briefly(self, workspace_id: str) -> bool:
        """For a page, so that it shows what was just said."""
        with suppress(TimeoutError):
            return await asyncio.wait_for(self.catch_up(workspace_id, _PAGE_SECONDS), _LONGEST_PAGE_SECONDS)
        return False

    async def run_forever(self) -> None:
        for round in itertools.count():
            await asyncio.sleep(_INTERVAL_SECONDS)
            if round % (_RETRY_SKIPPED_SECONDS // _INTERVAL_SECONDS) == 0:
                self._skipped.clear()
            try:
                # A replica that stores nothing has lost to another, and leaves the backlog to it.
                while any([await self._work_and_rest(id) for id in list(self._definitions.workspaces)]):
                    pass
            except Exception as error:
                log.warning("Summarising conversations failed; it will run again: %s", error)

    async def _work_and_rest(self, workspace_id: str) -> bool:
        """Returns whether to go on. Fewer than a batch wait for more, since each has a fixed cost."""
        began = time.monotonic()
        if not await self._work(workspace_id, _BATCH_TURNS):
            return False
        rest = (time.monotonic() - began) * (_REST_WHILE_CHATTING if self._running.hosts else 0.5)
        await asyncio.sleep(min(rest, _INTERVAL_SECONDS))
        return await self._db.read(stale_turns.at_least, workspace_id, _BATCH_TURNS)

    async def _work(self, workspace_id: str, size: int) -> int | None:
        """One batch. Returns how many conversations it stored, or None if there was nothing to do."""
        workspace = self._definitions.workspace(workspace_id)
        async with self._working[workspace_id]:
            if not (rows := await self._db.read(stale_turns.newest, workspace_id, size, set(self._skipped))):
                return None
            by_thread = defaultdict(list)
            for row in rows:
                by_thread[row.thread_id].append(row)
            return await self._summarize(workspace, dict(by_thread))

    async def _summarize(self, workspace: Workspace, rows: dict[str, list[StaleTurn]]) -> int:
        try:
            batch = await self._db.read(_read, rows)
            real = [change for change in batch.changes if not change.after.dry_run]
            prepared = [(each, await each.prepare(workspace, real)) for each in self._followers if real]
            return await self._db.write_unsynced(_store, workspace, batch, prepared)
        except StoreUnavailable:
            raise
        except Exception:
            if len(rows) > 1:
                return sum([await self._summarize(workspace, {id: rows[id]}) for id in rows])
            log.exception("A conversation could not be summarised", extra={"conversation": next(iter(rows))})
            self._skipped.update(rows)
            return 0


def _read(connection: Connection, rows: dict[str, list[StaleTurn]]) -> _Batch:
    from chat_app.desk.review.summaries import summarize  # It loads the stemmers.

    listed = [thread for thread in threads.with_ids(connection, rows) if thread.listed]
    ids = [thread.id for thread in listed]
    before, turns_before = summaries.conversations(connection, ids), summaries.of_threads(connection, ids)
    loaded = _readable(connection, [row.id for id in ids for row in rows[id]])
    changes = []
    for thread in listed:
        known = {each.turn_id: each for each in turns_before[thread.id]}
        changed = {}
        for row in rows[thread.id]:
            known[row.id] = summarize.summarize_row(thread, row)
            if turn := loaded.get(row.id):
                try:
                    known[row.id], changed[row.id] = summarize.summarize_turn(thread, row, turn), turn
                except Exception as error:
                    _warn_unreadable(row.id, error)
        in_order = sorted(known.values(), key=lambda each: each.number)
        after = summarize.summarize_conversation(thread, in_order, changed.values(), before.get(thread.id))
        comments = {row.id: row.comment for row in rows[thread.id] if row.comment}
        changes.append(
            Change(before.get(thread.id), after, turns_before[thread.id], in_order, changed, comments)
        )
    return _Batch(rows, sorted(changes, key=lambda change: change.after.last_at))


def _readable(connection: Connection, turn_ids: Collection[str]) -> dict[str, Turn]:
    try:
        return {turn.id: turn for turn in turns.with_ids(connection, turn_ids)}
    except DBAPIError:
        raise
    except Exception as error:
        if len(turn_ids) > 1:
            return {id: turn for each in turn_ids for id, turn in _readable(connection, [each]).items()}
        _warn_unreadable(next(iter(turn_ids)), error)
        return {}


def _warn_unreadable(turn_id: str, error: Exception) -> None:
    # Only the error's type, since its text may quote the turn.
    log.warning("A stored turn cannot be summarised: %s", type(error).__name__, extra={"turn": turn_id})


def _store(
    connection: Connection, workspace: Workspace, batch: _Batch, prepared: Sequence[tuple[Follower, Any]]
) -> int:
    summaries.lock(connection)
    claimed = stale_turns.claim(connection, batch.rows)
    changes = [change for change in batch.changes if change.after.thread_id in claimed]
    fresh = {row.id for id in claimed for row in batch.rows[id]}
    summaries.save_turns(connection, (t for change in changes for t in change.turns if t.turn_id in fresh))
    summaries.save_conversations(connection, (change.after for change in changes), keep_tags=True)
    real = [change for change in changes if not change.after.dry_run]
    tags = [each.apply(connection, workspace, real, work) or {} for each, work in prepared if real]
    # Read again for their tags, which change outside this job too.
    stored = summaries.conversations(connection, claimed)
    tagged = dict(stored)
    for by_thread in tags:
        for thread_id, kinds in by_thread.items():
            if thread_id in tagged:
                tagged[thread_id] = tagged[thread_id].with_tags(kinds)
            else:
                for kind, values in kinds.items():
                    summaries.tag(connection, thread_id, kind, values)
    summaries.save_conversations(connection, (tagged[id] for id in tagged if tagged[id] != stored[id]))
    entries = [summaries.search_entry(tagged[change.after.thread_id], change.turns) for change in changes]
    search_index.save(connection, entries)
    return len(claimed)
