"""The model that was connected in the chat, and the file that keeps it.

It is a file and no table, so that no backup or export of the database can hold the key.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

from chat_app.workspace.home import write_private

FILE_NAME = "connected-model.json"


@dataclass(frozen=True)
class ConnectedModel:
    name: str
    """`provider:model`."""
    base_url: str = field(repr=False)
    key: str = field(default="", repr=False)
    """It may be sent to `base_url` alone."""
    replaces_stand_in: bool = False
    """Whether it answers for agents whose files name no model. Decided for each workspace, never stored."""


def read_connected(home: Path) -> ConnectedModel | None:
    """A damaged file counts as none: connecting again replaces it."""
    try:
        stored = json.loads((home / FILE_NAME).read_bytes())
        values = stored["model"], stored["base_url"], stored["key"]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return ConnectedModel(*values) if all(isinstance(value, str) for value in values) else None


def write_connected(home: Path, connected: ConnectedModel | None) -> None:
    """None deletes the file."""
    if connected is None:
        (home / FILE_NAME).unlink(missing_ok=True)
    else:
        stored = {"model": connected.name, "base_url": connected.base_url, "key": connected.key}
        write_private(home / FILE_NAME, json.dumps(stored))
