"""What is kept about the caller: their notes, and exporting or erasing all of it."""

from dataclasses import asdict

from fastapi import Response
from pydantic import BaseModel

from chat_app.web.api.routing import Caller, InWorkspace, binary, v1_router
from chat_app.web.api.schemas import Done, Shape, Time
from chat_app.web.downloads import export_reply

router = v1_router("Personal data")


class Note(Shape):
    id: str
    agent: str
    text: str
    created_at: Time


class NoteList(Shape):
    data: list[Note]


class NoteBody(BaseModel, extra="forbid"):
    text: str


@router.get("/notes")
async def list_notes(caller: Caller, person: InWorkspace, workspace: str) -> NoteList:
    """What agents remember about the caller."""
    found = await caller.desk.notes.list_own(person, workspace)
    return NoteList(data=[Note(**asdict(note)) for note in found])


@router.delete("/notes")
async def delete_notes(caller: Caller, person: InWorkspace, workspace: str) -> Done:
    """Deletes all the caller's notes."""
    await caller.desk.notes.delete_all(person, workspace)
    return Done()


@router.patch("/notes/{note_id}")
async def correct_note(
    caller: Caller, person: InWorkspace, workspace: str, note_id: str, body: NoteBody
) -> Done:
    """The new text passes the same guardrails as a message."""
    await caller.desk.notes.correct(person, workspace, note_id, body.text)
    return Done()


@router.delete("/notes/{note_id}")
async def delete_note(caller: Caller, person: InWorkspace, workspace: str, note_id: str) -> Done:
    """Deletes one of the caller's notes."""
    await caller.desk.notes.delete(person, workspace, note_id)
    return Done()


@router.get("/privacy/export", response_class=Response, responses=binary("application/zip"))
async def export_data(caller: Caller, person: InWorkspace, workspace: str) -> Response:
    """A ZIP archive of the caller's conversations, files and notes."""
    return await export_reply(caller.desk.privacy, person, workspace)


@router.post("/privacy/erase")
async def erase_data(caller: Caller, person: InWorkspace, workspace: str) -> Done:
    """Deletes the caller's conversations, files and notes for good."""
    await caller.desk.privacy.erase(person, workspace)
    return Done()
