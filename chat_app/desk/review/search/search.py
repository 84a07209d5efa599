"""Finds conversations for a workspace's reviewers."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.review.periods import end_of, start_of
from chat_app.desk.review.search.filters import Filter
from chat_app.desk.review.summaries.indexer import Indexer
from chat_app.desk.review.summaries.resolution import RESOLVED
from chat_app.desk.review.summaries.subjects import TOOL
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine.turn import Turn
from chat_app.store import audit, search_index, summaries, threads, turn_texts, turns
from chat_app.store.database import Database
from chat_app.store.summaries import ConversationSummary, TurnSummary
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.review.search.excerpts import Excerpt

CONVERSATIONS_A_PAGE = 25
_COMMENTS = 3
_FACETS = ("outcome", "agent", "tool", "rating", "resolution", "subject", "item", "invented")


@dataclass(frozen=True)
class Comment:
    turn: int
    """The turn's number."""
    rating: int | None
    text: str


@dataclass(frozen=True)
class Conversation:
    thread: Thread
    summary: ConversationSummary
    person: Person
    """As they were at their latest message."""
    turn: TurnSummary
    """The one that fits the search best; of equals, the customer's latest."""
    excerpt: Excerpt | None
    """Of that turn."""
    comments: list[Comment]
    """The latest few."""


@dataclass(frozen=True)
class Results:
    conversations: list[Conversation]
    next: str | None
    """The `before` of the next page, if there is one."""
    complete: bool
    """False while some turns are still to be summarised, and so cannot be found."""


@dataclass
class Search:
    _db: Database
    _definitions: Definitions
    _visibility: Visibility
    _indexer: Indexer

    def sees_tools(self, person: Person, workspace_id: str) -> bool:
        return self._visibility.sight_of(person, workspace_id) != "agents"

    async def find(
        self,
        person: Person,
        workspace_id: str,
        filter: Filter,
        *,
        before: str = "",
        limit: int = CONVERSATIONS_A_PAGE,
    ) -> Results:
        """Newest first. The audit log gets the names of the filters, since their values may name someone."""
        self._visibility.require_reviewer(person, workspace_id)
        if (filter.tool or filter.subject.startswith(TOOL)) and not self.sees_tools(person, workspace_id):
            raise Refused("forbidden", "search.tools_hidden")
        if before and not re.fullmatch("[0-9]{1,19}", before):
            raise Refused("invalid", "search.bad_page")
        workspace = self._definitions.workspace(workspace_id)
        sees_details = self._visibility.sight_of(person, workspace_id) == "details"
        visible = None if sees_details else partial(self._visibility.visible, person)
        complete = await self._indexer.catch_up_briefly(workspace_id)

        def read(connection: Connection) -> Results:
            matcher = _Matcher(workspace, filter, visible)
            hits = search_index.find(connection, matcher.query(), int(before) if before else None, limit + 1)
            found = matcher.describe(connection, [thread_id for _, thread_id in hits[:limit]])
            return Results(found, str(hits[limit - 1][0]) if len(hits) > limit else None, complete)

        results = await self._db.read(read)
        used = {"filters": ", ".join(filter.query())} if filter.query() else {}
        shown = len(results.conversations)
        await self._db.write(audit.record, workspace_id, person.id, "searched", conversations=shown, **used)
        return results


class _Matcher:
    def __init__(self, workspace: Workspace, filter: Filter, visible: Callable[[Turn], Turn] | None) -> None:
        """`visible` hides what the reader may not see, and is None if they see every detail."""
        from chat_app.desk.review.summaries import terms  # It loads the stemmers.

        self._workspace, self._filter, self._visible = workspace, filter, visible
        self._words = terms.wanted_stems(filter.text)
        self._text = (
            terms.for_text(workspace.id, self._words, sees_details=not visible) if filter.text else []
        )
        self._person = terms.for_person(workspace.id, filter.person) if filter.person else []

    def query(self) -> search_index.Query:
        filter, id, zone = self._filter, self._workspace.id, self._workspace.settings.zone
        facets = {kind: [value] for kind in _FACETS if (value := getattr(filter, kind))}
        if filter.resolution == "resolved":
            facets["resolution"] = list(RESOLVED)
        if filter.real:
            facets["real"] = ["yes"]
        needs = [{search_index.term(id, kind, each) for each in facets[kind]} for kind in facets]
        since = start_of(filter.since, zone) if filter.since else None
        return search_index.Query(
            id,
            [*needs, *self._text, *self._person],
            active_since=since,
            started_since=since if filter.started else None,
            started_before=end_of(filter.until, zone) if filter.until else None,
        )

    def describe(self, connection: Connection, thread_ids: Sequence[str]) -> list[Conversation]:
        from chat_app.desk.review.search.excerpts import excerpt_of

        found = {thread.id: thread for thread in threads.with_ids(connection, thread_ids)}
        known = summaries.conversations(connection, thread_ids)
        turns_of = summaries.of_threads(connection, thread_ids)
        ids = [id for id in thread_ids if id in found and id in known and turns_of[id]]  # Or just deleted.
        best = {id: max(turns_of[id], key=self._fit) for id in ids}
        latest = {id: max(turns_of[id], key=lambda turn: (bool(turn.person), turn.number)) for id in ids}
        commented = {id: [turn for turn in turns_of[id] if turn.commented][-_COMMENTS:] for id in ids}
        texts = turn_texts.read(
            connection, {turn.turn_id for id in ids for turn in (best[id], latest[id], *commented[id])}
        )
        if self._visible:  # What it hides depends on the steps.
            readable = [turn.turn_id for turn in best.values() if turn.outcome and turn.turn_id in texts]
            texts |= {t.id: (self._visible(t), texts[t.id][1]) for t in turns.with_ids(connection, readable)}

        conversations = []
        for id in ids:
            said, last = (
                texts.get(best[id].turn_id) if best[id].outcome else None,
                texts.get(latest[id].turn_id),
            )
            is_owners = last and last[0].person.id == found[id].owner
            person = (
                last[0].person if last and is_owners else Person(id=found[id].owner, name=found[id].owner)
            )
            comments = [
                Comment(turn.number, turn.rating, text)
                for turn in commented[id]
                if turn.turn_id in texts and (text := texts[turn.turn_id][1])
            ]
            excerpt = excerpt_of(*said, self._words) if said else None
            conversations.append(Conversation(found[id], known[id], person, best[id], excerpt, comments))
        return conversations

    def _fit(self, turn: TurnSummary) -> tuple[int, ...]:
        filter, held = self._filter, set(turn.terms.split() if self._text else ())
        met = (
            filter.outcome == turn.outcome,
            filter.agent in turn.agents,
            filter.tool in turn.tools,
            filter.subject in turn.subjects,
            (filter.rating, turn.rating) in (("up", 1), ("down", 0)),
            bool(filter.item) and (bool(turn.cause) or turn.rating == 0),
        )
        words = sum(not word.isdisjoint(held) for word in self._text)
        return words, sum(met), turn.author == "customer", turn.number
