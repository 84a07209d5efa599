"""Streaming chats that one process holds, beside a plain Chainlit app.

    uv run --group peers python -m benchmarks.chat_capacity [--postgres URL] [--only frontdesk heavy ...]

People arrive at random, at the rate that keeps a given number of turns streaming, however slow the server is.
A number is held if 95% of them get their first token within 250 ms of the model's own time, and 99% get their
whole answer. Someone who is told "busy" gets neither. The server has one core to itself, and the load and
PostgreSQL have the rest.

The servers alternate until the time is up. Each trial is at the best estimate so far of the number that is
held in half of all trials, and all trials together give that number's 90% interval: `chats/capacity.py` has
the method. The ratio's interval treats the two servers' errors as independent.

A trial shows the CPU of a chat in the server, in PostgreSQL (all of it, so let nothing else use it) and in
the load (the people and the model). It also shows the share of the machine that was idle, and that other
programs used, and for how much of the time the server was queued for a core.
"""

import argparse
import asyncio
import gc
import math
import random
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from statistics import median

import aiohttp
import psutil

from benchmarks.chats.capacity import Capacity
from benchmarks.chats.cpu import Seconds, own_core, postmaster
from benchmarks.chats.load import browsers, open_chat, sleep_until
from benchmarks.chats.model import model_seconds, paced_model
from benchmarks.chats.servers import Target, frontdesk, plain_chainlit
from benchmarks.turns import heavy

SERVERS = {"frontdesk": frontdesk, "plain": plain_chainlit} | {
    variant: partial(frontdesk, variant=variant) for variant in ("openai", "anthropic", "heavy")
}
ALLOWED_SECONDS = 0.25
_TYPING_SECONDS = 1
_PATIENCE_SECONDS = 3
_WARM_UP_CHATS = 8
_BACKGROUND_SECONDS = 4
"""Frontdesk's background jobs, which have imports of their own, have seen those chats by then."""
_LARGEST_STEP = 1.4


@dataclass
class Trial:
    chats: int
    added: list[float]
    """Sorted. Infinite for a chat whose answer did not arrive whole and in time."""
    people: int
    """With those who only made the load, before and after the measured ones."""
    whole: Seconds
    """Until the server had finished all its work."""
    loaded: Seconds
    """While the load was full."""
    stored: int

    def percentile(self, share):
        return self.added[math.ceil(share * len(self.added)) - 1]

    @property
    def held(self):
        return self.percentile(0.95) < ALLOWED_SECONDS and self.percentile(0.99) < math.inf

    @property
    def is_machine_bound(self):
        cores = self.loaded.clock * psutil.cpu_count()
        return not self.held and (
            self.loaded.idle < 0.1 * cores or self.loaded.queued > 0.2 * self.loaded.clock
        )


@dataclass
class Contender:
    name: str
    target: Target
    database: psutil.Process | None
    trials: list[Trial] = field(default_factory=list)
    capacity: Capacity = field(default_factory=Capacity)

    def seconds(self):
        return Seconds.now(self.target, self.database)


async def visit(session, contender, due):
    """Seconds added to the first token. They count from when the person meant to send."""
    first_token, turn = model_seconds(contender.name)
    with suppress(TimeoutError, ConnectionError, aiohttp.ClientError):
        patience = _TYPING_SECONDS + turn + _PATIENCE_SECONDS
        async with asyncio.timeout(patience), open_chat(session, contender.target) as chat:
            await sleep_until(due)
            await chat.say()
            if await chat.read_answer():
                return chat.first_token_at - due - first_token
    return math.inf


async def crowd(contender, chats, seconds):
    """The waits of those who met the full load from question to first token, how many came, and the CPU."""
    first_token, turn = model_seconds(contender.name)
    lasts, chance = turn + seconds + first_token, random.Random(len(contender.trials))
    arrivals = []
    while not any(0 <= at - turn < seconds for at in arrivals):
        arrivals = sorted(chance.uniform(0, lasts) for _ in range(round(chats * lasts / turn)))
    begins, visits, measured, full = time.monotonic() + _TYPING_SECONDS, [], [], None
    async with browsers(contender.target) as session:
        for at in arrivals:
            await sleep_until(begins + at - _TYPING_SECONDS)
            visits.append(asyncio.create_task(visit(session, contender, begins + at)))
            if 0 <= at - turn < seconds:
                measured.append(visits[-1])
                full = full or contender.seconds()
        await sleep_until(begins + lasts)
        loaded = contender.seconds() - full
        await asyncio.gather(*visits)
    return sorted(each.result() for each in measured), len(visits), loaded


def settle(target):
    """Lets the server finish what it has put off, so that it is counted and the next trial starts clean."""
    for _ in range(300):
        if target.process.cpu_percent(0.2) < 10:
            return


def trial(contender, chats, seconds):
    before, stored = contender.seconds(), contender.target.stored_answers()
    added, people, loaded = asyncio.run(crowd(contender, chats, seconds))
    settle(contender.target)
    whole = contender.seconds() - before
    return Trial(chats, added, people, whole, loaded, contender.target.stored_answers() - stored)


def warm_up(contender):
    """A few chats, so that no trial pays for imports."""

    async def chat(session):
        async with asyncio.timeout(120), open_chat(session, contender.target) as opened:
            await opened.say()
            return await opened.read_answer()

    async def chats():
        async with browsers(contender.target) as session:
            return await asyncio.gather(*(chat(session) for _ in range(_WARM_UP_CHATS)))

    settle(contender.target)
    if not any(asyncio.run(chats())):
        raise SystemExit(f"{contender.name} does not give the expected answer.")
    time.sleep(_BACKGROUND_SECONDS)
    settle(contender.target)


