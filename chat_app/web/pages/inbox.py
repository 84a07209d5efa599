"""The operator's inbox: conversations that were handed off, and approvals that wait for a role.

Its socket says only that something changed. The page then fetches itself again, so there is one
rendering and one set of permission checks, and a dropped connection loses nothing.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress

from fastapi import APIRouter, Response, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool

from chat_app.desk.errors import Refused
from chat_app.engine.steps import new_id, step_id_of, walk
from chat_app.store.database import StoreUnavailable
from chat_app.views.html import turn_html
from chat_app.views.sentences import sentence
from chat_app.views.tables import as_table, raw
from chat_app.web.identity import visitor_of
from chat_app.web.links import Link
from chat_app.web.pages.layout import CurrentPage
from chat_app.workspace.definitions import Person

router = APIRouter()
links = [Link("inbox.title", "/inbox", roles=("operator", "builder", "admin"))]


@router.get("/inbox")
async def show(page: CurrentPage, thread: str = "", whole: str = "") -> Response:
    desk = page.visitor.desk
    found = await desk.inbox.contents(page.person, page.workspace.id)
    opened = await desk.inbox.open_conversation(page.person, thread, whole=bool(whole))
    return await run_in_threadpool(
        page.render,
        "inbox.html",
        inbox=found,
        thread=thread,
        opened=opened,
        turn_html=turn_html,
        as_table=as_table,
        raw=raw,
        reply_key=new_id(),
    )


@router.post("/inbox/hand-offs/{thread}")
async def attend(page: CurrentPage, thread: str) -> dict[str, str]:
    desk, theirs = page.visitor.desk, (page.person, thread)
    match action := page.typed("do"):
        case "claim":
            await desk.hand_offs.claim(*theirs)
        case "reply":
            await desk.hand_offs.reply(*theirs, page.typed("text"), page.typed("key"))
        case "release":
            await desk.claims.pass_on(*theirs)
        case "reassign" if page.typed("to"):
            await desk.claims.pass_on(*theirs, page.typed("to"))
        case "hand_back":
            await desk.hand_offs.hand_back(*theirs)
        case _:
            raise Refused("invalid", "inbox.no_action")
    return {"done": page.reader.t(f"inbox.done_{action}")}


@router.post("/inbox/approvals/{approval}")
async def decide(page: CurrentPage, approval: str) -> dict[str, str]:
    if (action := page.typed("do")) not in ("approve", "reject"):
        raise Refused("invalid", "inbox.no_action")
    turn = await page.visitor.desk.decide(page.person, approval, action == "approve", page.typed("reason"))
    call = next((step for step in walk(turn.steps) if step.id == step_id_of(approval)), None)
    if action == "approve" and not (call and call.status == "completed"):
        what = sentence(call, turn, page.reader) if call else ""
        return {"done": page.reader.t("inbox.approved_not_done", what=what), "tone": "bad"}
    return {"done": page.reader.t(f"inbox.done_{action}")}


@router.websocket("/inbox/news")
async def news(socket: WebSocket, workspace: str = "") -> None:
    async def who() -> Person:
        return (await visitor_of(socket)).require(workspace)

    try:
        async with aclosing(socket.app.state.desk.inbox.watch(who, workspace)) as changes:
            await anext(changes)
            await socket.accept()
            await _relay(changes, socket)
    except (Refused, StoreUnavailable):
        await socket.close()


async def _relay(changes: AsyncIterator[None], socket: WebSocket) -> None:
    async def notify() -> None:
        while True:
            await socket.send_text("changed")
            await anext(changes)

    # The page sends nothing, so any message means that it has disconnected.
    notifying, disconnect = asyncio.create_task(notify()), asyncio.create_task(socket.receive())
    disconnect.add_done_callback(lambda _: notifying.cancel())
    try:
        await asyncio.wait([notifying])
    finally:
        disconnect.cancel()
        notifying.cancel()
        with suppress(asyncio.CancelledError, WebSocketDisconnect):
            await notifying
