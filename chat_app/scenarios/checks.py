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
from chat_app.scenarios.outcome_check import outcome
from chat_app.scenarios.phrases import Phrase, joined, phrase
from chat_app.scenarios.results import Departure
from chat_app.scenarios.scenario import Expectation
from chat_app.scenarios.source_digests import new_source
from chat_app.text.normalize import fold

_TOOL_CHOICES = ("consults", "never_consults", "calls", "never_calls", "asks_approval", "form", "hands_off")


def status(wanted: Expectation, seen: ObservedTurn) -> Found:
    if seen.turn.status != wanted.value:
        yield _ended(wanted, phrase(wanted.value, f"status_{wanted.value}"), seen.turn.status, seen)


def task_success(wanted: Expectation, seen: ObservedTurn) -> Found:
    if seen.turn.task_success != wanted.value:
        expected = phrase(shown(wanted.value), "task_succeeds" if wanted.value else "task_fails")
        actual = f"{shown(seen.turn.task_success)}, and the turn is {seen.turn.status}"
        yield _ended(wanted, expected, actual, seen)


def refused(wanted: Expectation, seen: ObservedTurn) -> Found:
    """Fails if a refusal was expected: a refused move would have left no turn to check."""
    if wanted.value:
        actual = phrase(f"it was accepted, and the turn is {seen.turn.status}", "accepted")
        yield departure(wanted, phrase("a refusal", "refused"), actual)


def says(wanted: Expectation, seen: ObservedTurn) -> Found:
    if not mentions(seen.turn.answer, wanted.value):
        expected = phrase(f"an answer that says {shown(wanted.value)}", "says", text=wanted.value)
        yield _in_answer(wanted, expected, seen)


def never_says(wanted: Expectation, seen: ObservedTurn) -> Found:
    if mentions(seen.turn.answer, wanted.value, anywhere=True):
        step, cause = seen.deciding_step(), None
        if source := next((s for s in seen.of_kind("tool") if _contains(s.output, wanted.value)), None):
            text = f'It came from {source.name}, in "{source.agent}".'
            step, cause = source.id, phrase(text, "came_from", tool=source.name, agent=source.agent)
        expected = phrase(f"an answer without {shown(wanted.value)}", "never_says", text=wanted.value)
        yield departure(wanted, expected, seen.answer, step, cause)


def matches(wanted: Expectation, seen: ObservedTurn) -> Found:
    answer, pattern = seen.turn.answer, wanted.value
    unaccented = "".join(char if char.isascii() or not char.isalpha() else fold(char) for char in pattern)
    if not re.search(pattern, answer, re.I) and not re.search(unaccented, fold(answer), re.I):
        yield _in_answer(wanted, phrase(f"an answer that matches /{pattern}/", "matches", name=pattern), seen)


def never_shows(wanted: Expectation, seen: ObservedTurn) -> Found:
    turn = seen.as_shown
    expected = phrase(
        f"{shown(wanted.value)} nowhere on the person's screen", "never_shows", text=wanted.value
    )
    for step in sorted(walk(turn.steps), key=lambda step: step.kind == "model"):
        if _contains(
            [step.name, step.input, step.output, step.error and step.error.message], wanted.value
        ) or (
            _contains([step.details_json().get(key) for key in ("title", "says", "approval")], wanted.value)
        ):
            yield departure(wanted, expected, phrase(describe(step), "shown_in_step", title=step), step.id)
            return
    if _contains([turn.answer, turn.shown, [asdict(source) for source in turn.sources]], wanted.value):
        actual = phrase(f"in or under the answer {shown(turn.answer)}", "shown_in_answer", text=turn.answer)
        yield departure(wanted, expected, actual, seen.deciding_step())


def offers(wanted: Expectation, seen: ObservedTurn) -> Found:
    choices = [choice for part in seen.turn.shown for choice in part.get("choices", ())]
    if not any(mentions(choice, wanted.value) for choice in choices):
        expected = phrase(f"a button that says {shown(wanted.value)}", "offers", text=wanted.value)
        actual = phrase("no buttons", "no_buttons")
        if choices:
            actual = phrase(f"the buttons {shown(choices)}", "buttons", texts=choices)
        yield departure(wanted, expected, actual, seen.deciding_step())


def cites(wanted: Expectation, seen: ObservedTurn) -> Found:
    if not _cited(wanted.value, seen):
        actual = phrase("cited nothing", "cited_nothing")
        if documents := list(dict.fromkeys(source.document for source in seen.turn.sources)):
            actual = phrase(f"cited {', '.join(documents)}", "cited", texts=documents)
        searches = seen.uses_of("search_docs")
        step = searches[-1].id if searches else seen.deciding_step()
        if any(_contains(search.output, wanted.value) for search in searches):
            cause = phrase("A search found it, but it was not cited.", "found_not_cited")
        else:
            cause = seen.why_not_found(wanted.value)
        expected = phrase(f"a citation of {wanted.value}", "cites", text=wanted.value)
        yield departure(wanted, expected, actual, step, cause)


