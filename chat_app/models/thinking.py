"""Thinking shares a model's output limit with its reply, so each limit leaves room for it."""

from chat_app.workspace.definitions import Effort

# Each exceeds the budget that pydantic-ai gives Claude at that effort, since the limit must.
_TOKENS: dict[Effort | None, int] = {
    None: 4096,
    "none": 0,
    "minimal": 2048,
    "low": 4096,
    "medium": 10_240,
    "high": 24_576,
    "xhigh": 32_768,
}


def thinking_tokens(effort: Effort | None) -> int:
    """What to add to the tokens that the reply itself may take."""
    return _TOKENS[effort]
