"""The messages of a request, read back as exchanges. The stand-in keeps no memory of its own."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_letters, digits
from typing import Any

from chat_app.abilities.knowledge.blocks import tidy
from chat_app.engine.transcript import NOTE
from chat_app.models.protocol import Message, ToolCall

MAX_CHARACTERS = 2000
"""Only the start and end of a longer message are read."""
_TO_HALF_WIDTH = {ord(char) + 0xFEE0: char for char in ascii_letters + digits + "-#@."}
"""Chinese keyboards give these at full width, which no tool's identifiers have."""
_ATTACHED = re.compile(r"\n\n\(Attached files: (.*)\)$")


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Result(Call):
    data: Any = None
    code: str | None = None
    """The error's code, if the call failed."""
    problem: str = ""
    edits: Sequence[Call] = ()
    """The cards under this call that the person edited, as they then stood."""

    def get(self, key: str, default: Any = None) -> Any:
        return self.data.get(key, default) if isinstance(self.data, dict) else default


@dataclass
class Exchange:
    written: str
    """Exactly as it was sent, which a form's message must be."""
    attachments: list[str] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    answer: str = ""
    corrected: bool = False
    """A guardrail refused the answer and asked for another."""

    @cached_property
    def text(self) -> str:
        return plain(self.written)

    def results_of(self, tool: str) -> list[Result]:
        return [result for result in self.results if result.tool == tool]


def read_exchanges(messages: Sequence[Message]) -> list[Exchange]:
    exchanges: list[Exchange] = []
    calls: dict[str, ToolCall] = {}
    noted = False
    for message in messages:
        if message.role == "user":
            noted = message.text.startswith(NOTE)
            if not noted:
                exchanges.append(_new_exchange(message.text))
        elif not exchanges or noted:
            continue
        elif message.role == "assistant":
            calls |= {call.id: call for call in message.calls}
            exchanges[-1].answer = message.text
        elif call := calls.get(message.call_id):
            exchanges[-1].results.append(_result(call, message.text))
    if exchanges:
        exchanges[-1].corrected = noted
    return exchanges or [Exchange("")]


def plain(text: str) -> str:
    """On one line, and no longer than is read."""
    text = tidy(text).translate(_TO_HALF_WIDTH)
    if len(text) > MAX_CHARACTERS:
        text = f"{text[: MAX_CHARACTERS // 2]} … {text[3 - MAX_CHARACTERS // 2 :]}"
    return text


def _new_exchange(text: str) -> Exchange:
    attached = _ATTACHED.search(text)
    return Exchange(text[: attached.start()], attached[1].split(", ")) if attached else Exchange(text)


def _result(call: ToolCall, text: str) -> Result:
    body = json.loads(text)
    error = body.get("error") or {}
    edits = [Call(each["tool"], each["arguments"]) for each in body.get("edited", ())]
    arguments = next((each.arguments for each in edits if each.tool == call.name), call.parsed() or {})
    return Result(call.name, arguments, body.get("data"), error.get("code"), error.get("message", ""), edits)
