"""A turn is a tree of steps. Everything else is a view of that tree."""

import re
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from decimal import Decimal
from operator import attrgetter
from pathlib import PurePosixPath
from typing import Any, ClassVar, Literal, Self, TypeVar
from urllib.parse import unquote

from chat_app.models.money import Basis, Charge, cost_of, plain, weakest
from chat_app.models.prices import assumed_rates

Kind = Literal["model", "tool", "agent", "guardrail"]
Status = Literal[
    "running", "completed", "failed", "budget_exhausted", "blocked", "waiting", "handed_off", "cancelled"
]

_WEB_ADDRESS = re.compile(r"https?://[^\s/\\?#@]+(?:[/?#]\S*)?", re.IGNORECASE)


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
    really_charged: bool = field(default=False, compare=False)
    """Some of the cost is real money, even if its basis is `simulated`."""

    @property
    def partly_simulated(self) -> bool:
        """The stand-in may consult a remote specialist that charges real money."""
        return self.cost_basis == "simulated" and self.really_charged

    def to_json(self) -> dict[str, Any]:
        shown = (name for name in self.__slots__ if name != "really_charged")
        figures = {name: getattr(self, name) for name in shown} | {"cost_usd": plain(self.cost_usd)}
        return figures | ({"partly_simulated": True} if self.partly_simulated else {})


def name_of_file(path: str) -> str:
    """What to call a document that has no title: `rules/pet-policy.md` is "Pet policy"."""
    file = PurePosixPath(path)
    stem = file.parent.name if file.stem.lower() in ("index", "readme") else ""
    words = re.sub(r"_+|(?<=[^\W\d]{2})-(?=[^\W\d])", " ", stem or file.stem).strip() or path
    return words.capitalize() if words.islower() else words


@dataclass(frozen=True, slots=True)
class Source:
    """A passage that an answer can cite."""

    document: str
    """The file's path within its knowledge base."""
    section: str
    """The nearest heading, else the page or the row."""
    quote: str
    agent: str = ""
    page: int | None = None
    title: str = ""
    headings: tuple[str, ...] = ()
    """From the top of the document."""
    link: str | None = None
    """The public page. Documents supply it, so anything but an http(s) address is dropped."""
    ocr: bool = False
    """The quote was read from a picture, and may hold misread characters."""

    def __post_init__(self) -> None:
        if self.link is not None and not (_WEB_ADDRESS.fullmatch(self.link) and self.link.isprintable()):
            object.__setattr__(self, "link", None)

    @property
    def name(self) -> str:
        """The title, else the file's name as words."""
        return self.title or name_of_file(self.document)

    @property
    def path(self) -> list[str]:
        """The headings and the section, without what the name or the page number already says."""
        said = (self.name.casefold(), f"p. {self.page}", "")
        return [each for each in dict.fromkeys([*self.headings, self.section]) if each.casefold() not in said]

    def texts(self) -> list[str]:
        """All that came from the document, for masking."""
        return [self.quote, self.document, self.section, self.title, unquote(self.link or ""), *self.headings]

    def with_texts(self, texts: Sequence[str]) -> "Source":
        """With `texts()` as they were masked. A masked link would lead nowhere, so it is dropped."""
        quote, document, section, title, link, *headings = texts
        kept = self.link if link == unquote(self.link or "") else None
        place = replace(self, document=document, section=section, title=title, headings=tuple(headings))
        return replace(place, quote=quote, link=kept)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"headings": list(self.headings)}


@dataclass(frozen=True, slots=True)
class Decision:
    approved: bool
    by: str | None
    """None once the decider has erased their data."""
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class CardEdit:
    """A correction by the person who asked. It holds all the arguments, as the card showed them."""

    by: str
    at: float
    before: dict[str, Any]
    after: dict[str, Any]

    @property
    def changed(self) -> list[str]:
        return [name for name in self.before | self.after if self.before.get(name) != self.after.get(name)]


