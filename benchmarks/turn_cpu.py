"""CPU per turn, beside bare HTTP clients and other frameworks.

    uv run --group peers python -m benchmarks.turn_cpu

The model server and each contender have a process of their own, and only the contender's CPU is counted.
Contenders take turns, forwards and then backwards, until the time is up. A ratio is taken within each round,
so that a slow spell on the machine falls on both sides of it. The geometric mean over rounds is shown,
with Student's 90% interval.

`stored` is the whole desk on SQLite, and so are `openai`, `anthropic` and `heavy`.
"""

import argparse
import asyncio
import gc
import math
import time
from collections import defaultdict
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from importlib.util import find_spec
from statistics import fmean, geometric_mean, stdev

from benchmarks.turns import heavy, ours, peers
from benchmarks.turns.workload import ANSWER, in_process, model_server

AT_ONCE = (1, 20, 200, 500)
# Each with the module that it needs, and the numbers of turns at once at which it is measured.
CONTENDERS = {
    "engine": (ours.engine, "chat_app", AT_ONCE),
    "stored": (ours.stored, "chat_app", (1, 20, 200)),
    "agno": (peers.agno, "agno", (1, 200)),
    "openai-agents": (peers.openai_agents, "agents.run", (1, 200)),
    "heavy": (partial(ours.stored, variant="heavy"), "chat_app", (20,)),
    "openai": (partial(ours.stored, variant="openai"), "chat_app", (20,)),
    "agno-openai": (peers.agno_openai, "agno", (20,)),
    "anthropic": (partial(ours.stored, variant="anthropic"), "chat_app", (20,)),
    "agno-anthropic": (peers.agno_anthropic, "agno", (20,)),
    "aiohttp": (peers.bare_aiohttp, "aiohttp", (1,)),
    "httpx": (peers.bare_httpx, "httpx", (1,)),
    "httpx-aiohttp": (peers.bare_httpx_aiohttp, "httpx_aiohttp", (1,)),
}
FRAMEWORKS = ("agno", "openai-agents")
FASTEST = "the fastest framework"
# A contender and its turns at once, over another, and the target.
RATIOS = [
    (("stored", 1), (FASTEST, 1), 0.4),
    (("stored", 200), (FASTEST, 200), 0.33),
    (("engine", 500), ("engine", 20), 1.3),
    (("engine", 1), (FASTEST, 1), None),
    (("engine", 200), (FASTEST, 200), None),
    (("openai", 20), ("agno-openai", 20), None),
    (("anthropic", 20), ("agno-anthropic", 20), None),
    *(((variant, 20), ("stored", 20), None) for variant in ("openai", "anthropic", "heavy")),
]
_OUT_OF_THE_RACE = 1.5
"""A framework that takes this many times the CPU of another is not measured again at that number."""
_STUDENTS_T = (6.31, 2.92, 2.35, 2.13, 2.02, 1.94, 1.89, 1.86, 1.83, 1.81)


async def milliseconds_per_turn(turn, at_once):
    each = max(1, 40 // at_once)

    async def converse():
        for _ in range(each):
            if (answer := (await turn()).strip()) != ANSWER:
                raise SystemExit(f"A turn went wrong: {answer}")

    began = time.process_time()
    await asyncio.gather(*(converse() for _ in range(at_once)))
    return (time.process_time() - began) * 1000 / (each * at_once)


def contend(pipe, name, url, tune_gc):
    async def serve():
        async with AsyncExitStack() as cleanup:
            turn = await CONTENDERS[name][0](url, cleanup)
            if tune_gc:
                gc.freeze()
                gc.set_threshold(10_000)
            while at_once := await asyncio.to_thread(pipe.recv):
                pipe.send(await milliseconds_per_turn(turn, at_once))
        pipe.send(None)

    asyncio.run(serve())


def measure(names, options, deadline):
    """Milliseconds in each round, by contender and number of turns at once."""

    def ask(name, at_once):
        pipes[name].send(at_once)
        return pipes[name].recv()

    samples = defaultdict(list)
    order = [(name, n) for n in AT_ONCE for name in names if n in CONTENDERS[name][2]]
    with model_server(options.pace) as url, ExitStack() as running:
        pipes = {n: running.enter_context(in_process(contend, n, url, options.tune_gc)) for n in names}
        for name in names:
            ask(name, 20)  # Warms it up.
        done, is_over = 0, False
        while not is_over:
            began = time.monotonic()
            for key in order:
                samples[key].append(ask(*key))
            order = [key for key in reversed(order) if not is_far_behind(key, samples)]
            done, now = done + 1, time.monotonic()
            is_over = (
                done >= options.rounds if options.rounds else done > 1 and now + (now - began) > deadline
            )
        for name in names:
            ask(name, None)
    return dict(samples)


def fastest(samples, at_once):
    keys = [(name, at_once) for name in FRAMEWORKS if (name, at_once) in samples]
    return min(keys, key=lambda key: (-len(samples[key]), geometric_mean(samples[key])), default=None)


def is_far_behind(key, samples):
    if key[0] not in FRAMEWORKS:
        return False
    return min(samples[key]) > _OUT_OF_THE_RACE * geometric_mean(samples[fastest(samples, key[1])])


def with_interval(ratios):
    logs = [math.log(ratio) for ratio in ratios]
    middle = math.exp(fmean(logs))
    if len(logs) < 2:
        return f"{middle:.2f}"
    factor = math.exp(_STUDENTS_T[: len(logs) - 1][-1] * stdev(logs) / math.sqrt(len(logs)))
    return f"{middle:.2f} ({middle / factor:.2f} to {middle * factor:.2f})"


def report(names, samples):
    print(f"{'ms of CPU a turn':18}" + "".join(f"{f'{at_once} at once':>13}" for at_once in AT_ONCE))
    for name in names:
        cells = (f"{geometric_mean(samples[name, n]):.1f}" if (name, n) in samples else "" for n in AT_ONCE)
        print(f"{name:18}" + "".join(f"{cell:>13}" for cell in cells))
    print(f"\nRatios over {max(map(len, samples.values()))} rounds, with 90% intervals")
    for above, other, target in RATIOS:
        below = fastest(samples, other[1]) if other[0] == FASTEST else other
        if above in samples and below in samples:
            ratios = [a / b for a, b in zip(samples[above], samples[below], strict=True)]
            label = "{} at {} / {} at {}".format(*above, *below)
            print(f"{label:42}{with_interval(ratios)}" + (f", target {target:.2f}" if target else ""))


def is_installed(module):
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--minutes", type=float, default=4, help="for the whole run, of two rounds at least")
    parser.add_argument("--rounds", type=int, help="instead of --minutes")
    parser.add_argument("--pace", type=float, default=0, help="seconds between the server's chunks")
    parser.add_argument(
        "--tune-gc", action="store_true", help="give all the server's garbage collector settings"
    )
    options = parser.parse_args()
    deadline = time.monotonic() + 60 * options.minutes
    names = [name for name in options.only if is_installed(CONTENDERS[name][1])]
    if missing := [name for name in options.only if name not in names]:
        print(f"Not installed, so left out: {', '.join(missing)}. Run this with `uv run --group peers`.\n")
    if "heavy" in names:
        print(heavy.prepare(), end="\n\n")
    report(names, measure(names, options, deadline))


if __name__ == "__main__":
    main()
