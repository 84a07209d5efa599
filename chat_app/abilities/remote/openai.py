"""A specialist behind OpenAI's Chat Completions protocol, such as a hosted agent or another Frontdesk."""

import asyncio
import json
import re
from contextlib import aclosing, suppress
from typing import Any

import httpx

from chat_app.abilities.remote.call import CANCEL_SECONDS, RemoteCall, RemoteFailure
from chat_app.abilities.remote.chain import THREAD_HEADER
from chat_app.abilities.remote.frontdesk import is_turn, read_turn
from chat_app.abilities.remote.http import client_for, status_failure
from chat_app.models.compatible.reply import ReplyReader
from chat_app.models.protocol import ModelError
from chat_app.models.wire.connections import LARGEST_ERROR
from chat_app.models.wire.errors import http_error
from chat_app.models.wire.events import (
    DONE,
    LARGEST_EVENT,
    Event,
    EventReader,
    object_at,
    objects_at,
    text_at,
)

_PATH = "/chat/completions"
_THREAD_ID = re.compile(r"[\w-]{1,200}", re.ASCII)
_NAMES_STREAMING = re.compile(r"\bstream(ing)?\b", re.IGNORECASE)


async def ask(call: RemoteCall) -> str:
    async with client_for(call) as client:
        body, urls, refusals = _body(call), endpoint_urls(call), []
        while urls:
            request = client.build_request("POST", urls[0], content=json.dumps(body), headers=_headers(call))
            async with aclosing(await client.send(request, stream=True)) as response:
                if response.is_success:
                    try:
                        return await _read_answer(call, response)
                    except asyncio.CancelledError:  # Stop, or the time limit.
                        await _stop_frontdesk(call, client, response.headers.get(THREAD_HEADER, ""))
                        raise
                status, said = response.status_code, await _read_refusal(call, response)
            # Only after a refusal is another request no repeat.
            if call.delivery != "turned_away":
                raise status_failure(status, said)
            if plainer := _plainer(call, body, status, said):
                body = plainer
            elif status in (404, 405):
                refusals.append(status_failure(status, f"{call.say('remote.check_address')} {said}".strip()))
                del urls[0]
            else:
                raise status_failure(status, said)
        raise refusals[0]


def endpoint_urls(call: RemoteCall, path: str = _PATH) -> list[httpx.URL]:
    """In the order to try them. A server whose address is a bare host usually serves under /v1."""
    url = httpx.URL(call.address)
    written = url.path.rstrip("/")
    bases = [written.removesuffix(_PATH)] if written else ["/v1", ""]
    return [url.copy_with(path=base + path) for base in bases]


async def _stop_frontdesk(call: RemoteCall, client: httpx.AsyncClient, thread: str) -> None:
    """Closing the connection does not stop a Frontdesk's turn."""
    if _THREAD_ID.fullmatch(thread):
        with suppress(RemoteFailure, TimeoutError):
            async with asyncio.timeout(CANCEL_SECONDS):
                await client.post(endpoint_urls(call, f"/threads/{thread}/stop")[0])


def _headers(call: RemoteCall) -> dict[str, str]:
    return {
        "content-type": "application/json",
        "accept": "text/event-stream, application/json",
        "accept-language": call.question.ctx.language,
    }


def _body(call: RemoteCall) -> dict[str, Any]:
    question = call.question
    messages = [{"role": message.role, "content": message.text} for message in question.earlier]
    body: dict[str, Any] = {
        "model": call.expanded(call.remote.model or call.agent.id),
        "messages": [*messages, {"role": "user", "content": question.text}],
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if user := call.user:
        about = f"The person who is asking: {json.dumps(user, ensure_ascii=False)}"
        body["messages"].insert(0, {"role": "system", "content": about})
        body["user"] = user.get("external_id") or user.get("id")
    if thread := question.state.get("thread"):
        body["frontdesk"] = {"thread": thread}
    return body


def _plainer(call: RemoteCall, body: dict[str, Any], status: int, said: str) -> dict[str, Any] | None:
    """The request without the part that the server has refused, if it can do without."""
    if status == 404 and "frontdesk" in body:  # The thread has been deleted. The messages hold its history.
        call.state.pop("thread", None)
        refused = ["frontdesk"]
    elif status in (400, 422) and "stream_options" in said:
        refused = ["stream_options"]
    elif status in (400, 422) and _NAMES_STREAMING.search(said):
        refused = ["stream", "stream_options"]
    else:
        return None
    plainer = {key: value for key, value in body.items() if key not in refused}
    return plainer if plainer != body else None


async def _read_answer(call: RemoteCall, response: httpx.Response) -> str:
    events, reader = EventReader(), ReplyReader(call.write)
    turn: Event = {}
    ends_with_a_call = False  # An agent may report the tools that it ran, and then answer.

    def read(batch: list[Event]) -> None:
        nonlocal turn, ends_with_a_call
        for event in batch:
            turn = object_at(event, "frontdesk") or turn
            reader.read(event)
            for choice in objects_at(event, "choices")[:1]:
                said = object_at(choice, "delta") or object_at(choice, "message")
                if said.get("tool_calls") or text_at(said, "content").strip():
                    ends_with_a_call = bool(said.get("tool_calls"))

    try:
        async for chunk in response.aiter_bytes():
            read(events.feed(chunk))
            if events.done:
                break
        read([DONE] if events.done else events.finish())
        if not is_turn(turn):
            reply = reader.reply()
    except RemoteFailure as failure:
        # A stream that breaks after the reply's end has lost only the token counts.
        if not (reader.finish and failure.cause == "failed"):
            raise
        reply = reader.reply()
    except ModelError as error:
        if not is_turn(turn):
            raise _failure(call, error, reader) from None
    finally:
        call.usage = so_far.usage if (so_far := reader.partial()) else None
    if is_turn(turn):
        return _read_frontdesk(call, turn)
    if ends_with_a_call or (reply.calls and reader.finish == "tool_calls"):
        raise RemoteFailure("bad_reply", call.say("remote.wants_tools"))
    if reply.cut_off:
        raise RemoteFailure("failed", call.say("remote.cut_off"))
    return reply.text


def _failure(call: RemoteCall, error: ModelError, reader: ReplyReader) -> RemoteFailure:
    if reader.finish == "content_filter":
        return RemoteFailure("declined")
    if reader.partial() is None and error.code in ("cut_stream", "provider_error"):
        return RemoteFailure("bad_reply", "" if error.code == "cut_stream" else error.detail)
    return RemoteFailure("failed", error.detail)


async def _read_refusal(call: RemoteCall, response: httpx.Response) -> str:
    """Its explanation. Raises RemoteFailure for a Frontdesk's turn, which ran before it failed."""
    body = b""
    async for chunk in response.aiter_bytes():
        if len(body := body + chunk) > LARGEST_EVENT:
            break
    turn: Event = {}
    with suppress(ValueError, RecursionError, AttributeError):
        turn = object_at(json.loads(body), "frontdesk")
    if is_turn(turn):
        call.delivery = "delivered"
        _read_frontdesk(call, turn)
    return http_error(response.status_code, {}, body[:LARGEST_ERROR]).detail.partition(": ")[2]


def _read_frontdesk(call: RemoteCall, turn: Event) -> str:
    if _THREAD_ID.fullmatch(thread := text_at(turn, "thread")):
        call.state["thread"] = thread
    return read_turn(call, turn)
