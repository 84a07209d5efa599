"""OpenAI's Chat Completions protocol: what a client may send, and a turn in the shape that it expects."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from chat_app.desk.errors import Refused
from chat_app.engine.runner import Incoming
from chat_app.engine.turn import Turn
from chat_app.models.protocol import Message
from chat_app.text.catalogue import t
from chat_app.views.citations import citation_spans, source_label
from chat_app.views.reader import Reader

MESSAGES_LIMIT = 1000
_TEXT_PARTS = ("text", "refusal")
_LEFT_OUT = "[An attachment that could not be passed on.]"


class Part(BaseModel):
    type: str
    text: str | None = None


class ClientMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | Annotated[list[Part], Field(fail_fast=True)] | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        return "\n".join(part.text or "" if part.type in _TEXT_PARTS else _LEFT_OUT for part in self.content)

    def require_text(self) -> None:
        for part in self.content if isinstance(self.content, list) else ():
            if part.type not in _TEXT_PARTS:
                raise Refused("invalid", "api.text_only", kind=part.type)


class StreamOptions(BaseModel):
    include_usage: bool = False


class FrontdeskOptions(BaseModel, extra="forbid"):
    thread: str | None = None
    agent: str | None = None


class Completion(BaseModel):
    """Other fields are ignored: the workspace, not the client, sets the tools and the sampling."""

    model: str
    messages: list[ClientMessage] = Field(min_length=1, max_length=MESSAGES_LIMIT, fail_fast=True)
    stream: bool | None = False
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = 1
    frontdesk: FrontdeskOptions = FrontdeskOptions()

    def incoming(self) -> Incoming:
        """Only what the person and the assistant said: a client cannot supply instructions or results."""
        *earlier, last = [m for m in self.messages if m.role not in ("system", "developer")] or self.messages
        if last.role != "user":
            raise Refused("invalid", "api.last_is_not_user")
        last.require_text()  # Not the earlier ones: clients send a refused message again as history.
        if self.frontdesk.thread:
            return Incoming(last.text)
        history = [
            Message(m.role, m.text) for m in earlier if (m.role == "user" or m.role == "assistant") and m.text
        ]
        return Incoming(last.text, earlier=history)


def content_of(turn: Turn) -> str:
    # Only a client that sets `frontdesk.thread` gets past a conversation's first turn. Others need telling.
    if turn.status == "handed_off" and turn.number == 1:
        return f"{turn.answer}\n\n{t('api.handed_off', turn.language, thread=turn.thread)}"
    if not turn.approvals:
        return turn.answer
    cards = (f"- {card.preview or card.tool} ({card.id})" for card in turn.approvals)
    return "\n".join([turn.answer, "", t("api.waiting", turn.language), *cards])


def annotations_of(turn: Turn) -> dict[str, Any]:
    """The sources that have a public page, as OpenAI gives those of a web search. Indexes are in `answer`."""
    if not any(source.link for source in turn.sources):
        return {}
    spans = citation_spans(turn.answer, turn)
    spans = spans or [(0, len(turn.answer), number) for number in range(1, len(turn.sources) + 1)]
    reader = Reader(turn.language)
    cited = [
        {"start_index": start, "end_index": end, "url": source.link, "title": source_label(source, reader)}
        for start, end, number in spans
        if (source := turn.sources[number - 1]).link
    ]
    return {"annotations": [{"type": "url_citation", "url_citation": each} for each in cited]}


def finish_reason(turn: Turn) -> str:
    if turn.status == "blocked":
        return "content_filter"
    return "length" if turn.error and turn.error.code in ("budget_exhausted", "cut_off") else "stop"


def failure_status(turn: Turn) -> int | None:
    """The HTTP status of a turn that has no answer to give."""
    if turn.error is None or turn.status == "cancelled" or finish_reason(turn) != "stop":
        return None
    statuses = {"spending_cap": 429, "context_overflow": 400, "internal": 500, "not_saved": 503}
    return statuses.get(turn.error.code, 502)


def usage_of(turn: Turn) -> dict[str, Any] | None:
    if turn.sight != "details":
        return None
    totals = turn.totals
    return {
        "prompt_tokens": totals.input_tokens,
        "completion_tokens": totals.output_tokens,
        "total_tokens": totals.input_tokens + totals.output_tokens,
        "prompt_tokens_details": {"cached_tokens": totals.cached_tokens},
    }


def _envelope(turn: Turn, kind: str) -> dict[str, Any]:
    return {
        "id": f"chatcmpl-{turn.id}",
        "object": kind,
        "created": int(turn.started_at),
        "model": turn.workspace,
    }


def completion(turn: Turn) -> dict[str, Any]:
    message = {"role": "assistant", "content": content_of(turn), "refusal": None, **annotations_of(turn)}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason(turn), "logprobs": None}
    return _envelope(turn, "chat.completion") | {
        "choices": [choice],
        "usage": usage_of(turn),
        "frontdesk": turn.to_json(),
    }


def chunk(turn: Turn, delta: dict[str, Any] | None, finish: str | None = None, **more: Any) -> dict[str, Any]:
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
    return _envelope(turn, "chat.completion.chunk") | {"choices": choices} | more


def error(status: int, message: str, code: str | None, param: str | None = None) -> dict[str, Any]:
    kinds = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
    kind = kinds.get(status, "server_error" if status >= 500 else "invalid_request_error")
    return {"error": {"message": message, "type": kind, "param": param, "code": code}}


def turn_error(turn: Turn, status: int) -> dict[str, Any]:
    return error(status, turn.answer, turn.error.code if turn.error else None) | {"frontdesk": turn.to_json()}
