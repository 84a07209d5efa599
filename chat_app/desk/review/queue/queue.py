"""The review queue: reading its items, and resolving, dismissing and reopening them."""

import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import starmap

from sqlalchemy import Connection

from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.review.queue import entries
from chat_app.desk.review.queue.items import Decision, Example, Item, Listing
from chat_app.desk.review.summaries.indexer import Indexer
from chat_app.engine.outcome import Outcome, outcome_of
from chat_app.engine.turn import Turn
from chat_app.store import accounts, audit, summaries, turns
from chat_app.store import review_items as stored
from chat_app.store.database import Database
from chat_app.store.review_items import KINDS, STATES, ExampleRow, ItemRow
from chat_app.workspace.definitions import Person

ITEMS_A_PAGE = 20
EXAMPLES_A_PAGE = 10
MOST_COUNTED = 1000
_LAST_PAGE = 1_000_000
_COMMENTS = 10
_REPLIES = 3
_HAND_OFFS_SEARCHED = 200
_TURNS_OF_A_HAND_OFF = 20


@dataclass
class ReviewQueue:
    _db: Database
    _visibility: Visibility
    _indexer: Indexer

    async def items(
        self,
        person: Person,
        workspace_id: str,
        *,
        state: str = "open",
        kind: str | None = None,
        page: int = 1,
        limit: int = ITEMS_A_PAGE,
        examples: int = 0,
    ) -> Listing:
        """Largest first, each with its latest comment and that many `examples`. The reading is audited."""
        self._visibility.require_reviewer(person, workspace_id)
        for given, known in ((state, STATES), (kind or KINDS[0], KINDS)):
            if given not in known:
                raise Refused("invalid", "queue.bad_choice", given=given, known=", ".join(known))
        offset, seen = _offset(page, limit), time.time()
        complete = await self._indexer.catch_up_briefly(workspace_id)

        def read(connection: Connection) -> Listing:
            reading = _Reading(connection, partial(self._visibility.visible, person), seen)
            rows = stored.largest(connection, workspace_id, state, kind, offset, limit + 1)
            found = reading.items(rows[:limit], examples=examples, comments=1)
            totals = {each: stored.count_in(connection, workspace_id, each, MOST_COUNTED) for each in STATES}
            return Listing(found, len(rows) > limit, totals, complete)

        listing = await self._db.read(read)
        if listing.items:
            await self._db.write(audit.record, workspace_id, person.id, "reviewed_queue")
        return listing

    async def item(self, person: Person, workspace_id: str, item_id: str, *, page: int = 1) -> Item:
        """With a page of its examples, its latest comments and operators' replies. It is audited."""
        self._visibility.require_reviewer(person, workspace_id)
        offset, seen = _offset(page, EXAMPLES_A_PAGE), time.time()
        await self._indexer.catch_up_briefly(workspace_id)

        def read(connection: Connection) -> Item | None:
            reading = _Reading(connection, partial(self._visibility.visible, person), seen)
            row = stored.get(connection, workspace_id, item_id)
            if not (
                found := row and reading.items([row], offset, examples=EXAMPLES_A_PAGE, comments=_COMMENTS)
            ):
                return None
            replied = reading.examples(stored.replied_to(connection, item_id, _REPLIES, _HAND_OFFS_SEARCHED))
            return replace(found[0], replies=[each for each in replied if each.reply])

        if not (item := await self._db.read(read)):
            raise Refused("not_found", "queue.no_item", item=item_id)
        await self._db.write(audit.record, workspace_id, person.id, "reviewed_item", item.id)
        return item

    async def resolve(
        self,
        person: Person,
        workspace_id: str,
        item_id: str,
        *,
        seen: float | None = None,
        fix: Mapping[str, object] | None = None,
    ) -> bool:
        """False if it has happened again since `seen`, and so is still open."""
        return await self._decide(person, workspace_id, item_id, "resolved", seen, fix)

    async def dismiss(
        self, person: Person, workspace_id: str, item_id: str, *, seen: float | None = None
    ) -> bool:
        """As `resolve`, for what needs no fix."""
        return await self._decide(person, workspace_id, item_id, "dismissed", seen, None)

    async def reopen(self, person: Person, workspace_id: str, item_id: str) -> None:
        await self._decide(person, workspace_id, item_id, "reopened", None, None)

    async def _decide(
        self,
        person: Person,
        workspace_id: str,
        item_id: str,
        action: str,
        seen: float | None,
        fix: Mapping[str, object] | None,
    ) -> bool:
        self._visibility.require_reviewer(person, workspace_id)
        await self._indexer.catch_up_briefly(workspace_id)
        return await self._db.write(close_item, person, workspace_id, item_id, action, seen=seen, fix=fix)


