"""A short fault run on each database, and proof that each of its checks can fail."""

from collections import Counter
from copy import deepcopy
from dataclasses import replace

import pytest

from benchmarks import fault_run
from benchmarks.faults import checks
from benchmarks.faults.errands import CALM
from benchmarks.faults.ledger import Bill, Write
from benchmarks.faults.people import ROUTES
from benchmarks.faults.run import DATABASE, DISK, KILL, Fault, run
from chat_app.engine.steps import Failure, walk
from tests.support.postgres import SERVER

TURNS = 50
SEED = 36  # Each mishap of the model falls on the first call of several messages, which no fault can prevent.

pytestmark = pytest.mark.timeout(600)  # The whole run counts towards the first test.


@pytest.fixture(scope="module")
def result():
    """On the kind of database that the rest of the suite is using, but never on its server."""
    faults = [Fault(KILL, 0), Fault(DATABASE, 1), Fault(DISK, 1)]
    return run("postgresql" if SERVER else "sqlite", TURNS, faults, seed=SEED)


def test_nothing_is_lost_repeated_stuck_or_misbilled(result):
    assert checks.violations(result.evidence) == {}, result.output
    assert sum(said.accepted for said in result.evidence.said) == TURNS


def test_the_faults_really_struck(result):
    kinds = [KILL, DATABASE, DISK, "struck in mid-write", "hang-up"]
    kinds += ["model error", "model stall", "model cut stream"]
    assert [kind for kind in kinds if not result.faults[kind]] == []
    assert any(turn.error and turn.error.code == "interrupted" for turn in result.evidence.turns)


def test_every_route_and_service_was_in_the_mix(result):
    evidence = result.evidence
    assert {said.route for said in evidence.said if said.answer} == ROUTES.keys()
    assert {write.service for write in evidence.writes} == {"bank", "books", "shop", "broker", "courier"}
    assert {bill.biller for bill in evidence.bills} == {"model", "broker", "courier"}
    assert {notice.type for notice in evidence.notices} == {checks.APPROVAL, checks.HANDED_OFF, checks.RATED}


def test_the_kept_evidence_tells_a_tickets_whole_story(result, tmp_path):
    ticket = said(result.evidence, "refund").ticket

    fault_run.keep(tmp_path, result, ["A kill."], {"A": [ticket]})

    found = {file.stem for file in tmp_path.iterdir() if ticket in file.read_text(encoding="utf-8")}
    assert found == {"said", "turns", "writes", "bills", "notices", "failures"}


def test_a_longer_run_has_faults_in_proportion():
    short, long = (Counter(fault_run.faults_for(turns)) for turns in (40_000, 80_000))

    assert short + short == long
    assert set(fault_run.faults_for(fault_run.FEWEST_TURNS)) == long.keys()


def said(evidence, errand):
    """The message with that errand that met no mishap, and so is in every run."""
    return next(s for s in evidence.said if s.ticket.startswith(CALM) and s.accepted and s.errand == errand)


def turn(evidence, errand="order"):
    return next(each for each in evidence.turns if each.id == said(evidence, errand).turn)


def exact_step(evidence, errand="order", remote=False):
    calls = (step for step in walk(turn(evidence, errand).steps) if step.kind == "model")
    return next(s for s in calls if s.remote == remote and s.charge and s.charge.basis == "computed")


def take(evidence, ledger, errand):
    """Removes that errand's entries from one of the outside's ledgers, and gives the first."""
    entries, ticket = getattr(evidence, ledger), said(evidence, errand).ticket
    setattr(evidence, ledger, [each for each in entries if each.ticket != ticket])
    return next(each for each in entries if each.ticket == ticket)


def add(ledger, errand, **changes):
    def damage(evidence):
        entry = take(evidence, ledger, errand)
        getattr(evidence, ledger).extend([entry, replace(entry, **changes)])

    return damage


def remove(ledger, errand):
    return lambda evidence: take(evidence, ledger, errand)


def change(find, errand, **values):
    def damage(evidence):
        found = find(evidence, errand)
        for name, value in values.items():
            setattr(found, name, value)

    return damage


def overcharge(evidence):
    step = exact_step(evidence)
    step.charge = replace(step.charge, usd=step.charge.usd * 2)
    evidence.charges[step.id] = step.charge.usd


