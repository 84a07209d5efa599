"""What the engine sends to any model, and what it gets back."""

import json
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, Protocol

from chat_app.models.money import Rates, Usage
from chat_app.workspace.definitions import Effort

NESTING_LIMIT = 60


def is_plain_json(value: Any, depth: int = NESTING_LIMIT) -> bool:
    """Whether the value has no NaN or infinity, and is nested at most `depth` levels deep."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth > 0 and all(is_plain_json(item, depth - 1) for item in items)
    return not isinstance(value, float) or math.isfinite(value)


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """As the model wrote them, so not always valid JSON."""
    cut_off: bool = False
    """The reply ended before the arguments did: the call must not run."""

    def parsed(self) -> dict[str, Any] | None:
        """The arguments, or None unless they are a whole JSON object."""
        if self.cut_off:
            return None
        try:
            value = json.loads(self.arguments.strip() or "{}")
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) and is_plain_json(value) else None


@dataclass(frozen=True, slots=True)
class Image:
    media_type: str
    base64: str


@dataclass(frozen=True, slots=True)
class Message:
    """A tool message's text is JSON: `{"data": result}` or `{"error": {"code", "message", "hint"}}`."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    tool: str = ""
    images: tuple[Image, ...] = ()
    echo: dict[str, Any] | None = None
    """JSON that the provider needs back. Only the model that wrote it reads it, except for two keys:
    `tokens`, what it adds to a request, and `thinking`, which is useful only until the question is answered.
    """


@dataclass(frozen=True, slots=True)
class ToolSchema:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Facts:
    """What the instructions say in words, as data, for a model that cannot read them: the stand-in."""

    today: date = field(default_factory=date.today)
    person: str = ""
    consulted: bool = False
    notes: Sequence[str] = ()
    skills: Mapping[str, str] = field(default_factory=dict)
    writing_tools: Collection[str] = ()
    tool_titles: Mapping[str, str | None] = field(default_factory=dict)
    waiting_requests: Sequence[int] = ()
    """The numbers of the requests that staff have, and that the agent may withdraw."""


@dataclass(frozen=True, slots=True)
class Request:
    agent: str
    instructions: str
    messages: Sequence[Message]
    tools: Sequence[ToolSchema] = ()
    output_tokens: int = 4096
    """The most that the model may write, thinking included."""
    purpose: Literal["answer", "check", "summary", "judge"] = "answer"
    effort: Effort | None = None
    """None leaves it to the model."""
    facts: Facts = field(default_factory=Facts)


@dataclass(frozen=True, slots=True)
class FormRequest:
    tool: str
    """One of the agent's own tools."""
    values: dict[str, Any] = field(default_factory=dict)
    """The arguments that are certain, as JSON."""


@dataclass(slots=True)
class Reply:
    text: str = ""
    """What may be shown: no reasoning."""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage | None = None
    cut_off: bool = False
    """It stopped at the output limit."""
    reasoning: str = ""
    echo: dict[str, Any] | None = None
    choices: list[str] = field(default_factory=list)
    """Reply buttons to offer under the text."""
    form: FormRequest | None = None
    """A form to show under the answer. The text still asks in words, for a client that shows none."""
    needs_real_model: bool = False
    """The stand-in cannot do this, so Connect a model is offered under the answer."""
    source: str | None = None
    """`scripted` or `recorded` where no model wrote this just now, so that views can say so."""
    finish_reason: str = ""
    """The provider's own word for why it ended."""
    refused: bool = False
    """The provider marks the text as a refusal."""


ErrorCode = Literal[
    "no_key",
    "bad_key",
    "no_credit",
    "rate_limited",
    "unreachable",
    "silent",
    "cut_stream",
    "context_overflow",
    "unknown_model",
    "bad_request",
    "provider_error",
    "tool_call_as_text",
    "off_script",
]


class ModelError(Exception):
    """A call that failed. `detail` is shown in the step, so it never holds a key."""

    def __init__(
        self,
        code: ErrorCode,
        detail: str,
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        partial: Reply | None = None,
    ) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.retryable = retryable
        self.retry_after = retry_after
        self.excess_tokens = 0
        """By how much the request alone exceeds a limit on tokens a minute, which no wait would help."""
        self.partial = partial
        """What had arrived, if the provider had begun work that it may bill."""


class Model(Protocol):
    name: str
    simulated_as: str | None
    """The model whose prices stand in for this one's, if its costs are simulated."""

    @property
    def window(self) -> int | None:
        """The context window in tokens, where it is known."""

    def rates(self, input_tokens: int) -> Rates | None:
        """The prices for a request of this size; None if the model is unpriced."""

    async def reply(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        """One attempt, or ModelError. Retries and fallbacks are the engine's, so that each is costed."""
