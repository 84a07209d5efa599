"""CPU per turn, beside bare HTTP clients and other frameworks.

    uv run --group peers python -m benchmarks.turn_cpu

The model server and each contender have a process of their own, and only the contender's CPU is counted.
Contenders take turns, round after round, so that a busy spell on the machine falls on all of them.
"""

import argparse
import asyncio
import gc
import time
from collections import defaultdict
from contextlib import AsyncExitStack, ExitStack
from importlib.util import find_spec
from statistics import median

from benchmarks.turns import ours, peers
from benchmarks.turns.workload import ANSWER, in_process, model_server

OURS, THEIRS = (1, 20, 200, 500), (1, 200)
# Each with the module that it needs, and the numbers of turns at once at which it is measured.
CONTENDERS = {
    "engine": (ours.engine, "chat_app", OURS),
    "stored": (ours.stored, "chat_app", OURS),
    "aiohttp": (peers.bare_aiohttp, "aiohttp", THEIRS),
    "httpx": (peers.bare_httpx, "httpx", THEIRS),
    "httpx-aiohttp": (peers.bare_httpx_aiohttp, "httpx_aiohttp", THEIRS),
    "agno": (peers.agno, "agno", THEIRS),
    "openai-agents": (peers.openai_agents, "agents.run", THEIRS),
}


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


def measure(names, rounds, pace, tune_gc):
    def ask(name, at_once):
        pipes[name].send(at_once)
        return pipes[name].recv()

    samples = defaultdict(list)
    with model_server(pace) as url, ExitStack() as running:
        pipes = {name: running.enter_context(in_process(contend, name, url, tune_gc)) for name in names}
        for name in names:
            ask(name, 20)  # Warms it up.
        for at_once in OURS * rounds:
            for name in names:
                if at_once in CONTENDERS[name][2]:
                    samples[name, at_once].append(ask(name, at_once))
        for name in names:
            ask(name, None)
    return {key: median(values) for key, values in samples.items()}


def report(names, ms):
    print(f"{'ms of CPU a turn':18}" + "".join(f"{f'{at_once} at once':>13}" for at_once in OURS))
    for name in names:
        print(f"{name:18}" + "".join(f"{ms[name, n]:13.1f}" if (name, n) in ms else " " * 13 for n in OURS))
    print()
    frameworks = [name for name in ("agno", "openai-agents") if name in names]
    for name, target in (("engine", 1 / 3), ("stored", 2 / 3)):
        if name not in names:
            continue
        for at_once in THEIRS if frameworks else ():
            best, fastest = min((ms[framework, at_once], framework) for framework in frameworks)
            print(
                f"{name} / {fastest}, {at_once} at once: {ms[name, at_once] / best:.2f} (target {target:.2f})"
            )
        print(f"{name}, 500 at once / 20 at once: {ms[name, 500] / ms[name, 20]:.2f} (target 1.30)")


def is_installed(module):
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pace", type=float, default=0, help="seconds between the server's chunks")
    parser.add_argument(
        "--tune-gc", action="store_true", help="give all the server's garbage collector settings"
    )
    options = parser.parse_args()
    names = [name for name in options.only if is_installed(CONTENDERS[name][1])]
    if missing := [name for name in options.only if name not in names]:
        print(f"Not installed, so left out: {', '.join(missing)}. Run this with `uv run --group peers`.\n")
    report(names, measure(names, options.rounds, options.pace, options.tune_gc))


if __name__ == "__main__":
    main()