def close_item(
    connection: Connection,
    person: Person,
    workspace_id: str,
    item_id: str,
    action: str,
    *,
    seen: float | None = None,
    fix: Mapping[str, object] | None = None,
) -> bool:
    """Records a decision about what had happened by `seen`, and says whether the item is now closed."""
    summaries.lock(connection)
    if not (item := stored.get(connection, workspace_id, item_id)):
        raise Refused("not_found", "queue.no_item", item=item_id)
    now = time.time()
    until = seen if seen is not None and seen < now else now
    # A page that was opened before a colleague's decision does not undo it.
    closed_until = None if action == "reopened" else max(item.closed_until or 0.0, until)
    state = stored.state_of(action, closed_until, item.last_at)
    decision = {"decision": action, "decided_by": person.id, "decided_at": now, "closed_until": closed_until}
    stored.change(connection, item.id, **decision, state=state, fix=json.dumps(dict(fix)) if fix else None)
    audit.record(connection, workspace_id, person.id, f"item_{action}", item.id)
    return state != "open"


def _offset(page: int, size: int) -> int:
    if not 1 <= page <= _LAST_PAGE:
        raise Refused("invalid", "queue.bad_page")
    return (page - 1) * size


@dataclass
class _Reading:
    """Puts words to stored rows, from the turns that remain. A turn may be deleted meanwhile."""

    _connection: Connection
    _visible: Callable[[Turn], Turn]
    _seen: float
    _turns: dict[str, Turn] = field(default_factory=dict)

    def items(self, rows: Sequence[ItemRow], offset: int = 0, *, examples: int, comments: int) -> list[Item]:
        connection = self._connection
        parts = [
            (
                row,
                oldest,
                stored.newest(connection, row.id, offset, examples) if examples else [],
                stored.commented(connection, row.id, comments) if row.rated_down else [],
            )
            for row in rows
            if (oldest := stored.oldest(connection, row.id))
        ]
        self._load(each for _, oldest, newest, commented in parts for each in (oldest, *newest, *commented))
        return list(filter(None, starmap(self._item, parts)))

    def _load(self, rows: Iterable[ExampleRow]) -> None:
        if missing := {row.turn_id for row in rows if row.turn_id not in self._turns}:
            self._turns |= {
                turn.id: self._visible(turn) for turn in turns.with_ids(self._connection, missing)
            }

    def _item(
        self, row: ItemRow, oldest: ExampleRow, newest: list[ExampleRow], commented: list[ExampleRow]
    ) -> Item | None:
        if not (first := self._alone(oldest)):
            return None
        decision = None
        if row.decision and row.decided_by and row.decided_at:
            account, fix = accounts.get(self._connection, row.decided_by), json.loads(row.fix or "{}")
            decision = Decision(
                row.decision, row.decided_by, row.decided_at, fix, account.name if account else None
            )
        kinds = sorted(((kind, getattr(row, kind)) for kind in KINDS), key=lambda pair: -pair[1])
        return Item(
            id=row.id,
            workspace=row.workspace,
            state=row.state,
            count=row.size,
            conversations=row.conversations,
            kinds={kind: number for kind, number in kinds if number},
            grouped_by=row.grouped_by,
            invented=row.invented,
            first=first,
            last_at=row.last_at,
            decision=decision,
            seen=self._seen,
            examples=self.examples(newest),
            comments=[each for each in map(self._alone, commented) if each and each.comment],
        )

    def examples(self, rows: Iterable[ExampleRow]) -> list[Example]:
        return list(filter(None, map(self._with_hand_off, rows)))

    def _alone(self, row: ExampleRow) -> Example | None:
        self._load([row])
        if not (turn := self._turns.get(row.turn_id)):
            return None
        earlier = entries.earlier_message(self._connection, turn)
        return Example(
            turn,
            entries.question_of(turn, earlier),
            row.kind,
            outcome_of(turn) or Outcome("waiting"),
            row.at,
            earlier,
            comment=stored.comment_on(self._connection, turn.id) if row.commented else None,
        )

    def _with_hand_off(self, row: ExampleRow) -> Example | None:
        """With the hand-off that it led to. A bare request for a person gives the turn before it."""
        others = stored.of_threads(self._connection, [row.thread_id])
        asked = next((each for each in others if each.turn_id == row.follows), row)
        if not (example := self._alone(asked)):
            return None
        hand_off = next((each for each in others if each.follows == asked.turn_id), asked)
        if hand_off.kind != "handed_off":
            return example
        replies = self._replies(hand_off)
        text = "\n\n".join(turn.answer for turn in replies) or None
        return replace(
            example, handed_off=True, reply=text, operator=replies[0].operator if replies else None
        )

    def _replies(self, hand_off: ExampleRow) -> list[Turn]:
        """What operators wrote before the conversation went back to the assistant."""
        last = hand_off.number + _TURNS_OF_A_HAND_OFF
        replies = []
        for turn in turns.between(self._connection, hand_off.thread_id, hand_off.number + 1, last):
            if turn.operator:
                replies.append(turn)
            elif turn.answer and turn.status != "blocked" and not turn.is_notice:
                break
        return replies
