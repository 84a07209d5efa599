"""A tool result too long for the window is cut, with a way to read on."""

import json
from typing import Any

from chat_app.engine.prompt import READ_MORE
from chat_app.engine.run import AgentRun
from chat_app.engine.transcript import Outcome, Transcript
from chat_app.text.tokens import estimate_tokens

_MOST_TOKENS = 16_000
_KEPT = 4


def window_of(run: AgentRun) -> int | None:
    return run.agent.limits.context_tokens or run.context.host.model(run.agent).window


def as_text(body: Any) -> str:
    return json.dumps(body, ensure_ascii=False)


def fit(run: AgentRun, body: dict[str, Any]) -> str:
    text = as_text(body)
    if estimate_tokens(text) <= _room(run):
        return text
    return cut(run.transcript, body, _room(run))


def cut(transcript: Transcript, body: dict[str, Any], tokens: int) -> str:
    kept = transcript.long_results
    name = str(max(map(int, kept), default=0) + 1)
    data = body.get("data", body)
    kept[name] = data if isinstance(data, str) else as_text(data)
    for old in list(kept)[:-_KEPT]:
        del kept[old]
    return as_text(_page(name, kept[name], 0, tokens))


def read_more(run: AgentRun, arguments: dict[str, Any]) -> Outcome:
    name, start = str(arguments.get("result")), arguments.get("start")
    if name not in run.transcript.long_results:
        return Outcome.failure("invalid_result", "That result is no longer kept.", "Call its tool again.")
    if type(start) is not int or start < 0:
        return Outcome.failure("invalid_start", "`start` must be a whole number, 0 or more.")
    # Smaller than the room, so that the page's own wrapping does not get it cut again.
    return Outcome(_page(name, run.transcript.long_results[name], start, _room(run) * 2 // 3))


def _room(run: AgentRun) -> int:
    return max(200, min(_MOST_TOKENS, (window_of(run) or 4 * _MOST_TOKENS) // 4))


def _page(name: str, whole: str, start: int, tokens: int) -> dict[str, Any]:
    end = min(len(whole), start + tokens * len(whole) // max(1, estimate_tokens(as_text(whole))))
    page: dict[str, Any] = {"data": whole[start:end]}
    if end < len(whole):
        page["cut"] = f"Characters {start} to {end} of {len(whole)}."
        page["read_on"] = {"tool": READ_MORE.name, "result": name, "start": end}
    return page
