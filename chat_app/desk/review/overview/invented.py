"""Storing and removing an invented month. It is written straight to the store, so nothing runs or is sent."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection

from chat_app.desk.access import OWNER
from chat_app.desk.config import Mode
from chat_app.desk.conversations.turn_host import TITLE_LENGTH
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.review.queue.queue import close_item
from chat_app.desk.review.summaries.followers import Followers
from chat_app.desk.review.summaries.indexer import Indexer
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine.steps import walk
from chat_app.engine.turn import Turn
from chat_app.store import handoffs, invented, review_items, summaries, threads, turns
from chat_app.store.database import Database
from chat_app.store.handoffs import HandOff
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person
from chat_app.workspace.invented_month import has_month

_BATCH_CONVERSATIONS = 10
"""In one transaction, since a running chat waits for SQLite's one writer."""


@dataclass(frozen=True)
class InventedConversation:
    turns: list[Turn]
    hand_off: HandOff | None
    """One that has ended, so that no inbox shows it."""
    rating: int | None
    comment: str | None
    lacked: str | None
    """A document that was published later, and answers it."""


@dataclass
class InventedMonths:
    _mode: Mode
    _db: Database
    _definitions: Definitions
    _visibility: Visibility
    _followers: Followers
    _indexer: Indexer
    _changing: asyncio.Lock = field(default_factory=asyncio.Lock)

    def is_offered(self, workspace_id: str) -> bool:
        """In the browser, to a reviewer."""
        return self._mode.local and has_month(self._definitions.workspace(workspace_id))

    def require_loader(self, person: Person, workspace_id: str) -> None:
        self._visibility.require_reviewer(person, workspace_id)
        if person is not OWNER and not self._mode.local:
            raise Refused("forbidden", "overview.load_locally", workspace=workspace_id)

    async def store(
        self,
        person: Person,
        workspace_id: str,
        conversations: Sequence[InventedConversation],
        published: Mapping[str, float],
    ) -> None:
        """Replaces the month. `published` gives the time at which each of its documents appeared."""
        self.require_loader(person, workspace_id)

        def resolve_items(connection: Connection) -> None:
            summaries.lock(connection)
            for document, at in published.items():
                answered = [each.turns[0].thread for each in conversations if each.lacked == document]
                for item in {row.item_id for row in review_items.of_threads(connection, answered)}:
                    fix = {"document": document}
                    close_item(connection, person, workspace_id, item, "resolved", seen=at, fix=fix)

        async with self._changing:
            await self._remove(workspace_id)
            for start in range(0, len(conversations), _BATCH_CONVERSATIONS):
                await self._db.write_unsynced(_add_all, conversations[start : start + _BATCH_CONVERSATIONS])
                await self._indexer.catch_up_briefly(workspace_id)
            await self._db.write(invented.set_publications, workspace_id, published)
            await self._indexer.catch_up(workspace_id)
            await self._db.write(resolve_items)

    async def remove(self, person: Person, workspace_id: str) -> int:
        """Returns how many conversations it had."""
        self._visibility.require_reviewer(person, workspace_id)
        async with self._changing:
            return await self._remove(workspace_id)

    async def _remove(self, workspace_id: str) -> int:
        thread_ids = await self._db.read(invented.thread_ids, workspace_id)
        async with self._db.scrubbing_once():
            for start in range(0, len(thread_ids), _BATCH_CONVERSATIONS):
                some = thread_ids[start : start + _BATCH_CONVERSATIONS]
                await self._db.write_unsynced(self._followers.remove_threads, workspace_id, some)
            await self._db.write(invented.set_publications, workspace_id, {})
        return len(thread_ids)


def _add_all(connection: Connection, conversations: Sequence[InventedConversation]) -> None:
    for conversation in conversations:
        _add(connection, conversation)


def _add(connection: Connection, conversation: InventedConversation) -> None:
    first, last = conversation.turns[0], conversation.turns[-1]
    title = " ".join(first.message.split())[:TITLE_LENGTH]
    thread = Thread(
        first.thread,
        first.workspace,
        first.person.id,
        first.agent,
        title,
        updated_at=last.started_at,
        turn_count=last.number,
    )
    threads.add(connection, thread)
    for turn in conversation.turns:
        turns.add(connection, turn, None)
        turns.save_steps(connection, turn.id, list(walk(turn.steps)))
    if conversation.hand_off:
        handoffs.add(connection, conversation.hand_off)
    if conversation.rating is not None:
        asked = [turn for turn in conversation.turns if turn.person.id == thread.owner]
        rated = next((turn for turn in reversed(asked) if turn.consulted), asked[-1])
        turns.rate(connection, rated.id, conversation.rating, conversation.comment, last.started_at)
