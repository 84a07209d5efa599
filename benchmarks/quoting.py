"""How often the offline stand-in's quote holds the answer, and how often it declines a wrong paragraph.

    uv run python -m benchmarks.quoting RETRIEVAL.json… [--embeddings local:Xenova/all-MiniLM-L6-v2]

Each file is a list of articles, with `paragraphs` of `text` and `questions` (`text` and `answer`). The wrong
paragraph is the next one of the same article, so it is on the question's subject. A quote is "sure" unless
it is shown as only the closest passage. The scores were seen while tuning, so none is held out.
"""

import argparse
import asyncio
import json
import tempfile
from pathlib import Path

from chat_app.abilities.knowledge.embedding import OFF, Embedder
from chat_app.abilities.knowledge.library import Library
from chat_app.offline.quotes import quote_by_meaning
from chat_app.workspace.definitions import WorkspaceSettings
from chat_app.workspace.workspace import Workspace


async def measure(path: Path, embedder: Embedder | None) -> str:
    holds, declined, wrong_declined, share = [], 0, 0, 0.0
    sure, wrong_sure = 0, 0
    for article in json.loads(path.read_text(encoding="utf-8")):
        paragraphs = article["paragraphs"]
        for paragraph, other in zip(paragraphs, [*paragraphs[1:], paragraphs[0]], strict=True):
            for question in paragraph["questions"]:
                found = await quote_by_meaning(question["text"], [{"text": paragraph["text"]}], embedder)
                wrong = await quote_by_meaning(question["text"], [{"text": other["text"]}], embedder)
                text = found.text if found else ""
                holds.append(question["answer"] in text)
                declined += not found
                wrong_declined += not wrong
                sure += bool(found and found.is_sure)
                wrong_sure += bool(wrong and wrong.is_sure)
                share += len(text) / len(paragraph["text"])
    count = len(holds)
    return (
        f"{path.name}: holds the answer {sum(holds) / count:.1%}, declined {declined / count:.1%}, "
        f"quotes {share / count:.0%} of the paragraph, declines a wrong one {wrong_declined / count:.1%}, "
        f"is sure of the right one {sure / count:.1%} and of a wrong one {wrong_sure / count:.1%} "
        f"({count} questions)"
    )


async def report(paths: list[Path], embeddings: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        library = Library(Path(scratch), default_embeddings=embeddings)
        embedder = library.embedder(Workspace("quoting", Path(scratch), WorkspaceSettings(entry="none"), {}))
        try:
            for path in paths:
                print(await measure(path, embedder))
        finally:
            await library.aclose()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--embeddings", default=OFF)
    arguments = parser.parse_args()
    asyncio.run(report(arguments.data, arguments.embeddings))


if __name__ == "__main__":
    main()