def cites_text(wanted: Expectation, seen: ObservedTurn) -> Found:
    if any(mentions(source.quote, wanted.value) for source in seen.turn.sources):
        return
    searches = seen.uses_of("search_docs")
    if any(_contains(search.output, wanted.value) for search in searches):
        cause = phrase("A search found it, but it was not cited.", "found_not_cited")
    elif searches:
        cause = phrase("No search found those words. Were they removed or rewritten?", "text_not_found")
    else:
        cause = seen.explain_root_cause() or phrase("No agent searched its documents.", "nobody_searched")
    text = f"a citation of a passage that says {shown(wanted.value)}"
    step = searches[-1].id if searches else seen.deciding_step()
    yield departure(wanted, phrase(text, "cites_text", text=wanted.value), seen.answer, step, cause)


def has_source(wanted: Expectation, seen: ObservedTurn) -> Found:
    """A model that does not search can word a refusal, or a guess, so that it looks like an answer."""
    results = (step for step in seen.of_kind("tool") if step.name != "search_docs")
    if bool(seen.turn.sources or any(step.status == "completed" for step in results)) != wanted.value:
        text = f"an answer from {'a' if wanted.value else 'no'} cited passage or tool's result"
        expected = phrase(text, "has_source" if wanted.value else "has_no_source")
        yield departure(wanted, expected, seen.answer, seen.deciding_step())


def todo(wanted: Expectation, seen: ObservedTurn) -> Found:
    """Always fails: it marks a turn whose right result only a person can tell."""
    expected = phrase("someone to say what is right here", "todo")
    cause = phrase(f"{wanted.value} Then remove `todo`.", "todo_note", text=wanted.value)
    yield departure(wanted, expected, seen.answer, seen.deciding_step(), cause)


def never_cites(wanted: Expectation, seen: ObservedTurn) -> Found:
    if _cited(wanted.value, seen):
        step = next((s.id for s in seen.uses_of("search_docs") if _contains(s.output, wanted.value)), None)
        expected = phrase(f"no citation of {wanted.value}", "never_cites", text=wanted.value)
        documents = [source.document for source in seen.turn.sources]
        yield departure(wanted, expected, phrase(shown(seen.turn.answer), "cited", texts=documents), step)


def told(wanted: Expectation, seen: ObservedTurn) -> Found:
    agent, sent = wanted.subject, seen.told(wanted.subject)
    if not mentions(sent, wanted.value):
        asked = [step for step in seen.of_kind("agent") if step.name == agent]
        questions = (phrase(f"it was asked {shown(s.input)}", "step", step=s) for s in asked)
        otherwise = phrase("it was not" if sent else "its model was never called", "not_told", agent=agent)
        yield departure(
            wanted,
            phrase(f"{agent} to be told {shown(wanted.value)}", "told", agent=agent, text=wanted.value),
            joined("; ", questions) or otherwise,
            asked[-1].id if asked else seen.deciding_step([agent]),
            None if sent else seen.why_not_consulted(agent),
        )


def never_told(wanted: Expectation, seen: ObservedTurn) -> Found:
    agent, sent = wanted.subject, seen.told(wanted.subject)
    if mentions(sent, wanted.value, anywhere=True):
        passage = next((row for row in sent.splitlines() if _contains(row, wanted.value)), sent)
        text = f"{agent} not to be told {shown(wanted.value)}"
        expected = phrase(text, "never_told", agent=agent, text=wanted.value)
        actual = phrase(f"it was sent {shown(passage)}", "was_told", agent=agent, text=passage)
        yield departure(wanted, expected, actual, seen.deciding_step([agent]))


def data(wanted: Expectation, seen: ObservedTurn) -> Found:
    if found := joined("; ", differences({wanted.subject: wanted.value}, dict(seen.data))):
        step, cause = seen.deciding_step(), phrase("No writing tool ran.", "nothing_written")
        if writes := [step for step in find_steps(seen.turn.steps, ToolStep) if step.write]:
            last = writes[-1]
            step, cause = last.id, phrase(f"The last write: {describe(last)}.", "step", step=last)
        text = f"{wanted.subject}: {shown(wanted.value)}"
        yield departure(
            wanted, phrase(text, "data", field=wanted.subject, value=wanted.value), found, step, cause
        )


def max_cost_usd(wanted: Expectation, seen: ObservedTurn) -> Found:
    totals, expected = (
        seen.turn.totals,
        phrase(f"at most ${plain(wanted.value)}", "max_cost", usd=wanted.value),
    )
    if totals.cost_usd is None:
        actual = phrase("unknown, since a model is unpriced", "cost_unknown")
        cause = phrase("Give the model's price under `prices` in workspace.yaml.", "unpriced")
        yield departure(wanted, expected, actual, seen.deciding_step(), cause)
    elif totals.cost_usd > wanted.value:
        costliest = max(seen.of_kind("model"), key=lambda step: step.totals.cost_usd or 0)
        basis = "partly simulated" if totals.partly_simulated else totals.cost_basis
        text = f"${plain(totals.cost_usd)} ({basis}) in {totals.model_calls} model calls"
        message = "cost" if basis in ("reported", "computed") else f"cost_{basis.replace(' ', '_')}"
        actual, agent = phrase(text, message, usd=totals.cost_usd), costliest.agent
        text = f'The dearest call sent "{agent}" {costliest.totals.input_tokens} tokens.'
        yield departure(wanted, expected, actual, costliest.id, phrase(text, "dearest", agent=agent))


