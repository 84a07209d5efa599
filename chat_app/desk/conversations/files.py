"""A conversation's files: attaching, listing and downloading them."""

import asyncio
import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import PurePath

from sqlalchemy import Connection

from chat_app.abilities.files.folder import MOST_FILES, MOST_MEGABYTES, Listed, plain_name
from chat_app.abilities.files.uploads import MOST_AT_ONCE, Received, Upload, receive
from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.desk.config import Config
from chat_app.desk.conversations.agent_factory import AgentFactories
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.spending import caps
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine.runner import Incoming
from chat_app.models.endpoints import model_of
from chat_app.models.protocol import Image
from chat_app.store import files as stored
from chat_app.store import threads
from chat_app.store.database import Database
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class StoredFiles:
    db: Database
    thread_id: str

    async def listing(self) -> list[Listed]:
        latest = await self.db.read(stored.latest, self.thread_id)
        return [Listed(name, file.size, file.origin) for name, file in sorted(latest.items())]

    async def text(self, name: str) -> str | None:
        return await self.db.read(stored.text_of, self.thread_id, name)

    async def write(self, name: str, data: bytes, text: str) -> str | None:
        return await self.db.write(_put_written, self.thread_id, name, data, text)


@dataclass
class Files:
    _config: Config
    _db: Database
    _definitions: Definitions
    _agent_factory: AgentFactories
    _visibility: Visibility

    async def attach(
        self, person: Person, thread_id: str, text: str, uploads: Sequence[Upload], language: str = "en"
    ) -> Incoming:
        """Stores all the uploads or, with Refused, none. Returns the message to send."""
        if not uploads:
            return Incoming(text)
        thread = await self._visibility.own_thread(person, thread_id)
        workspace = self._definitions.for_thread(thread)
        agent = workspace.agents.get(thread.agent)
        if agent is None or not takes_uploads(workspace, person):
            raise Refused("invalid", "files.no_reader")
        if len(uploads) > MOST_AT_ONCE:
            raise Refused("invalid", "files.too_many", limit=MOST_AT_ONCE)
        await self._db.write_unsynced(caps.count_request, workspace, person)
        is_offline = model_of(agent, workspace, self._config.model) == "offline"
        received = []
        for upload in uploads:
            try:
                received.append(
                    await asyncio.to_thread(receive, upload, self._agent_factory(workspace).guardrails(agent))
                )
                if received[-1].picture_type and is_offline:
                    raise Unreadable("files.no_pictures")
            except Unreadable as why:
                name = plain_name(upload.name)
                raise Refused("invalid", "files.not_taken", name=name, why=why.sentence(language)) from None
        names = await self._db.write(_put_uploads, workspace, person, thread.id, received)
        pictures = [
            Image(each.picture_type, base64.b64encode(each.data).decode())
            for each in received
            if each.picture_type
        ]
        return Incoming(text, names, pictures)

    async def admit_unsent(self, person: Person, workspace: Workspace, size: int) -> None:
        """Raises Refused unless a file may wait on disk for its message. `attach` counts it separately."""
        if not takes_uploads(workspace, person):
            raise Refused("invalid", "files.no_reader")
        await self._db.write_unsynced(caps.count_bytes, workspace, person, size, "unsent")

    async def list_in(self, person: Person, thread_id: str) -> list[Listed]:
        """Uploads and each revision of a written file, but not the workspace's own files."""
        thread = await self._visibility.readable_thread(person, thread_id, logged=False)
        return [Listed(*row) for row in await self._db.read(stored.listing, thread.id)]

    async def download(self, person: Person, thread_id: str, name: str) -> bytes:
        thread = await self._visibility.readable_thread(person, thread_id)
        if (data := await self._db.read(stored.data_of, thread.id, name)) is None:
            raise Refused("not_found", "files.not_found", name=name)
        return data


def takes_uploads(workspace: Workspace, person: Person) -> bool:
    return any(agent.files and agent.admits(person) for agent in workspace.agents.values())


def _put_written(connection: Connection, thread_id: str, name: str, data: bytes, text: str) -> str | None:
    threads.lock(connection, thread_id)
    last = stored.latest(connection, thread_id).get(name)
    if last and stored.data_of(connection, thread_id, last.name) == data:
        return last.name
    if not _has_room(connection, thread_id, len(data), is_new=last is None):
        return None
    taken = {each for each, _, _ in stored.listing(connection, thread_id)}
    free = next(each for each in _numbered(name) if each not in taken)
    stored.put(connection, thread_id, free, "agent", data, text, name, last.number + 1 if last else 0)
    return free


def _put_uploads(
    connection: Connection, workspace: Workspace, person: Person, thread_id: str, received: Sequence[Received]
) -> list[str]:
    if not threads.lock(connection, thread_id):
        raise Refused("not_found", "desk.no_thread", thread=thread_id)
    return [_put_upload(connection, workspace, person, thread_id, each) for each in received]


def _put_upload(
    connection: Connection, workspace: Workspace, person: Person, thread_id: str, file: Received
) -> str:
    """Another file of the same name is kept beside the first."""
    origins = {name: origin for name, _, origin in stored.listing(connection, thread_id)}
    for name in _numbered(file.name):
        if name not in origins:
            break
        if origins[name] == "upload" and stored.data_of(connection, thread_id, name) == file.data:
            return name
    if not _has_room(connection, thread_id, len(file.data), is_new=True):
        raise Refused("invalid", "files.full", count=MOST_FILES, limit=MOST_MEGABYTES)
    # A small compressed document can hold a great deal of text.
    caps.count_bytes(connection, workspace, person, max(len(file.data), len(file.text or "")))
    stored.put(connection, thread_id, name, "upload", file.data, file.text)
    return name


def _has_room(connection: Connection, thread_id: str, size: int, *, is_new: bool) -> bool:
    """Earlier revisions count towards the megabytes, but not as files."""
    if is_new and len(stored.latest(connection, thread_id)) >= MOST_FILES:
        return False
    return size + sum(each for _, each, _ in stored.listing(connection, thread_id)) <= MOST_MEGABYTES * 2**20


def _numbered(name: str) -> Iterator[str]:
    path = PurePath(name)
    return (name if number == 1 else f"{path.stem} ({number}){path.suffix}" for number in count(1))
