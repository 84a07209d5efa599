"""A conversation as a scenario file. It expects what should hold with any model, not one model's wording."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

from ruamel.yaml import YAML

from chat_app.engine.forms import OpenForm, open_forms
from chat_app.engine.steps import ApprovalCard, GuardrailStep, Step, ToolStep, cards_in, find_steps, walk
from chat_app.engine.turn import Turn
from chat_app.scenarios.matchers import mentions
from chat_app.scenarios.observed_turn import fired
from chat_app.workspace.definitions import Person, group_key
from chat_app.workspace.workspace import Workspace

_DECISIONS = {"approved": "approve", "rejected": "reject"}
_FIGURE = re.compile(r"(?<![\d\[])\d[\d.,]*\d(?![\d\]])")
_MAX_FIGURES = 3
_MAX_ARGUMENT_LENGTH = 24
"""An argument longer than this is likely to be worded anew each time."""


def draft_scenario(turns: Sequence[Turn], workspace: Workspace, title: str | None = None) -> str:
    """Raises ValueError if no turn can be played again."""
    # A card that the next message withdrew stays, as that message may correct it.
    turns = [
        turn
        for turn in turns
        if turn.status not in ("running", "cancelled") or (turn.error and turn.error.code == "withdrawn")
    ]
    moves = list(_moves(turns, workspace))
    if not moves:
        raise ValueError("This conversation has no finished turn to make a scenario from.")
    return as_yaml(heading(turns[0], workspace, title) | {"turns": moves, "stubs": _stubs(turns, workspace)})


def heading(first: Turn, workspace: Workspace, title: str | None) -> dict[str, Any]:
    """Who spoke to whom, in which language, and when."""
    zone = workspace.settings.timezone
    began = datetime.fromtimestamp(first.started_at, ZoneInfo(zone) if zone else None)
    return {
        "title": title or " ".join(first.message.split())[:80],
        "as": _played_by(first.person, workspace),
        "agent": first.agent if first.agent != workspace.settings.entry else None,
        "language": first.language if first.language != workspace.settings.language else None,
        "now": began.strftime("%Y-%m-%d %H:%M"),
    }


def as_yaml(scenario: dict[str, Any]) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 4096
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(_without_empty(scenario), text)
    return text.getvalue()


def _moves(turns: Sequence[Turn], workspace: Workspace) -> Iterator[dict[str, Any]]:
    handed_off = False
    for turn in turns:
        if turn.operator:
            yield {"operator": turn.answer}
        elif turn.message:
            if handed_off and turn.steps:
                yield {"hand_back": True}
            handed_off = turn.status == "handed_off"
            yield from _exchange(turn, workspace)


def _exchange(turn: Turn, workspace: Workspace) -> Iterator[dict[str, Any]]:
    move: dict[str, Any] = {"user": turn.message}
    if any(step.at == "input" and step.agent == turn.agent for step in turn.steps if fired(step)):
        # What the person really typed was never stored, so this turn cannot be repeated as it was.
        yield move | {"note": "A guardrail fired on this message. Check its words, then add `expect`."}
        return
    for (tool, state, _), group in groupby(
        cards_in(turn.steps), lambda each: (each[0].name, each[1].state, each[0].batch)
    ):
        cards = [card for _, card in group]
        yield move | {"expect": {"status": "waiting", "asks_approval": tool}}
        yield from _edits(tool, cards)
        if state not in _DECISIONS:
            return
        decision = cards[0].decision
        move = _without_empty(
            {"decide": _DECISIONS[state], "tool": tool, "reason": decision and decision.reason}
        )
    yield _without_empty(move | {"expect": _expectations(turn, workspace)})


def _edits(tool: str, cards: Sequence[ApprovalCard]) -> Iterator[dict[str, Any]]:
    for number, card in enumerate(cards, 1):
        for edit in card.edits:
            if changes := {name: edit.after.get(name) for name in edit.changed}:
                yield _without_empty({"edit": changes, "tool": tool, "card": number if cards[1:] else None})


def _expectations(turn: Turn, workspace: Workspace) -> dict[str, Any]:
    steps = list(walk(turn.steps))
    tools = [step for step in steps if isinstance(step, ToolStep) and step.name in workspace.tools_by_name]
    # Refused edits are not played again, and an accepted one is played as the guardrails left it.
    on_edits = {
        check.id
        for step, _ in cards_in(steps)
        for check in find_steps(step.steps, GuardrailStep)
        if check.at == "input" or (check.at == "tool_input" and check.action == "block")
    }
    steps = [step for step in steps if step.id not in on_edits]
    kinds = {spec.kind for agent in workspace.agents.values() for spec in agent.guardrails}
    expected = {
        "status": turn.status if turn.status != "failed" else "completed",
        "task_success": turn.task_success if turn.status == "completed" else None,
        "consults": list(dict.fromkeys(turn.consulted)),
        "calls": [_call(step) for step in tools],
        "form": [_form(each) for each in open_forms(turn, workspace)],
        "guardrails": list(dict.fromkeys(s.name for s in steps if fired(s) and s.name in kinds)),
        "says": _figures(turn.answer, tools),
        "cites": list(dict.fromkeys(source.document for source in turn.sources)),
    }
    return _without_empty(expected)


def _call(step: Step) -> dict[str, Any]:
    arguments = _short_values(step.input)
    return _without_empty({"tool": step.name, "with": arguments, "error": step.error and step.error.code})


def _form(shown: OpenForm) -> dict[str, Any]:
    return _without_empty({"tool": shown.form.tool.name, "with": _short_values(shown.values)})


def _short_values(arguments: Any) -> dict[str, Any]:
    return {
        name: value
        for name, value in (arguments.items() if isinstance(arguments, dict) else ())
        if isinstance(value, int | float) or (isinstance(value, str) and len(value) <= _MAX_ARGUMENT_LENGTH)
    }


def _figures(answer: str, tools: Sequence[ToolStep]) -> list[str]:
    """Numbers in the answer that a reading tool supplied. A write's may be new each time."""
    reads = [step for step in tools if not step.write and not step.error]
    supplied = " ".join(f"{json.dumps(step.output)} {step.says or ''}" for step in reads)
    figures = [figure for figure in dict.fromkeys(_FIGURE.findall(answer)) if mentions(supplied, figure)]
    return [figure for figure in figures if mentions(answer, figure)][:_MAX_FIGURES]


def _stubs(turns: Sequence[Turn], workspace: Workspace) -> dict[str, Any]:
    """A test must not repeat a real write, so it gets the result that the write gave."""
    stubs = {}
    for step in walk(step for turn in turns for step in turn.steps):
        tool = workspace.tools_by_name.get(step.name) if step.kind == "tool" else None
        if tool and tool.writes and not tool.local:
            if step.status == "completed":
                stubs[step.name] = step.output
            elif step.error and step.error.code not in ("rejected", "unknown_tool"):
                stubs.setdefault(step.name, {"raises": step.error.to_json()})
    return stubs


def _played_by(person: Person, workspace: Workspace) -> str | None:
    """Whoever in `people` has their `external_id`; or else their groups, and if possible their role."""
    people = workspace.settings.people
    if person.id in people:
        return person.id
    for name, other in people.items():
        if person.external_id is not None and other.external_id == person.external_id:
            return name
    groups = set(map(group_key, person.groups))
    alike = [name for name, other in people.items() if set(map(group_key, other.groups)) == groups]
    return min(alike, key=lambda name: people[name].role != person.role, default=None)


def _without_empty(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value or value is False}
