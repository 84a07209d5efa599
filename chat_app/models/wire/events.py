"""Parses a server-sent event stream, split anywhere, into the JSON objects that it carries.

Not httpx-sse, which has no size limit and drops replies that are not streamed and llama.cpp's `error:` lines.
"""

import json
from typing import Any

from pydantic_core import from_json

from chat_app.models.protocol import ModelError

Event = dict[str, Any]
LARGEST_EVENT = 8 * 2**20
LARGEST_STREAM = 64 * 2**20
DONE: Event = {}
"""Marks the stream's [DONE]. Compare with `is`."""


class EventReader:
    def __init__(self) -> None:
        self.done = False
        """Whether [DONE] has arrived."""
        self._received = 0
        self._line = bytearray()
        self._after_cr = False
        self._name = b""
        self._data = bytearray()
        """The data so far of an event that spans several lines."""
        self._body: bytearray | None = bytearray()
        """The body so far, in case the server answers without streaming. None after the first event."""

    def feed(self, chunk: bytes) -> list[Event]:
        self._received += len(chunk)
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        lines = chunk.splitlines()  # On bytes this splits only at CR and LF, never at U+2028.
        rest = lines.pop() if lines and not chunk.endswith((b"\n", b"\r")) else b""
        if lines and self._line:
            lines[0] = bytes(self._line) + lines[0]
            self._line.clear()
        self._line += rest
        events = [event for line in lines if not self.done and (event := self._read(line))]
        held = len(self._line) + len(self._data) + len(self._body or b"")
        if held > LARGEST_EVENT or self._received > LARGEST_STREAM:
            raise ModelError("provider_error", "The reply is larger than any model's, so it was dropped.")
        return events

    def finish(self) -> list[Event]:
        """The last event, or the whole body if it was not streamed. An incomplete event is dropped."""
        last = self._read(bytes(self._line)) or _parse(bytes(self._data))
        if last or self.done or not self._body:
            return [last] if last else []
        if whole := _parse(bytes(self._body)):
            return [whole]
        start = self._body.decode(errors="replace").strip()
        raise ModelError("provider_error", f"The reply is not a model's. Check the address. It says: {start}")

    def _read(self, line: bytes) -> Event | None:
        if not line:
            return self._end_event()
        field, _, value = line.partition(b":")
        if self._body is not None:
            field = field.removeprefix(b"\xef\xbb\xbf")
        if field == b"data":
            self._body = None
            if not self._data and (event := _parse(value)) is not None:
                return {"error": event.get("error", event)} if self._name == b"error" else event
            if value.strip() == b"[DONE]":
                self.done = True
            else:
                self._data += value + b"\n"
        elif field == b"event":
            self._name = value.strip()
        elif field == b"error":  # Older llama.cpp.
            return {"error": _parse(value) or value.decode(errors="replace")}
        elif self._body is not None and field not in (b"", b"id", b"retry") and not b"data".startswith(line):
            self._body += line + b"\n"
        return None

    def _end_event(self) -> Event | None:
        name, self._name = self._name, b""
        if not self._data:
            return None
        data = bytes(self._data).strip()
        self._data.clear()
        event = _parse(data)
        if name == b"error":
            return {"error": event.get("error", event) if event else data.decode(errors="replace")}
        if event is None and data.startswith(b"{"):
            # Skipping it could drop words from the middle of an answer.
            return {"error": "Part of the reply is not valid JSON."}
        return event


def _parse(data: bytes) -> Event | None:
    try:
        value = from_json(data, cache_strings="keys")
    except ValueError:
        try:  # The fast parser refuses half of a surrogate pair, which a chunk may well end in.
            value = json.loads(data.decode(errors="replace"))
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) else None


def object_at(parent: Event, key: str) -> Event:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def objects_at(parent: Event, key: str) -> list[Event]:
    value = parent.get(key)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text_at(parent: Event, key: str) -> str:
    value = parent.get(key)
    return value if isinstance(value, str) else ""


def count_at(parent: Event, key: str) -> int:
    value = parent.get(key)
    return int(value) if isinstance(value, int | float) and 0 < value < 2**31 else 0
