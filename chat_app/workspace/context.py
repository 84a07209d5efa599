"""What a tool knows that the model must not choose."""

from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from chat_app.workspace.definitions import Person


@dataclass
class Context:
    user: Person
    thread_id: str
    step_id: str
    """Unique to this call: a writing tool's idempotency key."""
    now: datetime
    state: dict[str, Any]
    """JSON that lasts for the thread. No model sees it."""
    data: MutableMapping[str, Any]
    """The workspace's small store. Only a writing tool's changes are kept."""
    secret: Callable[[str], str]
    """A value from the environment or `.env`, masked wherever it turns up."""
    language: str = "en"
    shown: list[dict[str, Any]] = field(default_factory=list)

    def show(self, table: Sequence[Any] | None = None, choices: Sequence[str] | None = None) -> None:
        """Put a table (a list of rows) or reply buttons under the answer."""
        if table is not None:
            self.shown.append({"table": table})
        if choices is not None:
            self.shown.append({"choices": [str(choice) for choice in choices]})
