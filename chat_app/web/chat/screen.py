"""What one browser tab is showing of a conversation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from chat_app.desk.handoffs.contacts import ContactOffer
from chat_app.engine.steps import Status, Totals, walk
from chat_app.engine.turn import Turn
from chat_app.models.money import weakest
from chat_app.store.handoffs import HandOff
from chat_app.views.costs import basis_label
from chat_app.views.team import agent_state
from chat_app.web.chat.chat_user import ChatUser
from chat_app.web.chat.html import render
from chat_app.web.chat.nodes import Event, Node, changes, page_event, replace_all
from chat_app.web.chat.projection import Projection, notice

RECENT_TURNS = 6
"""Chainlit draws every message again as a turn starts and ends, so older turns wait behind a button."""
_CARD = "hand-off"


@dataclass
class _Drawn:
    projection: Projection
    nodes: list[Node] = field(default_factory=list)
    statuses: list[Status] | None = None


class Screen:
    def __init__(self, chat_user: ChatUser, thread_id: str = "", window: int = RECENT_TURNS) -> None:
        self.chat_user = chat_user
        self.thread_id = thread_id
        self.window = window
        self.client_message_id: str | None = None
        """The id that the browser gave the message which it has just sent, and already shows."""
        self._drawn: dict[str, _Drawn] = {}
        self._costs: dict[str, Totals] = {}
        self._trails: dict[str, str] = {}
        self._unsettled: dict[str, int] = {}
        """The numbers of the turns that are running or waiting."""
        self._running: str | None = None
        self._latest = 0
        self._status_key: object = None
        """What the status line depends on, so that it is not rendered again for every token."""
        self._has_card = False
        self._busy: bool | None = None
        self._state: dict[str, Any] = {}

    @property
    def unsettled_from(self) -> int | None:
        """The number of the first turn that may have changed since it was drawn."""
        return min([*self._unsettled.values(), self._latest]) or None

    def whole(self, turns: Sequence[Turn]) -> Iterator[Event]:
        """Renders a whole conversation."""
        for turn in turns:
            self._track(turn)
        for turn in turns[: -self.window]:
            self._costs[turn.id] = turn.totals
        for turn in turns[-self.window :]:
            self._draw(turn, _statuses(turn))
        if self.thread_id:
            yield from self._replace_all()
        running = (turn for turn in turns if turn.status == "running")
        yield from self._status(next(running, turns[-1] if turns else None), opened=True)

    def update(self, turn: Turn) -> Iterator[Event]:
        was_running = turn.id == self._running
        self._track(turn)
        statuses = _statuses(turn)
        if turn.id in self._costs and turn.id not in self._drawn:
            self._costs[turn.id] = turn.totals
        else:
            yield from self._redraw(turn, statuses)
        # An approval may resume an earlier turn.
        if turn.id == self._running or (not self._running and (was_running or turn.number == self._latest)):
            status_key = (turn.id, turn.status, statuses)
            if status_key != self._status_key or turn.status != "running":
                self._status_key = status_key
                yield from self._status(turn)

    def _track(self, turn: Turn) -> None:
        self._latest = max(self._latest, turn.number)
        if turn.status in ("running", "waiting"):
            self._unsettled[turn.id] = turn.number
        else:
            self._unsettled.pop(turn.id, None)
        if turn.status == "running":
            self._running = turn.id
        elif turn.id == self._running:
            self._running = None

    def _redraw(self, turn: Turn, statuses: list[Status]) -> Iterator[Event]:
        before, after = self._draw(turn, statuses)
        if len(self._drawn) > self.window + RECENT_TURNS // 2 and turn.status != "running":
            self._drawn = dict(list(self._drawn.items())[-self.window :])
            yield from self._replace_all()
        elif before and len(after) > len(before) and after[0].id == f"message-{turn.id}":
            # A message that was typed elsewhere has passed its guardrails, and belongs above its reply.
            yield from self._replace_all()
        else:
            yield from changes(before, after)

    def hand_off(self, hand_off: HandOff | None, offer: ContactOffer | None) -> Iterator[Event]:
        """Redraws the hand-off card, so that it stays below the last message."""
        if self._has_card:
            yield "delete_message", {"id": _CARD}
        self._has_card = hand_off is not None
        if hand_off:
            card = render(
                "hand_off.html",
                self.chat_user.reader,
                chat_user=self.chat_user,
                hand_off=hand_off,
                offer=offer,
            )
            yield from changes([], [notice(_CARD, "", html=card, icon="headset")])

    def _draw(self, turn: Turn, statuses: list[Status]) -> tuple[list[Node], list[Node]]:
        if turn.id not in self._drawn:
            self._drawn[turn.id] = self._begin(turn)
        drawn = self._drawn[turn.id]
        if turn.status != "running" or statuses != drawn.statuses:  # Streamed text changes no cost.
            self._costs[turn.id], drawn.statuses = turn.totals, statuses
        earlier = None
        if turn.status != "running":
            earlier = _sum_costs(list(self._costs.values())[: list(self._costs).index(turn.id)])
        before, drawn.nodes = drawn.nodes, drawn.projection.draw(turn, earlier)
        return before, drawn.nodes

    def _begin(self, turn: Turn) -> _Drawn:
        message_id = f"message-{turn.id}"
        if self.client_message_id and not turn.operator and not turn.is_notice:
            message_id, self.client_message_id = self.client_message_id, None
        return _Drawn(Projection(self.chat_user, self._trails, message_id))

    def _replace_all(self) -> Iterator[Event]:
        nodes = [node for drawn in self._drawn.values() for node in drawn.nodes]
        if hidden := len(self._costs) - len(self._drawn):
            nodes.insert(
                0, notice("earlier", "", html=render("earlier.html", self.chat_user.reader, count=hidden))
            )
        return replace_all(self.thread_id, nodes)

    def _status(self, turn: Turn | None, opened: bool = False) -> Iterator[Event]:
        """Events that show or hide the Stop button, and send the turn's progress to the page's script."""
        busy = turn is not None and turn.status == "running"
        state = {"thread": self.thread_id, "opened": opened, **(self._progress(turn) if turn else {})}
        if state != self._state:
            self._state = state
            yield page_event(state=state)
        if busy != self._busy:
            self._busy = busy
            yield "task_start" if busy else "task_end", {}

    def _progress(self, turn: Turn) -> dict[str, Any]:
        reader = self.chat_user.reader
        consultations = [step for step in walk(turn.steps) if step.kind == "agent"]
        agents = {step.name: agent_state(step) for step in consultations}
        agents[turn.agent] = "running" if turn.status == "running" else "done"
        working = {step.name: "running" for step in consultations if step.status == "running"}
        if turn.status != "running":
            news = turn.answer
        elif working:
            news = reader.t("chat.consulting", names=reader.listed([reader.agent(name) for name in working]))
        else:
            news = reader.t("chat.working")
        progress: dict[str, Any] = {
            "turn": turn.id,
            "turns": self._latest,
            "status": turn.status,
            "agents": agents | working,
            "news": news,
            "notice": turn.is_notice,
        }
        progress["consulted"] = [[step.agent, step.name] for step in consultations]
        return progress | (self._spending() if turn.sight == "details" else {})

    def _spending(self) -> dict[str, str]:
        reader, spent = self.chat_user.reader, _sum_costs(list(self._costs.values()))
        is_exact = spent.cost_basis in ("reported", "computed")
        basis = "" if is_exact else basis_label(spent, reader)
        return {"cost": reader.money(spent.cost_usd), "basis": basis}


def _statuses(turn: Turn) -> list[Status]:
    return [step.status for step in walk(turn.steps)]


def _sum_costs(turns: Sequence[Totals]) -> Totals:
    """Adds up only the cost; the token counts are left at zero."""
    basis = weakest(each.cost_basis for each in turns)
    cost = sum((each.cost_usd or Decimal(0) for each in turns), Decimal(0))
    charged = any(each.really_charged for each in turns)
    return Totals(cost_usd=None if basis == "unpriced" else cost, cost_basis=basis, really_charged=charged)
