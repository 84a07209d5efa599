"""Server-sent events: one conversation as it changes, and an operator's inbox."""

import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Annotated

from fastapi import Depends, Header, Query, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent

from chat_app.desk.conversations.following import Update
from chat_app.desk.errors import Refused
from chat_app.store.database import StoreUnavailable
from chat_app.web.api.event_cursor import Cursor
from chat_app.web.api.inbox import inbox_json
from chat_app.web.api.routing import Caller, InThread, InWorkspace, error_of, v1_router, who_calls
from chat_app.workspace.definitions import Person

router = v1_router("Events")

_OPENED = ServerSentEvent(comment="open", retry=1000)


async def _cursor(
    thread_id: str,
    last_event_id: Annotated[str, Header(description="The id of the last event received.")] = "",
    after: Annotated[str, Query(description="The same, for a client that cannot set the header.")] = "",
) -> Cursor:
    return Cursor.at(thread_id, last_event_id or after)


# These are dependencies so that a refusal comes before the status line, and a stream's place is always freed.
async def _updates(
    request: Request, caller: Caller, person: InThread, cursor: Annotated[Cursor, Depends(_cursor)]
) -> AsyncIterator[AsyncGenerator[Update]]:
    who = who_calls(request, await caller.desk.threads.workspace_of(cursor.thread_id))
    async with caller.desk.following.thread(person, who, cursor.thread_id, cursor.from_number) as updates:
        yield updates


async def _inbox_changes(
    request: Request, caller: Caller, _: InWorkspace, workspace: str
) -> AsyncIterator[AsyncGenerator[Person]]:
    async with caller.desk.following.inbox(who_calls(request, workspace), workspace) as changes:
        yield changes


@router.get("/threads/{thread_id}/events", response_class=EventSourceResponse)
async def follow_thread(
    request: Request,
    updates: Annotated[AsyncGenerator[Update], Depends(_updates)],
    cursor: Annotated[Cursor, Depends(_cursor)],
) -> AsyncIterator[ServerSentEvent]:
    """All that came after `Last-Event-ID`, or with none the whole conversation; then each change."""
    yield _OPENED
    try:
        async with aclosing(updates):
            async for update in updates:
                for event in cursor.events(update.turns, update.hand_off):
                    yield ServerSentEvent(event=event.name, raw_data=json.dumps(event.data), id=event.id)
                del update  # An idle stream keeps no turn in memory.
    except (Refused, StoreUnavailable) as error:
        yield _last_event(request, error)


@router.get("/inbox/events", response_class=EventSourceResponse)
async def follow_inbox(
    request: Request,
    caller: Caller,
    workspace: str,
    changes: Annotated[AsyncGenerator[Person], Depends(_inbox_changes)],
) -> AsyncIterator[ServerSentEvent]:
    """The inbox, and again whenever it changes. The operator counts as available while this is open."""
    yield _OPENED
    sent = ""
    try:
        async with aclosing(changes):
            async for operator in changes:
                if (inbox := json.dumps(await inbox_json(caller, operator, workspace))) != sent:
                    yield ServerSentEvent(event="inbox", raw_data=(sent := inbox))
    except (Refused, StoreUnavailable) as error:
        yield _last_event(request, error)


def _last_event(request: Request, error: Exception) -> ServerSentEvent:
    refusal = error if isinstance(error, Refused) else Refused("unavailable", "desk.unavailable")
    return ServerSentEvent(event="error", raw_data=json.dumps(error_of(request, refusal)))
