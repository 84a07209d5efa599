"""The shapes of `/v1`'s replies, for its OpenAPI description. Tests check real replies against them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from chat_app.engine.outcome import OutcomeKind
from chat_app.engine.steps import Kind, Status
from chat_app.models.money import Basis

Time = Annotated[float, Field(description="Seconds since 1970, UTC.")]


class Shape(BaseModel, defer_build=True):
    """Built when first used, so that a start does not wait for it."""


class Done(Shape):
    ok: bool = True


class Failure(Shape):
    code: str
    message: str


class Totals(Shape):
    model_calls: int
    tool_calls: int
    consultations: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost_usd: str | None
    cost_basis: Basis
    partly_simulated: bool = Field(False, description="Some of a `simulated` cost is real money.")


class Source(Shape):
    document: str
    section: str
    quote: str
    agent: str
    page: int | None
    title: str
    headings: list[str]
    link: str | None
    ocr: bool


class Approval(Shape):
    id: str
    agent: str
    tool: str
    input: dict[str, Any]
    approver: str | None = Field(description="A role, or null for the person who asked.")
    preview: str | None


class Step(Shape):
    id: str
    kind: Kind
    name: str
    agent: str
    version: int | None
    status: Status
    input: Any
    output: Any
    error: Failure | None
    totals: Totals | None
    started_at: Time
    seconds: float
    details: dict[str, Any]
    steps: list["Step"]


class TurnStatus(Shape):
    format: Literal[1]
    id: str
    status: Status


class Turn(TurnStatus):
    """A message's steps and answer, without what the caller may not see."""

    thread: str
    task_success: bool
    outcome: OutcomeKind | None = Field(description="How it ended for the person; null while it runs.")
    answer: str = Field(description="Its [n] is the nth of `sources`.")
    error: Failure | None
    sources: list[Source]
    approvals: list[Approval] = Field(description="The cards that are still open.")
    shown: list[dict[str, Any]] = Field(description="Under the answer: `table`, `choices`, `file` or `form`.")
    totals: Totals | None
    seconds: float
    steps: list[Step]


class Message(Shape):
    turn: str
    number: int = Field(description="The turn's place in the conversation, from 1.")
    role: Literal["user", "assistant", "operator", "notice"]
    name: str | None = Field(description="An operator's name.")
    text: str
    attachments: list[str]
    rating: Literal["up", "down"] | None
    created_at: Time


class HandOff(Shape):
    state: Literal["waiting", "claimed"]
    operator: str | None = Field(description="The name of whoever has claimed it.")
    created_at: Time


class ThreadSummary(Shape):
    id: str
    workspace: str
    agent: str
    title: str
    updated_at: Time
    turn_count: int
    status: Literal["idle", "running", "waiting"] = Field(description="`waiting` while a card is open.")
    replies: int = Field(description="How many messages operators have written.")
    notices: int = Field(description="How many hand-backs and late decisions have been announced.")
    hand_off: HandOff | None


class ThreadPage(Shape):
    data: list[ThreadSummary]
    has_more: bool
    next: str | None = Field(description="Send it as `after`, for the next page.")


class Thread(ThreadSummary):
    messages: list[Message]
    turns: list[Turn]
    last_event_id: str = Field(description="Send it as `Last-Event-ID`, to follow from this moment.")


class Named(Shape):
    id: str
    name: str


class InboxHandOff(HandOff):
    thread: str
    person: Named
    reason: str
    summary: str
    contact: str | None = Field(description="How the customer asked to be reached.")


class OwnHandOff(InboxHandOff):
    unanswered: bool = Field(description="Whether the customer had the last word.")


class InboxApproval(Approval):
    thread: str
    title: str | None
    asked_by: Named
    expires_at: Time


class Inbox(Shape):
    hand_offs: list[OwnHandOff] = Field(description="Oldest first: those that wait, and the caller's own.")
    approvals: list[InboxApproval]
    colleagues: list[Named]
    held_by_colleagues: list[InboxHandOff] = Field(description="For an admin, who may release them.")


class ApprovalList(Shape):
    data: list[InboxApproval]


class ErrorDetail(Shape):
    message: str
    type: str
    param: str | None
    code: str | None


class Error(Shape):
    error: ErrorDetail
    frontdesk: Turn | None = Field(None, description="The turn, if one ran and failed.")


class Model(Shape):
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "frontdesk"


class ModelList(Shape):
    object: Literal["list"] = "list"
    data: list[Model]


class ChoiceMessage(Shape):
    role: Literal["assistant"]
    content: str
    refusal: None = None
    annotations: list[dict[str, Any]] = []


class Choice(Shape):
    index: int
    message: ChoiceMessage
    finish_reason: Literal["stop", "length", "content_filter"]
    logprobs: None = None


class Chore(Shape):
    chore: Literal[True]


class ChatCompletion(Shape):
    id: str
    object: Literal["chat.completion"]
    created: int
    model: str
    choices: list[Choice]
    usage: dict[str, Any] | None
    frontdesk: Turn | Chore


class StartedEvent(Shape):
    """`started`: a turn has begun, or goes on after a decision."""

    turn: str
    number: int


class StepEvent(Step):
    """`step`: a step has begun or changed status. Its children come as events of their own."""

    turn: str
    parent: str | None


class TextEvent(Shape):
    """`text`: more of the answer."""

    turn: str
    text: str
    replace: bool = Field(description="If true, `text` replaces all that came before it in this turn.")


class CardEvent(Approval):
    """`card`: a request for approval has opened, or has been edited or settled."""

    turn: str
    step: str = Field(description="It stays the same when an edit gives the card a new id.")
    state: Literal["open", "approved", "rejected", "withdrawn", "expired"]
    expires_at: Time


class HandOffEvent(Shape):
    """`hand_off`: null once the conversation is back with the assistant."""

    hand_off: HandOff | None


EVENTS: dict[str, type[Shape]] = {
    "started": StartedEvent,
    "message": Message,
    "step": StepEvent,
    "text": TextEvent,
    "card": CardEvent,
    "reply": Message,
    "turn": Turn,
    "hand_off": HandOffEvent,
    "error": Error,
}
"""The data of each event in a conversation's stream."""
INBOX_EVENTS: dict[str, type[Shape]] = {"inbox": Inbox, "error": Error}
