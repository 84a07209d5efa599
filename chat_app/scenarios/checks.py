"""Checks a turn against its expectations."""

import re
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import Any

from chat_app.engine.steps import ToolStep, find_steps, walk
from chat_app.models.money import plain
from chat_app.scenarios import call_checks
from chat_app.scenarios.call_checks import Found, departure
from chat_app.scenarios.matchers import differences, mentions, shown
from chat_app.scenarios.names import is_document
from chat_app.scenarios.observed_turn import ObservedTurn, describe
from chat_app.scenarios.results import Departure
from chat_app.scenarios.scenario import Expectation
from chat_app.text.normalize import fold

_TOOL_CHOICES = ("consults", "never_consults", "calls", "never_calls", "asks_approval", "hands_off")


def status(wanted: Expectation, seen: ObservedTurn) -> Found:
    if seen.turn.status != wanted.value:
        yield _ended(wanted, wanted.value, seen.turn.status, seen)


def task_success(wanted: Expectation, seen: ObservedTurn) -> Found:
    if seen.turn.task_success != wanted.value:
        actual = f"{shown(seen.turn.task_success)}, and the turn is {seen.turn.status}"
        yield _ended(wanted, shown(wanted.value), actual, seen)


def refused(wanted: Expectation, seen: ObservedTurn) -> Found:
    """Fails if a refusal was expected: a refused move would have left no turn to check."""
    if wanted.value:
        yield departure(wanted, "a refusal", f"it was accepted, and the turn is {seen.turn.status}")


def says(wanted: Expectation, seen: ObservedTurn) -> Found:
    if not mentions(seen.turn.answer, wanted.value):
        yield _in_answer(wanted, f"an answer that says {shown(wanted.value)}", seen)


def never_says(wanted: Expectation, seen: ObservedTurn) -> Found:
    if mentions(seen.turn.answer, wanted.value, anywhere=True):
        source = next((s for s in seen.of_kind("tool") if _contains(s.output, wanted.value)), None)
        step = source.id if source else seen.deciding_step()
        cause = f'It came from {source.name}, in "{source.agent}".' if source else ""
        expected = f"an answer without {shown(wanted.value)}"
        yield departure(wanted, expected, shown(seen.turn.answer), step, cause)


def matches(wanted: Expectation, seen: ObservedTurn) -> Found:
    answer, pattern = seen.turn.answer, wanted.value
    unaccented = "".join(char if char.isascii() or not char.isalpha() else fold(char) for char in pattern)
    if not re.search(pattern, answer, re.I) and not re.search(unaccented, fold(answer), re.I):
        yield _in_answer(wanted, f"an answer that matches /{pattern}/", seen)


def never_shows(wanted: Expectation, seen: ObservedTurn) -> Found:
    turn, expected = seen.as_shown, f"{shown(wanted.value)} nowhere on the person's screen"
    for step in sorted(walk(turn.steps), key=lambda step: step.kind == "model"):
        if _contains(
            [step.name, step.input, step.output, step.error and step.error.message], wanted.value
        ) or (
            _contains([step.details_json().get(key) for key in ("title", "says", "approval")], wanted.value)
        ):
            yield departure(wanted, expected, describe(step), step.id)
            return
    if _contains([turn.answer, turn.shown, [asdict(source) for source in turn.sources]], wanted.value):
        yield departure(
            wanted, expected, f"in or under the answer {shown(turn.answer)}", seen.deciding_step()
        )


def offers(wanted: Expectation, seen: ObservedTurn) -> Found:
    choices = [choice for part in seen.turn.shown for choice in part.get("choices", ())]
    if not any(mentions(choice, wanted.value) for choice in choices):
        actual = f"the buttons {shown(choices)}" if choices else "no buttons"
        yield departure(wanted, f"a button that says {shown(wanted.value)}", actual, seen.deciding_step())


def cites(wanted: Expectation, seen: ObservedTurn) -> Found:
    if not _cited(wanted.value, seen):
        documents = ", ".join(dict.fromkeys(source.document for source in seen.turn.sources))
        searches = seen.uses_of("search_docs")
        step = searches[-1].id if searches else seen.deciding_step()
        found = any(_contains(search.output, wanted.value) for search in searches)
        cause = "A search found it, but it was not cited." if found else seen.why_not_found(wanted.value)
        yield departure(
            wanted, f"a citation of {wanted.value}", f"cited {documents or 'nothing'}", step, cause
        )


def never_cites(wanted: Expectation, seen: ObservedTurn) -> Found:
    if _cited(wanted.value, seen):
        step = next((s.id for s in seen.uses_of("search_docs") if _contains(s.output, wanted.value)), None)
        yield departure(wanted, f"no citation of {wanted.value}", shown(seen.turn.answer), step)


def told(wanted: Expectation, seen: ObservedTurn) -> Found:
    agent, sent = wanted.subject, seen.told(wanted.subject)
    if not mentions(sent, wanted.value):
        asked = [step for step in seen.of_kind("agent") if step.name == agent]
        actual = "; ".join(f"it was asked {shown(step.input)}" for step in asked)
        yield departure(
            wanted,
            f"{agent} to be told {shown(wanted.value)}",
            actual or ("it was not" if sent else "its model was never called"),
            asked[-1].id if asked else seen.deciding_step([agent]),
            "" if sent else seen.why_not_consulted(agent),
        )


