"""A conversation as server-sent events of HTML. The first holds all of it, so any replica can resume."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request
from fastapi.sse import EventSourceResponse

from chat_app.desk.conversations.following import Update
from chat_app.desk.errors import Refused
from chat_app.engine.turn import Turn
from chat_app.store.database import StoreUnavailable
from chat_app.store.handoffs import HandOff
from chat_app.views.reader import Reader
from chat_app.web.api.routing import who_calls
from chat_app.web.widget.customer import CurrentCustomer, Customer, panel_router
from chat_app.web.widget.html import render, turn_html

RECENT_TURNS = 20
"""Older turns wait behind a button."""

_INLINE_CHARACTERS = 4000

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
    person, workspace_id = customer.person, customer.workspace.id
    who = who_calls(request, workspace_id)
    async with customer.desk.following.thread(person, who, thread_id, own_in=workspace_id) as updates:
        yield updates


@router.get("/threads/{thread_id}/events", response_class=EventSourceResponse)
async def follow(
    customer: CurrentCustomer,
    updates: Annotated[AsyncIterator[Update], Depends(_updates)],
    first: First = None,
) -> AsyncIterator[Change]:
    async for change in _changes(customer, updates, first):
        yield change


async def _until_the_reply_ends() -> AsyncIterator[AsyncExitStack]:
    async with AsyncExitStack() as cleanup:
        yield cleanup


Cleanup = Annotated[AsyncExitStack, Depends(_until_the_reply_ends)]
"""After a hang-up FastAPI closes a dependency, but leaves a route's generator to the garbage collector."""


async def until_answered(
    request: Request, cleanup: AsyncExitStack, customer: Customer, thread_id: str, first: int | None
) -> AsyncIterator[Change]:
    """For the request that starts a turn: only its replica has the answer while it is being written."""
    who = who_calls(request, customer.workspace.id)
    following = customer.desk.following.thread(customer.person, who, thread_id)
    with suppress(Refused, StoreUnavailable):
        async for change in _changes(customer, await cleanup.enter_async_context(following), first):
            yield change
            if not change.running:
                return


async def _changes(
    customer: Customer, updates: AsyncIterator[Update], first: int | None
) -> AsyncGenerator[Change]:
    """It just ends when the token expires or the store is lost. The next request is told why."""
    # By number, since an idle stream keeps no turn in memory.
    running: set[int] = set()
    replies: set[int] = set()
    with_staff: set[int] = set()
    sent = None
    with suppress(Refused, StoreUnavailable):
        async for update in updates:
            if sent and not (update.turns or update.hand_off or sent.turns or sent.hand_off):
                continue
            changed = {turn.number for turn in update.turns}
            running = running - changed | {turn.number for turn in update.turns if turn.status == "running"}
            replies |= {turn.number for turn in update.turns if turn.operator}
            with_staff = with_staff - changed | {t.number for t in update.turns if _has_card_for_staff(t)}
            first = first or max(1, len(changed) - RECENT_TURNS + 1)
            change = Change(
                await _turns_html([turn for turn in update.turns if turn.number >= first], customer.reader),
                await _hand_off_html(customer, update.hand_off),
                sent.earlier if sent else _earlier_html(first, customer.reader),
                first,
                running=bool(running),
                replies=len(replies),
                with_person=bool(update.hand_off or with_staff),
            )
            del update
            if change != sent:
                yield (sent := change)


async def _turns_html(turns: list[Turn], reader: Reader) -> list[str]:
    """Much rendering on the event loop would delay other people. A little costs less than a thread does."""
    html = (turn_html(turn, reader) for turn in turns)
    is_little = len(turns) <= 1 and all(
        not turn.shown and len(turn.message) + len(turn.answer) < _INLINE_CHARACTERS for turn in turns
    )
    return list(html) if is_little else await asyncio.to_thread(list, html)


def _earlier_html(first: int, reader: Reader) -> str:
    return render("widget_earlier.html", reader, count=first - 1, first=max(1, first - RECENT_TURNS))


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
