"""Builds the body of a Chat Completions request, in the dialect that the server accepts."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from chat_app.models.endpoints import Endpoint
from chat_app.models.protocol import Image, Message, Request


@dataclass(frozen=True, slots=True)
class Dialect:
    """The ways in which compatible servers differ, learned from the requests that they reject."""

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
    # These two apply to one request only, and are not remembered for the server.
    reasoning_details: bool = True
    sends_limit: bool = True
    """False where the server has less room for the reply than we would allow it anyway."""

    @classmethod
    def for_endpoint(cls, endpoint: Endpoint) -> "Dialect":
        model, address = endpoint.model.lower(), endpoint.address
        return cls(
            limit_field="max_completion_tokens" if re.match(r"gpt-[5-9]|o\d", model) else "max_tokens",
            no_effort_with_tools=model.startswith("gpt-5.6"),
            reasoning_content=True
            if "deepseek" in address or endpoint.name.startswith("deepseek:")
            else None,
            signs_calls=address.endswith(".googleapis.com"),
        )

    def for_later_requests(self) -> "Dialect":
        return replace(self, reasoning_details=True, sends_limit=True)

    def adapted_to(self, error_message: str) -> "Dialect":
        """The dialect that the server's error message calls for, or this one if it calls for no change."""
        text = error_message.lower()
        unwanted = re.search(
            r"unsupported|not (support|permit|allow)|unrecognized|unknown|extra|unexpected", text
        )
        if _only_the_limit_is_too_large(text):
            return replace(self, sends_limit=False)
        if "reasoning_effort" in text:
            return replace(self, no_effort_with_tools=not self.no_effort_with_tools)
        if unwanted and self.limit_field in text:
            other = "max_completion_tokens" if self.limit_field == "max_tokens" else "max_tokens"
            return replace(self, limit_field=other)
        if "stream_options" in text or "include_usage" in text:
            return replace(self, asks_for_usage=False)
        if "reasoning_content" in text:
            return replace(self, reasoning_content=not unwanted)
        if "thought_signature" in text:
            return replace(self, signs_calls=True)
        if "role 'user' after role 'tool'" in text:
            return replace(self, answers_after_tools=True)
        if "signature" in text or "thinking" in text:
            return replace(self, reasoning_details=False)
        return self


def _only_the_limit_is_too_large(text: str) -> bool:
    if sizes := re.search(r"context length is (\d{1,9}) .{0,99}\((\d{1,9}) in the messages", text):
        return int(sizes[2]) < int(sizes[1])
    return bool(re.search(r"max_(completion_)?tokens\W* (is too large|must be less than)", text))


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
