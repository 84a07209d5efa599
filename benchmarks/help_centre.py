"""How often the right help page is first and among the five hits, and other questions find nothing.

    uv run python -m benchmarks.help_centre DATA [--embeddings MODEL|off] [--cache FOLDER] [--copies 25]

DATA holds help-centre.pages.json as {path: text}, help-centre.questions.json as [{en, es, pages}], and
routing.json, whose `questions` and `out_of_scope` are about banks, cars, travel and the like.
With --copies, it times a query in a base of that many copies of the pages instead.
"""

import argparse
import asyncio
import json
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import fmean

from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL
from chat_app.abilities.knowledge.library import Library
from chat_app.cli.progress import progress_bar
from chat_app.workspace.definitions import WorkspaceSettings
from chat_app.workspace.workspace import Workspace


async def measure(library: Library, workspace: Workspace, data: Path, questions: Path) -> None:
    async def pages_for(question: str) -> list[str]:
        return [hit.document for hit in await library.search(workspace, ["help"], question)]

    for language in ("en", "es"):
        asked = [each for each in json.loads(questions.read_bytes()) if language in each]
        found = [[page in each["pages"] for page in await pages_for(each[language])] for each in asked]
        first, in_five = (fmean(any(right[:most]) for right in found) for most in (1, 5))
        nothing = fmean(not right for right in found)
        print(f"{language} | first {first:.2f} | in five {in_five:.2f} | found nothing {nothing:.2f}")
    routing = json.loads((data / "routing.json").read_bytes())
    uncovered = [each["text"] for each in routing["questions"]] + routing["out_of_scope"]
    refused = fmean([not await pages_for(question) for question in uncovered])
    print(f"{len(uncovered)} questions on other subjects | found nothing {refused:.2f}")


async def time_queries(library: Library, workspace: Workspace, questions: Path) -> None:
    asked = [each["en"] for each in json.loads(questions.read_bytes())] * 3
    pages = len(await library.documents(workspace, "help"))
    started = time.process_time()
    for question in asked:
        await library.search(workspace, ["help"], question)
    print(f"{pages} pages | {1000 * (time.process_time() - started) / len(asked):.1f} ms of CPU a query")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embeddings")
    parser.add_argument("--questions", type=Path, help="Other questions about the same pages.")
    parser.add_argument("--cache", type=Path, help="Keep vectors here between runs.")
    parser.add_argument("--copies", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        pages = json.loads((options.data / "help-centre.pages.json").read_bytes())
        for copy, (name, text) in product(range(options.copies), pages.items()):
            page = Path(scratch, "knowledge", "help", str(copy or ""), name)
            page.parent.mkdir(parents=True, exist_ok=True)
            page.write_text(text, encoding="utf-8")
        settings = WorkspaceSettings(entry="reader", embeddings=options.embeddings)
        workspace = Workspace("centre", Path(scratch), settings, {})
        library = Library(options.cache or Path(scratch, "cache"), None, DEFAULT_MODEL)
        with progress_bar() as progress:
            await library.prepare(workspace, progress)
        if (state := library.state(workspace, "help")).is_fault:
            raise SystemExit(state.sentence())
        questions = options.questions or options.data / "help-centre.questions.json"
        if options.copies > 1:
            await time_queries(library, workspace, questions)
        else:
            await measure(library, workspace, options.data, questions)
        await library.aclose()


if __name__ == "__main__":
    asyncio.run(main())
