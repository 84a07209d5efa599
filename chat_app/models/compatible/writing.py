"""A Request as the body of a Chat Completions call."""

import json
from collections.abc import Sequence
from typing import Any

from chat_app.models.compatible.dialect import Dialect
from chat_app.models.protocol import Image, Message, Request

# What Google documents for calls that Gemini did not make.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def write_body(request: Request, model: str, dialect: Dialect) -> bytes:
    """No temperature is sent: several models refuse any but their own."""
    body: dict[str, Any] = {
        "model": model,
        "messages": _messages(request, dialect),
        "stream": True,
    }
    if dialect.states_limit:
        body[dialect.limit_field] = request.output_tokens
    if dialect.asks_for_usage:
        body["stream_options"] = {"include_usage": True}
    if request.tools:
        body["tools"] = [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                },
            }
            for tool in request.tools
        ]
        if dialect.no_effort_with_tools:
            body["reasoning_effort"] = "none"
    return _encode(body).encode()


def _messages(request: Request, dialect: Dialect) -> list[dict[str, Any]]:
    written = [{"role": "system", "content": request.instructions}] if request.instructions else []
    from_tools: list[Image] = []
    for message, following in zip(request.messages, [*request.messages[1:], None], strict=False):
        if message.role == "user":
            written.append(_user(message.text, message.images))
        elif message.role == "assistant":
            written.append(_assistant(message, dialect))
        else:
            written.append({"role": "tool", "tool_call_id": message.call_id, "content": message.text})
            from_tools += message.images
            if following and following.role == "tool":
                continue
            if dialect.answers_after_tools and (from_tools or (following and following.role == "user")):
                written.append({"role": "assistant", "content": "Noted."})
            if from_tools:  # Only a user's message may hold images.
                written.append(_user("The images that the tools returned:", from_tools))
                from_tools = []
    return written


def _user(text: str, images: Sequence[Image]) -> dict[str, Any]:
    if not images:
        return {"role": "user", "content": text}
    parts: list[dict[str, Any]] = [{"type": "text", "text": text}] if text else []
    for image in images:
        parts.append(
            {"type": "image_url", "image_url": {"url": f"data:{image.media_type};base64,{image.base64}"}}
        )
    return {"role": "user", "content": parts}


def _assistant(message: Message, dialect: Dialect) -> dict[str, Any]:
    echo = message.echo or {}
    written: dict[str, Any] = {"role": "assistant", "content": message.text or None, **echo.get("fields", {})}
    if dialect.reasoning_content:
        written.setdefault("reasoning_content", "")
    elif dialect.reasoning_content is False:
        written.pop("reasoning_content", None)
    if not dialect.reasoning_details:
        written.pop("reasoning_details", None)
    if message.calls:
        calls: list[dict[str, Any]] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.calls
        ]
        for call, extra in zip(calls, echo.get("extras", ()), strict=False):
            if extra:
                call["extra_content"] = extra
        if dialect.signs_calls:
            calls[0].setdefault("extra_content", _UNSIGNED)
        written["tool_calls"] = calls
    return written
