"""Which folder each workspace id belongs to."""

from sqlalchemy import Column, Connection, Table, Text, bindparam, select

from chat_app.store.base import metadata, upsert

workspaces = Table(
    "workspaces", metadata, Column("id", Text, primary_key=True), Column("folder", Text, nullable=False)
)


def folder_of(connection: Connection, workspace: str) -> str | None:
    folder: str | None = connection.scalar(select(workspaces.c.folder).where(workspaces.c.id == workspace))
    return folder


def register(connection: Connection, workspace: str, folder: str, *, move: bool = False) -> str | None:
    """Records the folder if the id is new or `move` is set. Returns the folder now on record."""
    upsert(connection, workspaces, [{"id": workspace, "folder": folder}], keep=not move)
    return folder_of(connection, workspace)


_LOCK = select(workspaces.c.id).where(workspaces.c.id == bindparam("workspace")).with_for_update()


def lock(connection: Connection, workspace: str) -> None:
    """Locks the workspace's row until the transaction ends, to make a check and a change atomic."""
    connection.execute(_LOCK, {"workspace": workspace})
