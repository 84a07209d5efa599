"""Nothing is lost: turns against two real servers while the model, the services, the sockets, the processes
and the database fail, and then checks of what was stored against what the outside saw.

    uv run python -m benchmarks.fault_run postgresql
    uv run python -m benchmarks.fault_run sqlite --turns 500 --seed 2

It starts its own PostgreSQL. The full disk is a file-size limit on its own processes, which needs Linux's
`prlimit`, or with --tmpfs (as root) a small file system of its own that it really fills.

If a check fails, the servers' output, the ledgers and the stored turns are kept in a folder. Search it for
the ticket that the check names.
"""

import argparse
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

from benchmarks.faults.checks import CHECKS, violations
from benchmarks.faults.ledger import price_of
from benchmarks.faults.run import CRASH, DATABASE, DISK, KILL, Fault, run

BRIEF = [
    *(Fault(KILL, 0, mid_write) for mid_write in (True, False, True, False)),
    *(Fault(kind, 2, mid_write) for kind in (DATABASE, DISK) for mid_write in (True, False)),
    *(Fault(CRASH, 0, mid_write) for mid_write in (True, False)),
]
LONG = [Fault(DATABASE, 35), Fault(DISK, 35)]
"""They outlast the 20 seconds that a turn waits for the database."""
TURNS_TO_A_BRIEF_FAULT, TURNS_TO_A_LONG_ONE = 200, 5000
FEWEST_TURNS = 200
_SHOWN = 20


def faults_for(turns):
    """In proportion to the turns, with at least one round of each list."""
    return [
        fault
        for faults, apart in ((BRIEF, TURNS_TO_A_BRIEF_FAULT), (LONG, TURNS_TO_A_LONG_ONE))
        for fault in islice(cycle(faults), max(len(faults), turns // apart))
    ]


def report(result):
    evidence = result.evidence
    accepted = [said for said in evidence.said if said.accepted]
    unknown = sum(step.write == "unknown" for _, step in evidence.steps("tool"))
    unknown += sum(step.outcome_unknown for _, step in evidence.steps("agent"))
    print("Faults:", _counts(result.faults))
    print(
        f"Messages: {len(accepted)} accepted, {len(evidence.said) - len(accepted)} turned away or unanswered"
    )
    print("Accepted by:", _counts(said.route for said in accepted))
    print("Refusals:", _counts(f"× {status}" for said in evidence.said for status, *_ in said.refusals))
    print("Stored turns:", _counts(turn.error.code if turn.error else turn.status for turn in evidence.turns))
    print(f"Writes: {_counts(write.service for write in evidence.writes)}; {unknown} outcome unknown")
    events = {notice.id: notice.type for notice in evidence.notices}
    print(f"Webhooks: {_counts(events.values())}; in {len(evidence.notices)} requests")
    billed = sum(price_of(*bill.tokens) for bill in evidence.bills)
    print(f"Billed: {_counts(bill.biller for bill in evidence.bills)} calls, ${billed:.4f}")
    for basis in ("computed", "estimated", "unpriced"):
        costs = [s.counted_usd for _, s in evidence.steps("model") if s.charge and s.charge.basis == basis]
        print(f"Recorded as {basis}: {len(costs)} calls, ${sum(costs):.4f}")


def _counts(things):
    return ", ".join(f"{times} {name}" for name, times in Counter(things).most_common()) or "none"


def keep(folder, result, progress, broken):
    folder.mkdir(parents=True, exist_ok=True)
    result.evidence.save(folder)
    failures = [line for lines in broken.values() for line in lines]
    for name, lines in (
        ("servers.log", [result.output]),
        ("faults.log", progress),
        ("failures.log", failures),
    ):
        (folder / name).write_text("\n".join(lines), encoding="utf-8")
    print(f"The evidence is in {folder}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", choices=["postgresql", "sqlite"])
    parser.add_argument("--turns", type=int, default=10_000)
    parser.add_argument("--at-once", type=int, default=24, help="Conversations at a time.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tmpfs", action="store_true")
    parser.add_argument("--keep", type=Path, help="Keep the evidence in this folder, even if all is well.")
    options = parser.parse_args()
    if options.turns < FEWEST_TURNS:
        parser.error(f"Give at least {FEWEST_TURNS} turns, so that every fault meets some.")
    if options.at_once < 1:
        parser.error("Give --at-once as 1 or more.")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it stops its servers too.
    began, progress = time.monotonic(), []

    def tell(news):
        progress.append(f"{time.time():.2f} {news}")  # The clock that the ledgers and the steps use.
        print(f"{time.monotonic() - began:4.0f} s  {news}", flush=True)

    faults, how = (
        faults_for(options.turns),
        {"at_once": options.at_once, "tmpfs": options.tmpfs, "tell": tell},
    )
    result = run(options.database, options.turns, faults, options.seed, **how)
    broken, cpu = violations(result.evidence), os.times()
    print(f"{options.database}, seed {options.seed}, {time.monotonic() - began:.0f} s")
    theirs = cpu.children_user + cpu.children_system
    print(
        f"CPU: {theirs:.0f} s in the servers and the database, {cpu.user + cpu.system:.0f} s in this program"
    )
    report(result)
    for promise in CHECKS:
        found = broken.get(promise, [])
        print(
            f"FAILED {len(found)} times: {promise}" if found else f"ok: {promise}",
            *found[:_SHOWN],
            sep="\n  ",
        )
    if broken or options.keep:
        keep(options.keep or Path(tempfile.mkdtemp(prefix="fault-run-")), result, progress, broken)
    sys.exit(bool(broken))


if __name__ == "__main__":
    main()
