"""The run itself. The seed fixes the conversations, the mishaps and the order of faults, but not timing."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from random import Random

from benchmarks.faults import evidence
from benchmarks.faults.errands import ERRANDS
from benchmarks.faults.ledger import Ledger
from benchmarks.faults.model import Provider
from benchmarks.faults.people import Crowd
from benchmarks.faults.services import Services
from benchmarks.faults.site import Site
from tests.production.programs import wait_for
from tests.support import visitors

KILL, CRASH, DATABASE, DISK = "kill -9", "everything crashes", "database away", "full disk"
_BREAK = {KILL: Site.killed, CRASH: Site.all_crashed, DATABASE: Site.database_away, DISK: Site.disk_full}
_SETTLING_SECONDS = 100  # A dead sender's claim lapses after 30, and a second failure is retried after 60.


@dataclass(frozen=True)
class Fault:
    kind: str
    seconds: float
    mid_write: bool = True
    """It strikes after a server has written to the outside, and before that server hears so."""


@dataclass
class Result:
    evidence: evidence.Evidence
    faults: Counter
    output: str


def run(database, turns, faults, seed, *, at_once=12, tmpfs=False, tell=lambda news: None):
    """The last of the turns are one of each errand, with nothing broken. `tell` is given the progress."""
    dice, ledger, struck = Random(seed), Ledger(seed), Counter()
    lengths = _conversation_lengths(turns - len(ERRANDS), dice)
    with (
        Provider(ledger) as provider,
        Services(ledger) as services,
        Site(database, provider.env | services.env | {"SITE_SECRET": visitors.SECRET}, tmpfs) as site,
        ExitStack() as leaving,
    ):
        crowd, pool, talks = Crowd(seed, site.servers), ThreadPoolExecutor(at_once), []
        leaving.callback(crowd.stopped.set)  # These two, so that Ctrl+C tidies up at once.
        leaving.callback(pool.shutdown, wait=False, cancel_futures=True)
        # Each fault has its own share of the conversations, so that none falls on idle servers.
        for phase, fault in enumerate(dice.sample(faults, len(faults))):
            numbers = range(len(lengths) * phase // len(faults), len(lengths) * (phase + 1) // len(faults))
            talks += (share := [pool.submit(crowd.converse, number, lengths[number]) for number in numbers])
            wait_for(partial(_has_begun, share[len(share) // 3]), float("inf"))
            if crowd.stopped.is_set():
                break
            with ExitStack() as broken:
                with ledger.mid_write(30 if fault.mid_write else 0) as writer:
                    broken.enter_context(_BREAK[fault.kind](site, writer, dice))
                accepted = sum(said.accepted for said in crowd.said)
                tell(
                    f"{accepted} of {turns} turns; fault {phase + 1} of {len(faults)}: {_name(fault, writer)}"
                )
                time.sleep(fault.seconds)
            struck.update([fault.kind, *(["struck in mid-write"] if writer else [])])
        for talk in talks:
            talk.result()
        list(pool.map(crowd.ask_calmly, range(len(ERRANDS))))
        tell("Waiting for the last turns and webhooks")
        struck["hang-up"] = sum(said.hangs_up for said in crowd.said if said.accepted)
        return Result(_settled(site, crowd.said, ledger), struck + ledger.mishaps, site.output)


def _name(fault, writer):
    lasts = f" for {fault.seconds:g} s" if fault.seconds else ""
    return fault.kind + lasts + (f", while server {writer} writes" if writer else "")


def _has_begun(talk):
    return talk.running() or talk.done()


def _conversation_lengths(turns, dice):
    lengths = []
    while turns:
        lengths.append(min(turns, dice.randint(1, 4)))
        turns -= lengths[-1]
    return lengths


def _settled(site, said, ledger):
    """The servers stay up, as a restart would tidy away whatever they had left stuck."""
    engine = evidence.engine_for(site.url)
    try:
        with engine.connect() as connection:
            wait_for(partial(evidence.is_settled, connection), _SETTLING_SECONDS)
            return evidence.gather(connection, said, ledger)
    finally:
        engine.dispose()
