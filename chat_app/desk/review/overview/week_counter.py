"""Keeps the overview's weekly counts equal to the conversations' summaries."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import product

from sqlalchemy import Connection, select

from chat_app.desk.review.summaries.followers import Change
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store import summaries, weekly_counts
from chat_app.store.database import Database
from chat_app.store.summaries import ConversationSummary, conversation_summaries
from chat_app.store.weekly_counts import ALL, Key, Progress
from chat_app.workspace.workspace import Workspace

_BATCH_CONVERSATIONS = 100
_THREAD_ID = conversation_summaries.c.thread_id


@dataclass
class WeekCounter:
    """A follower of the indexer."""

    _definitions: Definitions

    async def prepare(self, workspace: Workspace, changes: Sequence[Change]) -> None:
        return None

    def apply(
        self, connection: Connection, workspace: Workspace, changes: Sequence[Change], prepared: None
    ) -> None:
        before = [change.before for change in changes if change.before]
        _change(connection, workspace, before, [change.after for change in changes])

    def remove(self, connection: Connection, workspace_id: str, thread_ids: Sequence[str]) -> None:
        if workspace := self._definitions.workspaces.get(workspace_id):
            _change(connection, workspace, [*summaries.conversations(connection, thread_ids).values()], [])
        else:
            weekly_counts.start_again(connection, workspace_id, zone="")


async def recount_if_needed(db: Database, workspace: Workspace) -> None:
    """After a change of time zone. It works in short transactions, so that chats can write between them."""
    if await db.read(weekly_counts.progress, workspace.id) in (None, Progress(_zone_name(workspace))):
        return
    await db.write(_follow_zone, workspace)
    while await db.write_unsynced(_recount_batch, workspace):
        pass


def _recount_batch(connection: Connection, workspace: Workspace) -> bool:
    """Returns whether more may be left."""
    summaries.lock(connection)
    progress = weekly_counts.progress(connection, workspace.id)
    if not progress or progress.zone != _zone_name(workspace) or progress.counted_through is None:
        return False
    later = select(_THREAD_ID).filter_by(workspace=workspace.id).where(progress.counted_through < _THREAD_ID)
    ids = connection.scalars(later.order_by(_THREAD_ID).limit(_BATCH_CONVERSATIONS)).all()
    _count(connection, workspace, [], summaries.conversations(connection, ids).values())
    weekly_counts.set_progress(connection, workspace.id, Progress(progress.zone, ids[-1] if ids else None))
    return bool(ids)


def day_of(at: float, workspace: Workspace) -> date:
    return datetime.fromtimestamp(at, workspace.settings.zone).date()


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def _zone_name(workspace: Workspace) -> str:
    return workspace.settings.timezone or f"local {time.timezone} {time.altzone}"


def _follow_zone(connection: Connection, workspace: Workspace) -> str | None:
    """Starts again if the time zone has changed. Returns `Progress.counted_through`."""
    summaries.lock(connection)
    zone, progress = _zone_name(workspace), weekly_counts.progress(connection, workspace.id)
    if progress is None:
        weekly_counts.set_progress(connection, workspace.id, Progress(zone))
        return None
    if progress.zone != zone:
        weekly_counts.start_again(connection, workspace.id, zone)
        return ""
    return progress.counted_through


def _change(
    connection: Connection,
    workspace: Workspace,
    removed: Sequence[ConversationSummary],
    added: Sequence[ConversationSummary],
) -> None:
    if (through := _follow_zone(connection, workspace)) is not None:
        # The recount will reach the others. The database compares the ids, since it orders them for that.
        ids = {each.thread_id for each in (*removed, *added)}
        counted = set(
            connection.scalars(select(_THREAD_ID).where(_THREAD_ID.in_(ids), through >= _THREAD_ID))
        )
        removed = [each for each in removed if each.thread_id in counted]
        added = [each for each in added if each.thread_id in counted]
    _count(connection, workspace, removed, added)


def _count(
    connection: Connection,
    workspace: Workspace,
    removed: Iterable[ConversationSummary],
    added: Iterable[ConversationSummary],
) -> None:
    changes: defaultdict[Key, Counter[str]] = defaultdict(Counter)
    for count, found in ((Counter.subtract, removed), (Counter.update, added)):
        for summary in (each for each in found if not each.dry_run):
            week, counts = monday_of(day_of(summary.started_at, workspace)), _counts_of(summary)
            for agent, subject in product({ALL, *summary.agents}, {ALL, *summary.subjects}):
                count(changes[Key(summary.invented, week, agent, subject)], counts)
    weekly_counts.add(connection, workspace.id, changes)


def _counts_of(summary: ConversationSummary) -> dict[str, int]:
    kinds = {"real" if basis in ("reported", "computed") else basis for basis in summary.cost_bases}
    return dict.fromkeys(("conversations", summary.resolution, *kinds), 1) | {
        "up": int(summary.helpful > 0),
        "down": int(summary.unhelpful > 0),
        "unrated": int(not (summary.helpful or summary.unhelpful)),
        "nano_usd": summary.nano_usd,
    }