@dataclass(frozen=True, slots=True)
class ApprovalCard:
    approver: str | None
    """A role, or None for the person who asked."""
    preview: str | None
    arguments: dict[str, Any]
    expires_at: float
    outcome: Decision | Literal["open", "withdrawn", "expired"] = "open"
    edits: tuple[CardEdit, ...] = ()

    @property
    def edited(self) -> list[str]:
        """The arguments that any edit has changed."""
        return list(dict.fromkeys(name for edit in self.edits for name in edit.changed))

    def without_values(self) -> "ApprovalCard":
        """For a reader who may not see the arguments."""
        return replace(
            self, arguments={}, edits=tuple(replace(each, before={}, after={}) for each in self.edits)
        )

    @property
    def decision(self) -> Decision | None:
        return self.outcome if isinstance(self.outcome, Decision) else None

    @property
    def state(self) -> Literal["open", "approved", "rejected", "withdrawn", "expired"]:
        if isinstance(self.outcome, Decision):
            return "approved" if self.outcome.approved else "rejected"
        return self.outcome


@dataclass(slots=True)
class Step:
    """What every kind of step has. Fields are replaced, never changed in place, so a shallow copy is safe."""

    kind: ClassVar[Kind]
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
    steps: list["Step"] = field(default_factory=list)

    @property
    def totals(self) -> Totals:
        return total([self])

    @property
    def is_embedding(self) -> bool:
        return isinstance(self, ModelStep) and self.purpose == "embedding"

    @property
    def counted_usd(self) -> Decimal:
        """What its own call counts for against limits and caps: if unpriced, at an assumed price."""
        if self.charge is None:
            return Decimal(0)
        if self.charge.usd is not None:
            return self.charge.usd
        rates = assumed_rates(self.name, embedding=self.is_embedding)
        return cost_of(rates, self.charge.input_tokens, self.charge.output_tokens)

    def alone(self) -> Self:
        """A copy without its children."""
        copy = type(self)(*_FIELD_GETTERS[self.kind](self))
        copy.steps = []
        return copy

    def details_json(self) -> dict[str, Any]:
        """Its kind's own fields, as the JSON and the store hold them. Empty ones are left out."""
        raise NotImplementedError

    @classmethod
    def from_details(cls, details: dict[str, Any], **common: Any) -> Self:
        """The reverse of `details_json`."""
        return cls(**common, **details)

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
            "details": self.details_json(),
            "steps": [step.to_json(with_totals) for step in self.steps],
        }


@dataclass(slots=True)
class ModelStep(Step):
    """One call of a model. Its output is `{"text", "tool_calls": [{"name", "arguments"}]}`."""

    kind = "model"
    purpose: str = "answer"
    """Or `check`, `summary` or `embedding`."""
    fallback_for: str | None = None
    """The model that failed before this one was tried."""
    attempt: int = 1
    source: str | None = None
    """`scripted` or `recorded`, where no model really answered."""
    cut_off: bool = False
    finish_reason: str | None = None
    """The provider's own word for why the reply ended."""
    context: dict[str, Any] | None = None
    """Tokens of `instructions`, `tools`, `skills`, `memory`, `history` and `results`, and the `window`."""
    prompt: str | None = None
    """The instructions sent, on an agent's first model step. For builders, and never in the JSON."""
    remote: bool = False
    """A remote specialist made the call, or this is the call to one."""
    declined: bool = False
    """The model tagged its reply to say that it could not help."""

    def details_json(self) -> dict[str, Any]:
        return _filled(
            purpose=self.purpose != "answer" and self.purpose,
            fallback_for=self.fallback_for,
            attempt=self.attempt > 1 and self.attempt,
            source=self.source,
            cut_off=self.cut_off,
            finish_reason=self.finish_reason,
            context=self.context,
            remote=self.remote,
            declined=self.declined,
        )


