"""Queries for exporting and erasing a person's data, and for anonymizing the records that must stay."""

import json
from dataclasses import replace

from sqlalchemy import Column, Connection, Double, Select, Table, Text, delete, insert, select, update

from chat_app.engine.steps import cards_in, new_id
from chat_app.engine.transcript import NOTE, Checkpoint
from chat_app.store import audit, handoffs, threads, turns
from chat_app.store.approvals import approvals
from chat_app.store.audit import audit_log
from chat_app.store.base import metadata
from chat_app.store.edits import agent_edits
from chat_app.store.spending import charges
from chat_app.store.sqlite_scrubber import mark_erased
from chat_app.store.versions import versions
from chat_app.workspace.definitions import Person

ERASED = "(erased)"
"""The prefix of the alias that replaces an erased person's id."""

# Deferred erasures: spending that counts towards a personal cap is anonymized when the period ends.
erasures = Table(
    "erasures",
    metadata,
    Column("alias", Text, primary_key=True),
    Column("workspace", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("asked_at", Double, nullable=False),
    Column("due_at", Double, nullable=False),
)


def new_alias() -> str:
    return ERASED + new_id()[:8]


def owned_threads(connection: Connection, workspace: str, person: str) -> list[str]:
    table = threads.threads
    query = select(table.c.id).filter_by(owner=person, workspace=workspace).order_by(table.c.updated_at)
    return list(connection.scalars(query))


def comments(connection: Connection, thread_id: str) -> dict[str, str | None]:
    """The comment left with each rating, by turn id."""
    query = select(turns.turns.c.id, turns.turns.c.comment).filter_by(thread_id=thread_id)
    return {row.id: row.comment for row in connection.execute(query)}


def attended_threads(connection: Connection, workspace: str, person: str) -> set[str]:
    """Conversations that they claimed, or in which they decided an approval."""
    claimed = select(handoffs.handoffs.c.thread_id).filter_by(workspace=workspace, operator=person)
    decided = select(approvals.c.thread_id).where(approvals.c.id.in_(_decisions(workspace, person)))
    return set(connection.scalars(claimed.union(decided)))


def anonymize_in_thread(
    connection: Connection, thread: threads.Thread, checkpoint: Checkpoint, person: str, alias: Person
) -> None:
    """Anonymizes a staff member's replies and decisions in someone else's conversation. Lock it first."""
    theirs = (handoffs.handoffs.c.thread_id == thread.id) & (handoffs.handoffs.c.operator == person)
    change = update(handoffs.handoffs).where(theirs)
    connection.execute(
        change.filter_by(state="claimed").values(state="waiting", operator=None, operator_name=None)
    )
    connection.execute(change.values(operator=alias.id, operator_name=alias.name))
    decided = set(connection.scalars(_decisions(thread.workspace, person)))
    reply_prefixes = set()
    for turn in turns.of_thread(connection, thread.id):
        if turn.operator and turn.person.id == person:
            reply_prefixes.add(f"{NOTE}{turn.operator},")
            turns.save(connection, replace(turn, person=alias, operator=alias.name), person=alias.id)
        for step, card in cards_in(turn.steps):
            if step.approval_id in decided and card.decision:
                step.approval = replace(card, outcome=replace(card.decision, by=None))
                turns.save_steps(connection, turn.id, [step])
    for transcript in checkpoint.transcripts.values():
        for index, message in enumerate(transcript.messages):
            if prefix := next(filter(message.text.startswith, reply_prefixes), None):
                text = f"{NOTE}{alias.name},{message.text.removeprefix(prefix)}"
                transcript.messages[index] = replace(message, text=text)
    threads.change(connection, thread.id, checkpoint)


def anonymize_authorship(connection: Connection, workspace: str, person: str, name: str) -> None:
    """Anonymizes authorship. Authors are stored by name, which is not unique, so the audit log finds them."""
    connection.execute(delete(handoffs.presence).filter_by(workspace=workspace, operator=person))
    entries = audit.about(connection, workspace, person)
    for entry in (each for each in entries if each.action == "publish"):
        key = {"workspace": workspace, "agent": entry.subject, "number": entry.details["version"]}
        connection.execute(update(versions).filter_by(**key).values(author=name))
    for agent in {each.subject for each in entries if each.action == "edit_agent"}:
        [last] = audit.recent(connection, workspace, limit=1, action="edit_agent", subject=agent)
        if last.actor == person:
            connection.execute(
                update(agent_edits).filter_by(workspace=workspace, agent=agent).values(author=name)
            )


def anonymize_in_audit(connection: Connection, workspace: str, person: str, alias: str) -> None:
    for entry in audit.about(connection, workspace, person):
        named = {name: alias for name in ("actor", "subject") if getattr(entry, name) == person}
        details = json.dumps({name: value for name, value in entry.details.items() if name != "address"})
        connection.execute(update(audit_log).filter_by(id=entry.id).values(**named, details=details))


def anonymize_spending(
    connection: Connection, workspace: str, person: str, alias: str, before: float
) -> None:
    theirs = update(charges).filter_by(workspace=workspace, person=person).where(charges.c.at < before)
    connection.execute(theirs.values(person=alias))


def anonymize_spending_later(
    connection: Connection, workspace: str, person: str, alias: str, now: float, due_at: float
) -> None:
    row = {"alias": alias, "workspace": workspace, "person": person, "asked_at": now, "due_at": due_at}
    connection.execute(insert(erasures), row)


def finish_erasures(connection: Connection, now: float) -> None:
    for due in connection.execute(select(erasures).where(erasures.c.due_at <= now)).all():
        anonymize_spending(connection, due.workspace, due.person, due.alias, due.asked_at)
        connection.execute(delete(erasures).filter_by(alias=due.alias))
        mark_erased(connection)


def _decisions(workspace: str, person: str) -> Select[str]:
    query = select(audit_log.c.subject).filter_by(workspace=workspace, actor=person)
    return query.where(audit_log.c.action.in_(("approved", "rejected")))
