"""Routes for a tour's buttons. Each request checks again that the presenter may use the tour."""

import asyncio
from typing import Any, Literal

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from chat_app.desk.errors import Refused
from chat_app.scenarios.tours import offers, sessions
from chat_app.scenarios.tours.tour import Tour
from chat_app.web.chat.chat_user import CurrentUser, user_of
from chat_app.web.chat.html import render
from chat_app.web.chat.tours import status


async def _builders_only(chat_user: CurrentUser) -> None:
    chat_user.desk.visibility.require_builder(chat_user.person, chat_user.workspace.id)


router = APIRouter(dependencies=[Depends(_builders_only)])
_WAIT_SECONDS = 20


class Choice(BaseModel):
    scenario: str = Field(max_length=500)
    source: str | None = Field(None, max_length=50)


class Command(BaseModel):
    do: Literal["turn", "next", "again", "recording", "offline", "restart", "leave"]
    at: int
    """The move that the page was showing, so that a second click or a second tab skips none."""


@router.get("/tours")
async def tours(chat_user: CurrentUser) -> dict[str, str]:
    desk, workspace = chat_user.desk, chat_user.workspace
    scenarios, mistakes = await asyncio.to_thread(offers.on_offer, desk, chat_user.person, workspace)
    listed = [(each, offers.sources_for(desk, workspace, each)) for each in scenarios]
    return {
        "offer": render("tour_offer.html", chat_user.reader, tours=[each for each in scenarios if each.tour]),
        "list": render("tour_list.html", chat_user.reader, listed=listed, mistakes=mistakes),
    }


@router.post("/tours")
async def begin(chat_user: CurrentUser, choice: Choice) -> dict[str, str]:
    tour = await sessions.begin(
        chat_user.desk, chat_user.person, chat_user.workspace.id, choice.scenario, choice.source
    )
    return {"go": status.address_of(tour)}


@router.get("/thread/{thread_id}/tour")
async def progress(
    request: Request, chat_user: CurrentUser, thread_id: str, wait: bool = False
) -> dict[str, Any] | None:
    """The tour's status, or None outside a tour. With `wait`, it long-polls until the move has ended."""
    thread = await chat_user.own_thread(thread_id)
    if part := await sessions.find(chat_user.desk, chat_user.person, thread_id):
        await part.tour.catch_up()
        if wait:
            await part.tour.settle(_WAIT_SECONDS)
            return await progress(request, await user_of(request), thread_id)  # They may have signed out.
        return await status.progress(part, chat_user, thread_id)
    return status.over(chat_user) if thread.dry_run else None


@router.post("/thread/{thread_id}/tour")
async def command(chat_user: CurrentUser, thread_id: str, command: Command) -> dict[str, Any]:
    thread = await chat_user.own_thread(thread_id)
    if not (part := await sessions.find(chat_user.desk, chat_user.person, thread_id)):
        raise Refused("not_found", "tour.over")
    tour = part.tour
    if command.do == "leave":
        await tour.leave()
        return {"go": chat_user.path}
    if command.do == "restart":
        return {"go": status.address_of(await sessions.restart(tour, chat_user.person))}
    if command.at == tour.begun and not tour.busy:
        if thread.running_turn:
            raise Refused("conflict", "desk.still_answering")
        await _move(tour, command.do)
    if tour.play.thread.id != thread_id:
        return {"go": status.address_of(tour)}
    return await status.progress(part, chat_user, thread_id)


async def _move(tour: Tour, do: str) -> None:
    match do:
        case "turn":
            await tour.turn_to_speaker()
        case "next":
            tour.go_on()
        case "again":
            tour.try_again()
        case "recording":
            sessions.let_recording_take_over(tour)
        case "offline":
            sessions.go_offline(tour)
