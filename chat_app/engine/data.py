"""`ctx.data`: a private copy of the workspace's data for one call."""

import json
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

from pydantic_core import to_jsonable_python


class Data(MutableMapping[str, Any]):
    """Parses an entry only when it is used, since a workspace may hold megabytes."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts
        self._names = dict.fromkeys(texts)
        self._values: dict[str, Any] = {}
        self.changes: dict[str, str | None] = {}
        """After `seal`: the new JSON text of each entry that changed, or None where it was deleted."""

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(name)
        if name not in self._values:
            self._values[name] = json.loads(self._texts[name])
        return self._values[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._names[name] = None
        self._values[name] = value

    def __delitem__(self, name: str) -> None:
        del self._names[name]
        self._values.pop(name, None)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def seal(self) -> None:
        written = {name: json.dumps(to_jsonable_python(value)) for name, value in self._values.items()}
        self.changes = {name: text for name, text in written.items() if text != self._texts.get(name)}
        self.changes |= {name: None for name in self._texts if name not in self._names}
