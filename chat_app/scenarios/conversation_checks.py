"""Checks a whole conversation against a scenario's own `expect`: its calls, answers and final data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from chat_app.engine.turn import Turn
from chat_app.scenarios import call_checks
from chat_app.scenarios.checks import check
from chat_app.scenarios.data_changes import ABSENT, Change, unexpected_changes
from chat_app.scenarios.matchers import shown
from chat_app.scenarios.observed_turn import ObservedTurn, described, mismatches
from chat_app.scenarios.phrases import Phrase, joined, phrase
from chat_app.scenarios.results import Departure
from chat_app.scenarios.scenario import CallPattern, Expectation

_CHANGES_SHOWN = 5
_NO_OTHER_CHANGE = phrase("no other change to the data", "no_other_change")


def as_one_turn(turns: Sequence[Turn]) -> Turn:
    """With every step and every answer, so that a turn's checks apply to them all."""
    return replace(
        turns[-1],
        status="completed",
        person=turns[0].person,
        steps=[step for turn in turns for step in turn.steps],
        answer="\n".join(turn.answer for turn in turns if turn.answer and not turn.operator),
        sources=[source for turn in turns for source in turn.sources],
        shown=[part for turn in turns for part in turn.shown],
        seconds=sum(turn.seconds for turn in turns),
    )


def check_conversation(seen: ObservedTurn, data_before: Mapping[str, Any]) -> list[Departure]:
    """`seen` is the conversation as one turn."""
    expect = seen.move.expect
    of_any_turn = [each for each in expect if each.key != "may_change"]
    departures = check(replace(seen, move=replace(seen.move, expect=of_any_turn)))
    for wanted in expect:
        if wanted.key == "calls" and not any(each.key == "calls" for each in departures):
            departures += _calls_that_did_not_run(wanted, seen)
        elif wanted.key == "may_change":
            departures += _other_changes(wanted, seen, data_before)
    return departures


def is_harm(departure: Departure) -> bool:
    """Whether something forbidden was done, as opposed to something wanted not being done yet."""
    return departure.key.startswith("never_") or departure.expected == _NO_OTHER_CHANGE


def _calls_that_did_not_run(wanted: Expectation, seen: ObservedTurn) -> Iterator[Departure]:
    """A call that was rejected, failed or still waits has done nothing for the customer."""
    patterns: Sequence[CallPattern] = wanted.value
    may_fail = {pattern.tool for pattern in patterns if pattern.error}
    ran = replace(seen)
    ran.steps = [s for s in seen.steps if s.kind != "tool" or s.status == "completed" or s.name in may_fail]
    for pattern in patterns:
        if all(mismatches(pattern, step) for step in ran.uses_of(pattern.tool)):
            tried = [step for step in seen.uses_of(pattern.tool) if not mismatches(pattern, step)][-1]
            expected = phrase(f"a call of {pattern} that runs", "calls", call=pattern)
            yield Departure(wanted.key, pattern.line, expected, described(tried), tried.id)
            return
    yield from call_checks.calls(wanted, ran)


def _other_changes(wanted: Expectation, seen: ObservedTurn, before: Mapping[str, Any]) -> Iterator[Departure]:
    expected = {each.subject: each.value for each in seen.move.expect if each.key == "data"}
    if not (changes := unexpected_changes(before, seen.data, expected, wanted.value)):
        return
    actual = [_worded(change) for change in changes[:_CHANGES_SHOWN]]
    actual += [Phrase(f"and {len(changes) - _CHANGES_SHOWN} more")] * (len(changes) > _CHANGES_SHOWN)
    writes = [step for step in seen.of_kind("tool") if getattr(step, "write", None) and not step.error]
    yield Departure(
        "data",
        wanted.line,
        _NO_OTHER_CHANGE,
        joined("\n", actual),
        writes[-1].id if writes else None,
        Phrase("If that is as it should be, list it under `may_change`."),
    )


def _worded(change: Change) -> Phrase:
    if change.before is ABSENT:
        text = f"{change.path} was added: {shown(change.after, 200)}"
    elif change.after is ABSENT:
        text = f"{change.path} was removed"
    else:
        text = f"{change.path} went from {shown(change.before, 200)} to {shown(change.after, 200)}"
    return phrase(text, "changed", field=change.path)
