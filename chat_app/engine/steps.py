"""A turn is a tree of steps. Everything else is a view of that tree."""

import secrets
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from decimal import Decimal
from operator import attrgetter
from typing import Any, Literal

from chat_app.models.assumed_prices import assumed_rates
from chat_app.models.money import Basis, Charge, cost_of, plain, weakest

Kind = Literal["model", "tool", "agent", "guardrail"]
Status = Literal[
    "running", "completed", "failed", "budget_exhausted", "blocked", "waiting", "handed_off", "cancelled"
]


def new_id() -> str:
    return secrets.token_hex(12)


@dataclass(frozen=True, slots=True)
class Failure:
    code: str
    message: str

    def to_json(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message}


@dataclass(frozen=True, slots=True)
class Totals:
    model_calls: int = 0
    tool_calls: int = 0
    consultations: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: Decimal | None = Decimal(0)
    cost_basis: Basis = "computed"

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__} | {"cost_usd": plain(self.cost_usd)}


@dataclass(slots=True)
class Step:
    """What `input`, `output` and `details` hold, by kind. Any key of `details` may be absent.

    model      output {"text", "tool_calls": [{"name", "arguments"}]}. details: `purpose` (unless it is an
               answer), `fallback_for` (a model's name), `attempt` (from 2), `source` (scripted, recorded),
               `cut_off`, `context` (tokens of instructions, tools, skills, memory, history and results,
               and the `window`).
    tool       input is the arguments and output the result. details: `title`, `says` (a sentence),
               `writes`, `done` or `outcome_unknown` (of a write), `stubbed`,
               `approval` ({"id", "approver", "preview", "arguments", "state", "by",
               "reason"}; the state is open, approved, rejected, withdrawn or expired).
    agent      input {"question"}; output is the answer, which grows while it runs. details: `title`,
               `icon`, `keyword` (that routed to it), `relayed`, `sources` (what its [n] stand for).
    guardrail  named by its kind, or `citations` or `context` for the engine's own. output is a sentence
               on what it did. details: `at`, `action` (`pass` if it only ran a model), and the check's own.

    Calls that came from one model reply, and so ran together, share `details["batch"]`.
    """

    kind: Kind
    name: str
    agent: str
    """The agent that took this step: for a consultation, the one that asked."""
    version: int | None = None
    """The published version that ran (for a consultation, the specialist's); None for a draft."""
    id: str = field(default_factory=new_id)
    parent_id: str | None = None
    position: int = 0
    status: Status = "running"
    input: Any = None
    output: Any = None
    error: Failure | None = None
    started_at: float = field(default_factory=time.time)
    seconds: float = 0.0
    charge: Charge | None = None
    details: dict[str, Any] = field(default_factory=dict)
    prompt: str | None = None
    """The instructions sent, on an agent's first model step. For builders, and never in the JSON."""
    steps: list["Step"] = field(default_factory=list)

    @property
    def totals(self) -> Totals:
        return total([self])

    @property
    def is_embedding(self) -> bool:
        return self.details.get("purpose") == "embedding"

    @property
    def counted_usd(self) -> Decimal:
        """What its own call counts for against limits and caps: if unpriced, at an assumed price."""
        if self.charge is None:
            return Decimal(0)
        if self.charge.usd is not None:
            return self.charge.usd
        rates = assumed_rates(self.name, embedding=self.is_embedding)
        return cost_of(rates, self.charge.input_tokens, self.charge.output_tokens)

    def alone(self) -> "Step":
        """A copy as it stands, without its children. Only `details` is ever changed in place."""
        copy = Step(*_FIELDS_OF(self))
        copy.details, copy.steps = dict(self.details), []
        return copy

    def to_json(self, with_totals: bool = True) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "name": self.name,
            "status": self.status,
            "input": self.input,
            "output": self.output,
            "error": self.error and self.error.to_json(),
            "totals": self.totals.to_json() if with_totals else None,
            "seconds": round(self.seconds, 4),
            "id": self.id,
            "agent": self.agent,
            "version": self.version,
            "started_at": self.started_at,
            "details": self.details,
            "steps": [step.to_json(with_totals) for step in self.steps],
        }


_FIELDS_OF = attrgetter(*(each.name for each in fields(Step)))  # Much quicker than dataclasses.replace.


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    """Every step, parents before their children."""
    for step in steps:
        yield step
        yield from walk(step.steps)


def total(steps: Iterable[Step]) -> Totals:
    everything = list(walk(steps))
    kinds = [step.kind for step in everything if not step.is_embedding]
    charges = [step.charge for step in everything if step.charge]
    basis = weakest(charge.basis for charge in charges)
    return Totals(
        model_calls=kinds.count("model"),
        tool_calls=kinds.count("tool"),
        consultations=kinds.count("agent"),
        input_tokens=sum(charge.input_tokens for charge in charges),
        cached_tokens=sum(charge.cached_tokens for charge in charges),
        output_tokens=sum(charge.output_tokens for charge in charges),
        cost_usd=None
        if basis == "unpriced"
        else sum((charge.usd or Decimal(0) for charge in charges), Decimal(0)),
        cost_basis=basis,
    )


def as_tree(flat: Iterable[Step]) -> list[Step]:
    """Hang childless steps under their parents, and return those at the top."""
    by_id = {step.id: step for step in sorted(flat, key=lambda step: step.position)}
    top: list[Step] = []
    for step in by_id.values():
        (by_id[step.parent_id].steps if step.parent_id in by_id else top).append(step)
    return top
