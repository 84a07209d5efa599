"""A short fault run on each database, and proof that each of its checks can fail."""

from copy import deepcopy
from dataclasses import replace

import pytest

from benchmarks.faults import checks
from benchmarks.faults.outside import Bill
from benchmarks.faults.run import DATABASE, DISK, KILL, Fault, run
from tests.support.postgres import SERVER

TURNS = 40

pytestmark = pytest.mark.timeout(600)  # The whole run counts towards the first test.


@pytest.fixture(scope="module")
def result():
    """On the kind of database that the rest of the suite is using, but never on its server."""
    faults = [Fault(KILL, 0), Fault(DATABASE, 1), Fault(DISK, 1)]
    return run("postgresql" if SERVER else "sqlite", TURNS, faults, seed=1)


def test_nothing_is_lost_repeated_stuck_or_misbilled(result):
    assert checks.violations(result.evidence) == {}
    assert sum(said.accepted for said in result.evidence.said) == TURNS


def test_the_faults_really_struck(result):
    kinds = [KILL, DATABASE, DISK, "struck in mid-write", "hang-up", "provider error", "stall", "cut stream"]
    assert [kind for kind in kinds if not result.faults[kind]] == []
    assert any(turn.error and turn.error.code == "interrupted" for turn in result.evidence.turns)


def test_no_turn_fails_for_a_reason_that_the_server_cannot_name(result):
    unexplained = [turn for turn in result.evidence.turns if turn.error and turn.error.code == "internal"]
    assert not unexplained, result.output


def answered(evidence):
    text = next(said.text for said in evidence.said if said.answer)
    return next(turn for turn in evidence.turns if turn.message == text)


def exact_step(evidence):
    return next(s for _, s in evidence.steps("model") if s.charge and s.charge.basis == "computed")


def overcharge(evidence):
    step = exact_step(evidence)
    step.charge = replace(step.charge, usd=step.charge.usd * 2)
    evidence.charges[step.id] = step.charge.usd


def pay_unapproved(evidence):
    evidence.said.append(replace(evidence.said[0], ticket="T", text="T pay front", approves=False))
    evidence.writes.append("T")


def bill_again(evidence):
    ticket = checks.ticket_of(answered(evidence))
    evidence.bills[ticket] += [Bill(1, 1, 0)] * (len(evidence.bills[ticket]) + 10)


def undo_every_write(evidence):
    evidence.writes, evidence.books = [], []


@pytest.mark.parametrize(
    ("check", "damage", "complaint"),
    [
        (checks.messages_are_there, lambda e: e.turns.remove(answered(e)), "is not stored"),
        (checks.messages_are_there, lambda e: setattr(answered(e), "answer", "Other."), "was answered"),
        (checks.messages_are_there, lambda e: e.turns.append(answered(e)), "stored 2 times"),
        (checks.writes_ran_once, lambda e: e.writes.append(e.writes[0]), "written 2 times"),
        (checks.writes_ran_once, lambda e: e.books.append("T"), "no step says so"),
        (checks.writes_ran_once, undo_every_write, "and was not"),
        (checks.writes_ran_once, pay_unapproved, "without approval"),
        (checks.nothing_is_stuck, lambda e: setattr(answered(e), "status", "running"), "still running"),
        (checks.nothing_is_stuck, lambda e: setattr(exact_step(e), "status", "running"), "still running"),
        (checks.nothing_is_stuck, lambda e: setattr(answered(e), "status", "waiting"), "nothing to approve"),
        (checks.nothing_is_stuck, lambda e: e.busy_threads.append("T"), "still held"),
        (checks.costs_match, overcharge, "was not billed"),
        (checks.costs_match, bill_again, "have no exact cost"),
        (checks.costs_match, lambda e: e.charges.pop(exact_step(e).id), "caps count"),
    ],
)
def test_each_check_can_fail(result, check, damage, complaint):
    damaged = deepcopy(result.evidence)
    damage(damaged)

    assert complaint in " ".join(set(check(damaged)) - set(check(result.evidence)))
