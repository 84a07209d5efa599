"""This machine's copy of the documents that were uploaded to the store. It can be deleted at any time."""

import hashlib
import json
import shutil
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection

from chat_app.store import edits
from chat_app.workspace.workspace import REMOVED_LIST


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_atomically(path: Path, content: bytes) -> None:
    """Writes atomically: a reader sees the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    if path.exists():
        shutil.copymode(path, partial)
    partial.replace(path)


def mirror(connection: Connection, workspace_id: str, folder: Path) -> None:
    if not folder.exists() and not edits.of_documents(connection, workspace_id):
        return
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        changes = edits.of_documents(connection, workspace_id)
        manifest = folder / ".manifest.json"
        held = json.loads(manifest.read_bytes()) if manifest.exists() else {}
        wanted = {f"{edit.base}/{edit.name}": edit for edit in changes if edit.digest}
        for name in held.keys() - wanted.keys():
            (folder / name).unlink(missing_ok=True)
        for name, edit in wanted.items():
            stale = held.get(name) != edit.digest or not (folder / name).exists()
            if stale and (content := edits.content_of(connection, edit)) is not None:
                write_atomically(folder / name, content)
        bases = {edit.base for edit in changes}
        for base in bases:
            removed = "".join(f"{edit.name}\n" for edit in changes if edit.base == base and edit.hides_a_file)
            write_atomically(folder / base / REMOVED_LIST, removed.encode())
        for path in folder.iterdir():
            if path.is_dir() and path.name not in bases:
                shutil.rmtree(path)
        write_atomically(manifest, json.dumps({name: edit.digest for name, edit in wanted.items()}).encode())
