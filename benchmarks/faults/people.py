"""People who talk to whichever server is up, hang up at random, and remember what they were told."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from random import Random

import httpx

from benchmarks.faults.clients import AWAY, Chat, Completions, StreamedCompletions, Widget
from benchmarks.faults.errands import CALM, ERRANDS, FOR_STAFF, HAND_OFF
from tests.production.programs import PATIENCE
from tests.support import visitors

GUEST, VISITOR = "widget as a guest", "widget as a visitor"
ROUTES = {
    "/v1": Completions,
    "/v1 streamed": StreamedCompletions,
    "chat": Chat,
    GUEST: Widget,
    VISITOR: Widget,
}
_GUESTS = 10  # One address may have only so many, so conversations share them.
_PAUSE = 0.3


@dataclass
class Said:
    """One message. If it is not accepted, the person sends another, with a new ticket."""

    ticket: str
    errand: str
    who: str
    route: str
    hangs_up: bool
    approves: bool
    at: float = field(default_factory=time.time)
    may_resend: bool = False
    """Its client can send it again under the same id."""
    refusals: list = field(default_factory=list)
    """The status, path and body of each HTTP error, and of each error notice in the chat."""
    accepted: bool = False
    """The server said that it had the message."""
    turn: str | None = None
    status: str = "running"
    cards: list = field(default_factory=list)
    answer: str | None = None
    """What they were shown of a completed turn."""
    approved: bool = False
    """Somebody pressed Approve."""
    rated: str | None = None
    """`sent`, and then `accepted`."""
    gave_up: str | None = None
    """What they waited for in vain."""

    @property
    def text(self):
        return f"{self.ticket} {self.errand} {self.who}"

    @property
    def has_ended(self):
        return self.status not in ("running", "waiting")

    def hear(self, turn, status="running", answer=None, cards=()):
        self.accepted, self.turn, self.status, self.cards = True, turn, status, list(cards)
        if status == "completed":
            self.answer = self.answer or answer


class Crowd:
    def __init__(self, seed, servers):
        self.said = []
        self.stopped = threading.Event()
        """Set once anybody gives up, since the rest would each wait as long."""
        self._seed, self._servers = seed, servers
        with _browser() as http:
            guest = {"workspace": "bank"}
            replies = [http.post(f"{servers[0].url}/v1/guests", json=guest) for _ in range(_GUESTS)]
        self._guests = [reply.raise_for_status().json()["token"] for reply in replies]

    def converse(self, number, turns):
        dice = Random(f"{self._seed} {number}")
        # The assistant is silent after a hand-off, so that comes last.
        errands = [dice.choice([e for e in ERRANDS if e != HAND_OFF]) for _ in range(turns - 1)]
        self._talk(f"T{number}", number, [*errands, dice.choice(ERRANDS)], dice)

    def ask_calmly(self, number):
        """The errand with that number, which nothing hinders."""
        self._talk(f"{CALM}{number}", number, [ERRANDS[number]], Random(f"{self._seed} {number} calm"))

    def _talk(self, name, number, errands, dice):
        route, calm = list(ROUTES)[number % len(ROUTES)], name.startswith(CALM)
        token = dice.choice(self._guests) if route == GUEST else visitors.sign("bank", name, seconds=86_400)
        with _browser(visitors.bearer(token) if route in (GUEST, VISITOR) else {}) as http:
            client = ROUTES[route](self._servers, http, Random(name))
            for turn, errand in enumerate(errands):
                if self.stopped.is_set():
                    return
                who = "front" if errand == HAND_OFF else dice.choice(["front", "teller"])
                hangs_up = dice.random() < 0.25 and route != "/v1"
                approves, dislikes = dice.random() < 0.8 or calm, dice.random() < 0.1 or calm
                said = self._send(client, f"{name}-{turn}", errand, who, route, hangs_up, approves)
                if said.turn:
                    self._see_through(client, said)
                if dislikes and said.answer:
                    self._rate_down(client, said)

    def _send(self, client, name, *details):
        said = None
        for attempt in self._tries():
            if not (said and said.may_resend):
                self.said.append(said := Said(f"{name}-{attempt}x", *details))
            with suppress(*AWAY):
                client.send(said)
            if said.accepted:
                return said
        self._give_up(said, "a server to take the message")
        return said

    def _see_through(self, client, said):
        decide = client.decide_as_staff if said.errand == FOR_STAFF else client.decide
        for _ in self._tries():
            with suppress(*AWAY):
                if not (said.has_ended or said.cards):
                    client.look(said)
                if said.has_ended:
                    return
                cards, said.cards = said.cards, []
                for card in cards if said.status == "waiting" else ():
                    said.approved = said.approves
                    decide(said, card)
        self._give_up(said, "the turn to end")

    def _rate_down(self, client, said):
        said.rated = "sent"
        for _ in self._tries():
            with suppress(*AWAY):
                client.rate_down(said)
                said.rated = "accepted"
                return
        self._give_up(said, "a server to take the rating")

    def _tries(self):
        deadline = time.monotonic() + PATIENCE
        for attempt in count():
            yield attempt
            # Longer pauses in a long outage, whose tickets would otherwise swamp the evidence.
            if self.stopped.wait(min(_PAUSE * (1 + attempt / 4), 2)) or time.monotonic() > deadline:
                return

    def _give_up(self, said, awaited):
        if not self.stopped.is_set():
            said.gave_up = awaited
            self.stopped.set()


def _browser(headers=None):
    # All of it is plain HTTP on loopback, and loading certificates would cost more than a conversation.
    return httpx.Client(timeout=PATIENCE, trust_env=False, verify=False, headers=headers)
