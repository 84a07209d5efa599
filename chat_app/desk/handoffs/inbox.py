"""A staff member's inbox of hand-offs and approvals, and notifications when it changes."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace

from chat_app.desk import access
from chat_app.desk.approvals import decisions
from chat_app.desk.approvals.decisions import Approvals
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.threads import Threads
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.handoffs import handoffs
from chat_app.desk.handoffs.claims import Claims
from chat_app.desk.handoffs.creation import TOOL_LINE
from chat_app.desk.handoffs.handoffs import HandOffs
from chat_app.desk.hub import Hub
from chat_app.engine.turn import Turn
from chat_app.store import handoffs as stored
from chat_app.store.database import Database
from chat_app.store.handoffs import HandOff
from chat_app.workspace.definitions import Person

RECENT_TURNS = 25
_HEARTBEAT_SECONDS = handoffs.PRESENT_SECONDS / 3
_BATCH_SECONDS = 0.15


@dataclass(frozen=True)
class Inbox:
    is_operator: bool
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


@dataclass
class Inboxes:
    _db: Database
    _hub: Hub
    _visibility: Visibility
    _approvals: Approvals
    _threads: Threads
    _claims: Claims
    _hand_offs: HandOffs

    async def contents(self, person: Person, workspace_id: str) -> Inbox:
        await self._claims.release_lapsed(workspace_id)
        is_operator, waiting = await self._enter(person, workspace_id)
        requests = await self._approvals.requests_for(person, workspace_id)
        unanswered = await self._db.read(stored.unanswered, [each.thread_id for each in waiting])
        colleagues = await self._claims.operators(workspace_id) if is_operator else {}
        colleagues.pop(person.id, None)
        held = await self._claims.of_colleagues(person, workspace_id) if person.role == "admin" else []
        waiting, held = ([self._visible(person, each) for each in found] for found in (waiting, held))
        return Inbox(is_operator, waiting, unanswered, requests, colleagues, held)

    async def for_operator(self, operator: Person, workspace_id: str) -> Inbox:
        access.require_role(operator, workspace_id, "operator")
        return await self.contents(operator, workspace_id)

    def _visible(self, operator: Person, hand_off: HandOff) -> HandOff:
        """Without what tools did, for an operator who may not see steps."""
        if self._visibility.sight_of(operator, hand_off.workspace) != "agents":
            return hand_off
        said = (line for line in hand_off.summary.splitlines() if not line.startswith(TOOL_LINE))
        return replace(hand_off, summary="\n".join(said))

    async def _enter(self, person: Person, workspace_id: str) -> tuple[bool, list[HandOff]]:
        """Whether they are an operator, and their hand-offs. Refuses a user who has no card to decide."""
        if access.has_role(person, workspace_id, "operator"):
            return True, await self._hand_offs.open_to(person, workspace_id)
        if access.has_role(person, workspace_id, "builder") or await self._approvals.requests_for(
            person, workspace_id
        ):
            return False, []
        raise Refused("forbidden", "page.not_for_you")

    async def open_conversation(
        self, operator: Person, thread_id: str, *, whole: bool = False
    ) -> Conversation | None:
        """None unless it is in their inbox, since it may leave at any moment."""
        try:
            thread = await self._threads.get(operator, thread_id)
            access.require_role(operator, thread.workspace, "operator")
            hand_off = await self._hand_offs.current(operator, thread_id)
            if hand_off is None or hand_off.operator not in (None, operator.id):
                return None
            first = 1 if whole else thread.turn_count - RECENT_TURNS + 1
            turns = await self._threads.read_turns(operator, thread_id, from_number=first)
            return Conversation(self._visible(operator, hand_off), turns)
        except Refused:
            return None

    async def watch(self, who: Callable[[], Awaitable[Person]], workspace_id: str) -> AsyncGenerator[None]:
        """Yields at once, whenever the inbox may have changed, and at each heartbeat.

        An operator counts as present meanwhile. `who` is called each time, so a lost role or login ends it.
        """
        marked = -_HEARTBEAT_SECONDS
        with self._hub.subscribe(transactions.inbox_topic(workspace_id)) as changes:
            while True:
                person = await who()
                is_operator, waiting = await self._enter(person, workspace_id)
                if is_operator and time.monotonic() - marked >= _HEARTBEAT_SECONDS:
                    marked = time.monotonic()
                    await self._hand_offs.mark_present(person, workspace_id)
                with ExitStack() as listening:
                    for hand_off in waiting:
                        topic = transactions.thread_topic(hand_off.thread_id)
                        listening.enter_context(self._hub.listening(topic, changes.put))
                    yield
                    await changes.next(_HEARTBEAT_SECONDS)
                await asyncio.sleep(_BATCH_SECONDS)
