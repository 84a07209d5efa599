"""The world beyond the servers: an unreliable model that keeps its own bill, and a bank that counts writes.

A message is "TICKET TOOL WHO". The model calls that tool, or has the teller call it, and then answers.
"""

import threading
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import count
from queue import Empty, SimpleQueue
from random import Random

from tests.support.model_server import Answer, ModelServer, calls, refuses

# Of every hundred model calls.
MISHAPS = {None: 84, "provider error": 6, "stall": 2, "cut stream": 5, "no token counts": 3}
_STALLED_WRITES = 0.03


@dataclass(frozen=True)
class Bill:
    input_tokens: int
    """Different for every call, so that a stored step can be matched to its bill."""
    output_tokens: int
    cached_tokens: int

    @property
    def usd(self):
        fresh = self.input_tokens - self.cached_tokens
        return (3 * fresh + Decimal("0.3") * self.cached_tokens + 15 * self.output_tokens) / 1_000_000


def answer_to(ticket):
    return f"That is all for {ticket}, and thank you for waiting."


class Outside(ModelServer):
    def __init__(self, seed):
        super().__init__(self._reply)
        self.env |= {"OUTSIDE": self.origin.removeprefix("http://")}
        self.bills = defaultdict(list)
        self.writes = []
        self.mishaps = Counter()
        self._seed = seed
        self._calls = Counter()
        self._serial = count(1000)
        self._books = threading.Lock()
        self._ambush = None

    @contextmanager
    def mid_write(self, seconds):
        """Gives the id of the next process to write, if one does, and keeps it from hearing that it did."""
        writers, over = self._ambush = SimpleQueue(), threading.Event()
        try:
            pid = None
            with suppress(Empty):
                pid = writers.get(timeout=seconds)
            yield pid
        finally:
            self._ambush = None
            over.set()

    def _reply(self, request):
        if request.path == "/write":
            return self._write(**request.body)
        with self._books:
            return self._model_call(request)

    def _write(self, ticket, pid):
        stalls = Random(f"{self._seed} {ticket} write").random() < _STALLED_WRITES
        with self._books:
            self.writes.append(ticket)
            self.mishaps["stalled write"] += stalls
        if ambush := self._ambush:
            ambush[0].put(pid)
            ambush[1].wait()
        return Answer(raw=b"done", stall_after=0 if stalls else None)

    def _model_call(self, request):
        ticket = request.question.split()[0]
        self._calls[ticket] += 1
        dice = Random(f"{self._seed} {ticket} {self._calls[ticket]}")
        [mishap] = dice.choices(list(MISHAPS), list(MISHAPS.values()))
        if mishap:
            self.mishaps[mishap] += 1
        if mishap == "provider error":
            return refuses(dice.choice([400, 429, 500, 503]))
        bill = Bill(next(self._serial), dice.randint(5, 90), dice.choice([0, 512]))
        self.bills[ticket].append(bill)
        reply = _next_move(request)
        pieces = len(reply.text.split()) + len(reply.calls) + 2
        return replace(
            reply,
            usage=None if mishap == "no token counts" else tuple(vars(bill).values()),
            pace=0.01,
            stall_after=dice.randrange(pieces) if mishap == "stall" else None,
            cut_after=dice.randrange(pieces) if mishap == "cut stream" else None,
        )


def _next_move(request):
    ticket, tool, who = request.question.split()
    results = request.tool_results
    if who == "teller" and "ask_teller" in request.tools:
        return Answer(answer_to(ticket)) if results else calls("ask_teller", question=request.question)
    # It tries a write again after a timeout, although it is told not to.
    timed_out = len(results) == 1 and results[0].get("error", {}).get("code") == "timeout"
    if tool != "nothing" and (timed_out or not results):
        return calls(tool, ticket=ticket)
    return Answer(answer_to(ticket))
