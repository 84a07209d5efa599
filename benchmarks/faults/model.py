"""An unreliable provider, which serves the agents' model and the remote broker, and bills for both."""

import json
import sys
from dataclasses import replace

from benchmarks.faults.errands import HAND_OFF, REMOTE, answer_to, ticket_in
from tests.support.model_server import Answer, ModelServer, calls, refuses

MISHAPS = {"error": 6, "stall": 2, "cut stream": 5, "no token counts": 3}
_WORTH_ANOTHER_TRY = ("timeout", "outcome_unknown", "http_429", "remote_timeout", "remote_failed")


class Provider(ModelServer):
    def __init__(self, ledger):
        super().__init__()
        self._ledger = ledger

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), json.JSONDecodeError):  # A killed server sent half a request.
            super().handle_error(request, address)

    def answer(self, seen):
        ticket, biller = ticket_in(seen.question), "broker" if seen.body["model"] == "broker" else "model"
        mishap, dice = self._ledger.roll(ticket, biller, MISHAPS)
        if mishap == "error":
            return refuses(dice.choice([400, 429, 500, 503]))
        tokens = self._ledger.bill(ticket, biller, dice, cached=dice.choice([0, 512]))
        if biller == "broker":
            self._ledger.write(ticket, biller, seen.headers)
        reply = Answer(answer_to(ticket)) if biller == "broker" else _next_move(seen)
        pieces = len(reply.text.split()) + len(reply.calls) + 2
        return replace(
            reply,
            usage=None if mishap == "no token counts" else tokens,
            pace=0.01,
            stall_after=dice.randrange(pieces) if mishap == "stall" else None,
            cut_after=dice.randrange(pieces) if mishap == "cut stream" else None,
        )


def _next_move(request):
    ticket, errand, who = request.question.split()
    results = request.tool_results
    if who == "teller" and "ask_teller" in request.tools:
        return Answer(answer_to(ticket)) if results else calls("ask_teller", question=request.question)
    # It tries a write again after a failure, even where it is told not to.
    failed = len(results) == 1 and results[0].get("error", {}).get("code") in _WORTH_ANOTHER_TRY
    if errand == "nothing" or (results and not failed):
        return Answer(answer_to(ticket))
    if errand in REMOTE:
        return calls(errand, question=f"{ticket} {'once more' if failed else 'please'}")
    return calls(errand, reason=ticket) if errand == HAND_OFF else calls(errand, ticket=ticket)
