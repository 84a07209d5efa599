"""The ways in which compatible servers differ: known by name, or learned from the requests they reject."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from chat_app.models.endpoints import Endpoint
from chat_app.models.protocol import ModelError, Request
from chat_app.workspace.definitions import Effort

_NEAREST_EFFORT: dict[Effort, Effort] = {"none": "minimal", "minimal": "low", "xhigh": "high"}
"""What to try when an effort is refused. After any other, none is sent."""
_LOWEST_LIMIT = 512
_UNWANTED = re.compile(r"unsupported|not (support|permit|allow)|unrecognized|unknown|extra|unexpected")
_BLAMES_THE_LIMIT = re.compile(
    r"max_(completion_)?tokens\W*(=\d+ )?(is too large|must be less than|cannot be greater than)"
    r"|range of max_tokens|requested [1-9]\d* output tokens"
    r"|[1-9]\d* (tokens )?(in|for) the (output|completion)"
)


@dataclass(frozen=True, slots=True)
class Dialect:
    limit_field: str = "max_tokens"
    asks_for_usage: bool = True
    effort_as: Literal["openai", "openrouter", "deepseek", "template"] = "openai"
    refused_efforts: frozenset[Effort] = frozenset()
    no_effort_with_tools: bool = False
    """GPT-5.6 takes tools here only with `reasoning_effort: none`."""
    reasoning_content: bool | None = None
    """True: wanted on every assistant message, even if empty. False: refused. None: sent as it came."""
    blank_reasoning: str = ""
    """Sent where there was none. Kimi counts an empty string as missing."""
    thinking_as: Literal["field", "tags"] | None = "field"
    """How other reasoning goes back: in `reasoning`, in `<think>` tags as MiniMax asks, or not at all."""
    signs_calls: bool = False
    """Gemini 3 wants a signature on calls, even on those that another model made."""
    answers_after_tools: bool = False
    """Mistral refuses a user's message straight after a tool's, as when a turn was stopped."""
    marks_cache: bool = False
    """Claude caches only what is marked, through OpenRouter too."""
    # These three apply to one request only, and are not remembered for the server.
    reasoning_details: bool = True
    sends_limit: bool = True
    """False where the server has less room for the reply than we would allow it anyway."""
    limit_lowered_by: int = 0
    """Groq counts the whole limit against its tokens a minute."""

    @classmethod
    def for_endpoint(cls, endpoint: Endpoint) -> "Dialect":
        model, provider = endpoint.model.lower(), endpoint.name.partition(":")[0]
        server = f"{provider} {endpoint.address}"
        dialect = cls(
            limit_field="max_completion_tokens" if re.match(r"gpt-[5-9]|o\d", model) else "max_tokens",
            no_effort_with_tools=model.startswith("gpt-5.6"),
            thinking_as="tags" if "minimax" in model else "field",
            signs_calls=endpoint.address.endswith(".googleapis.com"),
        )
        if "openrouter" in server:
            return replace(dialect, effort_as="openrouter", marks_cache="anthropic/" in model)
        if "deepseek" in server:
            return replace(dialect, effort_as="deepseek", reasoning_content=True)
        if "moonshot" in server or "kimi" in server:
            return replace(dialect, effort_as="deepseek", reasoning_content=True, blank_reasoning=" ")
        if provider == "mistral":
            return replace(dialect, thinking_as=None)
        return replace(dialect, effort_as="template") if provider in ("llamacpp", "vllm") else dialect

    def for_later_requests(self) -> "Dialect":
        return replace(self, reasoning_details=True, sends_limit=True, limit_lowered_by=0)

    def effort_fields(self, request: Request) -> dict[str, Any]:
        if request.tools and self.no_effort_with_tools:
            return {"reasoning_effort": "none"}
        if (effort := self._effort(request)) is None:
            return {}
        if self.effort_as == "openrouter":
            return {"reasoning": {"effort": effort}}
        if self.effort_as == "deepseek" and effort == "none":
            return {"thinking": {"type": "disabled"}}
        if self.effort_as == "template":  # Older versions switch thinking only through the chat template.
            return {"reasoning_effort": effort, "chat_template_kwargs": {"enable_thinking": effort != "none"}}
        return {"reasoning_effort": effort}

    def _effort(self, request: Request) -> Effort | None:
        effort = request.effort
        while effort and effort in self.refused_efforts:
            effort = _NEAREST_EFFORT.get(effort)
        return effort

    def adapted_to(self, error: ModelError, request: Request) -> "Dialect":
        """The dialect that the server's error calls for, or this one if it calls for no change."""
        text = error.detail.lower()
        if error.excess_tokens and not self.limit_lowered_by:
            fits = request.output_tokens - error.excess_tokens >= _LOWEST_LIMIT
            return replace(self, limit_lowered_by=error.excess_tokens) if fits else self
        if error.code not in ("bad_request", "context_overflow"):
            return self
        if _only_the_limit_is_too_large(text):
            return replace(self, sends_limit=False)
        if "reasoning_effort" not in text and _UNWANTED.search(text) and self.limit_field in text:
            other = "max_completion_tokens" if self.limit_field == "max_tokens" else "max_tokens"
            return replace(self, limit_field=other)
        if "stream_options" in text or "include_usage" in text:
            return replace(self, asks_for_usage=False)
        if "role 'user' after role 'tool'" in text:
            return replace(self, answers_after_tools=True)
        return self._with_other_reasoning(text, request)

    def _with_other_reasoning(self, text: str, request: Request) -> "Dialect":
        effort = self._effort(request)
        if "reasoning_effort" in text and request.tools:
            if self.no_effort_with_tools or not effort or "tools" in text:
                return replace(self, no_effort_with_tools=not self.no_effort_with_tools)
        elif "reasoning_content" in text:
            blank = " " if self.reasoning_content else ""
            return replace(self, reasoning_content=not _UNWANTED.search(text), blank_reasoning=blank)
        if "thought_signature" in text:
            return replace(self, signs_calls=True)
        about_history = re.search(r"signature|messages\W+\d|assistant", text)
        if effort and not about_history and re.search("reasoning|effort|think|'(low|high)'", text):
            return replace(self, refused_efforts=self.refused_efforts | {effort})
        if "signature" in text or "thinking" in text:
            return replace(self, reasoning_details=False)
        return replace(self, thinking_as=None) if "reasoning" in text else self


def _only_the_limit_is_too_large(text: str) -> bool:
    """Whether it may be. Newer vLLM stops counting the prompt once the two exceed the window."""
    if sizes := re.search(r"context length is (\d{1,9}) .{0,99}\((\d{1,9}) (in the messages|of text)", text):
        return int(sizes[2]) < int(sizes[1])
    return bool(_BLAMES_THE_LIMIT.search(text))
