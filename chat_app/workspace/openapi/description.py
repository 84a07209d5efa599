"""A description's operations, kept in the cache folder so that a large file is parsed once."""

import hashlib
import io
import json
import os
import zipfile
import zlib
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from chat_app.workspace.home import default_home, write_private
from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.openapi.binding import places_in
from chat_app.workspace.openapi.operations import Operation, Summary
from chat_app.workspace.yaml.document import read_text

MAX_DESCRIPTION_BYTES = 50_000_000


class Description:
    """Holds none of the file: each question reads one member of the cached archive."""

    def __init__(self, file: Path, name: str | None = None) -> None:
        """`name` is the file's name in mistakes. Raises WorkspaceError."""
        self.file = file
        self.name = name or file.name
        self._prefix = _digest(str(file.resolve()))
        self._archive: Path | bytes = self._archive_path()
        self.info: dict[str, str] = self._member("info")
        """The `title` and `description` of the whole API, where it has them."""

    def summaries(self) -> list[Summary]:
        return [Summary(**each) for each in self._member("summaries")]

    def operation(self, name: str) -> Operation | None:
        """By its name, or by its operationId as written."""
        found = self._member(f"operations/{name}") or self._member(f"operations/{self._renamed(name)}")
        return Operation(**found) if found else None

    def bindable_names(self) -> list[str]:
        """Of every operation's parameters and fields."""
        return list(self._member("bindable"))

    def _renamed(self, operation_id: str) -> str:
        return str(self._member("renamed").get(operation_id, ""))

    def _archive_path(self) -> Path:
        """For what the file holds now."""
        try:
            with self.file.open("rb") as stream:
                content = hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            problem, fix = f"the file cannot be read: {error.strerror}.", "Check its name and permissions."
            raise WorkspaceError([Mistake(self.name, None, problem, fix, code="unreadable")]) from None
        folder = Path(os.environ.get("FRONTDESK_CACHE") or default_home() / "cache") / "openapi"
        return folder / f"{self._prefix}-{_digest(content + _reader_version())}.zip"

    def _member(self, name: str) -> Any:
        try:
            return _read_member(self._archive, name)
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error):  # The cache may be deleted at any time.
            path = self._archive_path()
            self._archive = archive = _build_archive(self.file, self.name)
            if path == self._archive_path():  # Unless the file was saved again meanwhile.
                self._store(archive, path)
            return _read_member(archive, name)

    def _store(self, archive: bytes, path: Path) -> None:
        try:
            write_private(path, archive)
        except OSError:
            return
        self._archive = path
        for earlier in set(path.parent.glob(f"{self._prefix}-*.zip")) - {path}:
            with suppress(OSError):
                earlier.unlink()


def _read_member(archive: Path | bytes, name: str) -> Any:
    with zipfile.ZipFile(archive if isinstance(archive, Path) else io.BytesIO(archive)) as opened:
        try:
            return json.loads(opened.read(name))
        except KeyError:
            return None


def _build_archive(file: Path, name: str) -> bytes:
    from chat_app.workspace.openapi.document import parse_document
    from chat_app.workspace.openapi.reader import read_operations
    from chat_app.workspace.openapi.schemas import plain_text

    document = parse_document(read_text(file, name, MAX_DESCRIPTION_BYTES), name)
    operations = read_operations(document)
    info = document["info"] if isinstance(document.get("info"), dict) else {}
    ids = Counter(each.operation_id for each in operations)
    members = {
        "info": {key: plain_text(info.get(key)) for key in ("title", "description")},
        "summaries": [each.model_dump(include=set(Summary.model_fields)) for each in operations],
        "renamed": {
            o.operation_id: o.name for o in operations if o.operation_id and ids[o.operation_id] == 1
        },
        "bindable": sorted({place.name for each in operations for place in places_in(each)}),
        **{f"operations/{each.name}": each.model_dump() for each in operations},
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for member, value in members.items():
            archive.writestr(member, json.dumps(value))
    return buffer.getvalue()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]


@cache
def _reader_version() -> str:
    """Changes with this package's code, so that an upgrade never uses what an older reader made."""
    return _digest("".join(path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.py"))))
