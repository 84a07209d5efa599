"""Assembles Chat Completions chunks into a Reply. Any field may be missing or of the wrong type."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from chat_app.models.money import Usage
from chat_app.models.protocol import ModelError, Reply
from chat_app.models.wire.errors import cut_stream, finish_error, stream_error
from chat_app.models.wire.events import DONE, Event, object_at, objects_at, text_at
from chat_app.models.wire.output import VisibleText, finalize_calls, fix_surrogates
from chat_app.models.wire.usage import openai_usage
from chat_app.text.tokens import estimate_tokens


@dataclass(slots=True)
class _PartialCall:
    index: Any
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Event | None = None

    def is_complete(self) -> bool:
        try:
            return isinstance(json.loads("".join(self.arguments)), dict)
        except (ValueError, RecursionError):
            return False


def _only_text(event: Event) -> str:
    """The event's text, or nothing if it carries anything else that is read."""
    match event:
        case {"choices": [{"delta": {"content": str(text)} as delta} as choice]} if len(delta) == 1:
            has_more = event.get("usage") or "x_groq" in event or "error" in event or "error" in choice
            return "" if has_more or choice.get("finish_reason") else text
    return ""


class ReplyReader:
    def __init__(self, on_text: Callable[[str], None], *, always_echo: bool = False) -> None:
        """`always_echo` is for a server that wants the reasoning of answers back, and not only of calls."""
        self.finish = ""
        self._always_echo = always_echo
        self._done = False
        self._started = False
        self._refused = False
        self._text = VisibleText(on_text)
        self._calls: list[_PartialCall] = []
        self._usage: Usage | None = None
        self._reasoning_content: list[str] | None = None
        self._reasoning_details: list[Event] = []

    def read_all(self, events: Sequence[Event]) -> None:
        for event in events:
            if text := _only_text(event):  # Most events, which need none of the other checks.
                self._started = True
                self._text.add(text)
            else:
                self.read(event)

    def read(self, event: Event) -> None:
        if event is DONE:
            self._done = True
            return
        if "usage" in event or "x_groq" in event:
            usage = object_at(event, "usage") or object_at(object_at(event, "x_groq"), "usage")
            self._usage = (openai_usage(usage) if usage else None) or self._usage
        if error := event.get("error") or (event.get("object") == "error" and event):
            raise stream_error(error)
        for choice in objects_at(event, "choices")[:1]:
            if error := choice.get("error"):
                raise stream_error(error)
            self._started = True
            self._done |= "message" in choice and "delta" not in choice  # Not streamed, so it is whole.
            self._read_delta(object_at(choice, "delta") or object_at(choice, "message"))
            self.finish = text_at(choice, "finish_reason") or self.finish
            # OpenRouter reports some of Gemini's failures as "stop".
            if finish_error(native := text_at(choice, "native_finish_reason")):
                self.finish = native

    def _read_delta(self, delta: Event) -> None:
        content = delta.get("content") or delta.get("refusal")
        self._refused |= bool(delta.get("refusal"))
        if isinstance(content, str):
            self._text.add(content)
        for part in objects_at(delta, "content"):  # Mistral
            self._text.add(text_at(part, "text"))
            self._text.think("".join(text_at(p, "text") for p in objects_at(part, "thinking")))
        if isinstance(thought := delta.get("reasoning_content"), str):
            self._reasoning_content = self._reasoning_content or []
            self._reasoning_content.append(thought)
        self._text.think(text_at(delta, "reasoning_content") or text_at(delta, "reasoning"))
        for detail in objects_at(delta, "reasoning_details"):
            self._read_detail(detail)
        for fragment in objects_at(delta, "tool_calls"):
            self._read_call(fragment)

    def _read_detail(self, detail: Event) -> None:
        """OpenRouter streams a block of reasoning in pieces, and its signature fits only the whole."""
        last = self._reasoning_details[-1] if self._reasoning_details else {}
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(text_at(detail, "type"))
        if key and all(last.get(same) == detail.get(same) for same in ("type", "index")):
            whole = text_at(last, key) + text_at(detail, key)
            last.update({name: value for name, value in detail.items() if value}, **{key: whole})
        else:
            self._reasoning_details.append(detail)

    def _read_call(self, fragment: Event) -> None:
        function = object_at(fragment, "function")
        call_id, name, arguments = (
            text_at(fragment, "id"),
            text_at(function, "name"),
            function.get("arguments"),
        )
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments)
        call = self._call_continued_by(fragment.get("index"), call_id, name, arguments)
        if call is None:
            if not (call_id or name or arguments):
                return
            self._calls.append(call := _PartialCall(fragment.get("index")))
        call.id = call.id or call_id
        call.name = name if name.startswith(call.name) else call.name + name
        call.arguments.append(arguments)
        call.extra = object_at(fragment, "extra_content") or call.extra

    def _call_continued_by(self, index: Any, call_id: str, name: str, arguments: str) -> _PartialCall | None:
        """The call that a fragment continues, if any. Indexes and ids may be missing or repeated."""
        candidates = [call for call in self._calls if index is None or call.index == index]
        if not candidates:
            return None
        call = next((call for call in reversed(candidates) if call_id and call.id == call_id), candidates[-1])
        if not (name and call.name):
            return call
        if call_id and call.id and call_id != call.id:
            return None
        if index is None and name != call.name:
            return None
        starts_afresh = name != call.name or arguments.lstrip().startswith("{")
        if not (starts_afresh and call.is_complete()):
            return call
        if call_id and (call.id, call.name, "".join(call.arguments)) == (call_id, name, arguments):
            call.arguments.clear()  # The server repeated the whole call: it must not run twice.
            return call
        return None

    def reply(self) -> Reply:
        """The reply, once the stream has ended."""
        if not self._started and self._done:
            raise ModelError("provider_error", "The provider's stream held no reply.", retryable=True)
        if not (self.finish or self._done):
            raise cut_stream()
        if error := finish_error(self.finish):
            raise error
        self._text.finish()
        reply = self._so_far(cut_off=self.finish in ("length", "model_length", "max_tokens"))
        reply.echo = self._echo()
        return reply

    def partial(self) -> Reply | None:
        return self._so_far(cut_off=True) if self._started or self._usage else None

    def _so_far(self, *, cut_off: bool) -> Reply:
        calls = finalize_calls([(c.id, c.name, "".join(c.arguments)) for c in self._calls], cut_off=cut_off)
        reply = Reply(self._text.text, calls, self._usage, cut_off, self._text.reasoning)
        reply.finish_reason, reply.refused = self.finish, self._refused
        return reply

    def _echo(self) -> dict[str, Any] | None:
        """The reasoning to send back. Most servers need it only with the tool calls that it led to."""
        if not (self._calls or self._always_echo):
            return None
        fields: dict[str, Any] = {}
        if self._reasoning_content is not None:
            fields["reasoning_content"] = "".join(self._reasoning_content)
        if self._reasoning_details:
            fields["reasoning_details"] = self._reasoning_details
        extras, thinking = [call.extra for call in self._calls], self._text.reasoning
        echo: dict[str, Any] = {"fields": fields, "extras": extras}
        if thinking and self._calls and not fields:
            echo |= {"thinking": thinking, "tokens": estimate_tokens(thinking)}
        elif not (fields or any(extras)):
            return None
        elif self._always_echo:
            echo["tokens"] = estimate_tokens(thinking)
        return dict(json.loads(fix_surrogates(json.dumps(echo, ensure_ascii=False))))
