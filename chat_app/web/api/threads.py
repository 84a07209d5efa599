"""A person's conversations: listing, reading, renaming, stopping and deleting them."""

import asyncio
import re
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import BaseModel

from chat_app.desk.errors import Refused
from chat_app.web.api import schemas
from chat_app.web.api.event_cursor import Cursor
from chat_app.web.api.routing import Caller, InThread, InWorkspace, json_reply, v1_router
from chat_app.web.api.schemas import Done
from chat_app.web.api.thread_json import messages_json, summary_json

router = v1_router("Conversations")

PAGE_LIMIT = 100
_PLACE = re.compile(r"([0-9]{1,12}\.[0-9]+)_(.+)")


class RenameBody(BaseModel, extra="forbid"):
    title: str


@router.get("/threads", response_model=schemas.ThreadPage)
async def list_threads(
    caller: Caller,
    person: InWorkspace,
    workspace: str,
    search: Annotated[str, Query(max_length=200, description="Text that the title holds.")] = "",
    after: Annotated[str, Query(description="The previous page's `next`.")] = "",
    limit: Annotated[int, Query(ge=1, le=PAGE_LIMIT)] = 20,
) -> Response:
    """The caller's own, with the latest activity first."""
    found = await caller.desk.threads.page_of_own(
        person, workspace, search=search, after=_place(after) if after else None, limit=limit + 1
    )
    last = found[limit - 1].thread if len(found) > limit else None
    return json_reply(
        {
            "data": [summary_json(each) for each in found[:limit]],
            "has_more": last is not None,
            "next": last and f"{last.updated_at!r}_{last.id}",
        }
    )


@router.get("/threads/{thread_id}", response_model=schemas.Thread)
async def get_thread(caller: Caller, person: InThread, thread_id: str) -> Response:
    """For its owner, an operator whose inbox holds it, and a reviewer, whose reading is audited."""
    activity, turns = await caller.desk.threads.read_whole(person, thread_id)

    def whole() -> dict[str, Any]:
        cursor = Cursor(thread_id)
        cursor.skip(turns, activity.hand_off)
        return summary_json(activity) | {
            "messages": messages_json(turns),
            "turns": [turn.to_json() for turn in turns],
            "last_event_id": cursor.id,
        }

    return json_reply(await asyncio.to_thread(whole))  # A long conversation would delay other people.


@router.patch("/threads/{thread_id}")
async def rename_thread(caller: Caller, person: InThread, thread_id: str, body: RenameBody) -> Done:
    """Gives the caller's conversation another title."""
    await caller.desk.threads.rename(person, thread_id, body.title)
    return Done()


@router.delete("/threads/{thread_id}")
async def delete_thread(caller: Caller, person: InThread, thread_id: str) -> Done:
    """Stops the caller's conversation, and deletes it with its files."""
    await caller.desk.threads.delete(person, thread_id)
    return Done()


@router.post("/threads/{thread_id}/stop")
async def stop(caller: Caller, person: InThread, thread_id: str) -> Done:
    """Cancels the running turn, or withdraws the waiting turn's cards."""
    await caller.desk.threads.stop(person, thread_id)
    return Done()


@router.post("/threads/{thread_id}/take-back")
async def take_back(caller: Caller, person: InThread, thread_id: str) -> Done:
    """Leaves the queue for a person, and returns to the assistant."""
    await caller.desk.hand_offs.take_back(person, thread_id)
    return Done()


def _place(after: str) -> tuple[float, str]:
    if not (found := _PLACE.fullmatch(after)):
        raise Refused("invalid", "api.bad_page")
    return float(found[1]), found[2]
