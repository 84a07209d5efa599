"""The shape of a scenario file. A `Node` keeps a value as it was written, until its type is known."""

from decimal import Decimal
from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, InstanceOf

from chat_app.engine.outcome import OutcomeKind
from chat_app.models.protocol import ErrorCode
from chat_app.workspace.definitions import Action, GuardrailKind, Point
from chat_app.workspace.yaml.document import Node

Value = InstanceOf[Node]
ExpectedStatus = Literal[
    "completed", "failed", "budget_exhausted", "blocked", "waiting", "handed_off", "cancelled"
]


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class ScriptedCall(StrictModel):
    shorthand: ClassVar[str] = "tool"
    tool: str
    arguments: dict[str, Value] = Field({}, alias="with")


class ExpectedCall(ScriptedCall):
    by: str | None = None
    returns: Value | None = None
    error: str | None = None


class ExpectedGuardrail(StrictModel):
    shorthand: ClassVar[str] = "kind"
    kind: GuardrailKind
    by: str | None = None
    at: Point | None = None
    action: Action | None = None


class Expect(StrictModel):
    sentences: ClassVar[tuple[str, ...]] = (
        *("says", "never_says", "never_shows", "matches", "offers", "rubric"),
        *("told", "never_told", "cites", "cites_text", "never_cites"),
    )

    status: ExpectedStatus | None = None
    task_success: bool | None = None
    outcome: list[OutcomeKind] = []
    refused: bool = False
    consults: list[str] = []
    never_consults: list[str] = []
    calls: list[ExpectedCall] = []
    never_calls: list[ExpectedCall] = []
    in_parallel: list[ExpectedCall] = []
    counts: dict[str, int] = {}
    asks_approval: list[ExpectedCall] = []
    hands_off: bool | None = None
    told: dict[str, list[str]] = {}
    never_told: dict[str, list[str]] = {}
    guardrails: list[ExpectedGuardrail] = []
    never_guardrails: list[ExpectedGuardrail] = []
    data: dict[str, Value] = {}
    says: list[str] = []
    never_says: list[str] = []
    never_shows: list[str] = []
    matches: list[str] = []
    offers: list[str] = []
    form: list[ExpectedCall] = []
    cites: list[str] = []
    cites_text: list[str] = []
    has_source: bool | None = None
    new_source: list[str] = []
    never_cites: list[str] = []
    todo: str | None = None
    rubric: list[str] = []
    max_cost_usd: Decimal | None = Field(None, ge=0)
    max_model_calls: int | None = Field(None, ge=0)
    max_seconds: float | None = Field(None, gt=0)


class ConversationExpect(Expect):
    """The keys that mean something of a whole conversation."""

    unwritten: ClassVar[tuple[str, ...]] = (
        *("status", "outcome", "task_success", "refused", "told", "never_told", "form", "rubric", "todo"),
        "new_source",
    )
    may_change: list[str] = []


class WrittenCustomer(StrictModel):
    shorthand: ClassVar[str] = "goal"
    goal: str
    facts: Value | None = None
    manner: Value | None = None
    max_turns: int = Field(12, ge=1, le=100)


class WrittenMove(StrictModel):
    user: str | None = None
    decide: Literal["approve", "reject"] | None = None
    edit: dict[str, Value] = {}
    card: int | None = Field(None, ge=1)
    optional: bool = False
    operator: str | None = None
    hand_back: bool = False
    reason: str | None = None
    tool: str | None = None
    person: str | None = Field(None, alias="as")
    note: str = ""
    expect: Expect | None = None


class WrittenLine(StrictModel):
    says: str | None = None
    calls: list[ScriptedCall] = []
    fails: ErrorCode | None = None
    when: str | None = None
    repeats: bool = False


class WrittenScenario(StrictModel):
    format: Literal[1] = 1
    title: str = ""
    about: str = ""
    person: str | None = Field(None, alias="as")
    groups: list[str] = []
    agent: str | None = None
    now: str | None = None
    language: str | None = None
    tour: bool = False
    forms: bool = False
    turns: list[WrittenMove]
    customer: WrittenCustomer | None = None
    staff: Literal["approve", "reject", "wait"] = "approve"
    expect: ConversationExpect | None = None
    stubs: dict[str, Value] = {}
    script: dict[str, list[WrittenLine]] = {}
    varies: list[str] = []


class WrittenSimulation(WrittenScenario):
    forms: bool = True
    turns: list[WrittenMove] = []
    customer: WrittenCustomer
