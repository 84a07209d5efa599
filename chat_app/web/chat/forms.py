"""Checks a form that is being sent, and gives the message that the page then sends as the person's turn."""

import asyncio
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from chat_app.desk.conversations.messages import check_message
from chat_app.desk.errors import Refused
from chat_app.engine.forms import open_forms
from chat_app.engine.runner import Incoming
from chat_app.web.chat.chat_user import CurrentUser

router = APIRouter()


class FormBody(BaseModel):
    turn: str
    tool: str
    entries: dict[str, list[str]]


@router.post("/thread/{thread_id}/form")
async def check_form(chat_user: CurrentUser, thread_id: str, body: FormBody) -> dict[str, Any]:
    latest = [turn for turn in (await chat_user.own_turns(thread_id))[-1:] if turn.id == body.turn]
    forms = (each.form for turn in latest for each in open_forms(turn, chat_user.workspace))
    form = next((each for each in forms if each.tool.name == body.tool), None)
    if form is None:
        raise Refused("conflict", "fields.outdated")
    if body.entries.keys() != {each.name for each in form.fields}:
        raise Refused("conflict", "fields.changed")
    language = chat_user.reader.language
    sent = await asyncio.to_thread(form.submit, body.entries, language)  # It runs the author's validators.
    if sent.errors:
        return {"errors": sent.errors}
    message = form.message(sent.values, language)
    check_message(Incoming(message))
    return {"message": message}
