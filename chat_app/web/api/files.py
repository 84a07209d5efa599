"""A conversation's files, which are uploaded with a message, and its receipt."""

import asyncio

from fastapi import Request, Response

from chat_app.views.reader import Reader
from chat_app.views.receipt import receipt
from chat_app.web.api.routing import Caller, InThread, binary, v1_router
from chat_app.web.api.schemas import Shape
from chat_app.web.downloads import file_reply
from chat_app.web.identity import locale_of

router = v1_router("Conversations")


class File(Shape):
    name: str
    bytes: int
    origin: str


class FileList(Shape):
    data: list[File]


@router.get("/threads/{thread_id}/files")
async def list_files(caller: Caller, person: InThread, thread_id: str) -> FileList:
    """What was uploaded, and each revision of what an agent wrote."""
    found = await caller.desk.files.list_in(person, thread_id)
    return FileList(data=[File(name=each.name, bytes=each.bytes, origin=each.origin) for each in found])


@router.get(
    "/threads/{thread_id}/files/{name}", response_class=Response, responses=binary("application/octet-stream")
)
async def download_file(caller: Caller, person: InThread, thread_id: str, name: str) -> Response:
    """The file's bytes, for whoever may read the conversation."""
    return file_reply(name, await caller.desk.files.download(person, thread_id, name))


@router.get(
    "/threads/{thread_id}/receipt", response_class=Response, responses=binary("application/octet-stream")
)
async def download_receipt(request: Request, caller: Caller, person: InThread, thread_id: str) -> Response:
    """The conversation as one HTML file, with the steps and costs that the caller may see."""
    desk = caller.desk
    turns = await desk.threads.read_turns(person, thread_id)
    workspace = desk.workspace(await desk.threads.workspace_of(thread_id))
    reader, builds = Reader.of(workspace, locale_of(request)), desk.visibility.builds(person, workspace.id)
    html = await asyncio.to_thread(receipt, turns, workspace, reader, with_projection=builds)
    return file_reply("receipt.html", html.encode())
