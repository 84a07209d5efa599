"""Telling a person's open tabs, in every process, that one of their conversations was renamed or deleted."""

import json
from hashlib import sha256

from sqlalchemy import Connection

from chat_app.store import signals

_NO_PROCESS = ""  # So that the sender's own process hears it too.


def topic(workspace: str, owner: str) -> str:
    """A digest, as a signal is stored for a minute and must not name someone who has been erased."""
    return "threads:" + sha256(json.dumps([workspace, owner]).encode()).hexdigest()


def announce_change(connection: Connection, workspace: str, owner: str) -> None:
    signals.emit(connection, _NO_PROCESS, topic(workspace, owner))
