"""What the engine asks of a guardrail. The kinds themselves are in `abilities.guardrails.kinds`."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from chat_app.engine.steps import Source
from chat_app.engine.worker_threads import off_loop
from chat_app.workspace.definitions import Action, Agent, GuardrailSpec, Point
from chat_app.workspace.tools.context import Context
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class Evidence:
    """What a check may compare a text with."""

    at: Point
    ctx: Context
    said: Sequence[str]
    """What the person wrote in this thread; for a specialist, the questions it was sent."""
    results: Mapping[str, Any]
    """By step id, the tool results and specialists' answers that this agent has read, oldest first."""
    sources: Mapping[int, Source]
    """Passages that it has been given, by the number that cites them in the text."""
    retrieved: bool
    """Whether any of those passages arrived in this turn."""
    ask_model: Callable[[str, str], Awaitable[str]]
    """Instructions and a text in, the reply out: a costed call to the guardrail's `model` or the agent's."""
    instructions: Sequence[str] = ()
    """What else the agent was told: its prompt, its tools' descriptions, summaries and operators' replies."""
    answered: Sequence[str] = ()
    """The agent's earlier answers in this thread, oldest first. No check need have passed them."""
    latest: Sequence[int] = ()
    """The numbers of the passages that it was given last."""


@dataclass(frozen=True)
class Finding:
    reason: str
    """A sentence for the step, in `ctx.language`. It never repeats the refused text."""
    masked: str | None = None
    """The text made harmless, for the action `mask`."""
    advice: str = ""
    """What the model is told, for the action `retry`."""
    details: dict[str, Any] = field(default_factory=dict)
    passed: bool = False
    """Nothing is wrong, but the details are worth a step: where each figure came from, say."""


class Guardrail(ABC):
    reads_data: ClassVar[bool] = False
    """Whether the check needs the workspace's data in `evidence.ctx.data`, which is otherwise empty."""

    def __init__(self, spec: GuardrailSpec, workspace: Workspace, agent: Agent) -> None:
        self.spec = spec

    def enforced(self, *points: Point) -> bool:
        """Whether it can change or stop a text at one of these points (by default, any)."""
        keeps_text = self.spec.action in ("warn", "reply")
        return not keeps_text and (not points or any(point in self.spec.at for point in points))

    def action_on_objection(self, *, has_mask: bool, may_retry: bool = False) -> Action:
        """What happens to a text that it objects to: its action, or `block` where that cannot be done."""
        possible = {"mask": has_mask, "retry": may_retry}.get(self.spec.action, True)
        return self.spec.action if possible else "block"

    @abstractmethod
    async def check(self, text: str, evidence: Evidence) -> Finding | None:
        """None if the text is fine. Raising, or outlasting `spec.timeout`, blocks the text."""


class RuleCheck(Guardrail):
    """A check that needs only the CPU. For a long text it runs in a worker thread."""

    async def check(self, text: str, evidence: Evidence) -> Finding | None:
        return await off_loop(self.reads(text, evidence), self.find, text, evidence)

    def reads(self, text: str, evidence: Evidence) -> object:
        """Everything that `find` reads, whose size decides whether it gets a thread."""
        return text

    @abstractmethod
    def find(self, text: str, evidence: Evidence) -> Finding | None: ...


class Matcher(RuleCheck):
    """A check for pieces of text, which can run on a stream and mask what a step shows."""

    masks_approval_cards: ClassVar[bool] = True

    @abstractmethod
    def mask(self, text: str) -> str:
        """The text with every match replaced; equal to `text` exactly when there is none."""

    def mask_field(self, key: str, text: str) -> str:
        """As `mask`, for a value whose key in a JSON object may say what it is."""
        return self.mask(text)

    @abstractmethod
    def can_cut(self, text: str, at: int) -> bool:
        """Whether no match can lie across `text[:at]` and the rest, however the text goes on."""
