"""Checks a form that is being sent, and gives the message that the page then sends as the person's turn."""

from typing import Any

from fastapi import APIRouter

from chat_app.desk.conversations import forms
from chat_app.web.chat.chat_user import CurrentUser

router = APIRouter()


@router.post("/thread/{thread_id}/form")
async def check_form(chat_user: CurrentUser, thread_id: str, filled: forms.FilledForm) -> dict[str, Any]:
    turns = await chat_user.own_turns(thread_id)
    checked = await forms.check_form(filled, turns, chat_user.workspace, chat_user.reader.language)
    return {"errors": checked.errors} if checked.errors else {"message": checked.message}
