"""Submitted forms, shared by all replicas so that each runs once. Replies arrive already encrypted."""

from dataclasses import dataclass
from time import time

from sqlalchemy import Boolean, Column, Connection, Double, LargeBinary, Table, Text, delete, select, update

from chat_app.store.base import metadata, upsert

REMEMBERED_DAYS = 30
REPLY_MINUTES = 60
_REFUSAL_SECONDS = 60

submissions = Table(
    "form_submissions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("attempt", Text, nullable=False),
    Column("browser", Text, nullable=False, index=True),
    Column("process", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("is_latest", Boolean, nullable=False),
    Column("reply", LargeBinary),
    Column("reply_until", Double, index=True),
    Column("until", Double, nullable=False, index=True),
)


@dataclass(frozen=True)
class Submission:
    attempt: str
    """The id of the request that runs or ran it."""
    process: str
    state: str
    """`running`, `done`, `refused`, or `failed` when its outcome is unknown."""
    is_latest: bool
    """False once the same browser has completed a later form."""
    reply: bytes | None


def claim(connection: Connection, id: str, attempt: str, browser: str, process: str) -> Submission | None:
    """Tries to claim the id, and returns its submission. The caller won if `attempt` matches theirs."""
    now = time()
    _prune(connection, now)
    connection.execute(delete(submissions).filter_by(id=id, state="refused"))
    row = {"id": id, "attempt": attempt, "browser": browser, "process": process, "state": "running"}
    until = now + REMEMBERED_DAYS * 24 * 3600
    upsert(connection, submissions, [row | {"is_latest": True, "until": until}], keep=True)
    return get(connection, id)


def get(connection: Connection, id: str) -> Submission | None:
    if not (row := connection.execute(select(submissions).filter_by(id=id)).first()):
        return None
    reply = row.reply if row.reply and row.reply_until > time() else None
    return Submission(row.attempt, row.process, row.state, row.is_latest, reply)


def finish(connection: Connection, id: str, browser: str, state: str, reply: bytes | None) -> None:
    now = time()
    values = {"state": state, "reply": reply, "reply_until": now + REPLY_MINUTES * 60}
    if state == "refused":
        values["until"] = now + _REFUSAL_SECONDS
    if state == "done":
        earlier = select(submissions.c.id).filter_by(browser=browser, state="done", is_latest=True)
        locked = submissions.c.id.in_(earlier.with_for_update(skip_locked=True))
        connection.execute(update(submissions).where(locked, submissions.c.id != id).values(is_latest=False))
    connection.execute(update(submissions).filter_by(id=id).values(values))


def _prune(connection: Connection, now: float) -> None:
    ids = select(submissions.c.id).with_for_update(skip_locked=True)
    connection.execute(delete(submissions).where(submissions.c.id.in_(ids.where(submissions.c.until < now))))
    stale = submissions.c.id.in_(ids.where(submissions.c.reply_until < now))
    connection.execute(update(submissions).where(stale).values(reply=None, reply_until=None))