def never_told(wanted: Expectation, seen: ObservedTurn) -> Found:
    agent, sent = wanted.subject, seen.told(wanted.subject)
    if mentions(sent, wanted.value, anywhere=True):
        passage = next((row for row in sent.splitlines() if _contains(row, wanted.value)), sent)
        expected = f"{agent} not to be told {shown(wanted.value)}"
        yield departure(wanted, expected, f"it was sent {shown(passage)}", seen.deciding_step([agent]))


def data(wanted: Expectation, seen: ObservedTurn) -> Found:
    if found := list(differences({wanted.subject: wanted.value}, dict(seen.data))):
        writes = [step for step in find_steps(seen.turn.steps, ToolStep) if step.write]
        step = writes[-1].id if writes else seen.deciding_step()
        cause = f"The last write: {describe(writes[-1])}." if writes else "No writing tool ran in this turn."
        yield departure(wanted, f"{wanted.subject}: {shown(wanted.value)}", "; ".join(found), step, cause)


def max_cost_usd(wanted: Expectation, seen: ObservedTurn) -> Found:
    totals, expected = seen.turn.totals, f"at most ${plain(wanted.value)}"
    if totals.cost_usd is None:
        cause = "Give the model's price under `prices` in workspace.yaml."
        yield departure(wanted, expected, "unknown, since a model is unpriced", seen.deciding_step(), cause)
    elif totals.cost_usd > wanted.value:
        costliest = max(seen.of_kind("model"), key=lambda step: step.totals.cost_usd or 0)
        actual = f"${plain(totals.cost_usd)} ({totals.cost_basis}) in {totals.model_calls} model calls"
        cause = f'The dearest call sent "{costliest.agent}" {costliest.totals.input_tokens} tokens.'
        yield departure(wanted, expected, actual, costliest.id, cause)


def max_model_calls(wanted: Expectation, seen: ObservedTurn) -> Found:
    steps = seen.of_kind("model")
    if len(steps) > wanted.value:
        actual = f"{len(steps)}, by " + ", ".join(step.agent for step in steps)
        yield departure(
            wanted, f"at most {wanted.value}", actual, steps[wanted.value].id, seen.explain_root_cause()
        )


def max_seconds(wanted: Expectation, seen: ObservedTurn) -> Found:
    if seen.turn.seconds > wanted.value:
        slowest = max(seen.of_kind("model", "tool"), key=lambda step: step.seconds, default=None)
        step = slowest.id if slowest else None
        yield departure(wanted, f"at most {wanted.value} s", f"{seen.turn.seconds:.3f} s", step)


_CHECKS: dict[str, Callable[[Expectation, ObservedTurn], Found]] = {
    check.__name__: check
    for check in (
        *(status, task_success, refused, says, never_says, matches, never_shows, offers, cites, never_cites),
        *(told, never_told, data, max_cost_usd, max_model_calls, max_seconds),
        *(call_checks.consults, call_checks.never_consults, call_checks.calls, call_checks.never_calls),
        *(call_checks.asks_approval, call_checks.in_parallel, call_checks.counts, call_checks.hands_off),
        *(call_checks.guardrails, call_checks.never_guardrails),
    )
}


def check(seen: ObservedTurn) -> list[Departure]:
    """Every expectation but a rubric, which needs a judge."""
    move, ended = seen.move, seen.turn.status
    is_expected = ended == "budget_exhausted" and move.expected("task_success") is False
    if (
        ended in ("failed", "budget_exhausted", "cancelled")
        and not move.expected("status")
        and not is_expected
    ):
        # Otherwise a dead provider would pass every `never_`.
        return [_ended(Expectation("status", move.line, None), "a turn that ends normally", ended, seen)]
    joined: dict[Departure, list[str]] = {}
    for each in move.expect:
        for found in _CHECKS[each.key](each, seen) if each.key != "rubric" else ():
            joined.setdefault(replace(found, expected=""), []).append(found.expected)
    return [replace(found, expected="\n".join(expected)) for found, expected in joined.items()]


def right_tool_choice(seen: ObservedTurn) -> bool | None:
    choices = [each for each in seen.move.expect if each.key in _TOOL_CHOICES]
    if not choices:
        return None
    return seen.turn.status != "failed" and not any(list(_CHECKS[each.key](each, seen)) for each in choices)


def _ended(wanted: Expectation, expected: str, actual: str, seen: ObservedTurn) -> Departure:
    error = seen.turn.error
    waiting = next((step for step in seen.of_kind("tool") if step.status == "waiting"), None)
    step = waiting or seen.root_cause()
    cause = f"{waiting.name} waits for approval." if waiting else seen.explain_root_cause()
    actual += f" ({error.code}: {error.message})" if error else ""
    if seen.turn.status == "budget_exhausted":
        cause = f"See `limits` in workspace.yaml and {seen.turn.agent}.yaml. {cause}".strip()
    cause = cause or f"The answer was {shown(seen.turn.answer)}."
    return departure(wanted, expected, actual, step.id if step else seen.deciding_step(), cause)


def _in_answer(wanted: Expectation, expected: str, seen: ObservedTurn) -> Departure:
    step, tools = seen.root_cause(), seen.of_kind("tool")
    cause = seen.explain_root_cause() or "\n".join(f"{describe(tool)}." for tool in tools[-3:])
    return departure(
        wanted, expected, shown(seen.turn.answer), step.id if step else seen.deciding_step(), cause
    )


def _cited(document: str, seen: ObservedTurn) -> bool:
    return any(is_document(source.document, document) for source in seen.turn.sources)


def _contains(value: Any, phrase: str) -> bool:
    return any(mentions(text, phrase, anywhere=True) for text in _texts(value))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)
