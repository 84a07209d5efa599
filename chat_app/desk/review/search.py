"""Finds conversations for a workspace's reviewers."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.review.filters import Filter
from chat_app.desk.review.resolution import RESOLVED
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store import search_index, summaries, threads
from chat_app.store.database import Database
from chat_app.store.summaries import ConversationSummary
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class Conversation:
    thread: Thread
    summary: ConversationSummary


@dataclass(frozen=True)
class Results:
    conversations: list[Conversation]
    next: str | None
    """The `before` of the next page, if there is one."""


@dataclass
class Search:
    _db: Database
    _definitions: Definitions
    _visibility: Visibility

    async def find(
        self, person: Person, workspace_id: str, filter: Filter, *, before: str = "", limit: int = 50
    ) -> Results:
        """Newest first, among the turns that have been summarised."""
        self._visibility.require_reviewer(person, workspace_id)
        query = _query(self._definitions.workspace(workspace_id), filter, True)
        return await self._db.read(_find, query, int(before) if before else None, limit)


def _query(workspace: Workspace, filter: Filter, sees_details: bool) -> search_index.Query:
    from chat_app.desk.review import terms  # It loads the stemmers.

    facets = {
        kind: [value]
        for kind in ("outcome", "agent", "tool", "rating", "resolution", "subject", "item", "invented")
        if (value := getattr(filter, kind))
    }
    if filter.resolution == "resolved":
        facets["resolution"] = list(RESOLVED)
    if filter.real:
        facets["real"] = ["yes"]
    needs = [{search_index.term(workspace.id, kind, each) for each in facets[kind]} for kind in facets]
    if filter.text:
        needs += terms.for_text(workspace.id, filter.text, sees_details)
    if filter.person:
        needs += terms.for_person(workspace.id, filter.person)
    since = _midnight(filter.since, workspace) if filter.since else None
    until = _midnight(filter.until + timedelta(days=1), workspace) if filter.until else None
    return search_index.Query(workspace.id, needs, since, since if filter.started else None, until)


def _midnight(day: date, workspace: Workspace) -> float:
    zone = workspace.settings.timezone
    return datetime.combine(day, time(), ZoneInfo(zone) if zone else None).timestamp()


def _find(connection: Connection, query: search_index.Query, before: int | None, limit: int) -> Results:
    hits = search_index.find(connection, query, before, limit + 1)
    ids = [thread_id for _, thread_id in hits[:limit]]
    found = {thread.id: thread for thread in threads.with_ids(connection, ids)}
    known = summaries.conversations(connection, ids)
    conversations = [Conversation(found[id], known[id]) for id in ids if id in found and id in known]
    return Results(conversations, str(hits[limit - 1][0]) if len(hits) > limit else None)
