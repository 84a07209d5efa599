"""The ways in which compatible servers disagree about a request, and learning them from a refusal."""

import re
from dataclasses import dataclass, replace

from chat_app.models.endpoints import Endpoint


@dataclass(frozen=True, slots=True)
class Dialect:
    limit_field: str = "max_tokens"
    asks_for_usage: bool = True
    no_effort_with_tools: bool = False
    """GPT-5.6 takes tools here only with `reasoning_effort: none`."""
    reasoning_content: bool | None = None
    """True: wanted on every assistant message, even if empty. False: refused. None: sent as it came."""
    signs_calls: bool = False
    """Gemini 3 wants a signature on calls, even on those that another model made."""
    answers_after_tools: bool = False
    """Mistral refuses a user's message straight after a tool's, as when a turn was stopped."""
    # These two are one request's trouble, not the server's habit.
    reasoning_details: bool = True
    states_limit: bool = True
    """False where the server has less room for the reply than we would allow it anyway."""

    @classmethod
    def expected_of(cls, endpoint: Endpoint) -> "Dialect":
        model, address = endpoint.model.lower(), endpoint.address
        return cls(
            limit_field="max_completion_tokens" if re.match(r"gpt-[5-9]|o\d", model) else "max_tokens",
            no_effort_with_tools=model.startswith("gpt-5.6"),
            reasoning_content=True
            if "deepseek" in address or endpoint.name.startswith("deepseek:")
            else None,
            signs_calls=address.endswith(".googleapis.com"),
        )

    def lasting(self) -> "Dialect":
        return replace(self, reasoning_details=True, states_limit=True)

    def after(self, refusal: str) -> "Dialect":
        """The dialect that the refusal asks for; the same one if it asks for none."""
        words = refusal.lower()
        unwanted = re.search(
            r"unsupported|not (support|permit|allow)|unrecognized|unknown|extra|unexpected", words
        )
        if _only_the_limit_is_too_large(words):
            return replace(self, states_limit=False)
        if "reasoning_effort" in words:
            return replace(self, no_effort_with_tools=not self.no_effort_with_tools)
        if unwanted and self.limit_field in words:
            other = "max_completion_tokens" if self.limit_field == "max_tokens" else "max_tokens"
            return replace(self, limit_field=other)
        if "stream_options" in words or "include_usage" in words:
            return replace(self, asks_for_usage=False)
        if "reasoning_content" in words:
            return replace(self, reasoning_content=not unwanted)
        if "thought_signature" in words:
            return replace(self, signs_calls=True)
        if "role 'user' after role 'tool'" in words:
            return replace(self, answers_after_tools=True)
        if "signature" in words or "thinking" in words:
            return replace(self, reasoning_details=False)
        return self


def _only_the_limit_is_too_large(words: str) -> bool:
    if sizes := re.search(r"context length is (\d{1,9}) .{0,99}\((\d{1,9}) in the messages", words):
        return int(sizes[2]) < int(sizes[1])
    return bool(re.search(r"max_(completion_)?tokens\W* (is too large|must be less than)", words))
