"""Which calls a drafted scenario stubs, and which personal details its other calls cannot do without."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from chat_app.desk.review.masking.masking import Masker
from chat_app.engine.redaction import map_text
from chat_app.engine.steps import ToolStep, find_steps
from chat_app.engine.turn import Turn
from chat_app.scenarios.wrong_turns import Fault
from chat_app.workspace.workspace import Workspace


def stubs_for(
    turns: Sequence[Turn], faults: Mapping[str, Fault], workspace: Workspace, masker: Masker
) -> dict[str, Any]:
    """A test must not repeat a real write, and a look-up would not find an invented person.

    So each gets the result that it gave. `faults` are by turn id. The results are not yet masked.
    """
    # What may itself be at fault has to run.
    broken = {fault.call.name for fault in faults.values() if fault.call}
    rated_down = [turn for turn in turns if turn.id in faults and not faults[turn.id].cause]
    doubted = {step.name for step in _calls(rated_down, workspace)}
    stubs: dict[str, Any] = {}
    for turn in turns:
        for step in _calls([turn], workspace):
            tool = workspace.tools_by_name[step.name]
            if step.name in broken or tool.local:
                continue
            if not tool.writes:
                is_personal = masker.stand_in(step.input) != step.input
                if is_personal and step.name not in doubted and _has_one_result(step, turns, workspace):
                    stubs[step.name] = step.output
            elif step.status == "completed":
                stubs[step.name] = step.output
            elif step.error and step.error.code not in ("rejected", "unknown_tool") and turn.id not in faults:
                stubs.setdefault(step.name, {"raises": step.error.to_json()})
    return stubs


def needed_details(turns: Sequence[Turn], stubs: Mapping[str, Any], workspace: Workspace) -> set[str]:
    """The arguments by which calls that really run find a record in data/, which holds them already."""
    given = _texts([step.input for step in _calls(turns, workspace) if step.name not in stubs], keys=False)
    seeded = _texts([json.loads(seed) for seed in workspace.seeds.values()], keys=True) if given else set()
    return given & seeded


def _calls(turns: Sequence[Turn], workspace: Workspace) -> Iterator[ToolStep]:
    steps = find_steps([step for turn in turns for step in turn.steps], ToolStep)
    return (step for step in steps if step.name in workspace.tools_by_name)


def _has_one_result(call: ToolStep, turns: Sequence[Turn], workspace: Workspace) -> bool:
    """A stub answers every call of its tool alike."""
    alike = (step for step in _calls(turns, workspace) if step.name == call.name)
    return all(step.status == "completed" and step.output == call.output for step in alike)


def _texts(value: Any, *, keys: bool) -> set[str]:
    found = set()

    def note(key: str, text: str) -> str:
        if text and (key or keys):
            found.add(text.casefold())
        return text

    map_text(value, note)
    return found
