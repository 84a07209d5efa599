"""Scenarios that were made in the browser, until `frontdesk pull` writes them to files."""

from sqlalchemy import Column, Connection, Table, Text, delete, insert, select

from chat_app.store.base import metadata, storable

scenarios = Table(
    "scenarios",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("text", Text, nullable=False),
)


def of_workspace(connection: Connection, workspace: str) -> dict[str, str]:
    """Each one's YAML, by its name."""
    query = select(scenarios).filter_by(workspace=workspace).order_by(scenarios.c.name)
    return {row.name: row.text for row in connection.execute(query)}


def add(connection: Connection, workspace: str, name: str, text: str) -> None:
    connection.execute(insert(scenarios).values(workspace=workspace, name=name, text=storable(text)))


def drop(connection: Connection, workspace: str, name: str) -> None:
    connection.execute(delete(scenarios).filter_by(workspace=workspace, name=name))
