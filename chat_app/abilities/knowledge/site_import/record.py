"""The record, hidden in a base's folder, of the files that imports wrote there and where each came from.

It is one JSON object a line, appended to as files are written, so that a killed run leaves it true.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

RECORD = ".imported.jsonl"


@dataclass(frozen=True)
class Entry:
    file: str
    """Its path within the base."""
    url: str
    sha256: str
    """Of the file as written, to tell whether someone has edited it since."""
    etag: str = ""
    last_modified: str = ""


def read_record(folder: Path) -> list[Entry]:
    entries: dict[str, Entry] = {}
    with suppress(OSError):
        for line in (folder / RECORD).read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # A line cut short, or a merge conflict's marker.
                entry = Entry(**json.loads(line))
                if all(isinstance(value, str) for value in vars(entry).values()):
                    entries[entry.file] = entry
    return [entry for entry in entries.values() if entry.url.startswith(("http://", "https://"))]


def imported_links(folder: Path) -> dict[str, str]:
    """The public address of each imported document, by its path within the base."""
    return {entry.file: entry.url for entry in read_record(folder)}


def as_lines(entries: Iterable[Entry]) -> bytes:
    return "".join(f"{json.dumps(asdict(entry))}\n" for entry in entries).encode()
