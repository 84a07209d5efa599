"""Streaming chats that one process holds, beside a plain Chainlit app.

    uv run --group peers python -m benchmarks.chat_capacity [--postgres URL]

People arrive at random, at the rate that keeps a given number of turns streaming, however slow the server is.
A number is held if 95% of them get their first token within 250 ms of the model's own time, and 99% get their
whole answer. The servers take turns, each searching for the greatest number that it holds.
"""

import argparse
import asyncio
import math
import random
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import aiohttp
import psutil

from benchmarks.chats.load import browsers, open_chat, sleep_until
from benchmarks.chats.model import FIRST_TOKEN_SECONDS, TURN_SECONDS, paced_model
from benchmarks.chats.servers import frontdesk, plain_chainlit

SERVERS = {"frontdesk": frontdesk, "plain": plain_chainlit}
ALLOWED_SECONDS = 0.25
_TYPING_SECONDS = 1
_PATIENCE_SECONDS = 3
_FIRST_TRY = {"frontdesk": 60, "plain": 20}


@dataclass
class Trial:
    chats: int
    added: list[float]
    """Sorted. Infinite for a chat whose answer did not arrive whole and in time."""
    cpu_seconds: float
    """The server's, for each chat."""
    database_seconds: float
    stored: float

    def percentile(self, share):
        return self.added[math.ceil(share * len(self.added)) - 1]

    @property
    def held(self):
        return self.percentile(0.95) < ALLOWED_SECONDS and self.percentile(0.99) < math.inf


async def visit(session, target, due):
    """Seconds added to the first token. They count from when the person meant to send."""
    await sleep_until(due - _TYPING_SECONDS)
    with suppress(TimeoutError, ConnectionError, aiohttp.ClientError):
        patience = _TYPING_SECONDS + TURN_SECONDS + _PATIENCE_SECONDS
        async with asyncio.timeout(patience), open_chat(session, target) as chat:
            await sleep_until(due)
            await chat.say()
            if await chat.read_answer():
                return chat.first_token_at - due - FIRST_TOKEN_SECONDS
    return math.inf


async def crowd(target, chats, seconds):
    """What each person waited, and those among them who met the full load from question to first token."""
    lasts = TURN_SECONDS + seconds + FIRST_TOKEN_SECONDS
    chance = random.Random(chats)
    arrivals = [chance.uniform(0, lasts) for _ in range(round(chats * lasts / TURN_SECONDS))]
    begins = time.monotonic() + _TYPING_SECONDS
    async with browsers(target) as session:
        added = await asyncio.gather(*(visit(session, target, begins + at) for at in arrivals))
    return added, [each for each, at in zip(added, arrivals, strict=True) if 0 <= at - TURN_SECONDS < seconds]


def database_cpu_seconds(target):
    """Of the PostgreSQL processes that serve this store, if they are on this machine."""
    total = 0
    for process in psutil.process_iter(["cmdline", "cpu_times"]) if target.store.name != "sqlite" else ():
        if target.store.url.database in " ".join(process.info["cmdline"] or ()) and process.info["cpu_times"]:
            total += sum(process.info["cpu_times"][:2])
    return total


def settle(target):
    """Lets the server finish what it has put off, so that it is counted and the next trial starts clean."""
    for _ in range(30):
        if target.process.cpu_percent(0.2) < 10:
            return


def trial(target, chats, seconds):
    cpu, database, stored = target.cpu_seconds(), database_cpu_seconds(target), target.stored_answers()
    everyone, measured = asyncio.run(crowd(target, chats, seconds))
    settle(target)
    each = 1 / len(everyone)
    return Trial(
        chats,
        sorted(measured),
        (target.cpu_seconds() - cpu) * each,
        (database_cpu_seconds(target) - database) * each,
        (target.stored_answers() - stored) * each,
    )


def next_try(name, trials):
    """Halfway between the most that were held and the fewest that were not."""
    if not trials:
        return _FIRST_TRY[name]
    held = max((each.chats for each in trials if each.held), default=0)
    fills_a_core = TURN_SECONDS / min(each.cpu_seconds for each in trials)
    missed = min((each.chats for each in trials if not each.held and each.chats > held), default=None)
    return round((held + missed) / 2 if missed else max(fills_a_core, held * 1.15))


def show(name, result):
    waits = "".join(f"{result.percentile(share) * 1000:9.0f}" for share in (0.5, 0.95))
    arrived = sum(each < math.inf for each in result.added) / len(result.added)
    # The plain app's pool closes connections, and their CPU time goes with them.
    database = f"{result.database_seconds * 1000:.1f}" if name != "plain" and result.database_seconds else ""
    cpu = f"{result.cpu_seconds * 1000:9.1f}{database:>12}"
    verdict = "held" if result.held else "not held"
    print(f"{name:10}{result.chats:6}{waits}{arrived:9.0%}{result.stored:8.0%}{cpu}  {verdict}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--postgres", metavar="URL", help="a server on which to make scratch databases")
    parser.add_argument("--only", nargs="+", choices=SERVERS, default=list(SERVERS))
    parser.add_argument("--chats", nargs="+", type=int, help="try these numbers instead of searching")
    parser.add_argument("--trials", type=int, default=5, help="for each server")
    parser.add_argument("--seconds", type=float, default=5, help="for which arrivals are measured in a trial")
    options = parser.parse_args()
    trials = {name: [] for name in options.only}
    with paced_model() as model, ExitStack() as running:
        targets = {name: running.enter_context(SERVERS[name](model, options.postgres)) for name in trials}
        print(f"{'':10} chats   p50 ms   p95 ms  arrived  stored   CPU ms  PostgreSQL")
        for chats in options.chats or [None] * options.trials:
            for name, target in targets.items():
                trials[name].append(trial(target, chats or next_try(name, trials[name]), options.seconds))
                show(name, trials[name][-1])
    held = {name: max((each.chats for each in trials[name] if each.held), default=0) for name in trials}
    print("\nHeld: " + ", ".join(f"{name} {chats}" for name, chats in held.items()))
    if held.get("plain") and "frontdesk" in held:
        print(f"frontdesk / plain: {held['frontdesk'] / held['plain']:.2f} (target 3.00)")


if __name__ == "__main__":
    main()
