"""Sending a message, files or a filled form, without waiting for the answer."""

import json
from hashlib import sha256
from typing import Any, TypeVar

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import UploadFile

from chat_app.abilities.files.uploads import Upload
from chat_app.desk.conversations.form_values import message_of_values
from chat_app.desk.conversations.messages import check_message
from chat_app.desk.conversations.submitted import SubmittedMessage
from chat_app.engine.runner import Incoming
from chat_app.engine.steps import new_id
from chat_app.text.catalogue import nearest_language
from chat_app.web.api import schemas
from chat_app.web.api.routing import Caller, IdempotencyKey, InThread, InTurn, TurnId, json_reply, v1_router
from chat_app.web.identity import locale_of
from chat_app.workspace.definitions import Person

router = v1_router("Messages")


class MessageBody(BaseModel, extra="forbid"):
    text: str = ""
    forms: bool = Field(False, description="Whether the client can show a form under an answer.")


class FirstMessageBody(MessageBody):
    workspace: str
    agent: str | None = Field(None, description="A specialist to talk to, in place of the entry agent.")


class FormBody(BaseModel, extra="forbid"):
    tool: str
    values: dict[str, Any] = Field(description="The tool's arguments, as the form's `schema` describes them.")


Body = TypeVar("Body", bound=MessageBody)


def _json_or_multipart(shape: type[MessageBody]) -> dict[str, Any]:
    plain = shape.model_json_schema()
    files = {"files": {"type": "array", "items": {"type": "string", "format": "binary"}}}
    with_files = plain | {"title": f"{plain['title']}WithFiles", "properties": plain["properties"] | files}
    content = {"application/json": {"schema": plain}, "multipart/form-data": {"schema": with_files}}
    return {"requestBody": {"required": True, "content": content}}


@router.post(
    "/threads",
    status_code=202,
    response_model=schemas.Turn,
    openapi_extra=_json_or_multipart(FirstMessageBody),
)
async def start_thread(request: Request, caller: Caller, idempotency_key: IdempotencyKey = "") -> Response:
    """Starts a conversation with its first message. Gives the turn as soon as the message is stored."""
    body, uploads = await _read(request, FirstMessageBody)
    person = caller.require(body.workspace)
    return await _send(
        request, caller, person, body.workspace, None, body, uploads, idempotency_key, body.agent
    )


@router.post(
    "/threads/{thread_id}/messages",
    status_code=202,
    response_model=schemas.Turn,
    openapi_extra=_json_or_multipart(MessageBody),
)
async def send_message(
    request: Request, caller: Caller, person: InThread, thread_id: str, idempotency_key: IdempotencyKey = ""
) -> Response:
    """Gives the turn as soon as the message is stored. During a hand-off, it goes to the operator."""
    thread = await caller.desk.visibility.own_thread(person, thread_id)
    body, uploads = await _read(request, MessageBody)
    return await _send(request, caller, person, thread.workspace, thread.id, body, uploads, idempotency_key)


@router.post("/turns/{turn_id}/form", status_code=202, response_model=schemas.Turn)
async def submit_form(
    request: Request,
    caller: Caller,
    person: InTurn,
    turn: TurnId,
    body: FormBody,
    idempotency_key: IdempotencyKey = "",
) -> Response:
    """Sends the form under the last answer as the next message."""
    desk = caller.desk
    thread = await desk.threads.own_thread_of_turn(person, turn)
    message = _submitted(
        caller, person, thread.workspace, idempotency_key or new_id(), turn, body.model_dump_json()
    )
    if not (sent := await message.earlier_turn()):
        turns = await desk.threads.read_turns(person, thread.id, from_number=thread.turn_count)
        workspace, language = (
            desk.definitions.for_thread(thread),
            _language(request, caller, thread.workspace),
        )
        text = await message_of_values(turn, body.tool, body.values, turns, workspace, language)
        sent = await message.send_once(desk.admission, thread.id, text, [], language)
    return json_reply(sent.to_json(), 202)


async def _send(
    request: Request,
    caller: Caller,
    person: Person,
    workspace: str,
    thread_id: str | None,
    body: MessageBody,
    uploads: list[Upload],
    key: str,
    agent: str | None = None,
) -> Response:
    check_message(Incoming(body.text, [each.name for each in uploads]))  # Before a thread is started for it.
    # The content is part of the key, so that a key which is used again by mistake loses no message.
    files = [[each.name, sha256(each.data).hexdigest()] for each in uploads]
    content = json.dumps([thread_id, agent, body.text, files])
    message = _submitted(caller, person, workspace, key or new_id(), content)
    language = _language(request, caller, workspace)
    turn = await message.send_once(
        caller.desk.admission, thread_id, body.text, uploads, language, agent=agent, shows_forms=body.forms
    )
    return json_reply(turn.to_json(), 202)


def _language(request: Request, caller: Caller, workspace: str) -> str:
    """The caller's, or else the workspace's."""
    return nearest_language(
        locale_of(request), nearest_language(caller.desk.workspace(workspace).settings.language)
    )


def _submitted(caller: Caller, person: Person, workspace: str, *key: str) -> SubmittedMessage:
    desk = caller.desk
    return SubmittedMessage(desk.threads, desk.files, desk.messages, person, workspace, person.id, *key)


async def _read(request: Request, shape: type[Body]) -> tuple[Body, list[Upload]]:
    """FastAPI's own parameters take one kind of body, and read it before the caller is known."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        if kind != "multipart/form-data":
            return shape.model_validate_json(await request.body() if kind == "application/json" else b""), []
        async with request.form() as form:
            files = [each for each in form.getlist("files") if isinstance(each, UploadFile)]
            body = shape.model_validate(
                {name: value for name, value in form.multi_items() if value not in files}
            )
            return body, [Upload(each.filename or "", await each.read()) for each in files]
    except ValidationError as invalid:
        raise RequestValidationError(
            [each | {"loc": ("body", *each["loc"])} for each in invalid.errors()]
        ) from None
