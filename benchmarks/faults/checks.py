"""What the database holds afterwards, set against what people were told and what the outside world saw."""

from collections import Counter, defaultdict

from benchmarks.faults.errands import CALM, FOR_STAFF, HAND_OFF, NEED_APPROVAL, REMOTE, WRITES, ticket_in
from benchmarks.faults.ledger import price_of
from benchmarks.faults.people import GUEST, ROUTES, VISITOR
from chat_app.engine.steps import walk

APPROVAL, HANDED_OFF, RATED = "approval.requested", "hand_off.created", "rating.down"


def messages_are_there(evidence):
    stored = {turn.message: turn for turn in evidence.turns}
    for said in evidence.said:
        turn = stored.get(said.text)
        if said.accepted and not turn:
            yield f"{said.ticket} was accepted, and is not stored."
        elif said.answer and said.answer != turn.answer:
            yield f"{said.ticket} was answered {said.answer!r}, but {turn.answer!r} is stored."
        elif said.rated == "accepted" and turn.rating != 0:
            yield f"{said.ticket}'s rating was accepted, and is lost."
    for ticket, times in Counter(ticket_in(turn.message) for turn in evidence.turns if turn.message).items():
        if times > 1:
            yield f"{ticket} is stored {times} times."


def writes_ran_once(evidence):
    ran = Counter(write.ticket for write in evidence.writes)
    tools = [(ticket, step) for ticket, step in evidence.steps("tool") if step.name in WRITES]
    remotes = [(ticket, step) for ticket, step in evidence.steps("agent") if f"ask_{step.name}" in REMOTE]
    done = {ticket for ticket, step in tools + remotes if step.status == "completed"}
    unknown = {ticket for ticket, step in tools if step.write == "unknown"}
    unknown |= {ticket for ticket, step in remotes if step.outcome_unknown}
    refused = {said.ticket for said in evidence.said if said.errand in NEED_APPROVAL and not said.approved}
    yield from (f"{ticket} was written {times} times." for ticket, times in ran.items() if times > 1)
    yield from (f"{ticket} was written without approval." for ticket in refused & ran.keys())
    yield from (f"{ticket} was written, and no step says so." for ticket in ran.keys() - done - unknown)
    yield from (f"{ticket} reads as written, and was not." for ticket in done - ran.keys())
    keys = {step.id: ticket for ticket, step in tools if step.write != "not_run"}
    for write in evidence.writes:
        if write.service == "shop" and keys.get(write.key) != write.ticket:
            yield f"{write.ticket} had the Idempotency-Key {write.key}, which is not its step's id."


def nothing_is_stuck(evidence):
    yield from (f"The conversation {thread} is still held by a turn." for thread in evidence.busy_threads)
    yield from (f"{said.ticket} waited in vain for {said.gave_up}." for said in evidence.said if said.gave_up)
    for turn in evidence.turns:
        if "running" in (turn.status, *(step.status for step in walk(turn.steps))):
            yield f"The turn {turn.id} ({turn.status}), or a step of it, is still running."
        if turn.status == "waiting" and not turn.approvals:
            yield f"The turn {turn.id} waits, with nothing to approve."


def costs_match(evidence):
    """An exact step is one bill, to the token. Each bill left over needs an inexact step in its turn."""
    unmatched, inexact, strays = defaultdict(list), Counter(), set(evidence.charges)
    for bill in evidence.bills:
        unmatched[bill.ticket, bill.biller].append(bill.tokens)
    for ticket, step in evidence.steps("model"):
        account, totals = (ticket, step.name if step.remote else "model"), step.totals
        tokens = totals.input_tokens, totals.output_tokens, totals.cached_tokens
        strays.discard(step.id)
        if evidence.charges.get(step.id, 0) != step.counted_usd:
            yield f"{ticket}: a step cost ${step.counted_usd}; caps count ${evidence.charges.get(step.id)}."
        if totals.cost_basis in ("estimated", "unpriced"):
            inexact[account] += step.counted_usd > 0
        elif tokens in unmatched[account] and price_of(*tokens) == totals.cost_usd:
            unmatched[account].remove(tokens)
        elif step.charge:
            yield f"{ticket}: ${totals.cost_usd} for {tokens} is recorded as exact, and was not billed."
    for (ticket, biller), bills in unmatched.items():
        if len(bills) > (estimates := inexact[ticket, biller]):
            yield f"{ticket}: {len(bills)} {biller} bills have no exact cost, and {estimates} an estimate."
    yield from (f"Caps count the step {step}, which no turn has." for step in strays)


