"""Indexing time, query time and memory at 10,000 and 100,000 passages.

    uv run python -m benchmarks.knowledge_scale

The documents are generated: Markdown files of 100 sections, with 60 words each drawn by Zipf's law from a
vocabulary of 50,000. Each size runs in a process of its own, and times are CPU times.
"""

import asyncio
import itertools
import random
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil

from chat_app.abilities.knowledge.library import Library
from chat_app.abilities.knowledge.stop_words import GRAMMAR
from chat_app.workspace.definitions import WorkspaceSettings
from chat_app.workspace.workspace import Workspace

SIZES = (10_000, 100_000)
MOST = {"index s": 12, "query ms": 5}
MOST_MEGABYTES = 1024


def write_documents(folder: Path, passages: int) -> list[str]:
    """Returns questions, each six words of some passage."""
    chance = random.Random(1)
    syllables = [consonant + vowel for consonant in "bcdfgklmnprstvz" for vowel in "aeiou"]
    invented = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(50_000)]
    words = GRAMMAR["english"].split()[:60] + invented
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    folder.mkdir(parents=True)
    questions = []
    for number in range(passages // 100):
        sections = [chance.choices(words, cum_weights=weights, k=60) for _ in range(100)]
        text = "\n\n".join(f"## {' '.join(body[:3])}\n\n{' '.join(body)}." for body in sections)
        (folder / f"{number}.md").write_text(text, encoding="utf-8")
        questions += [" ".join(chance.sample(body, 6)) for body in sections[:5]]
    return chance.sample(questions, 500)


async def measure(scratch: Path, passages: int) -> dict[str, float]:
    folder = scratch / "knowledge" / "base"
    questions = write_documents(folder, passages)
    workspace = Workspace("scale", scratch, WorkspaceSettings(entry="reader"), {})

    async def prepared() -> tuple[Library, float]:
        library, started = Library(scratch / "cache"), time.process_time()
        reports = await library.documents(workspace, "base")
        assert sum(report.passages for report in reports) == passages
        return library, time.process_time() - started

    _, index = await prepared()
    _, unchanged = await prepared()
    with (folder / "0.md").open("a", encoding="utf-8") as document:
        document.write(" Amended.")
    library, changed = await prepared()
    times = []
    for question in questions:
        started = time.process_time()
        await library.search(workspace, ["base"], question)
        times.append(time.process_time() - started)
    query = 1000 * statistics.fmean(times)
    return {"index s": index, "unchanged s": unchanged, "one file changed s": changed, "query ms": query}


def run(passages: int) -> dict[str, float]:
    peak, done = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.1):
            peak = max(peak, psutil.Process().memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        figures = asyncio.run(measure(Path(scratch), passages))
    done.set()
    return figures | {"peak MB": peak / 2**20}


def main() -> None:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        small, large = pool.map(run, SIZES)
    print(f"{'passages':20}{SIZES[0]:>10,}{SIZES[1]:>10,}")
    for name in small:
        print(f"{name:20}{small[name]:10.2f}{large[name]:10.2f}   ×{large[name] / small[name]:.1f}")
    grew_too_much = any(large[name] > most * small[name] for name, most in MOST.items())
    sys.exit(grew_too_much or large["peak MB"] > MOST_MEGABYTES)


if __name__ == "__main__":
    main()
