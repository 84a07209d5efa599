"""The `new_source` expectation: an answer no longer rests only on what a wrong one rested on.

Sources are named by digests, since a tool's result may hold personal details.
"""

import json
from hashlib import sha256

from chat_app.engine.steps import ToolStep, find_steps
from chat_app.engine.turn import Turn
from chat_app.scenarios.call_checks import Found, departure
from chat_app.scenarios.observed_turn import ObservedTurn
from chat_app.scenarios.phrases import phrase
from chat_app.scenarios.scenario import Expectation
from chat_app.workspace.workspace import Workspace


def source_digests(turn: Turn, workspace: Workspace) -> list[str]:
    """One for each passage that it cited, and each result of a tool of the workspace."""
    sources: list[tuple[str, object]] = [(each.document, each.quote) for each in turn.sources]
    sources += [
        (call.name, [call.output, call.says])
        for call in find_steps(turn.steps, ToolStep)
        if call.name in workspace.tools_by_name and not call.error
    ]
    digests = (
        f"{name}@{sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:8]}"
        for name, content in sources
    )
    return list(dict.fromkeys(digests))


def name_in(digest: str) -> str:
    """That of its document or tool."""
    return digest.rpartition("@")[0]


def new_source(wanted: Expectation, seen: ObservedTurn) -> Found:
    if set(wanted.value).issuperset(source_digests(seen.turn, seen.workspace)):
        expected = phrase("an answer from a passage or a tool's result that is new or changed", "new_source")
        text = "It has no source that the wrong answer did not have. If they were right, use `says` instead."
        yield departure(wanted, expected, seen.answer, seen.deciding_step(), phrase(text, "same_sources"))