def caps_count_everything(evidence):
    route_of = {said.ticket: said.route for said in evidence.said}
    for name, routes in (("everyone", ROUTES), ("guests", [GUEST]), ("visitors", [VISITOR])):
        cost = sum(
            step.counted_usd for ticket, step in evidence.steps("model") if route_of.get(ticket) in routes
        )
        if cost != evidence.spent[name]:
            yield f"The steps of {name} cost ${cost}, and their cap counts ${evidence.spent[name]}."


def webhooks_tell_the_truth(evidence):
    cards = [step for _, step in evidence.steps("tool") if step.approval and step.approval.approver]
    happened = {(HANDED_OFF, id) for id in evidence.hand_offs}
    happened |= {(RATED, turn.id) for turn in evidence.turns if turn.rating == 0}
    happened |= {(APPROVAL, step.approval_id) for step in cards}
    # A crash between a card's step and its turn's pause withdraws the card before staff are told.
    optional = {(APPROVAL, step.approval_id) for step in cards if step.approval.state == "withdrawn"}
    caused = {(RATED, said.ticket) for said in evidence.said if said.rated}
    caused |= {({FOR_STAFF: APPROVAL, HAND_OFF: HANDED_OFF}.get(s.errand), s.ticket) for s in evidence.said}
    ids, events = defaultdict(set), defaultdict(set)
    for notice in evidence.notices:
        event = notice.type, notice.subject
        ids[event].add(notice.id)
        events[notice.id].add(event)
        if not notice.is_signed:
            yield f"{notice.ticket}: {notice.id} had no valid signature."
        if event not in happened or (notice.type, notice.ticket) not in caused:
            yield f"{notice.ticket}: {notice.id} told of {event}, which never happened."
    yield from (f"{event} was sent under {len(each)} ids." for event, each in ids.items() if len(each) > 1)
    yield from (f"{id} was the id of {len(each)} events." for id, each in events.items() if len(each) > 1)
    taken = [notice for notice in evidence.notices if notice.taken]
    for event in happened - optional - {(notice.type, notice.subject) for notice in taken}:
        yield f"{event} happened, and the receiver was never told."
    for id in evidence.deliveries.keys() - {notice.id for notice in taken}:
        yield f"{id} is stored as {evidence.deliveries[id]}, and was never delivered."


def failures_have_a_cause(evidence):
    for turn in evidence.turns:
        if any(each.error and each.error.code == "internal" for each in (turn, *walk(turn.steps))):
            yield f"{ticket_in(turn.message)}: the turn {turn.id} failed with an internal error."
    for said in evidence.said:
        yield from (f"{said.ticket} got a 500 from {path}." for code, path, _ in said.refusals if code == 500)


def everything_works_afterwards(evidence):
    """Without this, a run in which every call failed would pass."""
    written = {write.ticket for write in evidence.writes}
    told = {notice.ticket for notice in evidence.notices}
    for said in evidence.said:
        if said.accepted and said.ticket.startswith(CALM):
            if said.status != ("handed_off" if said.errand == HAND_OFF else "completed"):
                yield f"{said.text} ended as {said.status}."
            if said.errand in WRITES and said.ticket not in written:
                yield f"{said.text} wrote nothing."
            if said.ticket not in told:
                yield f"{said.text} reached no webhook."


CHECKS = {
    "Every accepted message is there": messages_are_there,
    "No write ran twice": writes_ran_once,
    "No turn is stuck running": nothing_is_stuck,
    "Recorded cost matches the bill": costs_match,
    "The caps' totals match the steps": caps_count_everything,
    "Every event, and nothing else, reached the webhook": webhooks_tell_the_truth,
    "No failure is unexplained": failures_have_a_cause,
    "Every errand works after the faults": everything_works_afterwards,
}


def violations(evidence):
    return {promise: found for promise, check in CHECKS.items() if (found := list(check(evidence)))}
