"""Keeps the overview's weekly counts equal to the conversations' summaries."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import product

from sqlalchemy import Connection, select

from chat_app.desk.review.followers import Change
from chat_app.desk.review.periods import zone_of
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store import summaries, weekly_counts
from chat_app.store.invented import is_invented
from chat_app.store.summaries import ConversationSummary, conversation_summaries
from chat_app.store.weekly_counts import ALL, Key
from chat_app.workspace.workspace import Workspace

_IDS_IN_A_QUERY = 500
_STALE = ""
"""In place of a zone: nothing is counted until `recount`."""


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
            _change(connection, workspace, summaries.conversations(connection, thread_ids).values(), [])
        else:
            weekly_counts.start_again(connection, workspace_id, _STALE)


def is_stale(connection: Connection, workspace: Workspace) -> bool:
    """Whether the weeks were counted in another time zone."""
    return weekly_counts.zone_of(connection, workspace.id) not in (None, _zone_name(workspace))


def recount(connection: Connection, workspace: Workspace) -> None:
    summaries.lock(connection)
    weekly_counts.start_again(connection, workspace.id, _zone_name(workspace))
    ids = connection.scalars(
        select(conversation_summaries.c.thread_id).filter_by(workspace=workspace.id)
    ).all()
    batches = (ids[start : start + _IDS_IN_A_QUERY] for start in range(0, len(ids), _IDS_IN_A_QUERY))
    found = (each for batch in batches for each in summaries.conversations(connection, batch).values())
    _change(connection, workspace, [], found)


def day_of(at: float, workspace: Workspace) -> date:
    return datetime.fromtimestamp(at, zone_of(workspace)).date()


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def _zone_name(workspace: Workspace) -> str:
    return workspace.settings.timezone or f"local {time.timezone} {time.altzone}"


def _change(
    connection: Connection,
    workspace: Workspace,
    removed: Iterable[ConversationSummary],
    added: Iterable[ConversationSummary],
) -> None:
    zone = weekly_counts.zone_of(connection, workspace.id)
    if zone is None:
        weekly_counts.start_again(connection, workspace.id, _zone_name(workspace))
    elif zone != _zone_name(workspace):
        weekly_counts.start_again(connection, workspace.id, _STALE)
        return
    changes: defaultdict[Key, Counter[str]] = defaultdict(Counter)
    for count, found in ((Counter.subtract, removed), (Counter.update, added)):
        for summary in (each for each in found if not each.dry_run):
            week, counts = monday_of(day_of(summary.started_at, workspace)), _counts_of(summary)
            for agent, subject in product({ALL, *summary.agents}, {ALL, *summary.subjects}):
                count(changes[Key(is_invented(summary.person), week, agent, subject)], counts)
    weekly_counts.add(connection, workspace.id, changes)


def _counts_of(summary: ConversationSummary) -> dict[str, int]:
    kinds = {"real" if basis in ("reported", "computed") else basis for basis in summary.cost_bases}
    return dict.fromkeys(("conversations", summary.resolution, *kinds), 1) | {
        "up": int(summary.helpful > 0),
        "down": int(summary.unhelpful > 0),
        "unrated": int(not (summary.helpful or summary.unhelpful)),
        "nano_usd": summary.nano_usd,
    }
