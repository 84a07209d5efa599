"""A manager's figures, by week and by specialist, with what was published meanwhile."""

import time
from collections import Counter
from dataclasses import asdict, dataclass, replace
from datetime import date, timedelta

from sqlalchemy import Connection

from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.review.overview.week_counter import day_of, monday_of, recount_if_needed
from chat_app.desk.review.search.filters import Filter
from chat_app.desk.review.summaries.indexer import Indexer
from chat_app.desk.review.summaries.subjects import TOOL
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store import audit, weekly_counts
from chat_app.store import invented as stored_invented
from chat_app.store.database import Database
from chat_app.store.weekly_counts import ALL, Counts
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

PERIODS = (4, 8, 13, 26, 52)
"""In weeks, this one included."""
TOP_SUBJECTS = 10
PUBLISHING = ("publish", "rollback", "publish_fix", "upload_document", "remove_document", "restore_document")
_MOST_PUBLICATIONS = 1000
_DAY = 86_400


@dataclass(frozen=True)
class Group:
    """Some conversations: their counts, and the search that lists them."""

    counts: Counts
    filter: Filter


@dataclass(frozen=True)
class Publication:
    day: date
    action: str
    subject: str
    """An agent's id, or a document as `base/name`."""
    version: int | None = None
    invented: bool = False


@dataclass(frozen=True)
class Week:
    monday: date
    first: date
    last: date
    """The days that it has conversations for: fewer than seven at launch, at `keep_days`, and now."""
    partial: bool
    group: Group
    publications: list[Publication]


@dataclass(frozen=True)
class Overview:
    total: Group
    weeks: list[Week]
    specialists: dict[str, Group]
    subjects: dict[str, Group]
    invented: bool
    has_real: bool
    has_invented: bool
    shows_costs: bool
    up_to_date: bool = True


@dataclass
class Overviews:
    _db: Database
    _definitions: Definitions
    _visibility: Visibility
    _indexer: Indexer

    async def read(
        self,
        person: Person,
        workspace_id: str,
        weeks: int = 8,
        agent: str = ALL,
        invented: bool | None = None,
    ) -> Overview:
        """Of real conversations or of invented ones, never both: by default, the real if there are any."""
        self._visibility.require_reviewer(person, workspace_id)
        if weeks not in PERIODS:
            raise Refused("invalid", "overview.bad_period", weeks=", ".join(map(str, PERIODS)))
        workspace = self._definitions.workspace(workspace_id)
        up_to_date = await self._indexer.catch_up_briefly(workspace_id)
        await recount_if_needed(self._db, workspace)
        sight = self._visibility.sight_of(person, workspace_id)
        found = await self._db.read(_load, workspace, weeks, agent, invented, sight)
        return replace(found, up_to_date=up_to_date)


def _load(
    connection: Connection, workspace: Workspace, count: int, agent: str, invented: bool | None, sight: str
) -> Overview:
    firsts = {kind: weekly_counts.first_week(connection, workspace.id, kind) for kind in (False, True)}
    invented = bool(firsts[True]) and (not firsts[False] if invented is None else invented)
    today = day_of(time.time(), workspace)
    latest = monday_of(today)
    earliest = min(latest, max(latest - timedelta(weeks=count - 1), firsts[invented] or latest))
    everything = Filter(
        since=earliest,
        until=latest + timedelta(6),
        started=True,
        real=True,
        invented="yes" if invented else "no",
        agent=agent,
    )

    def group(counts: Counts, **narrowed: object) -> Group:
        if sight != "details":
            counts = replace(counts, nano_usd=0, real=0, estimated=0, simulated=0, unpriced=0)
        return Group(counts, replace(everything, **narrowed))  # type: ignore[arg-type]

    period = (connection, workspace.id, invented, (earliest, latest))
    by_week = weekly_counts.sums(*period, "week", agent)
    total = Counter[str]()
    for counts in by_week.values():
        total.update(asdict(counts))
    by_agent = weekly_counts.sums(*period, "agent")
    everyone = sum(counts.conversations for counts in weekly_counts.sums(*period, "week").values())
    entry = workspace.settings.entry
    if len(by_agent) > 1 and by_agent.get(entry, Counts()).conversations == everyone:
        del by_agent[entry]  # Its row would repeat the total.
    hidden = TOOL if sight == "agents" else None
    by_subject = weekly_counts.sums(*period, "subject", agent, TOP_SUBJECTS, hidden)

    since = time.time() - (count * 7 + 1) * _DAY
    published = _publications(connection, workspace, since, invented)
    first_day = _first_whole_day(connection, workspace, invented, firsts[invented])
    weeks = []
    for monday in (earliest + timedelta(days) for days in range(0, (latest - earliest).days + 1, 7)):
        sunday = monday + timedelta(6)
        last = min(sunday, today)
        weeks.append(
            Week(
                monday,
                min(max(monday, first_day), last),
                last,
                first_day > monday or monday == latest,
                group(by_week.get(monday.isoformat(), Counts()), since=monday, until=sunday),
                [each for each in published if monday <= each.day <= sunday],
            )
        )
    return Overview(
        group(Counts(**total)),
        weeks,
        {id: group(counts, agent=id) for id, counts in by_agent.items()},
        {subject: group(counts, subject=subject) for subject, counts in by_subject.items()},
        invented,
        has_real=bool(firsts[False]),
        has_invented=bool(firsts[True]),
        shows_costs=sight == "details",
    )


def _first_whole_day(
    connection: Connection, workspace: Workspace, invented: bool, first_week: date | None
) -> date:
    """That of the first conversation, or the first from which `keep_days` has deleted nothing."""
    days = [first_week or date.min]
    if not invented and (first := weekly_counts.first_real_turn(connection, workspace.id)):
        days.append(day_of(first, workspace))
    if keep := workspace.settings.keep_days:
        days.append(day_of(max(0, time.time() - (keep - 1) * _DAY), workspace))
    return max(days)


def _publications(
    connection: Connection, workspace: Workspace, since: float, invented: bool
) -> list[Publication]:
    """Oldest first. An invented month has the real ones too, since its items can be fixed for real."""
    entries = audit.of_actions(connection, workspace.id, PUBLISHING, since, _MOST_PUBLICATIONS)
    real = [
        Publication(day_of(each.at, workspace), each.action, each.subject, each.details.get("version"))
        for each in reversed(entries)
        if not each.details.get("fix")  # A fix also logs the version or the document that it published.
    ]
    documents = stored_invented.publications(connection, workspace.id) if invented else {}
    made_up = [
        Publication(day_of(at, workspace), "upload_document", name, invented=True)
        for name, at in documents.items()
    ]
    return sorted(made_up + real, key=lambda each: each.day)
