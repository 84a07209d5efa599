"""Guests who have signed in, and the queries that give what they have to the visitor.

A row that another transaction holds is skipped, since waiting for it could deadlock with a running turn.
A merge is therefore kept, and repeated, until the guest's last turn has ended.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlalchemy import Column, ColumnElement, Connection, Double, Table, Text, delete, insert, select, update

from chat_app.engine.turn import Turn
from chat_app.store import threads, turns
from chat_app.store.audit import audit_log
from chat_app.store.base import decode, encode, metadata
from chat_app.store.handoffs import handoffs
from chat_app.store.notes import notes
from chat_app.store.spending import charges
from chat_app.workspace.definitions import Person

guest_merges = Table(
    "guest_merges",
    metadata,
    Column("guest", Text, primary_key=True),
    Column("workspace", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("guest_since", Double, nullable=False),
    Column("at", Double, nullable=False),
)


@dataclass(frozen=True)
class Merge:
    guest: str
    workspace: str
    person: Person
    guest_since: float
    """When the guest arrived. Nothing older is theirs."""
    at: float


def add(connection: Connection, merge: Merge) -> None:
    person = Person.model_validate({name: getattr(merge.person, name) for name in Person.model_fields})
    connection.execute(insert(guest_merges), vars(merge) | {"person": encode(person)})


def unfinished(connection: Connection, /, **filters: str) -> list[Merge]:
    rows = connection.execute(select(guest_merges).filter_by(**filters))
    return [
        Merge(row.guest, row.workspace, decode(Person, row.person), row.guest_since, row.at) for row in rows
    ]


def remove(connection: Connection, guest: str) -> None:
    connection.execute(delete(guest_merges).filter_by(guest=guest))


def threads_of(connection: Connection, merge: Merge) -> list[str]:
    """The guest's conversations, and those of the visitor's that may have been the guest's."""
    table = threads.threads.c
    query = select(table.id).where(table.owner.in_((merge.guest, merge.person.id)))
    query = query.where(table.workspace == merge.workspace, table.updated_at >= merge.guest_since)
    return list(connection.scalars(query.order_by(table.id)))


def move_in_thread(connection: Connection, merge: Merge, thread: threads.Thread) -> bool:
    """Moves a locked conversation with its turns and hand-offs. Returns whether anything changed."""
    person = merge.person
    if changed := thread.owner == merge.guest:
        threads.change(connection, thread.id, owner=person.id)
    theirs = update(handoffs).filter_by(thread_id=thread.id, person=merge.guest)
    changed |= bool(connection.execute(theirs.values(person=person.id, person_name=person.name)).rowcount)
    _rename(connection, turns.turns.c.person, merge, turns.turns.c.thread_id == thread.id)
    for turn in _turns_naming_guest(connection, merge, thread.id):
        if turn.id != thread.running_turn:  # Its process would write the guest back.
            turns.save(connection, replace(turn, person=person))
            changed = True
    return changed


def move_records(connection: Connection, merge: Merge) -> None:
    """Moves notes, spending and audit entries. Spending still counts towards the guests' caps."""
    known = notes.alias()
    is_known = select(known.c.id).filter_by(
        workspace=merge.workspace, owner=merge.person.id, agent=notes.c.agent, text=notes.c.text
    )
    theirs = delete(notes).filter_by(workspace=merge.workspace, owner=merge.guest)
    connection.execute(theirs.where(is_known.exists()))
    _rename(connection, notes.c.owner, merge)
    _rename(connection, charges.c.person, merge)
    _rename(connection, audit_log.c.actor, merge, audit_log.c.at >= merge.guest_since)


def is_still_running(connection: Connection, merge: Merge) -> bool:
    running = select(turns.turns.c.id).where(turns.turns.c.process > "")
    return connection.scalar(running.where(turns.turns.c.body.contains(merge.guest)).limit(1)) is not None


def _turns_naming_guest(connection: Connection, merge: Merge, thread_id: str) -> Iterator[Turn]:
    body = turns.turns.c.body
    query = select(body).where(turns.turns.c.thread_id == thread_id, body.contains(merge.guest))
    found = [decode(Turn, text) for text in connection.scalars(query.with_for_update(skip_locked=True))]
    return (turn for turn in found if turn.person.id == merge.guest)


def _rename(connection: Connection, column: Column[str], merge: Merge, *where: ColumnElement[bool]) -> None:
    table = column.table
    [key] = table.primary_key
    theirs = select(key).where(table.c.workspace == merge.workspace, column == merge.guest, *where)
    free = theirs.with_for_update(skip_locked=True).correlate(None)
    connection.execute(update(table).where(key.in_(free)).values({column.name: merge.person.id}))