@dataclass(slots=True)
class CallStep(Step):
    """What a model asked for: a tool or a specialist."""

    batch: str | None = None
    """Shared by the calls of one model reply."""
    title: str | None = None
    keyword: str | None = None
    """Set if a keyword in the message made the call, and no model."""
    recorded: bool = False
    """Its result came from a recording, and not from the outside system."""


@dataclass(slots=True)
class ToolStep(CallStep):
    """Its input is the arguments, and its output the result."""

    kind = "tool"
    says: str | None = None
    """The result in a sentence."""
    write: Literal["not_run", "unknown", "done"] | None = None
    """None for a tool that only reads. `unknown` is stored before it runs, in case of a crash."""
    stubbed: bool = False
    approval: ApprovalCard | None = None

    @property
    def approval_id(self) -> str:
        return self.approval_ids[-1]

    @property
    def approval_ids(self) -> list[str]:
        """Each edit gives the card a new id, so that a decision names the values that it is about."""
        edits = len(self.approval.edits) if self.approval else 0
        return [self.id, *(f"{self.id}-{number}" for number in range(1, edits + 1))]

    def details_json(self) -> dict[str, Any]:
        return _filled(
            batch=self.batch,
            title=self.title,
            says=self.says,
            writes=self.write is not None,
            outcome_unknown=self.write == "unknown",
            done=self.write == "done",
            stubbed=self.stubbed,
            recorded=self.recorded,
            approval=self.approval and _card_json(self.approval_id, self.approval),
        )

    @classmethod
    def from_details(cls, details: dict[str, Any], **common: Any) -> Self:
        step = cls(**common, **{name: details[name] for name in _PLAIN_TOOL_FIELDS if name in details})
        if details.get("outcome_unknown"):
            step.write = "unknown"
        elif details.get("writes"):
            step.write = "done" if details.get("done") else "not_run"
        if card := details.get("approval"):
            step.approval = _card_from(card)
        return step


@dataclass(slots=True)
class AgentStep(CallStep):
    """A consultation. Its input is `{"question"}`, and its output the answer, which grows while it runs."""

    kind = "agent"
    icon: str | None = None
    relayed: bool = False
    """Its answer became its caller's."""
    sources: list[Source] = field(default_factory=list)
    """In its answer, [n] is `sources[n - 1]`."""
    outcome_unknown: bool = False
    """A remote specialist has the question and may have acted, and its answer has not reached the caller."""
    needs_input: bool = False
    """A remote specialist's answer asks for more."""
    remote: bool = False
    """A remote specialist made it, so it is of no agent of ours, whatever its name."""
    stubbed: bool = False

    def details_json(self) -> dict[str, Any]:
        sources = [source.to_json() for source in self.sources]
        called = _filled(
            batch=self.batch,
            keyword=self.keyword,
            relayed=self.relayed,
            recorded=self.recorded,
            sources=sources,
        )
        flags = _filled(**{name: getattr(self, name) for name in _CONSULTATION_FLAGS})
        return called | flags | {"title": self.title, "icon": self.icon}

    @classmethod
    def from_details(cls, details: dict[str, Any], **common: Any) -> Self:
        sources = [_source_from(source) for source in details.get("sources", ())]
        return replace(cls(**common, **details), sources=sources)


@dataclass(slots=True)
class GuardrailStep(Step):
    """Named by its kind, or `citations`, `context` or `unavailable` for the engine's own.

    Its output is a sentence on what it did.
    """

    kind = "guardrail"
    at: str | None = None
    action: str | None = None
    """`pass` if it only ran a model."""
    findings: dict[str, Any] = field(default_factory=dict)
    """What its kind reports, such as the `figures` that it traced."""

    def details_json(self) -> dict[str, Any]:
        return self.findings | _filled(at=self.at, action=self.action)

    @classmethod
    def from_details(cls, details: dict[str, Any], **common: Any) -> Self:
        findings = {name: value for name, value in details.items() if name not in ("at", "action")}
        return cls(**common, at=details.get("at"), action=details.get("action"), findings=findings)


