"""`ctx.data`: a private copy of the workspace's data for one call."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from chat_app.workspace.tools.context import TrackedData
from chat_app.workspace.tools.json_values import as_json

_VALUE_CHARACTERS = 100_000_000


class Data(TrackedData):
    """Parses an entry only when it is used, since a workspace may hold megabytes."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._load(texts)
        self.changes: dict[str, str | None] = {}
        """After `seal`: the new JSON text of each entry that changed, or None where it was deleted."""

    def _load(self, texts: Mapping[str, str]) -> None:
        self.texts = texts
        self._names = dict.fromkeys(texts)
        self._values: dict[str, Any] = {}

    def _before_use(self) -> None:
        """Every way to read or change the data passes here first."""

    def __getitem__(self, key: str) -> Any:
        self._before_use()
        if (name := _name(key)) not in self._names:
            raise KeyError(key)
        if name not in self._values:
            # Two threads of one tool must get the same object.
            self._values.setdefault(name, json.loads(self.texts[name]))
        return self._values[name]

    def __setitem__(self, key: str, value: Any) -> None:
        self._before_use()
        self._values[_name(key)] = value
        self._names[_name(key)] = None

    def __delitem__(self, key: str) -> None:
        self._before_use()
        del self._names[_name(key)]
        self._values.pop(_name(key), None)

    def __iter__(self) -> Iterator[str]:
        self._before_use()
        return iter(self._names)

    def __len__(self) -> int:
        self._before_use()
        return len(self._names)

    def is_changed(self) -> bool:
        try:
            return bool(self._changes())
        except Exception:  # It was JSON when it was read.
            return True

    def seal(self) -> None:
        self.changes = self._changes()

    def _changes(self) -> dict[str, str | None]:
        changes: dict[str, str | None] = {name: None for name in self.texts if name not in self._names}
        for name, value in list(self._values.items()):
            text, before = _text(value), self.texts.get(name)
            # An entry from a file in data/ has its author's formatting, so compare it reformatted too.
            if before is None or (text != before and text != json.dumps(json.loads(before))):
                changes[name] = text
        return changes


def _name(key: object) -> str:
    """Keys are text, as in JSON, so 88 and "88" are one entry in this call as they will be in the next."""
    return key if isinstance(key, str) else str(key)


def _text(value: Any) -> str:
    try:
        return json.dumps(value)
    except TypeError:
        return json.dumps(to_jsonable_python(value, fallback=lambda row: as_json(row, _VALUE_CHARACTERS)))
