"""Moves what a guest has to the visitor who they turn out to be."""

from sqlalchemy import Connection

from chat_app.desk.access import Member
from chat_app.store import privacy, threads


def begin(connection: Connection, guest: str, person: Member) -> list[str]:
    moved = privacy.owned_threads(connection, person.workspace, guest)
    for thread_id in moved:
        threads.change(connection, thread_id, owner=person.id)
    return moved
