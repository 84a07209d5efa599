"""An item of the review queue and its examples, as a reviewer is shown them."""

from dataclasses import dataclass, field

from chat_app.engine.outcome import Outcome
from chat_app.engine.turn import Turn


@dataclass(frozen=True)
class Example:
    """One turn that went wrong, within the reader's `sees`."""

    turn: Turn
    question: str
    """What was asked, in words that need no earlier message where the steps have them."""
    kind: str
    outcome: Outcome
    at: float
    earlier: str | None = None
    """The customer's message before a short one."""
    comment: str | None = None
    handed_off: bool = False
    reply: str | None = None
    """What operators wrote after the hand-off."""
    operator: str | None = None

    @property
    def thread(self) -> str:
        return self.turn.thread


@dataclass(frozen=True)
class Decision:
    action: str
    """`resolved`, `dismissed` or `reopened`."""
    by: str
    at: float
    fix: dict[str, object]
    """What was published to resolve it: a `document` or an `agent`, and a `scenario`."""
    account_name: str | None = None


@dataclass(frozen=True)
class Item:
    id: str
    workspace: str
    state: str
    count: int
    """Turns. A bare request for a person is not counted again after the turn that led to it."""
    conversations: int
    kinds: dict[str, int]
    """The commonest first. A turn can be of several kinds."""
    grouped_by: str
    """`meaning`, `words` or `cause`."""
    invented: bool
    first: Example
    last_at: float
    decision: Decision | None
    seen: float
    """When it was read. Closing it with this leaves open whatever has happened since."""
    examples: list[Example] = field(default_factory=list)
    """Newest first."""
    comments: list[Example] = field(default_factory=list)
    replies: list[Example] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.first.question

    @property
    def kind(self) -> str:
        return next(iter(self.kinds))

    @property
    def cause(self) -> str | None:
        return self.first.outcome.cause

    @property
    def returned(self) -> bool:
        """Whether it happened again after it was resolved or dismissed."""
        return self.state == "open" and self.decision is not None and self.decision.action != "reopened"


@dataclass(frozen=True)
class Listing:
    items: list[Item]
    more: bool
    totals: dict[str, int]
    """The number of items in each state, up to `MOST_COUNTED`."""
    complete: bool
    """False while some turns have not been sorted into the queue."""
