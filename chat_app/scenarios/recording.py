"""A model's replies in one scenario, kept as JSON that reads well in a diff.

Each call holds what the model had just read, and names its prompt, which is written once. Nothing of
the provider's is kept but the words, the token counts and the prices: no address, header or call id.
"""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from chat_app.models.money import Rates, Usage
from chat_app.models.protocol import Model, Reply, Request, ToolCall
from chat_app.scenarios.fake_model import script_name
from chat_app.scenarios.scenario import Scenario

FOLDER = "recordings"


class BadRecording(Exception):
    pass


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Prompt(_StrictModel):
    instructions: list[str]
    tools: dict[str, Any] = {}

    @classmethod
    def of(cls, request: Request) -> "Prompt":
        tools = {t.name: {"description": t.description, "parameters": t.parameters} for t in request.tools}
        return cls(instructions=request.instructions.splitlines(), tools=json.loads(json.dumps(tools)))


class CallKey(_StrictModel):
    """What identifies a model call, whatever order the calls come in."""

    question: list[str]
    replies_since: int = 0
    read: list[Any] = []
    """The other messages that arrived since the model's last reply."""

    @classmethod
    def of(cls, request: Request) -> "CallKey":
        newest_first = request.messages[::-1]
        question = next((message for message in newest_first if message.role == "user"), None)
        since = takewhile(lambda message: message is not question, newest_first)
        fresh = list(takewhile(lambda message: message.role != "assistant", newest_first))[::-1]
        return cls(
            question=question.text.splitlines() if question else [],
            replies_since=sum(message.role == "assistant" for message in since),
            read=[{m.tool or m.role: _parsed_if_object(m.text)} for m in fresh if m is not question],
        )


class RecordedReply(_StrictModel):
    text: list[str] = []
    calls: list[dict[str, Any]] = []
    choices: list[str] = []
    cut_off: bool = False
    usage: Usage | None = None

    @classmethod
    def of(cls, reply: Reply) -> "RecordedReply":
        return cls(
            text=reply.text.split("\n") if reply.text else [],
            calls=[{c.name: c.arguments if c.parsed() is None else c.parsed()} for c in reply.calls],
            choices=reply.choices,
            cut_off=reply.cut_off,
            usage=reply.usage,
        )

    def as_reply(self, serial: int) -> Reply:
        calls = tuple(
            ToolCall(
                f"recorded_{serial}_{place}",
                name,
                arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False),
                cut_off=self.cut_off and isinstance(arguments, str),
            )
            for place, call in enumerate(self.calls)
            for name, arguments in call.items()
        )
        # A replay costs nothing, so the cost that the provider reported is dropped.
        usage = self.usage and replace(self.usage, reported_usd=None)
        text = "\n".join(self.text)
        return Reply(text, calls, usage, self.cut_off, choices=list(self.choices), source="recorded")


class Call(_StrictModel):
    turn: int
    agent: str
    purpose: str = "answer"
    prompt: str
    heard: CallKey
    said: RecordedReply


class ModelFacts(_StrictModel):
    priced_as: str
    window: int | None = None
    rates: Rates | None = None


class Recording(_StrictModel):
    format: Literal[1]
    now: datetime
    models: dict[str, dict[str, ModelFacts]] = {}
    """By agent, then by name."""
    prompts: dict[str, Prompt] = {}
    calls: list[Call] = []

    def note(self, agent: str, model: Model, input_tokens: int = 0) -> None:
        rates = model.rates(input_tokens)
        facts = ModelFacts(priced_as=model.simulated_as or model.name, window=model.window, rates=rates)
        self.models.setdefault(agent, {}).setdefault(model.name, facts)

    def add(self, turn: int, model: Model, request: Request, reply: Reply) -> None:
        self.note(request.agent, model, reply.usage.input_tokens if reply.usage else 0)
        call = Call(
            turn=turn,
            agent=request.agent,
            purpose=request.purpose,
            prompt=self._name_for(request),
            heard=CallKey.of(request),
            said=RecordedReply.of(reply),
        )
        self.calls.append(call)

    def save(self, path: Path) -> None:
        """Sorted, so that the file is the same whichever specialist finished first."""
        self.calls.sort(key=lambda call: (call.turn, call.agent, call.purpose, call.heard.question))
        self.prompts = dict(sorted(self.prompts.items()))
        self.models = dict(sorted(self.models.items()))
        path.parent.mkdir(parents=True, exist_ok=True)
        fresh = path.with_suffix(".tmp")
        fresh.write_bytes(self.model_dump_json(indent=2, exclude_defaults=True).encode() + b"\n")
        fresh.replace(path)

    def _name_for(self, request: Request) -> str:
        prompt = Prompt.of(request)
        name = stem = script_name(request)
        variant = 1
        while self.prompts.setdefault(name, prompt) != prompt:
            variant += 1
            name = f"{stem} ({variant})"
        return name


def recording_path(scenario: Scenario) -> Path:
    return scenario.file.parent / FOLDER / f"{scenario.file.stem}.json"


def load_recording(scenario: Scenario) -> Recording:
    path = recording_path(scenario)
    try:
        recording = Recording.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        if scenario.script:  # It may need no other lines.
            return Recording(format=1, now=datetime.now())
        raise BadRecording(f"There is no recording at {path}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("format",):
            raise BadRecording(f"{path} is not in format 1, the one that this version reads.") from None
        place = ".".join(map(str, problem["loc"]))
        raise BadRecording(f"{path} is damaged. {place}: {problem['msg']}.".replace(" : ", " ")) from None
    except (OSError, UnicodeDecodeError) as error:
        raise BadRecording(f"{path} cannot be read: {error}.") from None
    if any(call.prompt not in recording.prompts for call in recording.calls):
        raise BadRecording(f"{path} is damaged: a call names a prompt that it does not hold.")
    return recording


def _parsed_if_object(text: str) -> Any:
    with suppress(ValueError):
        if isinstance(value := json.loads(text), dict):
            return value
    return text
