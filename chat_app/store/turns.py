"""Turns and their steps: a flat log with parent ids, from which the tree is rebuilt."""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    bindparam,
    insert,
    select,
    text,
    update,
)

from chat_app.engine.steps import STEP_TYPES, Failure, Kind, ModelStep, Status, Step, as_tree
from chat_app.engine.turn import Turn
from chat_app.models.money import Charge
from chat_app.store.base import decode, encode, metadata, storable, upsert

_IS_STALE = text("stale IS NOT NULL")

turns = Table(
    "turns",
    metadata,
    Column("id", Text, primary_key=True),
    Column("thread_id", Text, ForeignKey("threads.id", ondelete="CASCADE"), nullable=False),
    Column("number", Integer, nullable=False),
    Column("workspace", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("rating", Integer),
    Column("comment", Text),
    Column("process", Text, index=True),  # Set only while it runs.
    Column("began_with", Text),  # Set when it pauses: the state that it resumes from.
    Column("body", Text, nullable=False),
    Column("rated_at", Double),
    Column("stale", BigInteger, server_default="0"),  # When it last changed; NULL once it is summarised.
    Index("ix_turns_stale", "workspace", "stale", sqlite_where=_IS_STALE, postgresql_where=_IS_STALE),
    Index(None, "thread_id", "number", unique=True),
    Index(None, "workspace", "started_at"),
)
steps = Table(
    "steps",
    metadata,
    Column("turn_id", Text, ForeignKey("turns.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("body", Text, nullable=False),
)

_INSERT = insert(turns)
_WORKSPACE = select(turns.c.workspace).where(turns.c.id == bindparam("turn"))
_UPDATE = update(turns).where(turns.c.id == bindparam("turn"))
_UPDATE_IF_HELD = _UPDATE.where(turns.c.process == bindparam("holder"))
_HELD_ROWS = {
    "sqlite": """
        SELECT turns.id, json_extract(value, '$.position'), json_extract(value, '$.body')
        FROM json_each(:rows) CROSS JOIN turns ON turns.id = json_extract(value, '$.turn_id')
        WHERE process = :process""",
    "postgresql": """
        SELECT turn_id, position, new.body
        FROM json_to_recordset(CAST(:rows AS json)) AS new (turn_id text, position int, body text),
        LATERAL (SELECT FROM turns WHERE id = turn_id AND process = :process FOR SHARE SKIP LOCKED) held""",
}
_SAVE_IF_HELD = {
    dialect: text(
        f"INSERT INTO steps (turn_id, position, body) {rows} "
        "ON CONFLICT (turn_id, position) DO UPDATE SET body = excluded.body RETURNING turn_id"
    )
    for dialect, rows in _HELD_ROWS.items()
}


@dataclass(slots=True)
class _StoredStep:
    """A step's row, in which every kind has the same shape."""

    kind: Kind
    details: dict[str, Any]
    prompt: str | None
    name: str
    agent: str
    version: int | None
    id: str
    parent_id: str | None
    position: int
    status: Status
    input: Any
    output: Any
    error: Failure | None
    started_at: float
    seconds: float
    charge: Charge | None

    @staticmethod
    def of(step: Step) -> "_StoredStep":
        prompt = step.prompt if isinstance(step, ModelStep) else None
        return _StoredStep(
            step.kind, step.details_json(), prompt, *(getattr(step, name) for name in _COMMON_FIELDS)
        )

    def as_step(self) -> Step:
        step = STEP_TYPES[self.kind].from_details(
            self.details, **{name: getattr(self, name) for name in _COMMON_FIELDS}
        )
        if isinstance(step, ModelStep):
            step.prompt = self.prompt
        return step


_COMMON_FIELDS = [each.name for each in fields(Step) if each.name != "steps"]


def _mutable_columns(turn: Turn) -> dict[str, Any]:
    body = encode(replace(turn, steps=[]))
    return {"status": turn.status, "seconds": turn.seconds, "body": body, "stale": time.time_ns()}


def add(connection: Connection, turn: Turn, process: str | None) -> None:
    row = {"id": turn.id, "thread_id": turn.thread, "number": turn.number, "workspace": turn.workspace}
    row |= {"person": turn.person.id, "started_at": turn.started_at, "process": process}
    connection.execute(_INSERT, row | _mutable_columns(turn))


def save(connection: Connection, turn: Turn, **values: Any) -> None:
    connection.execute(_UPDATE, {"turn": turn.id, **_mutable_columns(turn), **values})


def hold(connection: Connection, turn_id: str, process: str) -> bool:
    """Whether this process still runs the turn. If so, the row stays locked until the transaction ends."""
    return bool(
        connection.execute(_UPDATE_IF_HELD, {"turn": turn_id, "holder": process, "process": process}).rowcount
    )


def save_steps(connection: Connection, turn_id: str, changed: Sequence[Step]) -> None:
    upsert(connection, steps, _step_rows(turn_id, changed))


def save_steps_if_held(
    connection: Connection, process: str, by_turn: Mapping[str, Sequence[Step]]
) -> set[str]:
    """Saves the steps of those turns that this process still runs, in one statement, and returns their ids.

    It never waits: a turn whose row another transaction has locked is left out too.
    """
    rows = [row for turn_id, changed in by_turn.items() for row in _step_rows(turn_id, changed)]
    statement = _SAVE_IF_HELD[connection.dialect.name]
    return set(connection.scalars(statement, {"rows": json.dumps(rows), "process": process}).all())


def _step_rows(turn_id: str, changed: Sequence[Step]) -> list[dict[str, Any]]:
    return [
        {"turn_id": turn_id, "position": step.position, "body": encode(_StoredStep.of(step))}
        for step in changed
    ]


def rate(
    connection: Connection, turn_id: str, rating: int | None, comment: str | None, at: float | None = None
) -> None:
    rated = {"rating": rating, "comment": comment and storable(comment), "rated_at": at or time.time()}
    connection.execute(_UPDATE, {"turn": turn_id, "stale": time.time_ns(), **rated})


def get(connection: Connection, turn_id: str) -> Turn | None:
    return next(iter(_load(connection, turns.c.id == storable(turn_id))), None)


def workspace_of(connection: Connection, turn_id: str) -> str | None:
    workspace: str | None = connection.scalar(_WORKSPACE, {"turn": storable(turn_id)})
    return workspace


def with_ids(connection: Connection, turn_ids: Collection[str]) -> list[Turn]:
    return _load(connection, turns.c.id.in_(turn_ids))


def of_thread(connection: Connection, thread_id: str, from_number: int = 1) -> list[Turn]:
    return _load(connection, (turns.c.thread_id == thread_id) & (turns.c.number >= from_number))


def between(connection: Connection, thread_id: str, first: int, last: int) -> list[Turn]:
    return _load(connection, (turns.c.thread_id == thread_id) & turns.c.number.between(first, last))


def last_by(connection: Connection, thread_id: str, person: str) -> Turn | None:
    theirs = select(turns.c.id).filter_by(thread_id=thread_id, person=person)
    turn_id = connection.scalar(theirs.order_by(turns.c.number.desc()).limit(1))
    return get(connection, turn_id) if turn_id else None


def began_with(connection: Connection, turn_id: str) -> str | None:
    saved: str | None = connection.scalar(select(turns.c.began_with).where(turns.c.id == turn_id))
    return saved


def running(connection: Connection, processes: Collection[str] | None = None) -> list[tuple[str, str, str]]:
    """Each running turn's id, thread and process: of those processes, or else of all."""
    held = turns.c.process > "" if processes is None else turns.c.process.in_(processes)
    query = select(turns.c.id, turns.c.thread_id, turns.c.process).where(held)
    return [(row[0], row[1], row[2]) for row in connection.execute(query)]


def _load(connection: Connection, condition: ColumnElement[bool]) -> list[Turn]:
    # Turns are read before steps, so that a turn seen as finished has all its steps.
    rows = connection.execute(
        select(turns.c.body, turns.c.rating).where(condition).order_by(turns.c.number)
    ).all()
    flat: defaultdict[str, list[Step]] = defaultdict(list)
    for turn_id, body in connection.execute(
        select(steps.c.turn_id, steps.c.body).join(turns).where(condition)
    ):
        flat[turn_id].append(decode(_StoredStep, body).as_step())
    loaded = [(decode(Turn, body), rating) for body, rating in rows]
    return [replace(turn, rating=rating, steps=as_tree(flat[turn.id])) for turn, rating in loaded]
