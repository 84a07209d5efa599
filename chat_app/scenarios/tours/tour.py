"""A running tour and its roles. Its state is on the server, so it survives a page reload."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Set
from dataclasses import dataclass, field, replace
from typing import Literal

from chat_app.desk.access import OWNER
from chat_app.desk.conversations.bookmarks import Bookmark
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.desk import Desk
from chat_app.engine.steps import cards_in, walk
from chat_app.engine.turn import Turn
from chat_app.models.checks import OFFLINE
from chat_app.models.protocol import Model
from chat_app.scenarios.options import Options, Source
from chat_app.scenarios.play import Play
from chat_app.scenarios.players import RoleAssignment
from chat_app.scenarios.results import Played
from chat_app.scenarios.scenario import Move, Scenario
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Agent, Person
from chat_app.workspace.workspace import Workspace

log = logging.getLogger(__name__)

Trouble = Literal[
    "departed", "provider_failed", "overruled", "edited", "refused", "stopped", "withdrawn", "crashed"
]
_RESEND_AFTER = ("stopped", "withdrawn")
"""After these troubles, `go_on` sends the last message again."""
_CARD_STATES = {"approve": "approved", "reject": "rejected"}


@dataclass(frozen=True)
class _RetryPoint:
    """The state just before a message was sent, for trying it again."""

    place: int
    mark: Bookmark
    said: Set[tuple[str, int]]


class Tour:
    """Raises BadRecording if it is to replay one that cannot be read."""

    def __init__(
        self, desk: Desk, workspace: Workspace, scenario: Scenario, presenter: Person, source: Source
    ) -> None:
        self.desk = desk
        self.workspace = workspace
        self.scenario = scenario
        self.presenter = presenter
        self.began_as = source
        self.play = Play(desk, workspace, scenario, Options(source), roles=TourRoles(self))
        self.trouble: Trouble | None = None
        self.begun = 0
        """The number of the move that is playing, or was played last."""
        self._move_task: asyncio.Task[None] | None = None
        self._retry_point: _RetryPoint | None = None
        self._bookmarks: dict[str, Bookmark] = {}
        """By thread, the state after the tour's last move, so that audience questions can be undone."""

    @property
    def busy(self) -> bool:
        return self._move_task is not None and not self._move_task.done()

    @property
    def is_live(self) -> bool:
        reply_sources = self.play.reply_sources
        return reply_sources.source != "offline" and not reply_sources.replaying

    @property
    def last(self) -> Played | None:
        return next(reversed(self.play.result.played), None)

    @property
    def coming(self) -> Move | None:
        """What `go_on` would play."""
        if self._retry_point and self.trouble in _RESEND_AFTER:
            return self.scenario.turns[self._retry_point.place]
        return self.play.upcoming

    async def turn_to_speaker(self) -> None:
        """Opens the conversation in which the coming move is made."""
        if not self.busy and self.coming:
            thread = await self.play.players.open_thread_for(self.coming)
            if thread.id not in self._bookmarks:
                self._bookmarks[thread.id] = await self.desk.bookmarks.take(OWNER, self.workspace, thread.id)

    def go_on(self) -> None:
        if self.coming:
            self._start(again=self.trouble in _RESEND_AFTER)

    def try_again(self) -> None:
        """From the last message, with the agents' memory and the data as they were then."""
        self._start(again=True)

    async def catch_up(self) -> None:
        """Updates the tour if the card it waits on was decided, or withdrawn by an audience question."""
        move, begun = self.coming, self.begun
        if self.busy or not (move and move.decide and (awaited := self.play.players.awaited(move))):
            return
        cards = _cards(await self.desk.threads.read_turn(OWNER, awaited[-1][1]))
        states = {cards.get(approval.id) for approval, _ in awaited}
        if self.busy or self.begun != begun or "open" in states:
            return
        if states <= {*_CARD_STATES.values(), "edited"}:
            self.go_on()
        else:
            self.trouble = "withdrawn"

    async def settle(self, seconds: float | None = None) -> None:
        if self._move_task:
            await asyncio.wait([self._move_task], timeout=seconds)

    def decided_as_scripted(self, resumed: Turn) -> bool:
        """Whether its cards were decided as the scenario decides them."""
        if not ((move := self.play.upcoming) and move.decide):
            return False
        cards, wanted = _cards(resumed), ("open", _CARD_STATES[move.decide])
        return all(
            cards.get(approval.id, "open") in wanted for approval, _ in self.play.players.awaited(move)
        )

    def ended_in_hand_off(self, thread: Thread) -> bool:
        """Whether the finished tour left this conversation with a scripted operator, who will say no more."""
        left = self._bookmarks.get(thread.id)
        if self.busy or self.coming or not (left and thread.hand_off):
            return False
        return (left.thread.hand_off, left.thread.turn_count) == (thread.hand_off, thread.turn_count)

    async def leave_last_hand_off(self, person: Person, thread_id: str) -> None:
        if self.ended_in_hand_off(await self.desk.visibility.own_thread(person, thread_id)):
            await self.desk.hand_offs.take_back(person, thread_id)

    async def leave(self) -> None:
        """Deletes its conversations, and their copies of the data."""
        if self._move_task:
            self._move_task.cancel()
        await self.settle()
        await self.play.players.leave()

    def _start(self, *, again: bool) -> None:
        if self.busy:
            return
        retry_point = self._retry_point if again else None
        if retry_point:
            del self.play.result.played[retry_point.place :]
            self.play.reply_sources.go_back(retry_point.place + 1, retry_point.said)
            self._bookmarks[retry_point.mark.thread.id] = retry_point.mark
        if move := self.play.upcoming:
            self.begun, self.trouble = len(self.play.result.played) + 1, None
            self._move_task = asyncio.create_task(self._try(move))

    async def _try(self, move: Move) -> None:
        try:
            await self._make(move)
        except Exception:
            log.exception("A tour's move failed")
            self.trouble = "crashed"

    async def _make(self, move: Move) -> None:
        desk, workspace, play = self.desk, self.workspace, self.play
        thread_id = (await play.players.open_thread_for(move)).id
        if move.user:
            if left := self._bookmarks.get(thread_id):
                await desk.bookmarks.go_back_to(OWNER, workspace, left)
            mark = await desk.bookmarks.take(OWNER, workspace, thread_id)
            self._retry_point = _RetryPoint(self.begun - 1, mark, set(play.reply_sources.script.said))
        awaited = [approval.id for approval, _ in play.players.awaited(move)] if move.decide else []
        played = await play.step()
        play.reply_sources.move_on()
        self._bookmarks[thread_id] = await desk.bookmarks.take(OWNER, workspace, thread_id)
        self.trouble = _trouble_in(move, played, awaited)


