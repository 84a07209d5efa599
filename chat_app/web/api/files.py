"""A conversation's files. They are uploaded with a message."""

from fastapi import Response

from chat_app.web.api.routing import Caller, InThread, binary, v1_router
from chat_app.web.api.schemas import Shape
from chat_app.web.downloads import file_reply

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
