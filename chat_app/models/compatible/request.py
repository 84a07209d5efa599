"""Builds the body of a Chat Completions request, in the dialect that the server accepts."""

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
    if dialect.sends_limit:
        body[dialect.limit_field] = request.output_tokens - dialect.limit_lowered_by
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
    if dialect.marks_cache:
        _mark_for_cache(body["messages"], request)
    return _encode(body | dialect.effort_fields(request)).encode()


def _mark_for_cache(messages: list[dict[str, Any]], request: Request) -> None:
    """Claude caches up to each mark: the tools and instructions, and a conversation that will go on."""
    marked = messages[:1] if request.instructions else []
    for message in marked + (messages[-1:] if request.purpose == "answer" else []):
        if content := message["content"]:
            parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
            message["content"] = [*parts[:-1], {**parts[-1], "cache_control": {"type": "ephemeral"}}]


def _messages(request: Request, dialect: Dialect) -> list[dict[str, Any]]:
    written = [{"role": "system", "content": request.instructions}] if request.instructions else []
    tool_images: list[Image] = []
    for message, following in zip(request.messages, [*request.messages[1:], None], strict=False):
        if message.role == "user":
            written.append(_user(message.text, message.images))
        elif message.role == "assistant":
            written.append(_assistant(message, dialect))
        else:
            written.append({"role": "tool", "tool_call_id": message.call_id, "content": message.text})
            tool_images += message.images
            if following and following.role == "tool":
                continue
            if dialect.answers_after_tools and (tool_images or (following and following.role == "user")):
                written.append({"role": "assistant", "content": "Noted."})
            if tool_images:  # Only a user's message may hold images.
                written.append(_user("The images that the tools returned:", tool_images))
                tool_images = []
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
        written["reasoning_content"] = written.get("reasoning_content") or dialect.blank_reasoning
    elif dialect.reasoning_content is False:
        written.pop("reasoning_content", None)
    if not dialect.reasoning_details:
        written.pop("reasoning_details", None)
    if thinking := echo.get("thinking"):
        if dialect.thinking_as == "tags":
            written["content"] = f"<think>\n{thinking}\n</think>\n\n{message.text}"
        elif dialect.thinking_as == "field":
            written["reasoning"] = thinking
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
