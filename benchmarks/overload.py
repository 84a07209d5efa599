"""What people meet at three times the load that one process holds.

    uv run --group peers python -m benchmarks.overload [--capacity CHATS] [--postgres URL]

The load comes over the chat's socket and over /v1, as steady arrivals and as one burst. Nobody who hears
"busy" tries again. First tokens are given as multiples of an unloaded turn's on the same route, counted from
sending, which includes any wait for admission, and from the server's word that it has the message.
A row meets its targets if the first p95 is at most 2, every message is answered and stored or else handed
back, and, at capacity, at most 1% hear "busy".
"""

import argparse
import asyncio
import gc
import json
import math
import random
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory

import aiohttp

from benchmarks.chat_capacity import ALLOWED_SECONDS, Contender, next_try, settle, trial, warm_up
from benchmarks.chats.cpu import own_core, postmaster
from benchmarks.chats.load import Chat, browsers, open_chat, sleep_until
from benchmarks.chats.model import TURN_SECONDS, paced_model
from benchmarks.chats.servers import frontdesk
from benchmarks.turns.workload import ANSWER, QUESTION
from chat_app.desk.access import OWNER
from tests.support.accounts import on_store

_TARGET = 2
_BUSY_AT_CAPACITY = 0.01
_TYPING_SECONDS = 1
_CONNECTIONS_A_SECOND = 50
_PATIENCE_SECONDS = 60
_UNLOADED_CHATS = 3
_SEARCH_TRIALS = 8
_SEARCH_TRIAL_SECONDS = 6


@dataclass
class Visit:
    """Times are in seconds after the moment at which the person meant to send."""

    due: float
    outcome: str = "lost"
    """Or "answered", or "busy"."""
    accepted: float = math.nan
    first_token: float = math.nan
    ended: float = math.nan

    def now(self):
        return time.monotonic() - self.due


class WatchedChat(Chat):
    """Notes what the page's script is told about its message."""

    def __init__(self, chat, visit):
        vars(self).update(vars(chat))
        self._visit, self._is_settled = visit, False

    async def until_settled(self):
        """A refusal's notice comes before the event that puts the message back in the box."""
        while not self._is_settled:
            await self.receive()

    async def receive(self):
        name, payload = event = await super().receive()
        told = payload["frontdesk"] if name == "window_message" else {}
        self._is_settled |= "sent" in told or "unsent" in told
        if "sent" in told:
            self._visit.accepted = self._visit.now()
        if "busy" in told:
            self._visit.outcome = "busy"
        return event


async def over_the_socket(target, session, visit):
    async with open_chat(session, target) as opened:
        chat = WatchedChat(opened, visit)
        await sleep_until(visit.due)
        await chat.say()
        if await chat.read_answer():
            visit.outcome, visit.first_token = "answered", chat.first_token_at - visit.due
        else:
            await chat.until_settled()


async def over_v1(target, key, session, visit):
    await sleep_until(visit.due)
    address = target.address.partition("/chat/")[0] + "/v1/chat/completions"
    asked = {"model": "bench", "stream": True, "messages": [{"role": "user", "content": QUESTION}]}
    async with session.post(address, json=asked, headers={"authorization": f"Bearer {key}"}) as reply:
        if reply.status in (429, 503) and "retry-after" in reply.headers:
            visit.outcome = "busy"
        visit.accepted, answer = visit.now(), ""
        async for line in reply.content:
            if line.startswith(b"data: {"):
                for choice in json.loads(line.removeprefix(b"data: ")).get("choices", ()):
                    if (text := choice["delta"].get("content", "")) and not answer:
                        visit.first_token = visit.now()
                    answer += text
        if answer == ANSWER:
            visit.outcome = "answered"


async def crowd(target, route, arrivals):
    """`arrivals` are pairs of seconds: when a person opens the chat, and when they send."""

    async def one(opens, sends):
        visit = Visit(begins + sends)
        await sleep_until(begins + opens)
        with suppress(TimeoutError, ConnectionError, aiohttp.ClientError):
            async with asyncio.timeout(sends - opens + _PATIENCE_SECONDS):
                await route(session, visit)
        visit.ended = visit.now()
        return visit

    gc.freeze()  # A pause here would count against the server.
    begins = time.monotonic()
    async with browsers(target) as session:
        return await asyncio.gather(*(one(*each) for each in arrivals))


def steady(chats, seconds):
    """At random, at the rate that would keep so many turns streaming."""
    chance = random.Random(chats)
    moments = [chance.uniform(0, seconds) for _ in range(round(chats * seconds / TURN_SECONDS))]
    return [(at, at + _TYPING_SECONDS) for at in moments]


def burst(chats):
    """They open the chat one after another, and all send at one instant."""
    sends = chats / _CONNECTIONS_A_SECOND + _TYPING_SECONDS
    return [(number / _CONNECTIONS_A_SECOND, sends) for number in range(chats)]