class TourRoles(RoleAssignment):
    """Where people sign in, the conversation and its cost are the presenter's. Only the scenario's own
    messages are said with the name, role and groups of its people."""

    def __init__(self, tour: Tour) -> None:
        self._tour = tour

    def speaker(self, person: Person, dry_run: DryRun) -> tuple[Person, DryRun]:
        tour = self._tour
        actor = person if tour.desk.mode.local else person.model_copy(update={"id": tour.presenter.id})
        scripted = replace(dry_run, user=person, draft=False)
        return actor, TourDryRun(
            draft=False, workspace=tour.workspace, tour=tour, actor=actor, scripted=scripted
        )


@dataclass(kw_only=True)
class TourDryRun(DryRun):
    """One person's conversation in a tour."""

    tour: Tour
    actor: Person
    scripted: DryRun
    own_turns: set[str] = field(default_factory=set)

    def for_turn(self, turn: Turn) -> DryRun:
        """The audience's questions, and decisions that differ from the scenario, get unscripted models."""
        if turn.person is self.actor:
            self.own_turns.add(turn.id)
        dry_run = replace(self.scripted, now=self.tour.play.reply_sources.now)
        unscripted = replace(
            dry_run, models=self._unscripted_model, tools=None, specialists=None, recorder=None
        )
        if turn.id not in self.own_turns:
            return replace(unscripted, user=None)
        if turn.steps and not self.tour.decided_as_scripted(turn):
            return unscripted
        return dry_run

    def _unscripted_model(self, agent: Agent, name: str, build: Callable[[], Model]) -> Model:
        tour = self.tour
        return build() if tour.is_live else tour.desk.agent_factory(tour.workspace).model(agent, OFFLINE)


def _cards(turn: Turn) -> dict[str, str]:
    """Each card's state, under every id that it has had. It is `edited` if decided under a later one."""
    states: dict[str, str] = {}
    for step, card in cards_in(turn.steps):
        states |= dict.fromkeys(step.approval_ids, "edited" if card.decision else card.state)
        states[step.approval_id] = card.state
    return states


def _trouble_in(move: Move, played: Played, awaited: list[str]) -> Trouble | None:
    if (turn := played.turn) is None:
        return None if not played.departures else "refused" if played.refusal else "departed"
    cards = _cards(turn)
    if move.decide and (states := {cards.get(each) for each in awaited} - {_CARD_STATES[move.decide]}):
        if "edited" in states:
            return "edited"
        return "overruled" if states <= set(_CARD_STATES.values()) else "withdrawn"
    if turn.status == "cancelled":
        return "stopped"
    errors = (step.error for step in walk(turn.steps) if step.kind == "model" and step.name != "scripted")
    if not turn.task_success and any(error and error.code != "off_script" for error in errors):
        return "provider_failed"
    unforeseen = turn.status in ("failed", "budget_exhausted") and not move.expect
    return "departed" if played.departures or unforeseen else None