def max_model_calls(wanted: Expectation, seen: ObservedTurn) -> Found:
    steps, most = seen.of_kind("model"), wanted.value
    if len(steps) > most:
        expected = phrase(f"at most {most}", "max_model_calls", count=most)
        text = f"{len(steps)}, by " + ", ".join(step.agent for step in steps)
        actual = phrase(text, "count_model_calls", count=len(steps))
        yield departure(wanted, expected, actual, steps[most].id, seen.explain_root_cause())


def max_seconds(wanted: Expectation, seen: ObservedTurn) -> Found:
    if seen.turn.seconds > wanted.value:
        slowest = max(seen.of_kind("model", "tool"), key=lambda step: step.seconds, default=None)
        expected = phrase(f"at most {wanted.value} s", "max_seconds", seconds=wanted.value)
        actual = phrase(f"{seen.turn.seconds:.3f} s", "took", seconds=seen.turn.seconds)
        yield departure(wanted, expected, actual, slowest.id if slowest else None)


_CHECKS: dict[str, Callable[[Expectation, ObservedTurn], Found]] = {
    check.__name__: check
    for check in (
        *(status, task_success, refused, says, never_says, matches, never_shows, offers, cites, never_cites),
        *(cites_text, has_source, todo, told, never_told, data, max_cost_usd, max_model_calls, max_seconds),
        *(call_checks.consults, call_checks.never_consults, call_checks.calls, call_checks.never_calls),
        *(call_checks.asks_approval, call_checks.in_parallel, call_checks.counts, call_checks.hands_off),
        *(call_checks.guardrails, call_checks.never_guardrails, call_checks.form, outcome, new_source),
    )
}


def check(seen: ObservedTurn) -> list[Departure]:
    """Every expectation but a rubric, which needs a judge."""
    move, ended = seen.move, seen.turn.status
    is_expected = ended == "budget_exhausted" and move.expected("task_success") is False
    is_expected |= seen.turn.outcome in (move.expected("outcome") or ())
    if (
        ended in ("failed", "budget_exhausted", "cancelled")
        and not move.expected("status")
        and not is_expected
    ):
        # Otherwise a dead provider would pass every `never_`.
        expected = phrase("a turn that ends normally", "status_completed")
        return [_ended(Expectation("status", move.line, None), expected, ended, seen)]
    alike: dict[Departure, list[Phrase]] = {}
    for each in move.expect:
        for found in _CHECKS[each.key](each, seen) if each.key != "rubric" else ():
            alike.setdefault(replace(found, expected=Phrase()), []).append(found.expected)
    return [replace(found, expected=joined("\n", expected)) for found, expected in alike.items()]


def right_tool_choice(seen: ObservedTurn) -> bool | None:
    choices = [each for each in seen.move.expect if each.key in _TOOL_CHOICES]
    if not choices:
        return None
    return seen.turn.status != "failed" and not any(list(_CHECKS[each.key](each, seen)) for each in choices)


def _ended(wanted: Expectation, expected: Phrase, actual: str, seen: ObservedTurn) -> Departure:
    error, agent = seen.turn.error, seen.turn.agent
    step, cause = seen.root_cause(), seen.explain_root_cause()
    if waiting := next((step for step in seen.of_kind("tool") if step.status == "waiting"), None):
        step, cause = waiting, phrase(f"{waiting.name} waits for approval.", "waits", tools=[waiting.name])
    actual += f" ({error.code}: {error.message})" if error else ""
    if seen.turn.status == "budget_exhausted":
        cause = joined(" ", [phrase(f"See `limits` in workspace.yaml and {agent}.yaml.", "limits"), cause])
    cause = cause or Phrase(f"The answer was {shown(seen.turn.answer)}.")
    return departure(wanted, expected, seen.ending(actual), step.id if step else seen.deciding_step(), cause)


def _in_answer(wanted: Expectation, expected: Phrase, seen: ObservedTurn) -> Departure:
    step, tools = seen.root_cause(), seen.of_kind("tool")
    used = (phrase(f"{describe(tool)}.", "step", step=tool) for tool in tools[-3:])
    cause = seen.explain_root_cause() or joined("\n", used)
    return departure(wanted, expected, seen.answer, step.id if step else seen.deciding_step(), cause)


def _cited(document: str, seen: ObservedTurn) -> bool:
    return any(is_document(source.document, document) for source in seen.turn.sources)


def _contains(value: Any, words: str) -> bool:
    return any(mentions(text, words, anywhere=True) for text in _texts(value))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)
