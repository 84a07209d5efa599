"""What a tool is given and may raise: `Context` and `ToolError`."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from chat_app.workspace.definitions import Person
from chat_app.workspace.tools.json_values import as_json


class ToolError(Exception):
    def __init__(self, message: str, code: str = "tool_failed", hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.hint = hint


_TABLE_CHARACTERS = 20_000_000


class TrackedData(MutableMapping[str, Any]):
    """`ctx.data` in a turn. A unit test may give a plain dictionary instead."""

    @abstractmethod
    def is_changed(self) -> bool: ...


class DataChanged(Exception):
    """`ctx.data` was changed by code that may only read it."""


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
    """The workspace's small store. Only a writing tool may change it."""
    secret: Callable[[str], str]
    """A value from the environment or `.env`, masked wherever it turns up."""
    language: str = "en"
    shown: list[dict[str, Any]] = field(default_factory=list)
    dry_run: bool = False
    """True in a test, tour or trial, which must change nothing real."""

    def show(self, table: Iterable[Any] | None = None, choices: Sequence[str] | None = None) -> None:
        """Put a table (a list of rows) or reply buttons under the answer."""
        if table is not None:
            self.shown.append({"table": as_json(table, _TABLE_CHARACTERS)})
        if choices is not None:
            self.shown.append({"choices": [str(choice) for choice in choices]})

    @contextmanager
    def data_unchanged(self) -> Iterator[None]:
        """Raises DataChanged if the block ends with `data` changed, at any depth, or replaced."""
        data = self.data
        yield
        if self.data is not data or (isinstance(data, TrackedData) and data.is_changed()):
            raise DataChanged(
                "It changed ctx.data, which only a tool with `writes=True` or `local=True` may do. "
                "Nothing was saved."
            )
