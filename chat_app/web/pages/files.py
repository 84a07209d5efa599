"""Downloading a conversation's file."""

from fastapi import APIRouter, Response

from chat_app.web.downloads import file_reply
from chat_app.web.identity import CurrentVisitor

router = APIRouter()


@router.get("/files/{thread_id}/{name}")
async def download(visitor: CurrentVisitor, thread_id: str, name: str) -> Response:
    person = visitor.require(await visitor.desk.threads.workspace_of(thread_id))
    return file_reply(name, await visitor.desk.files.download(person, thread_id, name))
