"""What the panel does that `/v1` has no route for: turns that stream as HTML, and forms as they are typed."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated

from fastapi import Body, Depends, Form, Request, UploadFile
from fastapi.sse import EventSourceResponse

from chat_app.abilities.files.uploads import Upload
from chat_app.desk.conversations import forms
from chat_app.desk.conversations.submitted import SubmittedMessage, holds_its_message
from chat_app.web.api.turns import DecisionBody
from chat_app.web.widget.customer import CurrentCustomer, panel_router
from chat_app.web.widget.html import render
from chat_app.web.widget.stream import Change, Cleanup, First, until_answered

router = panel_router()


@dataclass(frozen=True)
class Receipt:
    thread: str
    turn: str
    send_again: bool = False
    """The text was not stored, so it goes back to the message box. The turn's answer says why."""


# These are dependencies, so that a refusal comes before the stream's status line.
async def _send(
    customer: CurrentCustomer,
    id: Annotated[str, Form(min_length=32, max_length=100)],
    text: Annotated[str, Form()] = "",
    thread: Annotated[str, Form()] = "",
    files: list[UploadFile] | None = None,
) -> Receipt:
    """`id` is random. It alone names the message, since a guest may sign in between two tries."""
    desk, workspace_id = customer.desk, customer.workspace.id
    if thread:
        await customer.own_thread(thread)
    uploads = [Upload(file.filename or "", await file.read()) for file in files or ()]
    message = SubmittedMessage(desk.threads, desk.files, desk.messages, customer.person, workspace_id, id)
    # A browser sends a form's line breaks as CRLF.
    text = text.replace("\r\n", "\n")
    turn = await message.send_once(desk.admission, thread, text, uploads, customer.reader.language)
    return Receipt(turn.thread, turn.id, send_again=not holds_its_message(turn))


async def _decide(customer: CurrentCustomer, approval_id: str, body: DecisionBody) -> Receipt:
    approvals = customer.desk.approvals
    card = await approvals.find_card(approval_id)
    await approvals.send_decision(customer.person, approval_id, body.decision == "approve", body.reason)
    return Receipt(card.thread_id, card.turn_id)


@router.post("/messages", response_class=EventSourceResponse)
async def send(
    request: Request,
    cleanup: Cleanup,
    customer: CurrentCustomer,
    sent: Annotated[Receipt, Depends(_send)],
    first: First = None,
) -> AsyncIterator[Receipt | Change]:
    yield sent
    async for change in until_answered(request, cleanup, customer, sent.thread, first):
        yield change


@router.post("/approvals/{approval_id}", response_class=EventSourceResponse)
async def decide(
    request: Request,
    cleanup: Cleanup,
    customer: CurrentCustomer,
    sent: Annotated[Receipt, Depends(_decide)],
    first: First = None,
) -> AsyncIterator[Receipt | Change]:
    yield sent
    async for change in until_answered(request, cleanup, customer, sent.thread, first):
        yield change


@router.post("/threads/{thread_id}/form")
async def check_form(
    customer: CurrentCustomer, thread_id: str, filled: forms.FilledForm
) -> forms.CheckedForm:
    thread = await customer.own_thread(thread_id)
    turns = await customer.desk.threads.read_turns(customer.person, thread_id, from_number=thread.turn_count)
    return await forms.check_form(filled, turns, customer.workspace, customer.reader.language)


@router.get("/approvals/{approval_id}/edit")
async def editor(customer: CurrentCustomer, approval_id: str) -> dict[str, str]:
    card = await customer.desk.card_edits.form(customer.person, approval_id)
    return {"html": render("card_editor.html", customer.reader, card=card, id=approval_id)}


@router.post("/approvals/{approval_id}/edit")
async def edit(
    customer: CurrentCustomer, approval_id: str, entries: Annotated[dict[str, list[str]], Body(embed=True)]
) -> dict[str, dict[str, str]]:
    edits, language = customer.desk.card_edits, customer.reader.language
    return {"errors": await edits.edit_by_form(customer.person, approval_id, entries, language)}
