"""The imported files in a base's folder. Only a file that is still as an import wrote it is ever changed."""

import hashlib
import os
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx

from chat_app.abilities.knowledge.site_import.addresses import ImportFailed, file_name
from chat_app.abilities.knowledge.site_import.record import RECORD, Entry, as_lines, read_record

_PARTIAL = ".importing"


class Copies:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries = {
            _key(entry.url): entry for entry in read_record(folder) if self._is_inside(entry.file)
        }
        self._names = {entry.file.casefold() for entry in self._entries.values()}

    def entries(self) -> list[Entry]:
        return list(self._entries.values())

    def entry(self, url: httpx.URL) -> Entry | None:
        return self._entries.get(_key(str(url)))

    def read(self, entry: Entry) -> bytes | None:
        """None if the file has been edited or deleted."""
        with suppress(FileNotFoundError, IsADirectoryError):
            if sha256(data := (self._folder / entry.file).read_bytes()) == entry.sha256:
                return data
        return None

    def is_edited(self, entry: Entry) -> bool:
        return os.path.lexists(self._folder / entry.file) and self.read(entry) is None

    def write(self, url: httpx.URL, suffix: str, data: bytes, headers: httpx.Headers) -> None:
        """Leaves the file alone if it already holds `data`."""
        old = self.entry(url)
        name = old.file if old and old.file.endswith(suffix) else self._free_name(url, suffix)
        entry = Entry(name, str(url), sha256(data), headers.get("etag", ""), headers.get("last-modified", ""))
        if old and old.file == name and self.read(old) == data:
            self._entries[_key(entry.url)] = entry
            return
        if old and old.file != name:
            self.remove(old)
        (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        partial = self._staged(data)
        with (self._folder / RECORD).open("ab") as record:
            record.write(as_lines([entry]))
        partial.replace(self._folder / name)
        self._entries[_key(entry.url)] = entry
        self._names.add(name.casefold())

    def remove(self, entry: Entry) -> None:
        path = self._folder / entry.file
        path.unlink(missing_ok=True)
        del self._entries[_key(entry.url)]
        with suppress(OSError):  # Folders go only if they are empty.
            while (path := path.parent) != self._folder:
                path.rmdir()

    def compact_record(self) -> None:
        lines = as_lines(sorted(self.entries(), key=lambda entry: entry.file))
        if (record := self._folder / RECORD).exists() and record.read_bytes() != lines:
            self._staged(lines).replace(record)

    def _staged(self, data: bytes) -> Path:
        """A hidden file to rename into place, so that a running server never reads half a document."""
        (partial := self._folder / _PARTIAL).unlink(missing_ok=True)
        partial.write_bytes(data)
        return partial

    def _free_name(self, url: httpx.URL, suffix: str) -> str:
        wanted = file_name(url, suffix)
        if not self._is_inside(str(wanted)):
            raise ImportFailed(
                f"{self._folder / wanted} is reached through a symbolic link. Use another base."
            )
        names = (str(wanted if n == 1 else wanted.with_stem(f"{wanted.stem}-{n}")) for n in count(1))
        return next(
            name
            for name in names
            if name.casefold() not in self._names and not os.path.lexists(self._folder / name)
        )

    def _is_inside(self, name: str) -> bool:
        path = self._folder.resolve() / name
        return "\0" not in name and path.resolve() == path and self._folder.resolve() in path.parents


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _key(url: str) -> str:
    """A site that moves from http to https keeps its files."""
    return url.partition("://")[2]
