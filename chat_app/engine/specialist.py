"""An agent that runs outside this turn's loop: a question in; an answer, its sources and its cost out.

Audience, guardrails, masking, spending limits, `continues`, Stop and the turn's time limit are applied
around it, in `consultation.py` and `remote_consultation.py`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from chat_app.engine.steps import Failure, Kind, Source, Status
from chat_app.models.money import Charge
from chat_app.models.protocol import Message
from chat_app.workspace.tools.context import Context


@dataclass(frozen=True)
class Question:
    text: str
    """As the input guardrails left it."""
    conversation_id: str
    """The same for every question of a thread if the link has `continues`, and otherwise new each time."""
    earlier: Sequence[Message]
    """The questions that it has answered in this conversation, with its answers."""
    state: Mapping[str, str]
    """The last `Answer.state` of this conversation."""
    chain: Sequence[str]
    """The consultations, in other processes, that led to this turn."""
    ctx: Context
    on_text: Callable[[str], None]
    """Shows the next piece of the answer."""


@dataclass(frozen=True)
class NestedStep:
    """A step that the specialist says it took."""

    kind: Kind
    name: str
    status: Status
    seconds: float = 0.0
    input: Any = None
    output: Any = None
    error: Failure | None = None
    charge: Charge | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """As `Step.from_details` takes them."""
    steps: tuple["NestedStep", ...] = ()


@dataclass(frozen=True)
class Answer:
    """How a consultation ended, also if it failed. It is plain data, so that a recording can hold it."""

    text: str = ""
    sources: Sequence[Source] = ()
    """In the text, [n] is `sources[n - 1]`."""
    charge: Charge | None = None
    """What it cost, unless `steps` hold that. With neither, the cost is unknown."""
    steps: Sequence[NestedStep] = ()
    state: Mapping[str, str] = field(default_factory=dict)
    """What the next question needs to go on from here, such as a task's or a thread's id."""
    needs_input: bool = False
    """The text asks for more. The next question to it is the reply, even without `continues`."""
    error: Failure | None = None
    """One plain sentence, which the model reads and the person may."""
    detail: str = ""
    """The cause of the error, for builders. It may name a host, or quote the specialist."""
    delivery: Literal["not_sent", "turned_away", "delivered"] = "delivered"
    """Only a question that was delivered may have made it act."""
    recorded: bool = False


class Specialist(Protocol):
    async def ask(self, question: Question) -> Answer:
        """Stop and the turn's time limit cancel it. A ToolError counts as a failure after delivery."""
