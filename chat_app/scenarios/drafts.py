"""A conversation as a scenario file. It expects what should hold with any model, not one model's wording."""

import asyncio
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from typing import Any

from ruamel.yaml import YAML

from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.desk.review.masking.known_details import details_in
from chat_app.desk.review.masking.masking import Masker
from chat_app.engine.forms import OpenForm, open_forms
from chat_app.engine.steps import ApprovalCard, GuardrailStep, Step, ToolStep, cards_in, find_steps, walk
from chat_app.engine.turn import Turn
from chat_app.scenarios.drafted_stubs import needed_details, stubs_for
from chat_app.scenarios.matchers import mentions
from chat_app.scenarios.names import documents_of, is_document
from chat_app.scenarios.observed_turn import fired
from chat_app.scenarios.source_digests import name_in
from chat_app.scenarios.wrong_turns import Fault, fault_in, without_aftermath
from chat_app.text.catalogue import t
from chat_app.views.tables import shortened
from chat_app.workspace.definitions import Person, group_key
from chat_app.workspace.workspace import Workspace

_DECISIONS = {"approved": "approve", "rejected": "reject"}
_FIGURE = re.compile(r"(?<![\d\[])\d[\d.,]*\d(?![\d\]])")
_TITLE_LENGTH = 80
_MAX_FIGURES = 3
_MAX_ARGUMENT_LENGTH = 24
"""An argument longer than this is likely to be worded anew each time."""


@dataclass(frozen=True)
class Draft:
    title: str
    text: str
    stand_ins: Sequence[str]
    """The invented details that replace personal ones."""
    went_wrong: bool
    """Whether it is written to fail until something is fixed."""


async def draft_of_thread(desk: Desk, person: Person, thread_id: str, language: str = "en") -> Draft:
    """Raises Refused if no turn can be played again. `language` is that of its notes."""
    workspace = await desk.open_workspace(await desk.threads.workspace_of(thread_id))
    turns = await desk.threads.read_turns(person, thread_id)
    masker = await desk.masking.for_threads(person, workspace.id, [thread_id])
    comments = await desk.masking.comments(person, thread_id, masker)
    return await asyncio.to_thread(draft_scenario, turns, workspace, masker, comments, language)


def draft_scenario(
    turns: Sequence[Turn],
    workspace: Workspace,
    masker: Masker | None = None,
    comments: Mapping[str, str] | None = None,
    language: str = "en",
) -> Draft:
    """`comments` are those left with ratings, by turn id. The default masker knows only the turns."""
    masker = masker or Masker(workspace.settings.language, details_in(turns))
    turns = list(without_aftermath([turn for turn in turns if _is_playable(turn, workspace)], workspace))
    if not (first := next((turn for turn in turns if turn.message and not turn.operator), None)):
        raise Refused("conflict", "chat.nothing_to_save")
    faults = {turn.id: fault for turn in turns if (fault := fault_in(turn, workspace))}
    stubs = stubs_for(turns, faults, workspace, masker)
    title = shortened(" ".join(masker.mask(first.message).split()), _TITLE_LENGTH)
    masker = masker.keeping(needed_details(turns, stubs, workspace))
    moves = list(_Moves(workspace, masker, faults, comments or {}, language).of(turns))
    stubs = {tool: masker.stand_in(result) for tool, result in stubs.items()}
    text = as_yaml(heading(first, workspace, title) | {"turns": moves, "stubs": stubs})
    return Draft(title, text, [each for each in masker.stand_ins if each in text], bool(faults))


def _is_playable(turn: Turn, workspace: Workspace) -> bool:
    if turn.status == "cancelled":
        # A card that the next message withdrew stays, as that message may correct it.
        return bool(turn.error and turn.error.code == "withdrawn") or fault_in(turn, workspace) is not None
    return turn.status != "running"


