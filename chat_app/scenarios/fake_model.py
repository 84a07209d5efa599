"""A scripted model for tests. Each agent has its own script, so parallel specialists never mix lines."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Self

from chat_app.models.money import Rates, Usage
from chat_app.models.protocol import ErrorCode, Model, ModelError, Reply, Request, ToolCall
from chat_app.text.normalize import fold
from chat_app.workspace.definitions import Agent


@dataclass(frozen=True)
class Line:
    """One reply. Add lines to make one reply of them: `calls("a") + calls("b")`."""

    text: str = ""
    calls: tuple[tuple[str, str], ...] = ()
    """Each tool's name, with its arguments as a model would write them."""
    error: ModelError | None = None
    usage: Usage | None = None
    cut_off: bool = False
    when: str | None = None
    """Words that the agent's question must hold, to tell parallel consultations of one agent apart."""
    repeats: bool = False
    """Whether it is the reply to every later call too."""
    wait: Callable[[], Awaitable[object]] | None = None
    """Awaited after the text has streamed and before the reply ends, to hold a turn open."""

    def __add__(self, other: "Line") -> "Line":
        return replace(self, text=self.text + other.text, calls=self.calls + other.calls)

    def but(self, **changes: Any) -> "Line":
        """The same line with other fields: `says("Hi").but(usage=Usage(10, 2))`."""
        return replace(self, **changes)

    def __str__(self) -> str:
        parts = [f"says {self.text!r}"] if self.text else []
        parts += [f"calls {tool} with {arguments}" for tool, arguments in self.calls]
        parts += [f"fails with {self.error.code}"] if self.error else []
        return " and ".join(parts) or "says nothing"


def says(text: str) -> Line:
    return Line(text=text)


def calls(tool: str, raw: str | None = None, /, **arguments: Any) -> Line:
    """`raw` is sent as it is, in place of the arguments, so it need not be JSON."""
    return Line(calls=((tool, json.dumps(arguments, ensure_ascii=False) if raw is None else raw),))


def fails(code: ErrorCode = "provider_error", detail: str = "A scripted failure.", **options: Any) -> Line:
    return Line(error=ModelError(code, detail, **options))


class FakeModel:
    """Leaving its `with` block fails if it was called with no line left, or has lines that it never said.

    A script's name is an agent's id, or `ID.check` or `ID.summary` for that agent's other uses of a model.
    """

    def __init__(self, scripts: Mapping[str, Sequence[Line]] | None = None, /, **by_agent: Sequence[Line]):
        self.name = "scripted"
        self.simulated_as: str | None = "scripted"
        self.window: int | None = None
        self.prices: Rates | None = Rates(input=Decimal(3), output=Decimal(15))
        self.requests: list[Request] = []
        self.unexpected: list[Request] = []
        self._scripts = {name: list(lines) for name, lines in {**(scripts or {}), **by_agent}.items()}
        self.said: set[tuple[str, int]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None and (complaints := self.complaints()):
            raise AssertionError("\n".join(complaints))

    def for_agent(self, agent: Agent, name: str, build: Callable[[], Model]) -> Model:
        """For `DryRun.models`: every agent gets this model."""
        return self

    def rates(self, input_tokens: int) -> Rates | None:
        return self.prices

    def has_script(self, request: Request) -> bool:
        return script_name(request) in self._scripts

    async def reply(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        self.requests.append(replace(request, messages=tuple(request.messages)))
        serial = len(self.requests)
        line = self._next_line(request)
        for word in re.findall(r"\s*\S+|\s+", line.text):
            on_text(word)
        if line.wait:
            await line.wait()
        if line.error:
            raise line.error
        made = tuple(ToolCall(f"call_{serial}_{n}", *call) for n, call in enumerate(line.calls, 1))
        return Reply(line.text, made, line.usage, line.cut_off, source="scripted")

    def requests_of(self, agent: str) -> list[Request]:
        return [request for request in self.requests if request.agent == agent]

    def seen_by(self, agent: str) -> str:
        """All the text that was sent to this agent's model: instructions, tools, messages and results."""
        return text_of(self.requests_of(agent))

    def unused(self) -> list[tuple[str, int, Line]]:
        """Each line that was never said, after its script's name and its place there, from 0."""
        return [
            (name, place, line)
            for name, lines in self._scripts.items()
            for place, line in enumerate(lines)
            if (name, place) not in self.said
        ]

    def complaints(self) -> list[str]:
        return [_no_line(request) for request in self.unexpected] + [
            f'"{name}" never said line {place + 1} of its script: {line}.'
            for name, place, line in self.unused()
        ]

    def _next_line(self, request: Request) -> Line:
        name = script_name(request) if self.has_script(request) else request.agent
        question = next((fold(m.text) for m in reversed(request.messages) if m.role == "user"), "")
        for place, line in enumerate(self._scripts.get(name, ())):
            if (line.repeats or (name, place) not in self.said) and fold(line.when or "") in question:
                self.said.add((name, place))
                return line
        self.unexpected.append(self.requests[-1])
        raise ModelError("off_script", _no_line(request))


def text_of(requests: Sequence[Request]) -> str:
    parts: list[str] = []
    for request in requests:
        parts.append(request.instructions)
        parts += [f"{tool.name}: {tool.description}" for tool in request.tools]
        for message in request.messages:
            parts += [message.text, *(call.arguments for call in message.calls)]
    return "\n".join(dict.fromkeys(parts))


def script_name(request: Request) -> str:
    return request.agent if request.purpose == "answer" else f"{request.agent}.{request.purpose}"


def _no_line(request: Request) -> str:
    last = request.messages[-1].text[:300] if request.messages else ""
    return f'"{script_name(request)}" was called with no line left in its script. It had just read: {last}'
