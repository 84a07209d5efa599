"""A model's replies and outside systems' results in one scenario, kept as JSON that reads well in a diff.

Each call holds what the model had just read, and names its prompt, which is written once. Nothing of
the provider's is kept but the words, the token counts and the prices: no address, header or call id.
"""

import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from chat_app.engine.recorder import Changes, OutsideResult, ServerTools
from chat_app.engine.specialist import Answer
from chat_app.models.money import Rates, Usage
from chat_app.models.protocol import FormRequest, Model, Reply, Request, ToolCall
from chat_app.scenarios.fake_model import script_name
from chat_app.scenarios.recorded_searches import Search
from chat_app.scenarios.recording_keys import CallKey, Prompt
from chat_app.scenarios.recording_upgrade import from_format_1
from chat_app.scenarios.scenario import Scenario

FOLDER = "recordings"


class BadRecording(Exception):
    pass


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class RecordedReply(_StrictModel):
    text: list[str] = []
    calls: list[dict[str, Any]] = []
    choices: list[str] = []
    form: FormRequest | None = None
    needs_real_model: bool = False
    refused: bool = False
    cut_off: bool = False
    usage: Usage | None = None

    @classmethod
    def of(cls, reply: Reply) -> "RecordedReply":
        return cls(
            text=reply.text.split("\n") if reply.text else [],
            calls=[{c.name: c.arguments if c.parsed() is None else c.parsed()} for c in reply.calls],
            choices=reply.choices,
            form=reply.form,
            needs_real_model=reply.needs_real_model,
            refused=reply.refused,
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
        reply = Reply(text, calls, usage, self.cut_off, choices=list(self.choices), source="recorded")
        return replace(reply, form=self.form, needs_real_model=self.needs_real_model, refused=self.refused)


class Call(_StrictModel):
    turn: int
    agent: str
    purpose: str = "answer"
    prompt: str
    heard: CallKey
    said: RecordedReply

    def is_replaced_by(self, later: "Call") -> bool:
        """Whether its reply was cut off and then asked for again, which a replay does not do."""
        same = ("turn", "agent", "purpose", "heard")
        return self.said.cut_off and all(getattr(self, name) == getattr(later, name) for name in same)


class OutsideCall(_StrictModel):
    turn: int
    person: str
    """Their name. The same arguments may give each person their own data."""
    agent: str
    tool: str
    arguments: Any
    settings: dict[str, Any] = {}

    def order(self) -> tuple[int, str, str, str]:
        return self.turn, self.agent, self.tool, json.dumps(self.arguments)


class ToolResult(OutsideCall):
    gave: OutsideResult


class RemoteAnswer(OutsideCall):
    gave: Answer
    state: Changes = Changes()


class ModelFacts(_StrictModel):
    priced_as: str
    window: int | None = None
    rates: Rates | None = None


class Recording(_StrictModel):
    format: Literal[2]
    now: datetime
    models: dict[str, dict[str, ModelFacts]] = {}
    """By agent, then by name."""
    prompts: dict[str, Prompt] = {}
    calls: list[Call] = []
    searches: list[Search] = []
    results: list[ToolResult] = []
    answers: list[RemoteAnswer] = []
    servers: dict[str, ServerTools] | None = {}
    """By name, each MCP server's tools. None from format 1, whose replay asks the servers themselves."""

    def note(self, agent: str, model: Model, input_tokens: int = 0) -> None:
        rates = model.rates(input_tokens)
        facts = ModelFacts(priced_as=model.simulated_as or model.name, window=model.window, rates=rates)
        self.models.setdefault(agent, {}).setdefault(model.name, facts)

    def add(self, turn: int, model: Model, request: Request, prompt: Prompt, reply: Reply) -> None:
        self.note(request.agent, model, reply.usage.input_tokens if reply.usage else 0)
        call = Call(
            turn=turn,
            agent=request.agent,
            purpose=request.purpose,
            prompt=self._name_for(request, prompt),
            heard=CallKey.of(request, prompt),
            said=RecordedReply.of(reply),
        )
        self.calls = [*(each for each in self.calls if not each.is_replaced_by(call)), call]

    def save(self, path: Path) -> None:
        """Sorted, so that the file is the same whichever specialist finished first."""
        self.calls.sort(key=lambda call: (call.turn, call.agent, call.purpose, call.heard.question))
        self.searches.sort(key=lambda search: (search.turn, search.agent, search.query))
        self.results.sort(key=OutsideCall.order)
        self.answers.sort(key=OutsideCall.order)
        self.servers = self.servers and dict(sorted(self.servers.items()))
        self.prompts = dict(sorted(self.prompts.items()))
        self.models = dict(sorted(self.models.items()))
        path.parent.mkdir(parents=True, exist_ok=True)
        fresh = path.with_suffix(".tmp")
        fresh.write_bytes(self.model_dump_json(indent=2, exclude_defaults=True).encode() + b"\n")
        fresh.replace(path)

    def _name_for(self, request: Request, prompt: Prompt) -> str:
        name = stem = script_name(request)
        variant = 1
        while self.prompts.setdefault(name, prompt) != prompt:
            variant += 1
            name = f"{stem} ({variant})"
        return name


def recording_path(scenario_file: Path) -> Path:
    return scenario_file.parent / FOLDER / f"{scenario_file.stem}.json"


def load_recording(scenario: Scenario) -> Recording:
    path = recording_path(scenario.file)
    try:
        stored = json.loads(path.read_text(encoding="utf-8-sig"))
        recording = Recording.model_validate(from_format_1(stored) if stored["format"] == 1 else stored)
    except FileNotFoundError:
        if scenario.script:  # It may need no other lines.
            return Recording(format=2, now=datetime.now())
        raise BadRecording(f"There is no recording at {path}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["loc"] == ("format",):
            raise BadRecording(f"{path} was made by a newer Frontdesk. Upgrade this one.") from None
        place = ".".join(map(str, problem["loc"]))
        raise BadRecording(f"{path} is damaged. {place}: {problem['msg']}.".replace(" : ", " ")) from None
    except (OSError, UnicodeDecodeError) as error:
        raise BadRecording(f"{path} cannot be read: {error}.") from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise BadRecording(f"{path} is damaged. {type(error).__name__}: {error}.") from None
    if any(call.prompt not in recording.prompts for call in recording.calls):
        raise BadRecording(f"{path} is damaged: a call names a prompt that it does not hold.")
    return recording
