"""Downloading a conversation's file."""

from urllib.parse import quote

from fastapi import APIRouter, Response

from chat_app.web.identity import CurrentVisitor

router = APIRouter()


@router.get("/files/{thread_id}/{name}")
async def download(visitor: CurrentVisitor, thread_id: str, name: str) -> Response:
    person = visitor.require(await visitor.desk.threads.workspace_of(thread_id))
    data = await visitor.desk.files.download(person, thread_id, name)
    # A model or a stranger wrote it, so no browser may run it as a page of ours.
    headers = {
        "content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "content-security-policy": "sandbox; default-src 'none'",
        "x-content-type-options": "nosniff",
        "cache-control": "no-store",
    }
    return Response(data, media_type="application/octet-stream", headers=headers)
