"""How much of a model's window a request takes, in estimated tokens."""

from collections.abc import Iterable, Sequence

from pydantic_core import to_json

from chat_app.models.protocol import Message, Request, ToolSchema
from chat_app.text.tokens import estimate_tokens

_TOKENS_PER_MESSAGE = 4
_TOKENS_PER_IMAGE = 1000


def message_tokens(messages: Iterable[Message]) -> int:
    return sum(
        _TOKENS_PER_MESSAGE
        + estimate_tokens(message.text)
        + _TOKENS_PER_IMAGE * len(message.images)
        + (message.echo.get("tokens", 0) if message.echo else 0)
        + sum(_TOKENS_PER_MESSAGE + estimate_tokens(call.name + call.arguments) for call in message.calls)
        for message in messages
    )


def tool_tokens(tools: Sequence[ToolSchema]) -> int:
    return len(to_json([(tool.name, tool.description, tool.parameters) for tool in tools])) // 4


def prompt_tokens(request: Request) -> int:
    """Of all but its messages."""
    return estimate_tokens(request.instructions) + tool_tokens(request.tools)


def request_tokens(request: Request) -> int:
    return prompt_tokens(request) + message_tokens(request.messages)


def context_parts(parts: Iterable[tuple[str, str]], request: Request) -> dict[str, int]:
    sizes = dict.fromkeys(("instructions", "tools", "skills", "memory", "history", "results"), 0)
    for part, text in parts:
        sizes[part] += estimate_tokens(text)
    sizes["tools"] = tool_tokens(request.tools)
    return sizes | message_sizes(request.messages)


def message_sizes(messages: Sequence[Message]) -> dict[str, int]:
    return {
        "history": message_tokens(m for m in messages if m.role != "tool"),
        "results": message_tokens(m for m in messages if m.role == "tool"),
    }
