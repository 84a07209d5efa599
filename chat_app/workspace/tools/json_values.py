"""Reading what a tool gives as JSON values: rows become objects, and iterables become lists."""

import asyncio
import base64
import dataclasses
import math
import re
import sqlite3
import time
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping
from itertools import count
from typing import Any

from pydantic_core import to_jsonable_python

CUT = "… (the rest is lost: the result is too long)"
_VALUES_ON_THE_LOOP = 2000
_SECONDS_ON_THE_LOOP = 0.005
_SURROGATE = re.compile("[\ud800-\udfff]")


class _NeedsThread(Exception):
    """The value is too large or too lazy to read on the event loop. Nothing of it has been consumed."""


class JsonReader:
    """Reads one result. It stops soon after `limit` characters, and puts CUT where it stopped."""

    def __init__(self, limit: int, *, keep: tuple[type, ...] = (), exhaust: bool = False) -> None:
        """Values of a type in `keep` stay as they are. With `exhaust`, a cut iterator is run to its end."""
        self._characters_left = limit
        self._keep = keep
        self._exhaust = exhaust
        self._values_left = math.inf
        self._made_on_the_loop = False
        self._unread: deque[tuple[AsyncIterable[Any], list[Any]]] = deque()
        self._stopped = False
        self.was_cut = False

    def stop(self) -> None:
        """The call was cancelled, so a thread that is reading its result may stop."""
        self._stopped = True

    def read(self, value: Any) -> Any:
        """May block. Leaves an empty list for each async iterable, which `read_async_iterables` fills."""
        self._values_left -= 1
        if self._values_left < 0:
            raise _NeedsThread
        kind = type(value)
        if kind is str:
            self._characters_left -= len(value) + 2
            return _encodable(value)
        if value is None or kind in (int, bool, float):
            value = None if kind is float and not math.isfinite(value) else value
            self._characters_left -= len(repr(value))
            return value
        if kind is dict:
            return self._object(value.items())
        if kind is list or kind is tuple:
            return self._array(value)
        return value if kind in self._keep else self._other(value)

    async def read_off_the_loop(self, value: Any) -> Any:
        """For a value that was made on the event loop. Only a small, plain one is read there."""
        self._made_on_the_loop = True
        left, was_cut, unread = self._characters_left, self.was_cut, len(self._unread)
        self._values_left = _VALUES_ON_THE_LOOP
        try:
            return self.read(value)
        except _NeedsThread:
            self._characters_left, self.was_cut = left, was_cut
            while len(self._unread) > unread:
                self._unread.pop()
        finally:
            self._values_left = math.inf
        return await asyncio.to_thread(self.read, value)

    async def read_async_iterables(self) -> None:
        while self._unread:
            source, items = self._unread.popleft()
            try:
                await self._fill(source, items)
            finally:
                if isinstance(source, AsyncGenerator):
                    await source.aclose()

    async def _fill(self, source: AsyncIterable[Any], items: list[Any]) -> None:
        yielded_at, full = time.monotonic(), False
        async for item in source:
            if not full and (full := self._is_full()):
                items.append(CUT)
            if self._stopped or (full and not self._exhaust):
                return
            if not full:
                items.append(await self.read_off_the_loop(item))
            if time.monotonic() - yielded_at > _SECONDS_ON_THE_LOOP:  # It may never await anything itself.
                await asyncio.sleep(0)
                yielded_at = time.monotonic()

    def _is_full(self) -> bool:
        """Asked before each item, for which it counts the separator."""
        if self._characters_left < 0 or self._stopped:
            self.was_cut = True
            return True
        self._characters_left -= 2
        return False

    def _array(self, source: Iterable[Any]) -> list[Any]:
        items = []
        for item in (rest := iter(source)):
            if self._is_full():
                items.append(CUT)
                if self._exhaust and rest is source:
                    any(self._stopped for _ in rest)
                break
            items.append(self.read(item))
        return items

    def _object(self, pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for key, value in pairs:
            if self._is_full():
                fields["…"] = CUT
                break
            name = _key(key)
            if name in fields:  # A join may give two columns one name.
                name = next(each for number in count(2) if (each := f"{name}_{number}") not in fields)
            self._characters_left -= len(name) + 4
            fields[name] = self.read(value)
        return fields

    def _other(self, value: Any) -> Any:
        if isinstance(value, sqlite3.Row):
            return self._object(zip(value.keys(), value, strict=True))
        if isinstance(value, sqlite3.Cursor) and self._made_on_the_loop:
            value = _on_the_loop(value)  # It refuses any thread but the one that made it.
        if isinstance(value, AsyncIterable) and not isinstance(value, Iterable):
            items: list[Any] = []
            self._unread.append((value, items))
            return items
        if self._values_left != math.inf and (isinstance(value, Iterable) or dataclasses.is_dataclass(value)):
            raise _NeedsThread
        if isinstance(value, Mapping):
            return self._object(value.items())
        if isinstance(value, bytes | bytearray | memoryview):
            return self.read(_text_of(bytes(value)))
        if _is_numpy(value):
            return self.read(_from_numpy(value))
        if isinstance(value, Iterable) and isinstance(names := getattr(value, "_fields", None), tuple):
            return self._object(zip(names, value, strict=True))
        if callable(getattr(value, "keys", None)) and hasattr(value, "__getitem__"):  # As `dict()` tests.
            return self._object((key, value[key]) for key in value.keys())  # noqa: SIM118
        if isinstance(value, list | tuple | set | frozenset | deque | Iterator):
            return self._array(value)
        if dataclasses.is_dataclass(value) and not hasattr(value, "__pydantic_serializer__"):
            return self._object((each.name, getattr(value, each.name)) for each in dataclasses.fields(value))
        return self._through_pydantic(value)

    def _through_pydantic(self, value: Any) -> Any:
        """Models, dates, enums, decimals, paths and the like."""
        unknown = False

        def fallback(inner: Any) -> Any:
            nonlocal unknown
            if inner is not value:
                return as_json(inner, max(self._characters_left, 0))
            unknown = True
            return None

        plain = to_jsonable_python(value, fallback=fallback)
        if not unknown:
            return self.read(plain)
        if isinstance(value, Iterable):
            return self._array(iter(value))
        raise TypeError(f"The type {type(value).__name__} cannot become JSON. Give a dict or a list.")


def as_json(value: Any, limit: int) -> Any:
    """All of the value, read in this thread, or ValueError."""
    reader = JsonReader(limit)
    plain = reader.read(value)
    if reader.was_cut:
        raise ValueError(f"The value is longer than {limit:,} characters of JSON.")
    if reader._unread:
        raise ValueError("An async iterable cannot be read here. Collect it into a list first.")
    return plain


async def _on_the_loop(items: Iterable[Any]) -> AsyncIterator[Any]:
    for item in items:
        yield item


def _key(key: Any) -> str:
    if type(key) is str:
        return _encodable(key)
    name: str = next(iter(to_jsonable_python({_from_numpy(key) if _is_numpy(key) else key: None})))
    return name


def _encodable(text: str) -> str:
    """Half of a surrogate pair cannot be sent to a model or a browser."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _text_of(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return base64.b64encode(data).decode()


def _is_numpy(value: Any) -> bool:
    return type(value).__module__.partition(".")[0] == "numpy" and hasattr(value, "dtype")


def _from_numpy(value: Any) -> Any:
    if value.ndim == 1:
        return iter(value)
    if value.ndim:
        return iter(value.__array__())  # The rows of a `matrix` are matrices themselves.
    if value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if value.dtype.kind in "Mm":  # At nanoseconds, `tolist` would give a bare integer.
        return (
            value.astype(f"{value.dtype.kind}8[us]").tolist() if "ns" in value.dtype.str else value.tolist()
        )
    return value.tolist()
