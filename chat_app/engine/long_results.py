"""Cuts a tool result that is too long for the context window, and keeps the rest for `read_more`."""

import json
from typing import Any

from chat_app.engine.run import AgentRun
from chat_app.engine.transcript import Transcript
from chat_app.text.tokens import estimate_tokens
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.names import READ_MORE

_MOST_TOKENS = 16_000
_RESULTS_KEPT = 4


def as_text(body: Any) -> str:
    return json.dumps(body, ensure_ascii=False)


def fit(run: AgentRun, body: dict[str, Any]) -> str:
    """A result as JSON, cut to its first page if it is too long."""
    text = as_text(body)
    if estimate_tokens(text) <= _token_limit(run):
        return text
    return cut(run.transcript, body, _token_limit(run))


def cut(transcript: Transcript, body: dict[str, Any], tokens: int) -> str:
    kept = transcript.long_results
    name = str(max(map(int, kept), default=0) + 1)
    data = body.get("data", body)
    kept[name] = data if isinstance(data, str) else as_text(data)
    for old in list(kept)[:-_RESULTS_KEPT]:
        del kept[old]
    return as_text(_page(name, kept[name], 0, tokens))


def read_more(run: AgentRun, name: str, start: object) -> dict[str, Any]:
    if name not in run.transcript.long_results:
        raise ToolError("That result is no longer kept.", "invalid_result", "Call its tool again.")
    if type(start) is not int or start < 0:
        raise ToolError("`start` must be a whole number, 0 or more.", "invalid_start")
    # Below the limit, so that the JSON around the page does not get it cut again.
    return _page(name, run.transcript.long_results[name], start, _token_limit(run) * 2 // 3)


def _token_limit(run: AgentRun) -> int:
    return max(200, min(_MOST_TOKENS, (run.window or 4 * _MOST_TOKENS) // 4))


def _page(name: str, whole: str, start: int, tokens: int) -> dict[str, Any]:
    end = min(len(whole), start + tokens * len(whole) // max(1, estimate_tokens(as_text(whole))))
    page: dict[str, Any] = {"data": whole[start:end]}
    if end < len(whole):
        page["cut"] = f"Characters {start} to {end} of {len(whole)}."
        page["read_on"] = {"tool": READ_MORE, "result": name, "start": end}
    return page
