"""Storage for `ctx.data`. A scope is a workspace's data, or one dry run's changes on top of it."""

import hashlib
import json
import re
from collections.abc import Mapping

from sqlalchemy import Column, Connection, ForeignKey, Integer, Table, Text, delete, exists, select, update

from chat_app.store.base import metadata, upsert
from chat_app.store.turns import turns

scopes = Table(
    "data_scopes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("thread_id", Text, ForeignKey("threads.id", ondelete="CASCADE"), index=True),
    Column("version", Integer, nullable=False, server_default="0"),
    Column("holder", Text),  # The turn holding the write lock, which lapses when that turn ends.
)
entries = Table(
    "data_entries",
    metadata,
    Column("scope", Text, ForeignKey("data_scopes.id", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("json", Text),  # NULL once deleted, so that it is not seeded again.
    Column("seed_digest", Text),
)

Contents = tuple[int, Mapping[str, str | None]]

# PostgreSQL rejects NUL and long keys, and both databases reject lone surrogates. Such a name is
# stored as U+FFFF and its digest, and the `json` column then holds the pair [name, text].
_PLAIN_NAME = re.compile("[^\0\ud800-\udfff\uffff]{0,500}")
_DIGEST_NAME = re.compile("\uffff[0-9a-f]{64}")


def _stored_name(name: str) -> str:
    if _PLAIN_NAME.fullmatch(name):
        return name
    return "\uffff" + hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()


def _row(scope: str, name: str, text: str | None) -> dict[str, str | None]:
    stored = _stored_name(name)
    return {"scope": scope, "name": stored, "json": text if stored == name else json.dumps([name, text])}


def dry_run_scope(thread_id: str) -> str:
    return f"/{thread_id}"  # No folder, and so no workspace, has a slash in its name.


def add_dry_run(connection: Connection, thread_id: str) -> None:
    upsert(connection, scopes, [{"id": dry_run_scope(thread_id), "thread_id": thread_id}], keep=True)


def seed(connection: Connection, scope: str, seeds: Mapping[str, str]) -> list[str]:
    """Adds the seeds that are new, and returns the names of those that have changed since they were added."""
    upsert(connection, scopes, [{"id": scope}], keep=True)
    digests = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in seeds.items()}
    query = select(entries.c.name, entries.c.seed_digest).where(entries.c.scope == scope)
    known = dict(connection.execute(query).all())
    if new := [name for name in seeds if _stored_name(name) not in known]:
        rows = [_row(scope, name, seeds[name]) | {"seed_digest": digests[name]} for name in new]
        upsert(connection, entries, rows, keep=True)
        _bump_version(connection, scope)
    return [name for name in seeds if known.get(_stored_name(name), digests[name]) != digests[name]]


def reset(connection: Connection, scope: str, seeds: Mapping[str, str]) -> bool:
    """Replaces the data with the seeds. Returns False, and changes nothing, while a tool is writing."""
    if not lock(connection, scope, None):
        return False
    connection.execute(delete(entries).where(entries.c.scope == scope))
    _bump_version(connection, scope)
    seed(connection, scope, seeds)
    return True


def read(connection: Connection, scope: str, known: Contents | None) -> Contents:
    """The scope's version and entries. Returns the cached `known` if the version has not changed."""
    version = connection.scalar(select(scopes.c.version).where(scopes.c.id == scope)) or 0
    if known and known[0] == version:
        return known
    query = select(entries.c.name, entries.c.json).where(entries.c.scope == scope).order_by(entries.c.name)
    texts = dict(connection.execute(query).all())
    pairs = [json.loads(texts.pop(name)) for name in list(texts) if _DIGEST_NAME.fullmatch(name)]
    return version, texts | dict(pairs)


def lock(connection: Connection, scope: str, turn_id: str | None) -> bool:
    """Takes the scope's write lock. False if another running turn holds it."""
    holder = connection.scalar(select(scopes.c.holder).where(scopes.c.id == scope).with_for_update())
    running = exists().where(turns.c.id == holder, turns.c.process.is_not(None))
    if holder and holder != turn_id and connection.scalar(select(running)):
        return False
    connection.execute(update(scopes).where(scopes.c.id == scope).values(holder=turn_id))
    return True


def unlock(connection: Connection, scope: str, turn_id: str) -> None:
    connection.execute(
        update(scopes).where(scopes.c.id == scope, scopes.c.holder == turn_id).values(holder=None)
    )


def write(connection: Connection, scope: str, changes: Mapping[str, str | None]) -> None:
    upsert(connection, entries, [_row(scope, name, text) for name, text in changes.items()])
    _bump_version(connection, scope)


def _bump_version(connection: Connection, scope: str) -> None:
    connection.execute(update(scopes).where(scopes.c.id == scope).values(version=scopes.c.version + 1))
