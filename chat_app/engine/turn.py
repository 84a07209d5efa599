"""A user message with its steps, answer and status."""

import time
from dataclasses import asdict, dataclass, field
from typing import Any

from chat_app.engine.failed_calls import failed_calls
from chat_app.engine.outcome import Outcome, OutcomeKind, outcome_of
from chat_app.engine.steps import (
    Failure,
    Source,
    Status,
    Step,
    Totals,
    cards_in,
    new_id,
    own_consultations,
    total,
)
from chat_app.workspace.definitions import Person

MESSAGE_LIMIT = 100_000
"""Characters in one message."""
NOTICES = Person(id="(frontdesk)", name="Frontdesk")
"""The author of a turn that nobody typed: a hand-back, or the result of a card that was decided later."""


@dataclass(frozen=True, slots=True)
class Passages:
    """What a tool returns so that its findings can be cited.

    The model reads `{"passages": [{"cite": "[1]", "title", "document", "section", "text"}]}`, where
    `section` is the whole heading path.
    """

    found: list[Source]


@dataclass(frozen=True, slots=True)
class Approval:
    id: str
    agent: str
    tool: str
    input: dict[str, Any]
    approver: str | None = None
    """A role, or None for the person who asked."""
    preview: str | None = None


@dataclass(slots=True)
class Turn:
    thread: str
    workspace: str
    person: Person
    agent: str
    """The agent that the person talks to."""
    language: str = "en"
    id: str = field(default_factory=new_id)
    number: int = 1
    status: Status = "running"
    message: str = ""
    """What the person wrote, as the input guardrails left it; empty until they have finished."""
    attachments: list[str] = field(default_factory=list)
    answer: str = ""
    """It grows while the turn runs. Its [n] is `sources[n - 1]`. For a failure, one plain sentence."""
    error: Failure | None = None
    sources: list[Source] = field(default_factory=list)
    shown: list[dict[str, Any]] = field(default_factory=list)
    """Under the answer: `{"table": rows}`, `{"choices": [...]}` and `{"file": name}`."""
    steps: list[Step] = field(default_factory=list)
    started_at: float = field(default_factory=time.time)
    seconds: float = 0.0
    """Time spent working, without time spent waiting for a person."""
    operator: str | None = None
    """The name of the person who wrote `answer`, in a conversation that was handed off."""
    rating: int | None = None
    points_to: list[Approval] = field(default_factory=list)
    """An earlier turn's open approvals, when this one only reminds the person of them."""
    simulated: bool = False
    """Set on a copy whose costs are hidden, which could not tell otherwise."""
    network: str | None = None
    """For an anonymous guest, a keyed hash of their network address, by which spending is capped."""
    sight: str = "details"
    """How much of it this copy holds, for its reader: `agents`, `steps` or `details`."""
    unfiltered_outcome: Outcome | None = field(default=None, repr=False, compare=False)
    """Set on a copy whose steps are hidden, which could not tell otherwise."""

    @property
    def totals(self) -> Totals:
        return total(self.steps)

    @property
    def is_simulated(self) -> bool:
        return self.simulated or self.totals.cost_basis == "simulated"

    @property
    def is_notice(self) -> bool:
        return self.person.id == NOTICES.id

    @property
    def waits_for_staff(self) -> bool:
        """Whether the person has no card of their own to decide."""
        return all(approval.approver for approval in self.approvals)

    @property
    def consulted(self) -> list[str]:
        return [step.name for step in own_consultations(self.steps)]

    @property
    def approvals(self) -> list[Approval]:
        """Those still open."""
        return self.points_to or [
            Approval(step.approval_id, step.agent, step.name, card.arguments, card.approver, card.preview)
            for step, card in cards_in(self.steps)
            if card.state == "open"
        ]

    @property
    def task_success(self) -> bool:
        """False if the turn did not end normally, or a failed call was never retried with success."""
        return self.status == "completed" and not failed_calls(self.steps)

    @property
    def outcome(self) -> OutcomeKind | None:
        """How it ended for the person, or None while it runs. `outcome_of` also gives the cause."""
        outcome = outcome_of(self)
        return outcome.kind if outcome else None

    def to_json(self) -> dict[str, Any]:
        return {
            "format": 1,
            "id": self.id,
            "thread": self.thread,
            "status": self.status,
            "task_success": self.task_success,
            "outcome": self.outcome,
            "answer": self.answer,
            "error": self.error and self.error.to_json(),
            "sources": [source.to_json() for source in self.sources],
            "approvals": [asdict(approval) for approval in self.approvals],
            "shown": self.shown,
            "totals": self.totals.to_json() if self.sight == "details" else None,
            "seconds": round(self.seconds, 4),
            "steps": [step.to_json(with_totals=self.sight == "details") for step in self.steps],
        }
