"""The turns behind one caller's tasks. They are read from the store, so any replica serves any request."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial

from a2a.types import Message

from chat_app.abilities.remote.chain import chain_of, is_dry_run
from chat_app.desk.conversations.messages import check_message
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.engine.runner import Incoming
from chat_app.engine.steps import cards_in
from chat_app.engine.turn import Turn
from chat_app.web.a2a import ids, messages
from chat_app.web.a2a.tasks import has_ended
from chat_app.workspace.definitions import Person

LISTED_CONVERSATIONS = 20


@dataclass
class CallerTurns:
    desk: Desk
    workspace: str
    person: Person
    who: Callable[[], Awaitable[Person]]
    """Checks the key or token again."""
    headers: Mapping[str, str]

    async def get(self, turn_id: str) -> Turn:
        """Only their own, even for staff who may read other people's conversations."""
        with suppress(Refused):
            turn = await self.desk.threads.read_turn(self.person, turn_id)
            if await self._owns(turn.thread):
                return turn
        raise Refused("not_found", "desk.no_turn", turn=turn_id)

    async def recent(self, context_id: str) -> list[Turn]:
        """Those of one context, or else of their latest conversations."""
        if context_id:
            threads = [thread] if await self._owns(thread := await self._thread_of(context_id)) else []
        else:
            latest = await self.desk.threads.list_own(self.person, self.workspace, limit=LISTED_CONVERSATIONS)
            threads = [each.id for each in latest]
        return [turn for id in threads for turn in await self.desk.threads.read_turns(self.person, id)]

    async def follow(self, turn: Turn, until: Callable[[Turn], bool]) -> AsyncGenerator[Turn]:
        """The turn, then each change up to the first that satisfies `until`."""
        yield turn
        if until(turn):
            return
        changes = self.desk.threads.watch(self.person, turn.thread, turn.number, who=self.who)
        async with aclosing(changes):
            async for changed in changes:
                if changed.id == turn.id:
                    yield changed
                    if until(changed):
                        return

    async def wait(self, turn: Turn, until: Callable[[Turn], bool]) -> Turn:
        async for latest in self.follow(turn, until):
            turn = latest
        return turn

    async def receive(self, message: Message, text: str) -> Turn:
        """The turn that the message starts or continues, as soon as that is stored."""
        turn = await self.get(message.task_id) if message.task_id else None
        if turn and message.context_id not in ("", ids.context_id_of(turn.thread)):
            raise Refused("invalid", "a2a.wrong_context")
        # The words of another Frontdesk are its model's, which may decide nothing.
        if decision := messages.decision_in(message, typed_too=not chain_of(self.headers)):
            return await self._decide(decision, turn)
        if turn is None:
            return await self._start(message, text)
        if turn.status != "waiting":
            raise Refused("conflict", "a2a.task_ended" if has_ended(turn) else "desk.still_answering")
        return turn  # Its status says again how to decide.

    async def cancel(self, turn: Turn) -> Turn:
        """The turn once it has ended, which may be in another way."""
        while not has_ended(turn):
            if turn.status == "running":
                await self.desk.stop(self.person, turn.thread)
                turn = await self.wait(turn, lambda latest: latest.status != "running")
            else:
                await self.desk.approvals.withdraw(self.person, turn.approvals[0].id)
                turn = await self.get(turn.id)
        return turn

    async def _start(self, message: Message, text: str) -> Turn:
        turn_id = ids.digest(self._caller, message.context_id, message.message_id)
        incoming = Incoming(text, turn_id=turn_id, chain=chain_of(self.headers))
        check_message(incoming)
        if earlier := await self._find(turn_id):
            return earlier
        thread_id = await self._thread_of(message.context_id) if message.context_id else ids.digest(turn_id)
        language = self.headers.get("accept-language")
        try:
            async with self.desk.admission.admit(self.person):
                await self._open(thread_id, messages.agent_in(message))
                turn = await self.desk.send(self.person, thread_id, incoming, language=language)
        except Exception:
            if earlier := await self._find(turn_id):  # A copy of the message came first.
                return earlier
            raise
        # A bare "yes" leaves the earlier task waiting.
        return await self._turn_with(turn.points_to[0].id) if turn.points_to else turn

    async def _open(self, thread_id: str, agent: str | None = None) -> None:
        """Starts the conversation if it is new. Refuses a dry run's message to a real one."""
        thread_for = partial(
            self.desk.outside_questions.thread_for,
            self.person,
            self.workspace,
            dry_run=is_dry_run(self.headers),
        )
        if not await self._owns(thread_id):
            try:
                await thread_for(None, agent, new_id=thread_id)
                return
            except Refused as refusal:
                if refusal.key != "desk.thread_exists":
                    raise
        await thread_for(thread_id, None)

    async def _decide(self, decision: messages.CardDecision, named: Turn | None) -> Turn:
        approval, approves = decision.approval, decision.decision == "approve"
        turn = await self._turn_with(approval)
        if named and named.id != turn.id:
            raise Refused("invalid", "desk.no_approval", approval=approval)
        await self._open(turn.thread)

        def is_decided(latest: Turn) -> bool:
            cards = (card for step, card in cards_in(latest.steps) if step.approval_id == approval)
            return any(card.decision and card.decision.approved == approves for card in cards)

        if is_decided(turn):
            return turn
        # `decide` returns only when the turn ends or pauses again, and a stream must begin before that.
        deciding = asyncio.ensure_future(self.desk.decide(self.person, approval, approves, decision.reason))
        decided = asyncio.ensure_future(self.wait(turn, is_decided))
        try:
            await asyncio.wait([deciding, decided], return_when=asyncio.FIRST_COMPLETED)
            if deciding.done() and deciding.exception() and is_decided(turn := await self.get(turn.id)):
                return turn  # A copy of the message came first.
            return (deciding if deciding.done() else decided).result()
        finally:
            deciding.cancel()
            decided.cancel()

    async def _turn_with(self, approval_id: str) -> Turn:
        with suppress(Refused):
            return await self.get((await self.desk.approvals.find_card(approval_id)).turn_id)
        raise Refused("invalid", "desk.no_approval", approval=approval_id)

    async def _find(self, turn_id: str) -> Turn | None:
        with suppress(Refused):
            return await self.get(turn_id)
        return None

    async def _thread_of(self, context_id: str) -> str:
        """A context is a conversation of theirs, or a name that they chose for one."""
        return context_id if await self._owns(context_id) else ids.thread_id_for(self._caller, context_id)

    async def _owns(self, thread_id: str) -> bool:
        with suppress(Refused):
            return (await self.desk.visibility.own_thread(self.person, thread_id)).workspace == self.workspace
        return False

    @property
    def _caller(self) -> str:
        return ids.digest(self.workspace, self.person.id)
