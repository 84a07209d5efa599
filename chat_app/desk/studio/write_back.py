"""Writing the Studio's changes back to the workspace's files."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.studio.documents import digest_on_disk, path_of
from chat_app.desk.studio.releases import Stopped
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.desk.workspaces.state import WorkspaceState, decode_agent
from chat_app.desk.workspaces.upload_mirror import write_atomically
from chat_app.store import audit, edits, scenarios
from chat_app.store.edits import DocumentEdit
from chat_app.workspace.changes import changes
from chat_app.workspace.definitions import Person
from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.stored_scenarios import stored_paths
from chat_app.workspace.team_checks import agent_mistakes
from chat_app.workspace.yaml.rewrite import encode_like, new_file, rewrite

_FORCE = "To write the Studio's all the same, and keep the file as a copy, add --force."


class _NewText(NamedTuple):
    name: str
    text: str
    loses_a_change: bool = False


@dataclass
class WriteBack:
    _definitions: Definitions

    async def pull(self, person: Person, workspace_id: str, *, force: bool = False) -> list[str]:
        """A line for each file touched. Raises Stopped, with nothing written, if a file's change clashes."""
        access.require_role(person, workspace_id, "builder")

        def write(connection: Connection, state: WorkspaceState) -> list[str]:
            conflicts = [*_agent_conflicts(state), *_deletion_conflicts(state), *_document_conflicts(state)]
            whole = state.with_agents(state.written)
            mistakes = [
                mistake
                for id, agent in state.written.items()
                for mistake in agent_mistakes(whole, agent)
                if id in state.edits or mistake.subject in state.hidden_files
            ]
            mistakes += self._definitions.broken(workspace_id)
            if mistakes or (conflicts and not force):
                raise Stopped([*mistakes, *conflicts])
            texts = [each for agent_id in state.edits for each in _agent_texts(state, agent_id)]
            folder = state.files.folder
            copied = [conflict.file for conflict in conflicts]
            copied += [text.name for text in texts if text.loses_a_change]
            told = [line for name in copied for line in _keep_copy(folder, name)]
            for edit in state.documents:
                told += _write_document(state, edit, edits.content_of(connection, edit))
                edits.drop_document(connection, workspace_id, edit.base, edit.name)
            told += _write_scenarios(state)
            for name in state.files.stored_scenarios:
                scenarios.drop(connection, workspace_id, name)
            for text in texts:
                path = (folder / text.name).resolve()
                write_atomically(path, encode_like(path.read_bytes() if path.exists() else b"", text.text))
                told.append(f"Wrote {text.name}")
            for name in map(state.file_name, state.hidden_files):
                (folder / name).unlink(missing_ok=True)
                told.append(f"Deleted {name}")
            for agent_id in state.edits:
                edits.drop_agent(connection, workspace_id, agent_id)
            for agent_id in state.deletions:
                edits.settle_deletion(connection, workspace_id, agent_id)
            if told:
                audit.record(connection, workspace_id, person.id, "pull", files=told)
            return told

        # Files are written before the edits are dropped, and writing them again changes nothing.
        try:
            return await self._definitions.change(workspace_id, write)
        except WorkspaceError as error:
            raise Stopped(error.mistakes) from error
        except OSError as error:
            problem = f"this cannot be written: {error.strerror}."
            fix = "The Studio still has every edit. Make the folder writable, and pull again."
            raise Stopped([Mistake(str(error.filename), None, problem, fix)]) from error


def _agent_conflicts(state: WorkspaceState) -> Iterator[Mistake]:
    for id, edit in state.edits.items():
        if keys := state.clashes(id):
            original = decode_agent(edit.original) if edit.original else None
            in_file, in_studio = (
                "\n".join(str(change) for change in changes(original, agent) if change.key in keys)
                for agent in (state.files.agents.get(id), decode_agent(edit.definition))
            )
            yield Mistake(
                state.file_name(id),
                None,
                f"this file and {edit.author}, in the Studio, have both changed {', '.join(keys)}.",
                f"To keep the file's, make the same change in the Studio.\n{_FORCE}",
                f"In the file:\n{in_file}\n\nIn the Studio:\n{in_studio}",
            )


def _deletion_conflicts(state: WorkspaceState) -> Iterator[Mistake]:
    for id in state.hidden_files:
        if changed := changes(decode_agent(state.deletions[id].original or ""), state.files.agents[id]):
            problem = "this file has changed since its agent was deleted in the Studio."
            fix = "To keep it, restore the agent in the Studio. To delete it and keep a copy, add --force."
            yield Mistake(state.file_name(id), None, problem, fix, "\n".join(map(str, changed)))


def _document_conflicts(state: WorkspaceState) -> Iterator[Mistake]:
    for edit in state.documents:
        now = digest_on_disk(state.files, edit.base, edit.name)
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


def _write_document(state: WorkspaceState, edit: DocumentEdit, content: bytes | None) -> Iterator[str]:
    path, name = path_of(state.files, edit.base, edit.name), f"knowledge/{edit.base}/{edit.name}"
    path_of(state.files, edit.base, "").mkdir(parents=True, exist_ok=True)
    if content is not None:
        write_atomically(path, content)
        yield f"Wrote {name}"
    elif edit.hides_a_file and path.exists():
        path.unlink()
        yield f"Deleted {name}"


def _write_scenarios(state: WorkspaceState) -> Iterator[str]:
    """Never over a file, even with --force: two scenarios of one name are two tests."""
    for path, name in stored_paths(state.files).items():
        write_atomically(path, state.files.stored_scenarios[name].encode())
        renamed = "" if path.stem == name else f', since a file is already named "{name}"'
        yield f"Wrote scenarios/{path.name}{renamed}"


def _agent_texts(state: WorkspaceState, agent_id: str) -> Iterator[_NewText]:
    """Each file of the agent's that must change."""
    files, agent, name = state.files, state.written[agent_id], state.file_name(agent_id)
    if (before := files.agents.get(agent_id)) is None:
        yield _NewText(name, new_file(agent.model_copy(update={"instructions_file": None})))
        return
    kept_in = before.instructions_file
    if kept_in and agent.instructions != before.instructions:
        own = kept_in.replace("\\", "/")
        shared = sum(other.instructions_file == kept_in for other in files.agents.values()) > 1
        if shared or not (files.folder / own).resolve().is_relative_to(files.folder):
            kept_in = None  # The edit was to this agent alone, so it gets instructions of its own.
        else:
            yield _NewText(own, agent.instructions + "\n", "instructions" in state.clashes(agent_id))
    text = files.sources[agent_id].text
    if (new := rewrite(name, text, before, agent.model_copy(update={"instructions_file": kept_in}))) != text:
        yield _NewText(name, new)