STEP_TYPES: dict[Kind, type[Step]] = {
    each.kind: each for each in (ModelStep, ToolStep, AgentStep, GuardrailStep)
}
# For copying a step, much more quickly than dataclasses.replace.
_FIELD_GETTERS = {kind: attrgetter(*(f.name for f in fields(each))) for kind, each in STEP_TYPES.items()}
_PLAIN_TOOL_FIELDS = ("batch", "title", "says", "stubbed", "recorded")
_CONSULTATION_FLAGS = ("outcome_unknown", "needs_input", "remote", "stubbed")
S = TypeVar("S", bound=Step)


def _filled(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def _card_json(approval_id: str, card: ApprovalCard) -> dict[str, Any]:
    decision = card.decision
    return {
        "id": approval_id,
        "approver": card.approver,
        "preview": card.preview,
        "arguments": card.arguments,
        "state": card.state,
        "expires_at": card.expires_at,
        "by": decision and decision.by,
        "reason": decision and decision.reason,
    } | _filled(edits=[asdict(edit) for edit in card.edits])


def _source_from(stored: dict[str, Any]) -> Source:
    if "headings" in stored:
        return replace(Source(**stored), headings=tuple(stored["headings"]))
    # The first release stored five fields and masked their keys, so a blocked term may have replaced one.
    if len(stored) == 5:
        return Source(*stored.values())
    # Two keys got the same mask, and became one.
    texts = {key: stored.get(key, "") for key in ("document", "section", "quote", "agent")}
    return Source(**texts, page=stored.get("page"))


def _card_from(stored: dict[str, Any]) -> ApprovalCard:
    outcome = stored["state"]
    if outcome in ("approved", "rejected"):
        outcome = Decision(outcome == "approved", stored["by"], stored["reason"])
    edits = tuple(CardEdit(**edit) for edit in stored.get("edits", ()))
    return ApprovalCard(
        stored["approver"], stored["preview"], stored["arguments"], stored["expires_at"], outcome, edits
    )


def step_id_of(approval_id: str) -> str:
    return approval_id.partition("-")[0]


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    """Every step, parents before their children."""
    for step in steps:
        yield step
        yield from walk(step.steps)


def find_steps(steps: Iterable[Step], step_type: type[S]) -> Iterator[S]:
    """Those of one type, at any depth."""
    return (step for step in walk(steps) if isinstance(step, step_type))


def own_consultations(steps: Iterable[Step]) -> Iterator[AgentStep]:
    """Those of this workspace's agents, at any depth."""
    return (step for step in find_steps(steps, AgentStep) if not step.remote)


def in_one_reply(step: Step, other: Step) -> bool:
    """Whether one model reply made both calls."""
    return isinstance(step, CallStep) and isinstance(other, CallStep) and step.batch == other.batch


def card_of(step: Step) -> ApprovalCard | None:
    return step.approval if isinstance(step, ToolStep) else None


def cards_in(steps: Iterable[Step]) -> Iterator[tuple[ToolStep, ApprovalCard]]:
    """Every approval card at any depth, with its step."""
    return ((step, step.approval) for step in find_steps(steps, ToolStep) if step.approval)


def cost_basis(steps: Iterable[Step]) -> Basis:
    return weakest(step.charge.basis for step in walk(steps) if step.charge)


def total(steps: Iterable[Step]) -> Totals:
    roots = list(steps)
    everything = list(walk(roots))
    kinds = [step.kind for step in everything if not step.is_embedding]
    charges = [step.charge for step in everything if step.charge]
    basis = cost_basis(roots)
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
        really_charged=any(charge.usd and charge.basis != "simulated" for charge in charges),
    )


def as_tree(flat: Iterable[Step]) -> list[Step]:
    """Rebuilds the tree from stored steps, and returns its roots."""
    by_id = {step.id: step for step in sorted(flat, key=lambda step: step.position)}
    top: list[Step] = []
    for step in by_id.values():
        (by_id[step.parent_id].steps if step.parent_id in by_id else top).append(step)
    return top
