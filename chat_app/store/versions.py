"""Published versions of agents, which never change, and which of them is in production."""

from dataclasses import dataclass
from time import time

from sqlalchemy import Column, Connection, Double, Integer, Table, Text, delete, func, insert, select

from chat_app.store.base import metadata, storable, upsert

versions = Table(
    "versions",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("definition", Text, nullable=False),
    Column("replaced", Integer),
    Column("at", Double, nullable=False),
    Column("author", Text, nullable=False),
    Column("override", Text),
)
releases = Table(
    "releases",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("number", Integer, nullable=False),
)


@dataclass(frozen=True)
class Version:
    workspace: str
    agent: str
    number: int
    definition: str
    replaced: int | None
    """The version in production when this one was published, to which a rollback returns."""
    at: float
    author: str
    override: str | None
    """Why an administrator published it over a failing scenario."""


def in_production(connection: Connection, workspace: str) -> dict[str, Version]:
    same = [releases.c[key] == versions.c[key] for key in ("workspace", "agent", "number")]
    query = select(versions).where(releases.c.workspace == workspace, *same)
    return {row.agent: Version(*row) for row in connection.execute(query)}


def history(connection: Connection, workspace: str, agent: str) -> list[Version]:
    """Newest first."""
    query = select(versions).filter_by(workspace=workspace, agent=agent).order_by(versions.c.number.desc())
    return [Version(*row) for row in connection.execute(query)]


def get(connection: Connection, workspace: str, agent: str, number: int) -> Version | None:
    row = connection.execute(
        select(versions).filter_by(workspace=workspace, agent=agent, number=number)
    ).first()
    return Version(*row) if row else None


def add(
    connection: Connection, workspace: str, agent: str, definition: str, author: str, override: str | None
) -> int:
    """Freezes the definition and puts it in production. Lock the workspace first."""
    key = {"workspace": workspace, "agent": agent}
    number = 1 + (connection.scalar(select(func.max(versions.c.number)).filter_by(**key)) or 0)
    replaced = connection.scalar(select(releases.c.number).filter_by(**key))
    reason = override and storable(override)
    version = Version(workspace, agent, number, definition, replaced, time(), storable(author), reason)
    connection.execute(insert(versions), vars(version))
    release(connection, workspace, agent, number)
    return number


def release(connection: Connection, workspace: str, agent: str, number: int) -> None:
    upsert(connection, releases, [{"workspace": workspace, "agent": agent, "number": number}])


def withdraw(connection: Connection, workspace: str, agent: str) -> None:
    """Leaves none of its versions in production."""
    connection.execute(delete(releases).filter_by(workspace=workspace, agent=agent))