def spread(values, unit=1.0):
    """p50, p95 and the greatest."""
    ordered = sorted(values)
    shares = (0.5, 0.95, 1) if ordered else ()
    return [ordered[math.ceil(share * len(ordered)) - 1] / unit for share in shares]


def with_outcome(visits, outcome):
    return [visit for visit in visits if visit.outcome == outcome]


def report(name, visits, unloaded, stored, throughput, may_be_busy):
    """Prints one row, and returns whether it met the targets."""
    answered, busy, lost = (with_outcome(visits, each) for each in ("answered", "busy", "lost"))
    from_sending, from_acceptance = (
        spread(map(seconds, answered), median(map(seconds, unloaded)))
        for seconds in (lambda visit: visit.first_token, lambda visit: visit.first_token - visit.accepted)
    )
    spreads = (from_sending, from_acceptance, spread(visit.ended for visit in busy))
    cells = "".join(f"{' '.join(f'{value:.2f}' for value in each):>18}" for each in spreads)
    counts = f"{len(visits):6}{len(answered):9}{stored:7}{len(busy):6}{len(lost):5}"
    met = bool(answered) and from_sending[1] <= _TARGET and not lost and stored == len(answered)
    met &= may_be_busy or len(busy) <= _BUSY_AT_CAPACITY * len(visits)
    print(f"{name:20}{counts}{throughput:8.2f}{cells}  {'met' if met else 'MISSED'}", flush=True)
    return met


def measure(target, name, route, capacity, options):
    def run(arrivals):
        before = target.stored_answers()
        visits = asyncio.run(crowd(target, route, arrivals))
        settle(target)
        return visits, target.stored_answers() - before

    run(burst(_UNLOADED_CHATS))  # Imports and caches.
    unloaded = with_outcome(run(steady(_UNLOADED_CHATS, 2 * TURN_SECONDS))[0], "answered")
    if not unloaded:
        raise SystemExit(f"No turn over {name} was answered, even without load.")
    print(f"{name}: an unloaded first token takes {median(each.first_token for each in unloaded):.2f} s")
    overload, turns_a_run = round(capacity * options.times), capacity * options.seconds / TURN_SECONDS
    met = True
    for label, arrivals, at_capacity, may_be_busy in (
        ("steady, at capacity", steady(capacity, options.seconds), turns_a_run, False),
        (f"steady, {options.times:g} times", steady(overload, options.seconds), turns_a_run, True),
        (f"burst, {options.times:g} times", burst(overload), capacity, True),
    ):
        visits, stored = run(arrivals)
        throughput = len(with_outcome(visits, "answered")) / at_capacity
        met &= report(label, visits, unloaded, stored, throughput, may_be_busy)
    return met


def find_capacity(target):
    """A short form of `chat_capacity`'s search."""
    contender = Contender("frontdesk", target, None)
    warm_up(contender)
    for _ in range(_SEARCH_TRIALS):
        contender.trials.append(result := trial(contender, next_try(contender), _SEARCH_TRIAL_SECONDS))
        contender.capacity.add(result.chats, result.percentile(0.95) / ALLOWED_SECONDS, held=result.held)
        print(f"{result.chats} chats: {'held' if result.held else 'not held'}", flush=True)
    if len({each.held for each in contender.trials}) == 1:
        raise SystemExit("All trials or none were held. Give --capacity, or use a quieter machine.")
    return round(contender.capacity.estimate()[0])


def make_key(target):
    env = {"FRONTDESK_DATABASE_URL": target.store.url.render_as_string(hide_password=False)}
    with TemporaryDirectory() as home:
        return on_store(home, lambda desk: desk.installation.make_key(OWNER, "alex"), env)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--capacity", type=int, help="streaming chats that a process holds, if known")
    parser.add_argument("--postgres", metavar="URL", help="a server on which to make a scratch database")
    parser.add_argument("--times", type=float, default=3, help="the load, as a multiple of the capacity")
    parser.add_argument("--seconds", type=float, default=30, help="for which steady arrivals last")
    parser.add_argument("--only", choices=("socket", "v1"))
    options = parser.parse_args()
    database = postmaster(options.postgres) if options.postgres else None
    with (
        paced_model() as model,
        frontdesk(model, options.postgres) as target,
        own_core([target.process], database),
    ):
        capacity = options.capacity or find_capacity(target)
        routes = {
            "socket": partial(over_the_socket, target),
            "v1": partial(over_v1, target, make_key(target)),
        }
        print(f"Capacity: {capacity} chats. Spreads are p50, p95 and max; the target is a p95 of {_TARGET}.")
        spreads = "".join(f"{each:>18}" for each in ("from sending", "from acceptance", "s until busy"))
        print(f"{'':20}  sent answered stored  busy lost of cap.{spreads}")
        met = [
            measure(target, name, route, capacity, options)
            for name, route in routes.items()
            if options.only in (None, name)
        ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
