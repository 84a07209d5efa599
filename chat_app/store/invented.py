"""An invented month. Its conversations are ordinary threads, told apart by their owner's id."""

from collections.abc import Mapping

from sqlalchemy import Column, Connection, Double, Table, Text, delete, insert, select

from chat_app.store.base import metadata
from chat_app.store.threads import threads

INVENTED = "(invented)"
"""The prefix of the ids of invented customers and staff. Their name follows it."""

# Apart from the audit log, which holds only what happened.
invented_publications = Table(
    "invented_publications",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("document", Text, primary_key=True),
    Column("at", Double, nullable=False),
)


def thread_ids(connection: Connection, workspace: str) -> list[str]:
    query = select(threads.c.id).filter_by(workspace=workspace).where(threads.c.owner.startswith(INVENTED))
    return list(connection.scalars(query))


def publications(connection: Connection, workspace: str) -> dict[str, float]:
    query = select(invented_publications).filter_by(workspace=workspace)
    return {row.document: row.at for row in connection.execute(query)}


def set_publications(connection: Connection, workspace: str, published: Mapping[str, float]) -> None:
    connection.execute(delete(invented_publications).filter_by(workspace=workspace))
    for document, at in published.items():
        connection.execute(
            insert(invented_publications), {"workspace": workspace, "document": document, "at": at}
        )
