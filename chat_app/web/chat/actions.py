"""What the buttons of the chat do. Each names its target by id alone, and the desk decides who may."""

from fastapi import APIRouter, UploadFile
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from chat_app.views import html
from chat_app.web.chat.chat_user import CurrentUser
from chat_app.web.chat.html import render
from chat_app.web.chat.socket import tab_of

router = APIRouter()


class DecisionBody(BaseModel):
    approve: bool
    reason: str | None = Field(None, max_length=500)


@router.post("/approvals/{approval_id}")
async def decide(chat_user: CurrentUser, approval_id: str, decision: DecisionBody) -> dict[str, str]:
    turn = await chat_user.desk.decide(
        chat_user.person, approval_id, approve=decision.approve, reason=decision.reason
    )
    return {"status": turn.status}


class EditBody(BaseModel):
    entries: dict[str, list[str]]


@router.get("/approvals/{approval_id}/edit")
async def editor(chat_user: CurrentUser, approval_id: str) -> dict[str, str]:
    card = await chat_user.desk.card_edits.form(chat_user.person, approval_id)
    return {"html": render("card_editor.html", chat_user.reader, card=card, id=approval_id)}


@router.post("/approvals/{approval_id}/edit")
async def edit(chat_user: CurrentUser, approval_id: str, body: EditBody) -> dict[str, dict[str, str]]:
    """`errors` has a sentence for each field that must be corrected."""
    edits, language = chat_user.desk.card_edits, chat_user.reader.language
    return {"errors": await edits.edit_by_form(chat_user.person, approval_id, body.entries, language)}


@router.post("/approvals/{approval_id}/withdraw")
async def withdraw(chat_user: CurrentUser, approval_id: str) -> None:
    await chat_user.desk.approvals.withdraw(chat_user.person, approval_id)


@router.post("/project/file")
async def attach(chat_user: CurrentUser, session_id: str, file: UploadFile) -> dict[str, str]:
    tab = tab_of(chat_user, session_id)
    await chat_user.desk.files.admit_unsent(chat_user.person, chat_user.workspace, file.size or 0)
    return {"id": await tab.attachments.put(file.filename or "", file.file)}


@router.post("/thread/{thread_id}/take-back")
async def take_back(chat_user: CurrentUser, thread_id: str) -> None:
    await chat_user.desk.hand_offs.take_back(chat_user.person, thread_id)


class ContactBody(BaseModel):
    details: str


@router.post("/thread/{thread_id}/contact")
async def leave_contact(chat_user: CurrentUser, thread_id: str, body: ContactBody) -> None:
    await chat_user.desk.contacts.leave(chat_user.person, thread_id, body.details)


@router.post("/thread/{thread_id}/contact/remove")
async def remove_contact(chat_user: CurrentUser, thread_id: str) -> None:
    await chat_user.desk.contacts.remove(chat_user.person, thread_id)


@router.get("/thread/{thread_id}/summary")
async def summary(chat_user: CurrentUser, thread_id: str) -> HTMLResponse:
    """The lower part of the panel beside the chat."""
    turns = [turn for turn in await chat_user.own_turns(thread_id) if not turn.is_notice]
    if not turns:
        return HTMLResponse("")
    text = render(
        "summary.html",
        chat_user.reader,
        chat_user=chat_user,
        turns=turns,
        timeline=html.timeline_html(turns[-1], chat_user.reader),
        chart=html.cost_chart_html(turns, chat_user.reader) if len(turns) > 1 else "",
    )
    return HTMLResponse(text)
