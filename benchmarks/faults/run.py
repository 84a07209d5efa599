"""The run itself. The seed fixes the conversations, the mishaps and the order of faults, but not timing."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from random import Random

import httpx

from benchmarks.faults import checks
from benchmarks.faults.outside import Outside
from benchmarks.faults.people import Person
from benchmarks.faults.site import Site
from chat_app.store import turns as stored_turns
from tests.production.programs import PATIENCE, wait_for

AT_ONCE = 12
KILL, DATABASE, DISK = "kill -9", "database away", "full disk"
_BREAK = {KILL: Site.killed, DATABASE: Site.database_away, DISK: Site.disk_full}


@dataclass(frozen=True)
class Fault:
    kind: str
    seconds: float
    mid_write: bool = True
    """It strikes after a tool has written to the outside, and before the tool hears so."""


@dataclass
class Result:
    evidence: checks.Evidence
    faults: Counter
    output: str


def run(database, turns, faults, seed, tmpfs=False):
    dice, said, struck = Random(seed), [], Counter()
    lengths = _conversation_lengths(turns, dice)
    with (
        Outside(seed) as outside,
        Site(database, outside.env, tmpfs) as site,
        httpx.Client(timeout=PATIENCE, trust_env=False) as http,
        ExitStack() as leaving,
    ):
        pool = ThreadPoolExecutor(AT_ONCE)
        leaving.callback(pool.shutdown, wait=False, cancel_futures=True)  # So that Ctrl+C tidies up at once.
        talks = []
        # Each fault has its own share of the conversations, so that none falls on idle servers.
        for phase, fault in enumerate(dice.sample(faults, len(faults))):
            share = [
                pool.submit(Person(seed, number, site.servers, http, said).converse, lengths[number])
                for number in range(phase, len(lengths), len(faults))
            ]
            talks += share
            wait_for(partial(_has_begun, share[len(share) // 3]))
            with ExitStack() as broken:
                with outside.mid_write(30 if fault.mid_write else 0) as writer:
                    broken.enter_context(_BREAK[fault.kind](site, writer, dice))
                time.sleep(fault.seconds)
            struck.update([fault.kind, *(["struck in mid-write"] if writer else [])])
        for talk in talks:
            talk.result()
        struck["hang-up"] = sum(each.hangs_up for each in said if each.accepted)
        return Result(_settled(site, said, outside), struck + outside.mishaps, site.output)


def _has_begun(talk):
    return talk.running() or talk.done()


def _conversation_lengths(turns, dice):
    lengths = []
    while left := turns - sum(lengths):
        lengths.append(min(left, dice.randint(1, 4)))
    return lengths


def _settled(site, said, outside):
    """The servers stay up, as a restart would tidy away whatever they had left stuck."""
    engine = checks.engine_for(site.url)
    try:
        with engine.connect() as connection:
            wait_for(lambda: not stored_turns.running(connection), 45)
            return checks.gather(connection, said, outside)
    finally:
        engine.dispose()
