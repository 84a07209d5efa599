"""Writing the Studio's changes back to the workspace's files."""

import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.studio.documents import digest_on_disk, path_of
from chat_app.desk.studio.mirror import write_whole
from chat_app.desk.studio.publishing import Stopped
from chat_app.desk.studio.standing import Standing, thaw
from chat_app.store import audit, edits
from chat_app.store.edits import DocumentEdit
from chat_app.workspace.changes import changes
from chat_app.workspace.definitions import Person
from chat_app.workspace.mistakes import Mistake
from chat_app.workspace.references import agent_mistakes
from chat_app.workspace.writing import rewrite

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

_FORCE = "To write the Studio's all the same, and keep the file as a copy, add --force."


async def pull(desk: "Desk", person: Person, workspace_id: str, *, force: bool = False) -> list[str]:
    """A line for each file touched. Raises Stopped, with nothing written, if a file has a newer change."""
    access.require_role(person, workspace_id, "builder")

    def write(connection: Connection, standing: Standing) -> list[str]:
        conflicts = [*_agent_conflicts(standing), *_document_conflicts(standing)]
        whole = standing.holding(standing.written)
        mistakes = [each for id in standing.edits for each in agent_mistakes(whole, standing.written[id])]
        if mistakes or (conflicts and not force):
            raise Stopped([*mistakes, *conflicts])
        folder = standing.files.folder
        told = [line for conflict in conflicts for line in _keep_copy(folder, conflict.file)]
        for edit in standing.documents:
            told += _write_document(standing, edit, edits.content_of(connection, edit))
            edits.drop_document(connection, workspace_id, edit.base, edit.name)
        for agent_id in standing.edits:
            told += _write_agent(standing, agent_id)
            edits.drop_agent(connection, workspace_id, agent_id)
        if told:
            audit.record(connection, workspace_id, person.id, "pull", files=told)
        return told

    # Files are written before the edits are dropped, and writing them again changes nothing.
    try:
        return await desk.definitions.change(workspace_id, write)
    except OSError as error:
        problem = f"this cannot be written: {error.strerror}."
        fix = "The Studio still has every edit. Make the folder writable, and pull again."
        raise Stopped([Mistake(str(error.filename), None, problem, fix)]) from error


def _agent_conflicts(standing: Standing) -> Iterator[Mistake]:
    for id, edit in standing.edits.items():
        if standing.file_has_moved_on(id):
            original = thaw(edit.original) if edit.original else None
            in_file, in_studio = (
                "\n".join(map(str, changes(original, agent)))
                for agent in (standing.files.agents.get(id), standing.written[id])
            )
            yield Mistake(
                standing.file_name(id),
                None,
                f"this file has changed since {edit.author} edited the agent in the Studio.",
                f"To keep the file, discard the edit in the Studio.\n{_FORCE}",
                f"In the file:\n{in_file}\n\nIn the Studio:\n{in_studio}",
            )


def _document_conflicts(standing: Standing) -> Iterator[Mistake]:
    for edit in standing.documents:
        now = digest_on_disk(standing.files, edit.base, edit.name)
        if (edit.digest or edit.hides_a_file) and now not in (edit.original, edit.digest, None):
            problem = f"this file has changed since the Studio {'replaced' if edit.digest else 'removed'} it."
            yield Mistake(f"knowledge/{edit.base}/{edit.name}", None, problem, _FORCE)


def _keep_copy(folder: Path, name: str) -> Iterator[str]:
    """Under a hidden name, so that it is read neither as an agent nor as a document."""
    if (path := folder / name).exists():
        copies = (path.with_name(f".{path.name}.{number}.bak") for number in count(1))
        copy = next(copy for copy in copies if not copy.exists())
        shutil.copyfile(path, copy)
        yield f"Kept {name} as {copy.name}"


def _write_document(standing: Standing, edit: DocumentEdit, content: bytes | None) -> Iterator[str]:
    path, name = path_of(standing.files, edit.base, edit.name), f"knowledge/{edit.base}/{edit.name}"
    path_of(standing.files, edit.base, "").mkdir(parents=True, exist_ok=True)
    if content is not None:
        write_whole(path, content)
        yield f"Wrote {name}"
    elif edit.hides_a_file and path.exists():
        path.unlink()
        yield f"Deleted {name}"


def _write_agent(standing: Standing, agent_id: str) -> Iterator[str]:
    files, agent, name = standing.files, standing.written[agent_id], standing.file_name(agent_id)
    before = files.agents.get(agent_id)
    kept_in = before.instructions_file if before else None
    if before and kept_in and agent.instructions != before.instructions:
        path = files.folder / kept_in.replace("\\", "/")
        shared = sum(other.instructions_file == kept_in for other in files.agents.values()) > 1
        if shared or not path.resolve().is_relative_to(files.folder):
            kept_in = None  # The edit was to this agent alone, so it gets instructions of its own.
        else:
            yield from _keep_copy(files.folder, kept_in) if standing.file_has_moved_on(agent_id) else ()
            _write_text(path, agent.instructions + "\n")
            yield f"Wrote {kept_in}"
    text = files.sources[agent_id].text if before else ""
    if (new := rewrite(text, before, agent.model_copy(update={"instructions_file": kept_in}))) != text:
        _write_text(files.folder / name, new)
        yield f"Wrote {name}"


def _write_text(path: Path, text: str) -> None:
    windows = path.exists() and b"\r" in path.read_bytes()
    write_whole(path.resolve(), (text.replace("\n", "\r\n") if windows else text).encode())
