"""How often each guardrail is wrong, in both directions, and what it costs.

    uv run python -m benchmarks.guardrails [DATA] [--embeddings NAME] [--only KIND]

DATA is a folder with service-answers.json, routing.json, hotel-guests.json, help-centre.pages.json and
retrieval.{es,zh}.json. Without it, only the time is measured. The limits were tuned on the even-numbered
conversations and questions, so the odd-numbered ones are reported.
"""

import argparse
import asyncio
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.guardrails import figures, matchers, speed, topics
from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL
from chat_app.abilities.knowledge.library import Library
from chat_app.workspace.definitions import WorkspaceSettings
from chat_app.workspace.workspace import Workspace

TUNED_ON, HELD_OUT = slice(0, None, 2), slice(1, None, 2)


def read(data: Path, name: str) -> Any:
    return json.loads((data / f"{name}.json").read_text(encoding="utf-8"))


def show(title: str, rows: dict[str, tuple[int, int]]) -> None:
    print(title)
    for row, (count, total) in rows.items():
        print(f"  {row:40} {count / total:6.1%}  {count} of {total}")


async def report_figures(data: Path, _: str) -> None:
    recorded = read(data, "service-answers")
    for name, half in (("held out", HELD_OUT), ("tuned on", TUNED_ON)):
        rows = await figures.score(recorded["instructions"], recorded["conversations"][half])
        show(f"grounded_figures objects to ({name}):", rows)


async def report_matchers(data: Path, _: str) -> None:
    pages = read(data, "help-centre.pages").values()
    for score in (matchers.blocked_terms, matchers.personal_data):
        show(
            f"{score.__name__} matches:", {row: (sum(hits), len(hits)) for row, hits in score(pages).items()}
        )


async def report_topics(data: Path, embeddings: str) -> None:
    routing, guests = read(data, "routing"), read(data, "hotel-guests")
    sets = {
        f"{size} examples a topic": [
            *topics.routing_trials(routing, size, HELD_OUT),
            *topics.hotel_trials(guests, routing, size, HELD_OUT),
        ]
        for size in (30, 5)
    }
    for language in ("es", "zh"):
        sets[f"XQuAD, {language}"] = list(topics.article_trials(read(data, f"retrieval.{language}")))
    with TemporaryDirectory() as scratch:
        library = Library(Path(scratch))
        workspace = Workspace(
            "topics", Path(scratch), WorkspaceSettings(entry="desk", embeddings=embeddings), {}
        )
        if (warnings := await library.load_model(workspace)) or not (embedder := library.embedder(workspace)):
            raise SystemExit(warnings[0].problem if warnings else "Name an embedding model.")
        model = topics.Remembering(embedder)
        for name, trials in sets.items():
            print(f"topics stops, of fair and of unwanted questions ({name}): by words | with {embeddings}")
            by_words, by_meaning = await topics.score(trials, None), await topics.score(trials, model)
            for row in by_words:
                print(
                    "  {:20} {:5.1%} {:4.0%} | {:5.1%} {:4.0%}".format(row, *by_words[row], *by_meaning[row])
                )
        await library.aclose()


async def report_speed(data: Path | None, _: str) -> None:
    await speed.a_turn()
    await speed.growth()


async def main() -> None:
    reports = {
        "figures": report_figures,
        "matchers": report_matchers,
        "topics": report_topics,
        "speed": report_speed,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--embeddings", default=DEFAULT_MODEL)
    parser.add_argument("--only", choices=reports)
    given = parser.parse_args()
    chosen = [given.only] if given.only else list(reports) if given.data else ["speed"]
    if not given.data and chosen != ["speed"]:
        parser.error(f"{given.only} needs DATA, the folder with the labelled sets")
    for name in chosen:
        await reports[name](given.data, given.embeddings)


asyncio.run(main())
