"""A specialist behind the A2A protocol, version 1.0 or 0.3, through the official SDK's client."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import cast
from uuid import uuid4

import httpx
from a2a.client import A2AClientError, Client, ClientConfig, ClientFactory
from a2a.types import (
    CancelTaskRequest,
    GetTaskRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    StreamResponse,
    TaskState,
)
from a2a.utils import errors
from google.protobuf.json_format import ParseError

from chat_app.abilities.remote.a2a_card import BINDINGS, card_for, forget_card
from chat_app.abilities.remote.a2a_reply import Reply
from chat_app.abilities.remote.call import CANCEL_SECONDS, RemoteCall, RemoteFailure
from chat_app.abilities.remote.http import client_for, status_failure

_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.1, 2.0
_POLL_FAILURES = 3
_MALFORMED = ParseError, httpx.InvalidURL, ValueError, TypeError, LookupError, AttributeError, RecursionError
"""What the SDK raises for a reply of the wrong shape."""
_NEVER_RAN = (
    errors.ContentTypeNotSupportedError,
    errors.ExtensionSupportRequiredError,
    errors.InvalidRequestError,
    errors.JSONParseError,
    errors.MethodNotFoundError,
    errors.TaskNotFoundError,
    errors.VersionNotSupportedError,
)


async def ask(call: RemoteCall) -> str:
    reply = Reply(call)
    async with client_for(call) as http:
        http.follow_redirects = True  # Its transport refuses one to another host.
        http.headers.setdefault("accept-language", call.question.ctx.language)
        try:
            config = ClientConfig(httpx_client=http, supported_protocol_bindings=BINDINGS)
            await _consult(call, ClientFactory(config).create(await card_for(call, http)), reply)
        except (RemoteFailure, errors.A2AError, *_MALFORMED) as error:
            forget_card(call)  # The agent may have moved, or changed its version.
            raise _failure(call, reply, error) from None
    return reply.answer()


async def _consult(call: RemoteCall, client: Client, reply: Reply) -> None:
    message = Message(message_id=uuid4().hex, role=Role.ROLE_USER, parts=[Part(text=call.question.text)])
    message.context_id = call.state.get("context", "")
    message.task_id = reply.task_id = await _waiting_task(call, client, reply)
    if user := call.user:
        message.metadata.update({"user": user})
    try:
        await _send(client, message, reply)
        await _follow(client, reply)
    except BaseException:  # Also Stop and the time limit.
        if reply.task_id and call.delivery == "delivered":
            with suppress(Exception):
                async with asyncio.timeout(CANCEL_SECONDS):
                    await client.cancel_task(CancelTaskRequest(id=reply.task_id))
        raise


async def _waiting_task(call: RemoteCall, client: Client, reply: Reply) -> str:
    """The task that this question answers, if it still waits. Asking first means never sending twice."""
    if not (task_id := call.state.get("task")):
        return ""
    try:
        task = await client.get_task(GetTaskRequest(id=task_id))
    except errors.TaskNotFoundError:
        return ""
    except (errors.MethodNotFoundError, errors.UnsupportedOperationError):
        return task_id
    finally:
        call.delivery = "not_sent"
    if task.status.state != TaskState.TASK_STATE_INPUT_REQUIRED:
        return ""
    reply.continue_from(task)
    return task_id


async def _send(client: Client, message: Message, reply: Reply) -> None:
    # A new task's id is wanted at once, so that Stop can cancel it.
    request = SendMessageRequest(message=message, configuration={"return_immediately": not message.task_id})
    has_begun = False
    try:
        async with aclosing(cast(AsyncGenerator[StreamResponse], client.send_message(request))) as events:
            async for event in events:
                reply.read(event)
                # A stream that continues a task may begin with the task as it was, still asking.
                is_asking = reply.state == TaskState.TASK_STATE_INPUT_REQUIRED
                may_be_stale = message.task_id and is_asking and not event.HasField("status_update")
                has_begun = True
                if reply.is_settled and not may_be_stale:
                    return
    except RemoteFailure as failure:
        if not (has_begun and failure.cause == "failed"):
            raise
        reply.state = TaskState.TASK_STATE_WORKING  # The stream broke, and the task goes on.


async def _follow(client: Client, reply: Reply) -> None:
    """Polls a task that is still working. The consultation's time limit ends the wait."""
    pause, failures = _FIRST_POLL_SECONDS, 0
    while not reply.is_settled:
        if not reply.task_id:
            raise RemoteFailure("bad_reply")
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)
        try:
            task = await client.get_task(GetTaskRequest(id=reply.task_id))
        except (RemoteFailure, A2AClientError):
            if (failures := failures + 1) == _POLL_FAILURES:
                raise
        else:
            failures = 0
            reply.read(StreamResponse(task=task))


def _failure(call: RemoteCall, reply: Reply, error: Exception) -> RemoteFailure:
    if isinstance(error, RemoteFailure):
        return error
    if isinstance(cause := error.__cause__, httpx.HTTPStatusError):
        said = (
            "" if isinstance(error, A2AClientError) else str(error)
        )  # The SDK's own words quote the address.
        return status_failure(cause.response.status_code, said)
    if isinstance(error, _NEVER_RAN) and not reply.task_id:
        call.delivery = "turned_away"
        return RemoteFailure("refused", str(error))
    if isinstance(error, errors.InvalidParamsError):
        call.state["context"] = ""  # It may have forgotten the conversation. The next question starts one.
    is_reported = isinstance(error, errors.A2AError) and not isinstance(error, A2AClientError)
    return RemoteFailure("failed" if is_reported else "bad_reply", str(error))