def heading(first: Turn, workspace: Workspace, title: str) -> dict[str, Any]:
    """Who spoke to whom, in which language, and when."""
    began = datetime.fromtimestamp(first.started_at, workspace.settings.zone)
    return {
        "title": title,
        "as": _played_by(first.person, workspace),
        "groups": _groups_lacking(first.person, workspace),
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


@dataclass(frozen=True)
class _Moves:
    workspace: Workspace
    masker: Masker
    faults: Mapping[str, Fault]
    comments: Mapping[str, str]
    language: str

    def of(self, turns: Sequence[Turn]) -> Iterator[dict[str, Any]]:
        handed_off = False
        for turn in turns:
            if turn.operator:
                yield {"operator": self.masker.stand_in(turn.answer)}
            elif turn.message:
                if handed_off and turn.steps:
                    yield {"hand_back": True}
                fault = self.faults.get(turn.id)
                handed_off = turn.status == "handed_off" and not (fault and fault.cause)
                yield from self._exchange(turn, fault)

    def _exchange(self, turn: Turn, fault: Fault | None) -> Iterator[dict[str, Any]]:
        stand_in = self.masker.stand_in
        move: dict[str, Any] = {"user": stand_in(turn.message)}
        if not fault and any(s.at == "input" and s.agent == turn.agent for s in turn.steps if fired(s)):
            # What the person really typed was never stored, so this turn cannot be repeated as it was.
            yield move | {"note": t("scenarios.note_guardrail", self.language)}
            return
        for (tool, state, _), group in groupby(
            cards_in(turn.steps), lambda each: (each[0].name, each[1].state, each[0].batch)
        ):
            if fault and state not in _DECISIONS:
                break
            cards = [card for _, card in group]
            yield move | {"expect": {"status": "waiting", "asks_approval": tool}}
            yield from (edit | {"edit": stand_in(edit["edit"])} for edit in _edits(tool, cards))
            if state not in _DECISIONS:
                return
            reason = stand_in(cards[0].decision.reason) if cards[0].decision else None
            move = _without_empty({"decide": _DECISIONS[state], "tool": tool, "reason": reason})
        if fault:
            if fault.sources is not None and any(
                stand_in(s.input) != s.input for s in find_steps(turn.steps, ToolStep)
            ):
                # An invented detail would find other sources, and so pass with nothing fixed.
                fault = replace(fault, repeats=False)
            yield move | fault.keys(self.workspace, self.comments.get(turn.id), self.language)
        else:
            doubted = {name_in(digest) for each in self.faults.values() for digest in each.sources or ()}
            expect = _expectations(turn, self.workspace, self.masker, doubted)
            yield _without_empty(move | {"expect": expect})


def _edits(tool: str, cards: Sequence[ApprovalCard]) -> Iterator[dict[str, Any]]:
    for number, card in enumerate(cards, 1):
        for edit in card.edits:
            if changes := {name: edit.after.get(name) for name in edit.changed}:
                yield _without_empty({"edit": changes, "tool": tool, "card": number if cards[1:] else None})


def _expectations(turn: Turn, workspace: Workspace, masker: Masker, doubted: set[str]) -> dict[str, Any]:
    """`doubted` are the tools and documents behind a wrong answer, which its fix may change."""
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
    if masker.stand_in(turn.message) != turn.message:
        kinds = set()  # A guardrail may have fired on the very detail that is replaced.
    # Not an attachment, which the scenario does not have, and whose name may be a person's.
    cited = dict.fromkeys(source.document for source in turn.sources if source.document not in doubted)
    documents = [path for _, path in documents_of(workspace)] if cited else []
    expected = {
        "status": turn.status,
        "task_success": turn.task_success if turn.status == "completed" else None,
        "consults": list(dict.fromkeys(turn.consulted)),
        "calls": [_call(step, masker) for step in tools],
        "form": [_form(each, masker) for each in open_forms(turn, workspace)],
        "guardrails": list(dict.fromkeys(s.name for s in steps if fired(s) and s.name in kinds)),
        "says": _figures(masker.mask(turn.answer), [step for step in tools if step.name not in doubted]),
        "cites": [name for name in cited if any(is_document(path, name) for path in documents)],
    }
    return _without_empty(expected)


def _call(step: Step, masker: Masker) -> dict[str, Any]:
    arguments = _short_values(step.input, masker)
    return _without_empty({"tool": step.name, "with": arguments, "error": step.error and step.error.code})


def _form(shown: OpenForm, masker: Masker) -> dict[str, Any]:
    return _without_empty({"tool": shown.form.tool.name, "with": _short_values(shown.values, masker)})


def _short_values(arguments: Any, masker: Masker) -> dict[str, Any]:
    """Without personal details, which a model may take from whoever plays the scenario."""
    return {
        name: value
        for name, value in (arguments.items() if isinstance(arguments, dict) else ())
        if isinstance(value, int | float) or (isinstance(value, str) and len(value) <= _MAX_ARGUMENT_LENGTH)
        if masker.stand_in({name: value}) == {name: value}
    }


def _figures(answer: str, tools: Sequence[ToolStep]) -> list[str]:
    """Numbers in the answer that a reading tool supplied. A write's may be new each time."""
    reads = [step for step in tools if not step.write and not step.error]
    supplied = " ".join(f"{json.dumps(step.output)} {step.says or ''}" for step in reads)
    figures = [figure for figure in dict.fromkeys(_FIGURE.findall(answer)) if mentions(supplied, figure)]
    return [figure for figure in figures if mentions(answer, figure)][:_MAX_FIGURES]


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


def _groups_lacking(person: Person, workspace: Workspace) -> list[str]:
    """Their audiences that whoever plays them is not in. Their other groups are not written down."""
    player = workspace.settings.people.get(_played_by(person, workspace) or "", workspace.default_person)
    lacking = set(map(group_key, person.audiences)) - set(map(group_key, player.audiences))
    named = (name for agent in workspace.agents.values() for name in agent.audience)
    return sorted({name for name in named if group_key(name) in lacking})


def _without_empty(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value or value is False}
