"""What the world beyond the servers saw, kept apart from their database, and the dice for its mishaps."""

import threading
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import count
from queue import Empty, SimpleQueue
from random import Random
from time import time

from benchmarks.faults.errands import CALM


def price_of(input_tokens, output_tokens, cached_tokens):
    fresh = input_tokens - cached_tokens
    return (3 * fresh + Decimal("0.3") * cached_tokens + 15 * output_tokens) / 1_000_000


@dataclass(frozen=True)
class Bill:
    ticket: str
    biller: str
    """`model`, or a remote specialist's id."""
    tokens: tuple
    """Input, output and cached. The first differs for every call, so that a step matches one bill."""
    at: float = field(default_factory=time)


@dataclass(frozen=True)
class Write:
    ticket: str
    service: str
    server: str | None = None
    key: str | None = None
    """Its Idempotency-Key."""
    at: float = field(default_factory=time)


@dataclass(frozen=True)
class Notice:
    """One request to the webhook's receiver."""

    ticket: str
    id: str
    type: str
    subject: str
    """The id of the card, hand-off or turn that it is about."""
    is_signed: bool
    taken: bool
    """The receiver answered with a 2xx."""
    at: float = field(default_factory=time)


class Ledger:
    def __init__(self, seed):
        self.bills, self.writes, self.notices = [], [], []
        self.mishaps = Counter()
        self._seed = seed
        self._rolls = Counter()
        self._serial = count(1000)
        self._lock = threading.Lock()
        self._ambush = None

    def roll(self, ticket, service, odds):
        """One of the mishaps in `odds`, which are percentages, or None; and dice for its details."""
        message = ticket.rpartition("-")[0]  # Without the number of the attempt, which depends on timing.
        with self._lock:
            self._rolls[ticket, service] += 1
            dice = Random(f"{self._seed} {message} {service} {self._rolls[ticket, service]}")
            [mishap] = dice.choices([None, *odds], [100 - sum(odds.values()), *odds.values()])
            if not mishap or ticket.startswith(CALM):
                return None, dice
            self.mishaps[f"{service} {mishap}"] += 1
        return mishap, dice

    def bill(self, ticket, biller, dice, cached=0):
        tokens = next(self._serial), dice.randint(5, 90), cached
        self.bills.append(Bill(ticket, biller, tokens))
        return tokens

    def write(self, ticket, service, headers):
        """It never drops a repeat, whatever its key."""
        self.writes.append(Write(ticket, service, headers["x-server"], headers.get("idempotency-key")))
        if ambush := self._ambush:
            ambush[0].put(headers["x-server"])
            ambush[1].wait()

    @contextmanager
    def mid_write(self, seconds):
        """Gives the name of the next server to write, if one does, and keeps it from hearing that it did."""
        writers, over = self._ambush = SimpleQueue(), threading.Event()
        try:
            writer = None
            with suppress(Empty):
                writer = writers.get(timeout=seconds)
            yield writer
        finally:
            self._ambush = None
            over.set()
