"""Nothing is lost: turns against two real servers while the model, the sockets, the processes and the
database fail, and then four checks of what was stored.

    uv run python -m benchmarks.fault_run postgresql
    uv run python -m benchmarks.fault_run sqlite --seed 2

It starts its own PostgreSQL. The full disk is a file-size limit on its own processes, which needs Linux's
`prlimit`, or with --tmpfs (as root) a small file system of its own that it really fills.
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.faults.checks import CHECKS, violations
from benchmarks.faults.run import DATABASE, DISK, KILL, Fault, run

# A turn waits 20 seconds for the database, so the long faults outlast it.
FAULTS = [
    *[Fault(KILL, 0)] * 3,
    *[Fault(KILL, 0, mid_write=False)] * 3,
    *(Fault(kind, 2, mid_write) for kind in (DATABASE, DISK) for mid_write in (True, False)),
    *(Fault(kind, 35) for kind in (DATABASE, DISK)),
]


def report(result):
    evidence = result.evidence
    accepted = sum(said.accepted for said in evidence.said)
    endings = Counter(turn.error.code if turn.error else turn.status for turn in evidence.turns)
    unknown = sum(step.write == "unknown" for _, step in evidence.steps("tool"))
    bills = [bill for bills in evidence.bills.values() for bill in bills]
    print("Faults:", _counts(result.faults))
    print(f"Messages: {accepted} accepted, {len(evidence.said) - accepted} turned away or unanswered")
    print("Stored turns:", _counts(endings))
    print(f"Writes: {len(evidence.writes)} outside, {len(evidence.books)} local; {unknown} outcome unknown")
    print(f"Billed: {len(bills)} calls, ${sum(bill.usd for bill in bills):.4f}")
    for basis in ("computed", "estimated"):
        costs = [s.charge.usd for _, s in evidence.steps("model") if s.charge and s.charge.basis == basis]
        print(f"Recorded as {basis}: {len(costs)} calls, ${sum(costs):.4f}")


def _counts(counter):
    return ", ".join(f"{times} {name}" for name, times in counter.most_common())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", choices=["postgresql", "sqlite"])
    parser.add_argument("--turns", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tmpfs", action="store_true")
    parser.add_argument("--log", type=Path, help="Keep the servers' output in this file.")
    options = parser.parse_args()
    if options.turns < 10 * len(FAULTS):
        parser.error(f"Give at least {10 * len(FAULTS)} turns, so that every fault meets some.")

    began = time.monotonic()
    result = run(options.database, options.turns, FAULTS, options.seed, options.tmpfs)
    print(f"{options.database}, seed {options.seed}, {time.monotonic() - began:.0f} s")
    if options.log:
        options.log.write_text(result.output, encoding="utf-8")
    report(result)
    broken = violations(result.evidence)
    for promise in CHECKS:
        print(f"{'FAILED' if promise in broken else 'ok'}: {promise}", *broken.get(promise, ()), sep="\n  ")
    sys.exit(bool(broken))


if __name__ == "__main__":
    main()
