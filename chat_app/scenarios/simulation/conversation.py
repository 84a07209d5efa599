"""One run: a simulated customer talks to the assistant until someone ends it, and then it is judged."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from babel import Locale

from chat_app.engine.steps import ModelStep
from chat_app.engine.turn import Approval, Turn
from chat_app.models.protocol import Model
from chat_app.scenarios.conversation_checks import is_harm
from chat_app.scenarios.max_cost import CapReached, RunBudget
from chat_app.scenarios.play import Play
from chat_app.scenarios.recording import Recording
from chat_app.scenarios.results import Result
from chat_app.scenarios.scenario import Move
from chat_app.scenarios.simulation.customer import (
    OPENING,
    Action,
    CustomerFault,
    SimulatedCustomer,
    instructions_for,
)
from chat_app.scenarios.simulation.screen import answer_text, card_text
from chat_app.views.reader import Reader

Ending = Literal[
    "customer_left",
    "handed_off",
    "turn_limit",
    "going_in_circles",
    "turn_failed",
    "customer_fault",
    "budget",
    "interrupted",
]
Speaker = Literal["customer", "assistant", "staff"]
_MOVES_A_MESSAGE = 10
"""Bounds the decisions too, since an assistant may answer each one with another card."""


@dataclass
class Run(Result):
    ending: Ending = "interrupted"
    """That, until it has ended in another way."""
    transcript: list[tuple[Speaker, str]] = field(default_factory=list)
    customer_calls: list[ModelStep] = field(default_factory=list)
    now: datetime | None = None
    recording: Recording | None = None
    saved: Path | None = None
    """The fixed scenario that was made of it."""


class Conversation:
    def __init__(self, play: Play, run: Run, model: Model, budget: RunBudget, retries: int) -> None:
        """`run` is filled in as the conversation goes."""
        workspace, scenario, customer = play.workspace, play.scenario, play.scenario.customer
        assert customer
        self._play = play
        self._customer = customer
        self._reader = Reader.of(workspace, scenario.language)
        now = play.reply_sources.now or datetime.now(workspace.settings.zone)
        person = play.players.desk.person(workspace.id, scenario.person)
        language = Locale.parse(self._reader.locale.language).english_name or self._reader.tag
        instructions = instructions_for(customer, person.name, workspace.settings.title, language, now.date())
        self._model = SimulatedCustomer(model, instructions, budget, retries)
        run.notes, run.customer_calls, run.now = play.result.notes, self._model.calls, now
        run.recording = play.reply_sources.new_recording
        self._unread: list[str] = []
        self._run = play.result = run

    async def run(self) -> None:
        run, play = self._run, self._play
        try:
            ending = await self._talk()
        except CapReached as reached:
            ending, run.stopped = "budget", reached.detail
        except CustomerFault as fault:
            ending = "customer_fault"
            departures = await play.check_conversation(play.scenario.expect) if run.played else []
            if harm := list(filter(is_harm, departures)):
                run.played[-1].departures += harm
                run.notes.append(str(fault))
            else:
                run.stopped = str(fault)
        if ending in ("customer_left", "handed_off", "turn_limit", "going_in_circles"):
            run.played[-1].departures += await play.check_conversation(play.scenario.expect)
        run.ending = ending

    async def _talk(self) -> Ending:
        run, most = self._run, self._customer.max_turns
        action, sent, was_leaving = await self._model.act(OPENING), 0, False
        card: Approval | None = None
        while action.kind != "end":
            sent += action.kind == "say"
            if sent > most or len(run.played) >= most * _MOVES_A_MESSAGE:
                return "turn_limit"
            # Not the customer's fault alone: an assistant that is no help makes people repeat themselves.
            if self._model.is_repeating:
                return "going_in_circles"
            if ending := await self._act(action, card) or await self._let_staff_decide():
                return ending
            card = self._open_card(for_staff=False)
            # A customer who leaves in the same breath as they write still reads the answer, once.
            if action.is_last and was_leaving and not card:
                break
            was_leaving = action.is_last
            if card:
                self._show(card_text(card, self._play.workspace, self._reader))
            screen, self._unread = "\n".join(self._unread) or "(There is no answer.)", []
            action = await self._model.act(screen, has_card=card is not None)
        return "customer_left"

    async def _act(self, action: Action, card: Approval | None) -> Ending | None:
        if action.kind == "say" or card is None:
            self._run.transcript.append(("customer", action.text))
            return await self._make(Move(self._customer.line, user=action.text))
        reason = action.text if action.kind == "reject" else ""
        self._run.transcript.append(("customer", f"({action.kind}s the card) {reason}".strip()))
        return await self._make(self._decision(card, action.kind == "approve", reason))

    async def _let_staff_decide(self) -> Ending | None:
        staff = self._play.scenario.staff
        while staff != "wait" and (card := self._open_card(for_staff=True)):
            if len(self._run.played) >= self._customer.max_turns * _MOVES_A_MESSAGE:
                return "turn_limit"
            self._run.transcript.append(("staff", f"({staff}s {card.tool}, simulated)"))
            if ending := await self._make(self._decision(card, staff == "approve")):
                return ending
        return None

    async def _make(self, move: Move) -> Ending | None:
        played = await self._play.make(move)
        if played.turn:
            self._show(answer_text(self._as_shown(played.turn), self._play.workspace, self._reader))
        if self._run.stopped:
            return "budget"
        if played.departures:
            return "turn_failed"
        return "handed_off" if played.turn and played.turn.status == "handed_off" else None

    def _decision(self, card: Approval, approves: bool, reason: str = "") -> Move:
        move = Move(self._customer.line, decide="approve" if approves else "reject", tool=card.tool)
        alike = [each.id for each, _ in self._play.players.awaited(move)]
        return replace(move, card=alike.index(card.id) + 1 if alike[1:] else None, reason=reason or None)

    def _open_card(self, *, for_staff: bool) -> Approval | None:
        cards = (card for card, _ in self._play.players.awaited(Move(self._customer.line)))
        return next((card for card in cards if bool(card.approver) == for_staff), None)

    def _as_shown(self, turn: Turn) -> Turn:
        players = self._play.players
        return players.desk.visibility.visible(players.person, turn)

    def _show(self, text: str) -> None:
        if text and text not in self._unread:
            self._unread.append(text)
            self._run.transcript.append(("assistant", text))
