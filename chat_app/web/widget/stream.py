"""A conversation as server-sent events of HTML. The first holds all of it, so any replica can resume."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request
from fastapi.sse import EventSourceResponse

from chat_app.desk.conversations.following import Update
from chat_app.desk.errors import Refused
from chat_app.engine.turn import Turn
from chat_app.store.database import StoreUnavailable
from chat_app.store.handoffs import HandOff
from chat_app.web.api.routing import who_calls
from chat_app.web.widget.customer import CurrentCustomer, Customer, panel_router
from chat_app.web.widget.html import render, turn_html

RECENT_TURNS = 20
"""Older turns wait behind a button."""

First = Annotated[int | None, Query(ge=1)]
"""The number of the first turn to show."""

router = panel_router()


@dataclass(frozen=True)
class Change:
    turns: list[str]
    """The HTML of those that changed."""
    hand_off: str
    earlier: str
    """The button for older turns, if there are any."""
    first: int
    """The number of the first turn shown."""
    running: bool
    replies: int
    """How many messages operators have written."""
    with_person: bool
    """Whether something may arrive unasked: an operator's reply, or a decision by staff."""


async def _updates(
    request: Request, customer: CurrentCustomer, thread_id: str
) -> AsyncIterator[AsyncIterator[Update]]:
    """A dependency, so that a refusal comes before the stream's status line."""
    await customer.own_thread(thread_id)
    who = who_calls(request, customer.workspace.id)
    async with customer.desk.following.thread(who, thread_id) as updates:
        yield updates


@router.get("/threads/{thread_id}/events", response_class=EventSourceResponse)
async def follow(
    customer: CurrentCustomer,
    updates: Annotated[AsyncIterator[Update], Depends(_updates)],
    first: First = None,
) -> AsyncIterator[Change]:
    async for change in _changes(customer, updates, first):
        yield change


async def until_answered(
    request: Request, customer: Customer, thread_id: str, first: int | None
) -> AsyncIterator[Change]:
    """For the request that starts a turn: only its replica has the answer while it is being written."""
    who = who_calls(request, customer.workspace.id)
    with suppress(Refused, StoreUnavailable):
        async with (
            customer.desk.following.thread(who, thread_id) as updates,
            aclosing(_changes(customer, updates, first)) as changes,
        ):
            async for change in changes:
                yield change
                if not change.running:
                    return


async def _changes(
    customer: Customer, updates: AsyncIterator[Update], first: int | None
) -> AsyncGenerator[Change]:
    """It just ends when the token expires or the store is lost. The next request is told why."""
    turns: dict[int, Turn] = {}
    reader, sent = customer.reader, None
    with suppress(Refused, StoreUnavailable):
        async for update in updates:
            turns |= {turn.number: turn for turn in update.turns}
            first = first or max(1, len(turns) - RECENT_TURNS + 1)
            shown = [turn for turn in update.turns if turn.number >= first]
            change = Change(
                # Rendering a long conversation on the event loop would delay other people.
                await asyncio.to_thread(list, (turn_html(turn, reader) for turn in shown)),
                await _hand_off_html(customer, update.hand_off),
                render("widget_earlier.html", reader, count=first - 1, first=max(1, first - RECENT_TURNS)),
                first,
                running=any(turn.status == "running" for turn in turns.values()),
                replies=sum(bool(turn.operator) for turn in turns.values()),
                with_person=bool(update.hand_off) or any(map(_has_card_for_staff, turns.values())),
            )
            if change != sent:
                yield (sent := change)


def _has_card_for_staff(turn: Turn) -> bool:
    return turn.status == "waiting" and any(approval.approver for approval in turn.approvals)


async def _hand_off_html(customer: Customer, hand_off: HandOff | None) -> str:
    if hand_off is None:
        return ""
    desk = customer.desk
    return render(
        "widget_hand_off.html",
        customer.reader,
        hand_off=hand_off,
        offer=await desk.contacts.offer(customer.person, hand_off),
        ahead=await desk.hand_offs.waiting_ahead(hand_off),
    )
