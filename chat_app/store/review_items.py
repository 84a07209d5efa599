"""The review queue: items, and the turns that are their examples. Neither table holds a customer's message.

Change them only under `summaries.lock`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    bindparam,
    delete,
    func,
    insert,
    select,
    text,
    update,
)

from chat_app.engine.steps import new_id
from chat_app.engine.turn import NOTICES
from chat_app.store.base import metadata, storable, upsert
from chat_app.store.turns import turns

KINDS = ("unanswered", "failed", "rated_down", "handed_off")
STATES = ("open", "resolved", "dismissed")
UNREAD = "?"
"""The `model` of an example that is to be compared with new questions, and has no `reading` yet."""


def _partial_index(name: str, condition: str, *columns: str) -> Index:
    return Index(name, *columns, sqlite_where=text(condition), postgresql_where=text(condition))


_LISTED_BY = ("workspace", "state", "size", "last_at", "id")
items = Table(
    "review_items",
    metadata,
    Column("id", Text, primary_key=True),
    Column("workspace", Text, nullable=False),
    Column("invented", Boolean, nullable=False),
    Column("topic", Text),
    Column("grouped_by", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("conversations", Integer, nullable=False),
    *(Column(kind, Integer, nullable=False) for kind in KINDS),
    Column("last_at", Double, nullable=False),
    Column("decision", Text),
    Column("decided_by", Text),
    Column("decided_at", Double),
    Column("closed_until", Double),
    Column("fix", Text),
    Index(None, *_LISTED_BY),
    Index(None, "workspace", "topic"),
    *(_partial_index(f"ix_review_items_{kind}", f"{kind} > 0", *_LISTED_BY) for kind in KINDS),
)
examples = Table(
    "review_examples",
    metadata,
    Column("turn_id", Text, ForeignKey("turns.id", ondelete="CASCADE"), primary_key=True),
    Column("thread_id", Text, nullable=False, index=True),
    Column("number", Integer, nullable=False),
    Column("item_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("rated_down", Boolean, nullable=False),
    Column("commented", Boolean, nullable=False),
    Column("topic", Text),
    Column("follows", Text),
    # Set only for the few examples of an item that new questions are compared with.
    Column("model", Text),
    Column("reading", LargeBinary),
    Index(None, "item_id", "at", "turn_id"),
    _partial_index("ix_review_examples_commented", "commented", "item_id", "at", "turn_id"),
    _partial_index("ix_review_examples_handed_off", "kind = 'handed_off'", "item_id", "at", "turn_id"),
    _partial_index("ix_review_examples_compared", "model IS NOT NULL", "item_id"),
)
# Changes with a workspace's readings, so that a process knows when its copy of them is out of date.
revisions = Table(
    "review_revisions",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("revision", Text, nullable=False),
)


@dataclass(frozen=True)
class ItemRow:
    id: str
    workspace: str
    invented: bool
    topic: str | None
    """What its examples share, if they are grouped by cause and not by their questions."""
    grouped_by: str
    state: str = "open"
    size: int = 0
    conversations: int = 0
    unanswered: int = 0
    failed: int = 0
    rated_down: int = 0
    handed_off: int = 0
    last_at: float = 0.0
    decision: str | None = None
    """`resolved`, `dismissed` or `reopened`."""
    decided_by: str | None = None
    decided_at: float | None = None
    closed_until: float | None = None
    """The decision covers what happened up to this time. Anything later opens the item again."""
    fix: str | None = None


@dataclass(frozen=True)
class ExampleRow:
    turn_id: str
    thread_id: str
    number: int
    item_id: str
    kind: str
    """`rated_down` only if nothing else went wrong."""
    at: float
    rated_down: bool
    commented: bool
    topic: str | None
    follows: str | None
    """For a bare request for a person, the turn that led to it. The two count as one."""


@dataclass(frozen=True)
class Reading:
    turn_id: str
    item_id: str
    invented: bool
    model: str
    reading: bytes | None


class Revision(NamedTuple):
    """Each is a new random id whenever readings have been added or removed."""

    added: str = ""
    removed: str = ""


_EXAMPLE = select(*(examples.c[each.name] for each in fields(ExampleRow)))
_NEWEST_FIRST = (examples.c.at.desc(), examples.c.turn_id.desc())
_COUNTS = ("size", "conversations", *KINDS)
_IN_ONE_QUERY = 500


def get(connection: Connection, workspace: str, item_id: str) -> ItemRow | None:
    row = connection.execute(select(items).filter_by(id=storable(item_id), workspace=workspace)).first()
    return ItemRow(*row) if row else None


def add(connection: Connection, item: ItemRow) -> None:
    connection.execute(insert(items), vars(item))


def change(connection: Connection, item_id: str, **values: Any) -> None:
    connection.execute(update(items).where(items.c.id == bindparam("item")), {"item": item_id, **values})


def with_topic(connection: Connection, workspace: str, invented: bool, topic: str) -> str | None:
    query = select(items.c.id).filter_by(workspace=workspace, topic=topic, invented=invented)
    item_id: str | None = connection.scalar(query)
    return item_id


def largest(
    connection: Connection, workspace: str, state: str, kind: str | None, offset: int, limit: int
) -> list[ItemRow]:
    query = select(items).filter_by(workspace=workspace, state=state)
    if kind:
        query = query.where(text(f"{items.c[kind].name} > 0"))  # Only a literal matches a partial index.
    query = query.order_by(items.c.size.desc(), items.c.last_at.desc(), items.c.id.desc())
    return [ItemRow(*row) for row in connection.execute(query.offset(offset).limit(limit))]


def count_in(connection: Connection, workspace: str, state: str, at_most: int) -> int:
    some = select(items.c.id).filter_by(workspace=workspace, state=state).limit(at_most)
    return connection.scalar(select(func.count()).select_from(some.subquery())) or 0


def of_threads(connection: Connection, thread_ids: Sequence[str]) -> list[ExampleRow]:
    return [
        ExampleRow(*row)
        for start in range(0, len(thread_ids), _IN_ONE_QUERY)
        for row in connection.execute(
            _EXAMPLE.where(examples.c.thread_id.in_(thread_ids[start : start + _IN_ONE_QUERY]))
        )
    ]


def oldest(connection: Connection, item_id: str) -> ExampleRow | None:
    query = _EXAMPLE.filter_by(item_id=item_id, follows=None).order_by(examples.c.at, examples.c.turn_id)
    row = connection.execute(query.limit(1)).first()
    return ExampleRow(*row) if row else None


def newest(connection: Connection, item_id: str, offset: int, limit: int) -> list[ExampleRow]:
    query = _EXAMPLE.filter_by(item_id=item_id, follows=None).order_by(*_NEWEST_FIRST)
    return [ExampleRow(*row) for row in connection.execute(query.offset(offset).limit(limit))]


def commented(connection: Connection, item_id: str, limit: int) -> list[ExampleRow]:
    query = _EXAMPLE.filter_by(item_id=item_id).where(text("commented")).order_by(*_NEWEST_FIRST)
    return [ExampleRow(*row) for row in connection.execute(query.limit(limit))]


def replied_to(connection: Connection, item_id: str, limit: int, among: int) -> list[ExampleRow]:
    """Of its `among` latest hand-offs, those after which someone other than the customer wrote."""
    hand_offs = _EXAMPLE.filter_by(item_id=item_id).where(text("kind = 'handed_off'"))
    latest = hand_offs.order_by(*_NEWEST_FIRST).limit(among).subquery()
    asked, later = turns.alias(), turns.alias()
    replies = select(later.c.id).where(
        later.c.thread_id == latest.c.thread_id,
        later.c.number > latest.c.number,
        later.c.person != asked.c.person,
        later.c.person != NOTICES.id,
    )
    query = select(latest).join(asked, asked.c.id == latest.c.turn_id).where(replies.exists())
    return [ExampleRow(*row) for row in connection.execute(query.order_by(latest.c.at.desc()).limit(limit))]


def comment_on(connection: Connection, turn_id: str) -> str | None:
    comment: str | None = connection.scalar(select(turns.c.comment).filter_by(id=turn_id, rating=0))
    return comment


def replace_examples(
    connection: Connection, workspace: str, before: Collection[ExampleRow], after: Collection[ExampleRow]
) -> None:
    """Both hold all the examples of the same conversations. Updates the items, and deletes empty ones."""
    staying = {(row.turn_id, row.item_id) for row in after}
    lost_readings: Counter[str] = Counter()
    for row in before:
        if (row.turn_id, row.item_id) not in staying:
            removal = delete(examples).filter_by(turn_id=row.turn_id).returning(examples.c.model)
            lost_readings[row.item_id] += connection.scalar(removal) is not None
    upsert(connection, examples, [vars(row) for row in set(after) - set(before)])
    old, new = _counts(before), _counts(after)
    for item_id in {row.item_id for row in set(before) ^ set(after)}:
        added = {name: new[item_id][name] - old[item_id][name] for name in _COUNTS}
        _add_to_counts(connection, workspace, item_id, added)
    for item_id, number in (+lost_readings).items():
        spare = select(examples.c.turn_id).filter_by(item_id=item_id, model=None, follows=None).limit(number)
        connection.execute(update(examples).where(examples.c.turn_id.in_(spare)).values(model=UNREAD))
    if +lost_readings:
        revise(connection, workspace, removed=new_id())


def _counts(rows: Iterable[ExampleRow]) -> defaultdict[str, Counter[str]]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    conversations = set()
    for row in rows:
        counts[row.item_id].update({row.kind, "rated_down"} if row.rated_down else {row.kind})
        counts[row.item_id]["size"] += not row.follows
        conversations.add((row.item_id, row.thread_id))
    for item_id, _ in conversations:
        counts[item_id]["conversations"] += 1
    return counts


def _add_to_counts(connection: Connection, workspace: str, item_id: str, added: dict[str, int]) -> None:
    item = get(connection, workspace, item_id)
    latest = newest(connection, item_id, 0, 1)
    if item and latest:
        counts = {name: getattr(item, name) + added[name] for name in _COUNTS}
        state = state_of(item.decision, item.closed_until, latest[0].at)
        change(connection, item_id, **counts, last_at=latest[0].at, state=state)
    else:
        connection.execute(delete(items).filter_by(id=item_id))


def state_of(decision: str | None, closed_until: float | None, last_at: float) -> str:
    return decision if decision and closed_until is not None and last_at <= closed_until else "open"


def revision(connection: Connection, workspace: str) -> Revision:
    stored = connection.scalar(select(revisions.c.revision).filter_by(workspace=workspace)) or ""
    return Revision(*stored.split(" "))


def revise(connection: Connection, workspace: str, **changed: str) -> None:
    revised = revision(connection, workspace)._replace(**changed)
    upsert(connection, revisions, [{"workspace": workspace, "revision": " ".join(revised)}])


def readings(connection: Connection, workspace: str) -> list[Reading]:
    query = (
        select(examples.c.turn_id, examples.c.item_id, items.c.invented, examples.c.model, examples.c.reading)
        .join(items, items.c.id == examples.c.item_id)
        .where(items.c.workspace == workspace, examples.c.model.is_not(None))
    )
    return [Reading(*row) for row in connection.execute(query.order_by(examples.c.at, examples.c.turn_id))]


def save_reading(connection: Connection, turn_id: str, model: str, reading: bytes) -> None:
    values = {"turn": turn_id, "model": model, "reading": reading}
    connection.execute(update(examples).where(examples.c.turn_id == bindparam("turn")), values)


def anonymize_decisions(connection: Connection, workspace: str, person: str, alias: str) -> None:
    connection.execute(
        update(items).filter_by(workspace=workspace, decided_by=person).values(decided_by=alias)
    )
