"""Each agent's message history, and the stored checkpoint from which any process can continue a thread."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from chat_app.engine.citations import rewrite_marks
from chat_app.engine.steps import Source
from chat_app.models.protocol import Message, ToolCall

NOTE = "[Frontdesk] "
"""Opens a user message that the engine wrote: a summary, a correction or an operator's reply."""
NO_RETRY = "It may or may not have happened. Do not try it again: tell the person to have it checked."


def note(text: str) -> Message:
    return Message("user", NOTE + text)


def not_a_note(text: str) -> str:
    """Removes the NOTE prefix, so that a person's text cannot pose as the engine's."""
    return text.replace(NOTE, NOTE.strip("[] ") + " ")


def values_as_said(values: dict[str, Any]) -> str:
    """What a person typed on a card, for guardrails that compare figures with their words."""
    return "\n".join(f"{name}: {value}" for name, value in values.items() if value is not None)


@dataclass(slots=True)
class CallResult:
    """How a call ended. Its sources are numbered only when it is read, so that timing cannot reorder them."""

    data: Any = None
    error: dict[str, str] | None = None
    kind: Literal["result", "passages", "answer"] = "result"
    sources: list[Source] = field(default_factory=list)

    @staticmethod
    def failure(code: str, message: str, hint: str | None = None) -> "CallResult":
        return CallResult(error={"code": code, "message": message} | ({"hint": hint} if hint else {}))


@dataclass(slots=True)
class PendingCall:
    """A call in the model's last reply, until all of that reply's results are returned."""

    call: ToolCall
    step_id: str
    arguments: dict[str, Any] | None = None
    """As the guardrails left them: what an approval covers."""
    outcome: CallResult | None = None
    system: str = ""
    """The tool's, from the time that `arguments` is set."""

    def as_write(self) -> "Write":
        return Write(self.step_id, self.call.name, self.arguments or {}, self.system)


@dataclass(frozen=True, slots=True)
class Write:
    """A writing call, with its arguments as the tool gets them: its step may show them masked."""

    step_id: str
    tool: str
    arguments: dict[str, Any]
    system: str = ""


def _label(number: int, source: Source) -> dict[str, str]:
    """Where a passage stands: its headings and folders tell which plan or country it is about."""
    return {
        "cite": f"[{number}]",
        **({"title": source.title} if source.title else {}),
        "document": source.document,
        "section": " › ".join(source.path) or source.section,
        **({"note": "Read from a scan by OCR: characters may be wrong."} if source.ocr else {}),
    }


@dataclass(slots=True)
class Transcript:
    messages: list[Message] = field(default_factory=list)
    pending: list[PendingCall] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    """In these messages, [n] is `sources[n - 1]`."""
    latest: list[int] = field(default_factory=list)
    """The numbers of the sources in the last result that had any."""
    result_steps: list[str] = field(default_factory=list)
    """The step behind each tool message."""
    succeeded: list[str] = field(default_factory=list)
    """Names of the tools that have succeeded, for `after`."""
    long_results: dict[str, str] = field(default_factory=dict)
    """The full text of results that were cut, for `read_more`."""
    density: float = 1.0
    """The provider's last token count divided by our estimate."""
    thinks: bool = False
    """Its model has been seen to think, so its replies need room for that."""
    news: list[str] = field(default_factory=list)
    """Events to report with the next question or result: providers allow no message before a result."""
    remote_state: dict[str, str] = field(default_factory=dict)
    """What a remote specialist needs to go on from its last answer."""
    # The fields below are reset with each question.
    decisions: int = 0
    """Passes through the loop that called the model."""
    failures: dict[str, str] = field(default_factory=dict)
    """The error code of each call that failed, by its name and arguments."""
    retrieved: bool = False
    cited_below: list[Source] = field(default_factory=list)
    """What the specialists that it consulted have cited."""

    def begin(self, question: Message) -> None:
        if self.news:
            self.messages += [note("\n".join(self.news)), Message("assistant", "Noted.")]
            self.news = []
        self.messages.append(question)
        self.decisions, self.failures, self.retrieved, self.cited_below = 0, {}, False, []

    def number(self, source: Source) -> int:
        if source not in self.sources:
            self.sources.append(source)
        return self.sources.index(source) + 1

    def read(self, outcome: CallResult) -> dict[str, Any]:
        """What the model is told of a result, with its sources under this transcript's numbers."""
        if outcome.error:
            return {"error": outcome.error}
        if outcome.kind == "result":
            return {"data": outcome.data}
        self.retrieved |= bool(outcome.sources)
        numbers = [self.number(source) for source in outcome.sources]
        self.latest = numbers or self.latest
        labels = list(map(_label, numbers, outcome.sources))
        if outcome.kind == "passages":
            found = zip(labels, outcome.sources, strict=True)
            return {"data": {"passages": [label | {"text": source.quote} for label, source in found]}}
        if not numbers:
            return {"data": {"answer": outcome.data}}
        self.cited_below += outcome.sources
        answer = rewrite_marks(outcome.data, outcome.sources, dict(enumerate(numbers, 1)).get)
        return {"data": {"answer": answer, "sources": labels}}

    def answer_call(self, pending: PendingCall, text: str) -> None:
        self.messages.append(Message("tool", text, call_id=pending.call.id, tool=pending.call.name))
        self.result_steps.append(pending.step_id)

    def said(self) -> list[str]:
        """The questions, and the values that the person typed on cards."""
        said = []
        for message in self.messages:
            if message.role == "user" and not message.text.startswith(NOTE):
                said.append(message.text)
            elif message.role == "tool" and '"edited"' in message.text:
                said += [
                    values_as_said(each["changed"]) for each in json.loads(message.text).get("edited", ())
                ]
        return said

    def results(self) -> dict[str, Any]:
        texts = (message.text for message in self.messages if message.role == "tool")
        bodies = zip(self.result_steps, map(json.loads, texts), strict=True)
        return {step_id: body.get("data", body.get("error")) for step_id, body in bodies}


@dataclass(slots=True)
class Checkpoint:
    format: Literal[1] = 1
    transcripts: dict[str, Transcript] = field(default_factory=dict)
    """The entry agent's and each continuing specialist's, by path; a paused consultation's, by step id."""
    state: dict[str, Any] = field(default_factory=dict)
    secret_names: list[str] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    """Those of the latest turn."""
    awaiting: dict[str, list[Write]] = field(default_factory=dict)
    """By parked turn, the calls that wait for a decision."""
    shows_forms: bool = False
    """Whether the client that sent the latest message can show a form."""
    remote_questions: dict[str, str] = field(default_factory=dict)
    """By step id, the latest turn's questions to remote specialists that may act."""
    chain: list[str] = field(default_factory=list)
    """`Incoming.chain` of the latest message."""

    def transcript(self, key: str) -> Transcript:
        return self.transcripts.setdefault(key, Transcript())