def forget_cost(errand, estimate=False):
    def damage(evidence):
        step = exact_step(evidence, errand, remote=True)
        step.charge = replace(step.charge, basis="estimated", usd=0) if estimate else None
        del evidence.charges[step.id]

    return damage


def refuse_notices(evidence):
    evidence.notices = [replace(notice, taken=False) for notice in evidence.notices]


def never_store_the_event(errand):
    def damage(evidence):
        ticket = said(evidence, errand).ticket
        for notice in evidence.notices:
            if notice.ticket == ticket:
                evidence.deliveries.pop(notice.id, None)
        take(evidence, "notices", errand)

    return damage


DAMAGES = {
    checks.messages_are_there: [
        (lambda e: e.turns.remove(turn(e)), "is not stored"),
        (change(turn, "order", answer="Other."), "was answered"),
        (lambda e: e.turns.append(turn(e)), "stored 2 times"),
        (change(turn, "order", rating=None), "is lost"),
    ],
    checks.writes_ran_once: [
        *((add("writes", errand), "written 2 times") for errand in ("book", "order", "ask_broker")),
        (lambda e: e.writes.append(Write("T", "bank")), "no step says so"),
        (change(turn, "ask_courier", steps=[]), "no step says so"),
        *((remove("writes", errand), "and was not") for errand in ("pay", "refund", "ask_courier")),
        *((change(said, errand, approved=False), "without approval") for errand in ("pay", "refund")),
        (add("writes", "order", key="other"), "not its step's id"),
    ],
    checks.nothing_is_stuck: [
        (change(turn, "order", status="running"), "still running"),
        (change(exact_step, "order", status="running"), "still running"),
        (change(turn, "order", status="waiting"), "nothing to approve"),
        (lambda e: e.busy_threads.append("T"), "still held"),
        (change(said, "order", gave_up="the turn to end"), "in vain"),
    ],
    checks.costs_match: [
        (overcharge, "was not billed"),
        (remove("bills", "ask_broker"), "was not billed"),
        (lambda e: e.bills.append(Bill("T", "model", (1, 1, 0))), "model bills have no exact cost"),
        (forget_cost("ask_broker"), "broker bills have no exact cost"),
        (forget_cost("ask_courier", estimate=True), "courier bills have no exact cost"),
        (lambda e: e.charges.pop(exact_step(e).id), "caps count"),
        (lambda e: e.charges.update(stray=1), "which no turn has"),
    ],
    checks.caps_count_everything: [
        (overcharge, "steps of everyone"),
        (lambda e: e.spent.update(guests=0), "steps of guests"),
        (lambda e: e.spent.update(visitors=0), "steps of visitors"),
    ],
    checks.webhooks_tell_the_truth: [
        (add("notices", "refund", is_signed=False), "no valid signature"),
        (add("notices", "refund", id="msg_other"), "under 2 ids"),
        (add("notices", "refund", subject="other"), "never happened"),
        (add("notices", "refund", subject="other"), "the id of 2 events"),
        (change(said, "order", rated=None), "never happened"),
        (lambda e: e.hand_offs.clear(), "never happened"),
        (refuse_notices, "never delivered"),
        (never_store_the_event("refund"), checks.APPROVAL),
        (never_store_the_event("hand_off"), checks.HANDED_OFF),
        (never_store_the_event("order"), checks.RATED),
    ],
    checks.failures_have_a_cause: [
        (change(turn, "order", error=Failure("internal", "")), "internal error"),
        (change(said, "order", refusals=[(500, "/v1", "")]), "got a 500"),
    ],
    checks.everything_works_afterwards: [
        (change(said, "track", status="failed"), "ended as failed"),
        (remove("writes", "ask_courier"), "wrote nothing"),
        (remove("notices", "hand_off"), "reached no webhook"),
    ],
}


@pytest.mark.parametrize("check", checks.CHECKS.values())
def test_each_check_can_fail(result, check):
    for damage, complaint in DAMAGES[check]:
        damaged = deepcopy(result.evidence)
        damage(damaged)

        assert complaint in " ".join(set(check(damaged)) - set(check(result.evidence)))
