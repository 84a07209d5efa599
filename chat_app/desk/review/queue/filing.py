"""Sorts newly summarised turns into the review queue's items. The indexer runs it."""

from __future__ import annotations

import asyncio
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from chat_app.abilities.knowledge.library import Library
from chat_app.desk.review.queue import entries
from chat_app.desk.review.summaries.followers import Change, Tags
from chat_app.engine.steps import new_id
from chat_app.engine.turn import Turn
from chat_app.store import review_items as stored
from chat_app.store import summaries, turns
from chat_app.store.database import Database
from chat_app.store.review_items import ExampleRow, ItemRow, Reading, Revision
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.review.queue.questions import Question

_REREAD_AT_ONCE = 50


@dataclass
class _Plan:
    """The examples that some conversations should have. One with no `item_id` has yet to be given an item."""

    rows: defaultdict[str, list[ExampleRow]] = field(default_factory=lambda: defaultdict(list))
    """By thread."""
    texts: dict[str, str] = field(default_factory=dict)
    """By turn, the questions to be grouped."""
    questions: dict[str, Question] = field(default_factory=dict)
    compared: _Compared | None = None


class _Compared:
    """In memory, the examples that a workspace's new questions are compared with."""

    def __init__(self, revision: Revision, model: str, readings: Sequence[Reading]) -> None:
        from chat_app.desk.review.queue.grouping import Groups
        from chat_app.desk.review.queue.questions import Question

        self.revision, self.model = revision, model
        self.groups: dict[bool, Groups[str]] = {False: Groups(), True: Groups()}
        """By whether they are invented, so that no item mixes a demo's questions with real ones."""
        self._held: Counter[str] = Counter()
        for each in readings:
            if each.reading:
                self.add(each.item_id, each.invented, Question.from_bytes(each.reading))

    def add(self, item_id: str, invented: bool, question: Question) -> bool:
        """False if the item has enough already."""
        from chat_app.desk.review.queue.grouping import EXAMPLES_COMPARED

        if self._held[item_id] >= EXAMPLES_COMPARED:
            return False
        self._held[item_id] += 1
        self.groups[invented].add(item_id, question)
        return True


@dataclass
class QueueFiling:
    _db: Database
    _library: Library
    _compared: dict[str, _Compared] = field(default_factory=dict)

    async def prepare(self, workspace: Workspace, changes: Sequence[Change]) -> _Plan:
        plan = await self._db.read(_plan, changes)
        if plan.texts:
            from chat_app.desk.review.queue.questions import read_questions

            questions = await read_questions(self._library, workspace, list(plan.texts.values()))
            plan.questions = dict(zip(plan.texts, questions, strict=True))
            plan.compared = await self._load(workspace, questions[0].model)
        return plan

    async def _load(self, workspace: Workspace, model: str) -> _Compared:
        """Reads again what another model read, so that its items go on attracting like questions."""
        held = self._compared.get(workspace.id)
        if held and (held.revision, held.model) == (
            await self._db.read(stored.revision, workspace.id),
            model,
        ):
            return held
        revision, readings = await self._db.read(_stored_readings, workspace.id)
        stale = [each.turn_id for each in readings if not each.reading or (model and each.model != model)]
        for start in range(0, len(stale), _REREAD_AT_ONCE):
            await self._read_again(workspace, stale[start : start + _REREAD_AT_ONCE])
        if stale:
            revision, readings = await self._db.read(_stored_readings, workspace.id)
        held = self._compared[workspace.id] = await asyncio.to_thread(_Compared, revision, model, readings)
        return held

    async def _read_again(self, workspace: Workspace, turn_ids: Sequence[str]) -> None:
        from chat_app.desk.review.queue.questions import read_questions

        def load(connection: Connection) -> dict[str, str]:
            return {turn.id: _question(connection, turn) for turn in turns.with_ids(connection, turn_ids)}

        def save(connection: Connection) -> None:
            summaries.lock(connection)
            for turn_id, question in zip(texts, questions, strict=True):
                stored.save_reading(connection, turn_id, question.model, question.to_bytes())
            stored.revise(connection, workspace.id, added=new_id())

        texts = await self._db.read(load)
        questions = await read_questions(self._library, workspace, list(texts.values()))
        await self._db.write_unsynced(save)

    def apply(
        self, connection: Connection, workspace: Workspace, changes: Sequence[Change], prepared: _Plan
    ) -> Tags:
        thread_ids = [change.after.thread_id for change in changes]
        before = stored.of_threads(connection, thread_ids)
        invented = {change.after.thread_id for change in changes if change.after.invented}
        wanted = [row for thread_id in thread_ids for row in prepared.rows[thread_id]]
        placing = _Placing(
            connection, workspace.id, _still_whole(connection, workspace.id, prepared.compared)
        )
        after: dict[str, ExampleRow] = {}
        for row in sorted(wanted, key=lambda row: (bool(row.follows), row.at)):
            if row.follows:
                item_id = after[row.follows].item_id
            else:
                question = prepared.questions.get(row.turn_id)
                item_id = row.item_id or placing.item_for(row, row.thread_id in invented, question)
            after[row.turn_id] = replace(row, item_id=item_id)
        placing.revise()
        stored.replace_examples(connection, workspace.id, before, after.values())
        for turn_id, question in placing.to_keep.items():
            stored.save_reading(connection, turn_id, question.model, question.to_bytes())
        items: dict[str, set[str]] = {row.thread_id: set() for row in (*before, *after.values())}
        for row in after.values():
            items[row.thread_id].add(row.item_id)
        return {thread_id: {"item": sorted(ids)} for thread_id, ids in items.items()}

    def remove(self, connection: Connection, workspace_id: str, thread_ids: Sequence[str]) -> None:
        stored.replace_examples(connection, workspace_id, stored.of_threads(connection, thread_ids), [])
        held = self._compared.get(workspace_id)
        if held and held.revision != stored.revision(connection, workspace_id):
            self._compared.pop(workspace_id, None)


