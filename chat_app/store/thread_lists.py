"""The signal that tells a person's open tabs that a conversation was renamed or deleted."""

import json
from hashlib import sha256

from sqlalchemy import Connection

from chat_app.store import signals


def thread_list_topic(workspace: str, owner: str) -> str:
    """Hashed, because signals are stored for a minute and must not name an erased person."""
    return "threads:" + sha256(json.dumps([workspace, owner]).encode()).hexdigest()


def announce_thread_list(connection: Connection, workspace: str, owner: str) -> None:
    signals.emit(connection, signals.NO_PROCESS, thread_list_topic(workspace, owner))
