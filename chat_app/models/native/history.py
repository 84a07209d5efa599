"""Converts our messages to pydantic-ai's, and builds a reply's `echo`: what the provider needs sent back.

An echo holds a reply's parts without their text and arguments: those come from the message, which a
guardrail may have changed since.
"""

import base64
import hashlib
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai import messages as ai

from chat_app.models.protocol import Message, Request

_PARTS = TypeAdapter(list[ai.ModelResponsePart])


class History:
    def __init__(self, request: Request, provider: str) -> None:
        self.messages: list[ai.ModelMessage] = []
        self._provider = provider
        self._prefix = hashlib.sha256(ascii((request.instructions, list(request.tools))).encode())
        request_parts: list[ai.ModelRequestPart] = []
        if request.instructions:
            request_parts.append(ai.SystemPromptPart(request.instructions))
        for message in request.messages:
            if message.role == "assistant":
                self.messages += [ai.ModelRequest(request_parts)] if request_parts else []
                self.messages.append(self._response(message))
                request_parts = []
            else:
                request_parts.append(_request_part(message))
            self._prefix.update(ascii(replace(message, echo=None)).encode())
        self.messages.append(ai.ModelRequest(request_parts))

    def echo(self, response: ai.ModelResponse) -> dict[str, Any]:
        parts: list[ai.ModelResponsePart] = []
        for part in response.parts:
            if isinstance(part, ai.TextPart):
                parts.append(replace(part, content=""))
            elif isinstance(part, ai.ToolCallPart):
                parts.append(replace(part, args=None))
            elif isinstance(part, ai.ThinkingPart):
                parts.append(part)
        return {
            "parts": _PARTS.dump_python(parts, mode="json", exclude_none=True),
            "lengths": [len(part.content) for part in response.parts if isinstance(part, ai.TextPart)],
            "prefix": self._prefix.hexdigest(),
        }

    def _response(self, message: Message) -> ai.ModelResponse:
        echo = message.echo or {}
        echoed = _PARTS.validate_python(echo.get("parts", []))
        if self._provider == "anthropic":
            # Claude refuses thinking once anything before it has changed, earlier thinking included.
            if echo.get("prefix") != self._prefix.hexdigest():
                echoed = [part for part in echoed if not isinstance(part, ai.ThinkingPart)]
            elif any(isinstance(part, ai.ThinkingPart) for part in echoed):
                self._prefix.update(b"thinking")
        texts, calls = _split_text(message.text, echo.get("lengths", [])), list(message.calls)
        parts: list[ai.ModelResponsePart] = []
        for part in echoed:
            if isinstance(part, ai.ThinkingPart):
                parts.append(part)
            elif isinstance(part, ai.TextPart):
                if text := texts.pop(0):
                    parts.append(replace(part, content=text))
            elif isinstance(part, ai.ToolCallPart) and calls:
                call = calls.pop(0)
                fields: dict[str, Any] = {"tool_name": call.name, "args": call.arguments}
                parts.append(replace(part, tool_call_id=call.id, **fields))
        parts += [ai.TextPart(text) for text in texts if text]
        parts += [ai.ToolCallPart(call.name, call.arguments, call.id) for call in calls]
        return ai.ModelResponse(parts, provider_name=self._provider if echo else None)


def _split_text(text: str, lengths: list[int]) -> list[str]:
    """Splits the text into its original parts. If it has changed, the last part gets all of it."""
    if sum(lengths) != len(text):
        return [*[""] * (len(lengths) - 1), text]
    pieces = []
    for length in lengths:
        pieces.append(text[:length])
        text = text[length:]
    return pieces


def _request_part(message: Message) -> ai.ModelRequestPart:
    images = [ai.BinaryContent(base64.b64decode(i.base64), media_type=i.media_type) for i in message.images]
    content: Any = [*filter(None, [message.text]), *images] if images else message.text
    if message.role == "tool":
        return ai.ToolReturnPart(message.tool, content, message.call_id)
    return ai.UserPromptPart(content)