@dataclass
class _Placing:
    """Finds or starts the items of one transaction's new examples."""

    _connection: Connection
    _workspace_id: str
    _compared: _Compared | None
    to_keep: dict[str, Question] = field(default_factory=dict)
    """By turn, the questions that later ones will be compared with."""
    _successors: dict[str, str] = field(default_factory=dict)

    def item_for(self, row: ExampleRow, invented: bool, question: Question | None) -> str:
        if row.topic:
            found = stored.with_topic(self._connection, self._workspace_id, invented, row.topic)
            return found or self._start(invented, row.topic, "cause")
        assert question and self._compared
        grouped_by = "words" if question.vector is None else "meaning"
        found = self._compared.groups[invented].find(question)
        if found and not stored.get(self._connection, self._workspace_id, found):  # Deleted since `prepare`.
            if found not in self._successors:
                self._successors[found] = self._start(invented, None, grouped_by)
            found = self._successors[found]
        if found and grouped_by == "meaning":
            stored.change(self._connection, found, grouped_by=grouped_by)
        item_id = found or self._start(invented, None, grouped_by)
        if self._compared.add(item_id, invented, question):
            # At once, so that it matches nothing stored if the transaction fails.
            self._compared.revision = self._compared.revision._replace(added=new_id())
            self.to_keep[row.turn_id] = question
        return item_id

    def revise(self) -> None:
        if self._compared and self.to_keep:
            stored.revise(self._connection, self._workspace_id, added=self._compared.revision.added)

    def _start(self, invented: bool, topic: str | None, grouped_by: str) -> str:
        item = ItemRow(new_id()[:12], self._workspace_id, invented, topic, grouped_by)
        stored.add(self._connection, item)
        return item.id


def _still_whole(connection: Connection, workspace_id: str, held: _Compared | None) -> _Compared | None:
    """Loading holds up other writers, so it is repeated only after another replica's batch or a rollback."""
    if held and held.revision.added != stored.revision(connection, workspace_id).added:
        revision, readings = _stored_readings(connection, workspace_id)
        return _Compared(revision, held.model, readings)
    return held


def _stored_readings(connection: Connection, workspace_id: str) -> tuple[Revision, list[Reading]]:
    return stored.revision(connection, workspace_id), stored.readings(connection, workspace_id)


def _plan(connection: Connection, changes: Sequence[Change]) -> _Plan:
    plan = _Plan()
    thread_ids = [change.after.thread_id for change in changes]
    known = {row.turn_id: row for row in stored.of_threads(connection, thread_ids)}
    for change in changes:
        planned = plan.rows[change.after.thread_id]
        for summary in change.turns:
            if not (kind := entries.kind_of(summary)):
                continue
            old = known.get(summary.turn_id)
            # A hand-off is looked at again, since the turn before it may have entered or left the queue.
            if old and summary.turn_id not in change.changed and kind != "handed_off":
                planned.append(old)
            elif turn := change.changed.get(summary.turn_id) or turns.get(connection, summary.turn_id):
                follows = _led_to(connection, change, summary, turn) if kind == "handed_off" else None
                planned.append(row := _row(summary, turn, kind, follows, old))
                if not (row.item_id or row.topic or row.follows):
                    plan.texts[turn.id] = _question(connection, turn)
    return plan


def _question(connection: Connection, turn: Turn) -> str:
    return entries.question_of(turn, entries.earlier_message(connection, turn))


def _led_to(connection: Connection, change: Change, summary: summaries.TurnSummary, turn: Turn) -> str | None:
    if not (before := entries.fault_before(summary, change.turns)):
        return None
    fault = change.changed.get(before.turn_id) or turns.get(connection, before.turn_id)
    return fault.id if fault and entries.goes_on_from(turn, fault) else None


def _row(
    summary: summaries.TurnSummary, turn: Turn, kind: str, follows: str | None, old: ExampleRow | None
) -> ExampleRow:
    topic = None if follows else entries.topic_of(turn)
    if old and old.kind == kind:
        at = old.at
    else:
        at = (kind == "rated_down" and summary.rated_at) or entries.happened_at(turn)
    item_id = old.item_id if old and (old.topic, old.follows) == (topic, follows) else ""
    rated_down = summary.rating == 0
    commented = rated_down and summary.commented
    return ExampleRow(
        turn.id, turn.thread, turn.number, item_id, kind, at, rated_down, commented, topic, follows
    )
