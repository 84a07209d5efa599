"""Replies that are files, for the pages and `/v1` alike."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from typing import IO
from urllib.parse import quote

from fastapi.responses import Response, StreamingResponse

from chat_app.desk.review.privacy import Privacy
from chat_app.workspace.definitions import Person

_CHUNK = 256 * 1024


def file_reply(name: str, data: bytes) -> Response:
    # A model or a stranger wrote it, so no browser may run it as a page of ours.
    headers = {
        "content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "content-security-policy": "sandbox; default-src 'none'",
        "x-content-type-options": "nosniff",
        "cache-control": "no-store",
    }
    return Response(data, media_type="application/octet-stream", headers=headers)


async def export_reply(privacy: Privacy, person: Person, workspace_id: str) -> Response:
    return await archive_reply("my-data.zip", partial(privacy.export, person, workspace_id))


async def archive_reply(name: str, write: Callable[[IO[bytes]], Awaitable[None]]) -> Response:
    with ExitStack() as stack:
        file = stack.enter_context(TemporaryFile())
        await write(file)
        closing = stack.pop_all()

    def chunks() -> Iterator[bytes]:
        with closing:
            file.seek(0)
            while chunk := file.read(_CHUNK):
                yield chunk

    headers = {"content-disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(chunks(), media_type="application/zip", headers=headers)
