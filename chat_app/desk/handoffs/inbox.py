"""All that waits for one member of staff, and news of it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from chat_app.desk import access
from chat_app.desk.approvals import decisions
from chat_app.desk.conversations import threads, transactions
from chat_app.desk.conversations.visibility import sight_of
from chat_app.desk.errors import Refused
from chat_app.desk.handoffs import claims, handoffs
from chat_app.desk.handoffs.creation import TOOL_LINE
from chat_app.engine.turn import Turn
from chat_app.store import handoffs as stored
from chat_app.store.handoffs import HandOff
from chat_app.workspace.definitions import Person

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

RECENT_TURNS = 25
_BEAT_SECONDS = handoffs.PRESENT_SECONDS / 3
_BATCH_SECONDS = 0.15


@dataclass(frozen=True)
class Inbox:
    operates: bool
    """Whether this person takes hand-offs, as well as approvals."""
    hand_offs: list[HandOff]
    unanswered: set[str]
    """The conversations in which the person had the last word."""
    requests: list[decisions.Request]
    colleagues: dict[str, str]
    """The other operators' names, by id."""
    held_by_colleagues: list[HandOff]
    """For an administrator, who may pass them on."""


@dataclass(frozen=True)
class Conversation:
    hand_off: HandOff
    turns: list[Turn]


async def contents(desk: Desk, person: Person, workspace_id: str) -> Inbox:
    await claims.release_lapsed(desk, workspace_id)
    operates, waiting = await _enter(desk, person, workspace_id)
    requests = await decisions.requests_for(desk, person, workspace_id)
    unanswered = await desk.db.read(stored.unanswered, [each.thread_id for each in waiting])
    colleagues = await claims.operators(desk, workspace_id) if operates else {}
    colleagues.pop(person.id, None)
    held = await claims.of_colleagues(desk, person, workspace_id) if person.role == "admin" else []
    return Inbox(operates, waiting, unanswered, requests, colleagues, held)


async def _enter(desk: Desk, person: Person, workspace_id: str) -> tuple[bool, list[HandOff]]:
    """Whether they take hand-offs, and those open to them. Users get in only while a card is theirs."""
    if access.has_role(person, workspace_id, "operator"):
        return True, await handoffs.inbox(desk, person, workspace_id)
    if access.has_role(person, workspace_id, "builder") or await decisions.requests_for(
        desk, person, workspace_id
    ):
        return False, []
    raise Refused("forbidden", "page.not_for_you")


async def open_conversation(
    desk: Desk, operator: Person, thread_id: str, *, whole: bool = False
) -> Conversation | None:
    """None unless it is in their inbox, since it may leave at any moment."""
    try:
        thread = await threads.get_thread(desk, operator, thread_id)
        access.require_role(operator, thread.workspace, "operator")
        hand_off = await handoffs.current(desk, operator, thread_id)
        if hand_off is None or hand_off.operator not in (None, operator.id):
            return None
        if sight_of(desk, operator, thread.workspace) == "agents":
            said = (line for line in hand_off.summary.splitlines() if not line.startswith(TOOL_LINE))
            hand_off = replace(hand_off, summary="\n".join(said))
        first = 1 if whole else thread.turn_count - RECENT_TURNS + 1
        return Conversation(hand_off, await threads.read_turns(desk, operator, thread_id, from_number=first))
    except Refused:
        return None


async def claim_and_reply(desk: Desk, operator: Person, thread_id: str, text: str, key: str = "") -> None:
    if text.strip():
        await handoffs.claim(desk, operator, thread_id)
    await handoffs.reply(desk, operator, thread_id, text, key)


async def watch(desk: Desk, who: Callable[[], Awaitable[Person]], workspace_id: str) -> AsyncGenerator[None]:
    """Yields at once, whenever the inbox may have changed, and at each beat.

    An operator counts as present meanwhile. `who` is asked each time, so a lost role or login ends it.
    """
    marked = -_BEAT_SECONDS
    with desk.hub.subscribe(transactions.inbox_topic(workspace_id)) as changes:
        while True:
            person = await who()
            operates, waiting = await _enter(desk, person, workspace_id)
            if operates and time.monotonic() - marked >= _BEAT_SECONDS:
                marked = time.monotonic()
                await handoffs.mark_present(desk, person, workspace_id)
            with ExitStack() as listening:
                for hand_off in waiting:
                    topic = transactions.thread_topic(hand_off.thread_id)
                    listening.enter_context(desk.hub.listening(topic, changes.put))
                yield
                await changes.next(_BEAT_SECONDS)
            await asyncio.sleep(_BATCH_SECONDS)