def next_try(contender):
    if not contender.trials:
        return 20 if contender.name == "plain" else 50
    last, (estimate, *_) = contender.trials[-1], contender.capacity.estimate()
    fills_a_core = model_seconds(contender.name)[1] * last.people / last.whole.server
    if all(each.held for each in contender.trials):  # Nothing bounds the estimate from above yet.
        estimate = min(estimate, max(0.8 * fills_a_core, _LARGEST_STEP * last.chats))
    elif not any(each.held for each in contender.trials):
        estimate = max(estimate, min(0.6 * fills_a_core, last.chats / _LARGEST_STEP))
    return max(2, round(estimate))


def cpu_per_chat(result):
    return [
        1000 * each / result.people
        for each in (result.whole.server, result.whole.database, result.whole.load)
    ]


def show(name, result):
    waits = "".join(f"{result.percentile(share) * 1000:7.0f}" for share in (0.5, 0.95))
    served = sum(each < math.inf for each in result.added) / len(result.added)
    cpu = "".join(f"{each:7.1f}" for each in cpu_per_chat(result))
    loaded, cores = result.loaded, result.loaded.clock * psutil.cpu_count()
    machine = f"{loaded.idle / cores:7.0%}{loaded.other / cores:7.0%}{loaded.queued / loaded.clock:7.0%}"
    verdict = "held" if result.held else "not held: machine" if result.is_machine_bound else "not held"
    answers = f"{served:7.0%}{result.stored / result.people:7.0%}"
    print(
        f"{name:10}{result.chats:6}{len(result.added):7}{waits}{answers}{cpu}{machine}  {verdict}", flush=True
    )


def summarize(contender):
    trials = contender.trials
    held, missed = [each for each in trials if each.held], [each for each in trials if not each.held]
    if held and missed:
        capacity = "{:.0f} chats (90% interval {:.0f} to {:.0f})".format(*contender.capacity.estimate())
    elif held:
        capacity = f"at least {max(each.chats for each in held)} chats"
    else:
        capacity = f"under {min(each.chats for each in missed)} chats"
    people = sum(len(each.added) for each in trials)
    print(f"{contender.name}: {capacity}, from {len(trials)} trials of {people:,} people in all")
    if held:  # A chat that was refused or cut short costs less.
        cpu = map(median, zip(*map(cpu_per_chat, held), strict=True))
        print("  CPU for a chat: server {:.1f} ms, PostgreSQL {:.1f}, load {:.1f}".format(*cpu))
    if bound := sum(each.is_machine_bound for each in missed):
        print(
            f"  The machine ran short of cores in {bound} of {len(missed)} misses: the server may hold more."
        )
    return bool(held and missed)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--postgres", metavar="URL", help="a server on which to make scratch databases")
    parser.add_argument("--only", nargs="+", choices=SERVERS, default=["frontdesk", "plain"])
    parser.add_argument("--chats", nargs="+", type=int, help="try these numbers instead of searching")
    parser.add_argument("--minutes", type=float, default=5, help="for the whole search")
    parser.add_argument("--trials", type=int, help="for each server, instead of --minutes")
    parser.add_argument("--seconds", type=float, default=8, help="for which arrivals are measured in a trial")
    parser.add_argument("--shared-cores", action="store_true", help="give the server no core of its own")
    options = parser.parse_args()
    deadline = time.monotonic() + 60 * options.minutes
    rounds = len(options.chats) if options.chats else options.trials
    database = postmaster(options.postgres) if options.postgres else None
    if options.postgres and not database:
        print("PostgreSQL's processes cannot be seen from here, so its CPU shows as 0.")
    if "heavy" in options.only:
        print(heavy.prepare())
    with paced_model() as model, ExitStack() as running:
        contenders = {
            name: Contender(name, running.enter_context(SERVERS[name](model, options.postgres)), database)
            for name in options.only
        }
        for contender in contenders.values():
            warm_up(contender)
        if not options.shared_cores:
            running.enter_context(own_core([each.target.process for each in contenders.values()], database))
        gc.freeze()  # A pause here would count against the server.
        print(f"{'':23}{'ms added':>14}{'':14}{'ms of CPU a chat':>21}{'machine':>14}")
        columns = (
            "people",
            "p50",
            "p95",
            "served",
            "stored",
            "server",
            "PG",
            "load",
            "idle",
            "other",
            "queued",
        )
        print(f"{'chats':>16}" + "".join(f"{column:>7}" for column in columns))
        done, began = 0, time.monotonic()
        while True:
            for contender in contenders.values():
                chats = options.chats[done] if options.chats else next_try(contender)
                contender.trials.append(result := trial(contender, chats, options.seconds))
                contender.capacity.add(chats, result.percentile(0.95) / ALLOWED_SECONDS, held=result.held)
                show(contender.name, result)
            done, now = done + 1, time.monotonic()
            if done == rounds or (not rounds and now + (now - began) / done / 2 > deadline):
                break
    print()
    bracketed = [name for name, contender in contenders.items() if summarize(contender)]
    if {"frontdesk", "plain"} <= {*bracketed}:
        ratio = contenders["frontdesk"].capacity.ratio_to(contenders["plain"].capacity)
        print("frontdesk / plain: {:.2f} (90% interval {:.2f} to {:.2f}; target 3.00)".format(*ratio))


if __name__ == "__main__":
    main()
