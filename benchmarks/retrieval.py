"""How often the first passage holds the answer, and how often an off-topic question finds nothing.

    uv run python -m benchmarks.retrieval DATA [--embeddings MODEL|off] [--languages en] [--cache FOLDER]

DATA holds retrieval.{en,es,zh}.json: XQuAD articles as [{title, paragraphs: [{text, questions: [{text,
answer}]}]}]. Every workspace here says that it is English, whatever its documents are.
"""

import argparse
import asyncio
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL
from chat_app.abilities.knowledge.library import Library
from chat_app.workspace.definitions import WorkspaceSettings
from chat_app.workspace.workspace import Workspace

Article = dict[str, Any]


def write_base(folder: Path, articles: Sequence[Article]) -> None:
    folder.mkdir(parents=True)
    for number, article in enumerate(articles):
        paragraphs = [paragraph["text"] for paragraph in article["paragraphs"]]
        text = "\n\n".join([f"# {article['title'].replace('_', ' ')}", *paragraphs])
        (folder / f"{number}.md").write_text(text, encoding="utf-8")


def questions(articles: Sequence[Article]) -> list[dict[str, str]]:
    return [asked for article in articles for part in article["paragraphs"] for asked in part["questions"]]


async def measure(library: Library, workspace: Workspace, articles: list[Article]) -> dict[str, float]:
    async def outcomes(base: str, held: list[Article], asked: list[Article]) -> list[tuple[bool, ...]]:
        if not (folder := workspace.folder / "knowledge" / base).exists():
            write_base(folder, held)
            if warnings := await library.prepare(workspace, bases=[base]):
                raise SystemExit(str(warnings[0]))
        results: list[tuple[bool, ...]] = []
        for question in questions(asked):
            hits = await library.search(workspace, [base], question["text"])
            holds = [question["answer"] in hit.text for hit in hits]
            results.append((any(holds[:1]), any(holds), not hits))
        return results

    whole = await outcomes("all", articles, articles)
    off_topic = await outcomes("half", articles[::2], articles[1::2])
    small, small_off_topic = [], []
    cut = [{**article, "paragraphs": article["paragraphs"][:3]} for article in articles]
    for number, article in enumerate(cut):
        small += await outcomes(f"small{number}", [article], [article])
        small_off_topic += await outcomes(f"small{number}", [article], [cut[number - 1]])
    columns = {
        "first": (whole, 0),
        "in five": (whole, 1),
        "off-topic refused": (off_topic, 2),
        "3 paragraphs: first": (small, 0),
        "3 paragraphs: off-topic refused": (small_off_topic, 2),
    }
    return {name: sum(row[at] for row in rows) / len(rows) for name, (rows, at) in columns.items()}


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embeddings")
    parser.add_argument("--languages", nargs="+", default=["en", "es", "zh"])
    parser.add_argument("--cache", type=Path, help="Keep vectors here between runs.")
    options = parser.parse_args()
    settings = WorkspaceSettings(entry="reader", embeddings=options.embeddings)
    with tempfile.TemporaryDirectory() as scratch:
        library = Library(options.cache or Path(scratch, "cache"), None, DEFAULT_MODEL)
        for language in options.languages:
            articles = json.loads((options.data / f"retrieval.{language}.json").read_bytes())
            shares = await measure(
                library, Workspace(language, Path(scratch, language), settings, {}), articles
            )
            print(language, *(f"{name} {share:.1%}" for name, share in shares.items()), sep=" | ")
        await library.aclose()


if __name__ == "__main__":
    asyncio.run(main())
