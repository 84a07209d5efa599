"""What the database holds afterwards, set against what people were told and what the outside world saw."""

import json
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from sqlalchemy import select

from benchmarks.faults.outside import Bill
from chat_app.engine.steps import walk
from chat_app.store import data, spending, threads, turns
from chat_app.store.database import database_url, make_engine


@dataclass
class Evidence:
    said: list
    writes: list
    """A ticket for each write that reached the outside."""
    bills: dict
    turns: list
    books: list
    charges: dict
    """By step, the dollars that caps and the usage page count."""
    busy_threads: list

    def steps(self, kind):
        """Each step of that kind, with its turn's ticket."""
        for turn in self.turns:
            yield from ((ticket_of(turn), step) for step in walk(turn.steps) if step.kind == kind)


def ticket_of(turn):
    return turn.message.partition(" ")[0]


def engine_for(url):
    return make_engine(database_url(url, Path()))


def gather(connection, said, outside):
    everyone = connection.execute(select(threads.threads.c.id, threads.threads.c.running_turn)).all()
    charges = connection.execute(select(spending.charges.c.step_id, spending.charges.c.nano_usd))
    return Evidence(
        said=said,
        writes=list(outside.writes),
        bills=dict(outside.bills),
        charges={step: nano * spending.NANO for step, nano in charges},
        turns=[turn for thread, _ in everyone for turn in turns.of_thread(connection, thread)],
        books=json.loads(data.read(connection, "bank", None)[1]["books"]),
        busy_threads=[thread for thread, running in everyone if running],
    )


def messages_are_there(evidence):
    stored = {turn.message: turn for turn in evidence.turns}
    for said in evidence.said:
        if said.accepted and said.text not in stored:
            yield f"{said.ticket} was accepted, and is not stored."
        elif said.answer and said.answer != stored[said.text].answer:
            yield f"{said.ticket} was answered {said.answer!r}, but {stored[said.text].answer!r} is stored."
    for ticket, times in Counter(ticket_of(turn) for turn in evidence.turns if turn.message).items():
        if times > 1:
            yield f"{ticket} is stored {times} times."


def writes_ran_once(evidence):
    ran = Counter(evidence.writes + evidence.books)
    done = {ticket for ticket, step in evidence.steps("tool") if step.status == "completed"}
    unknown = {ticket for ticket, step in evidence.steps("tool") if step.write == "unknown"}
    refused = {said.ticket for said in evidence.said if " pay " in said.text and not said.approves}
    yield from (f"{ticket} was written {times} times." for ticket, times in ran.items() if times > 1)
    yield from (f"{ticket} was written without approval." for ticket in refused & ran.keys())
    yield from (f"{ticket} was written, and no step says so." for ticket in ran.keys() - done - unknown)
    yield from (f"{ticket} reads as written, and was not." for ticket in done - ran.keys())


def nothing_is_stuck(evidence):
    yield from (f"The conversation {thread} is still held by a turn." for thread in evidence.busy_threads)
    for turn in evidence.turns:
        if "running" in (turn.status, *(step.status for step in walk(turn.steps))):
            yield f"The turn {turn.id} ({turn.status}), or a step of it, is still running."
        if turn.status == "waiting" and not turn.approvals:
            yield f"The turn {turn.id} waits, with nothing to approve."


def costs_match(evidence):
    """An exact step is one bill, to the token. Each bill left over needs an estimated step in its turn."""
    unmatched = {ticket: list(bills) for ticket, bills in evidence.bills.items()}
    estimates = Counter()
    for ticket, step in evidence.steps("model"):
        totals = step.totals
        bill = Bill(totals.input_tokens, totals.output_tokens, totals.cached_tokens)
        if evidence.charges.get(step.id, Decimal(0)) != totals.cost_usd:
            yield f"{ticket}: a step cost ${totals.cost_usd}; caps count ${evidence.charges.get(step.id)}."
        if totals.cost_basis == "estimated":
            estimates[ticket] += 1
        elif bill in unmatched.get(ticket, ()) and bill.usd == totals.cost_usd:
            unmatched[ticket].remove(bill)
        elif step.charge:
            yield f"{ticket}: ${totals.cost_usd} for {bill} is recorded as exact, and was not billed."
    for ticket, bills in unmatched.items():
        if len(bills) > estimates[ticket]:
            yield f"{ticket}: {len(bills)} bills have no exact cost, and {estimates[ticket]} an estimate."


CHECKS = {
    "Every accepted message is there": messages_are_there,
    "No write ran twice": writes_ran_once,
    "No turn is stuck running": nothing_is_stuck,
    "Recorded cost matches the bill": costs_match,
}


def violations(evidence):
    return {promise: found for promise, check in CHECKS.items() if (found := list(check(evidence)))}
