"""What the heavy turn adds: a search of 10,000 pages, three guardrails, and a cap over a busy month's ledger.

The pages and their index are kept between runs, in `FOLDER`. Search is by meaning if the default model is
on disk (`frontdesk fetch-model`), and otherwise by words.
"""

import asyncio
import time
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.turns.pages import PAGES, write_pages

FOLDER = Path.home() / ".cache" / "frontdesk-benchmarks"
EARLIER_CALLS = 100_000
_SETTINGS = {
    "workspace.yaml": "caps: {workspace: {monthly_usd: 100000}}",
    "billing.yaml": "knowledge: [help]",
    "concierge.yaml": """guardrails:
  - {kind: personal_data, at: [input, output], action: mask}
  - {kind: blocked_terms, at: [input, output], action: block, terms: [Project Heron, staff discount]}
  - {kind: topics, at: input, action: block, refused: ["Which stocks are best?", "Who will win the vote?"]}
""",
}


def _embeddings():
    from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL, OFF
    from chat_app.abilities.knowledge.model_files import is_on_disk

    return DEFAULT_MODEL if is_on_disk(DEFAULT_MODEL.removeprefix("local:")) else OFF


def environment():
    return {"FRONTDESK_CACHE": str(FOLDER / "cache"), "FRONTDESK_EMBEDDINGS": _embeddings()}


def add_to(workspace_folder):
    for name, text in _SETTINGS.items():
        with (workspace_folder / name).open("a", encoding="utf-8") as file:
            file.write(f"\n{text}")
    _link_pages(workspace_folder)


def _link_pages(workspace_folder):
    if not (pages := FOLDER / "pages").exists():
        write_pages(unfinished := FOLDER / "unfinished")
        unfinished.rename(pages)
    (workspace_folder / "knowledge").mkdir()
    (workspace_folder / "knowledge" / "help").symlink_to(pages)


def prepare():
    """Indexes the pages, so that no contender does it while it is measured. Says what will be measured."""
    from chat_app.abilities.knowledge.library import Library
    from chat_app.workspace.definitions import WorkspaceSettings
    from chat_app.workspace.workspace import Workspace

    async def index(folder):
        _link_pages(folder)
        library = Library(FOLDER / "cache", default_embeddings=_embeddings())
        workspace = Workspace("bench", folder, WorkspaceSettings(entry="concierge"), {})
        await library.prepare(workspace)
        return library.state(workspace, "help").stage

    with TemporaryDirectory() as folder:
        by = "meaning and words" if asyncio.run(index(Path(folder))) == "ready" else "words alone"
    return (
        f"heavy: searches {PAGES:,} pages by {by}, with three guardrails, "
        f"and a monthly cap that has counted {EARLIER_CALLS:,} calls."
    )


def fill_ledger(connection):
    from chat_app.store.spending import Spenders, charges, standing, tally

    month = datetime.now().replace(day=1, hour=0, minute=0, second=0, microsecond=0).timestamp()
    apart = (time.time() - month) / EARLIER_CALLS
    same = {"workspace": "bench", "agent": "concierge", "model": "house", "status": "completed", "seconds": 1}
    same |= {"input_tokens": 200, "cached_tokens": 0, "output_tokens": 50}
    same |= {"nano_usd": 1_350_000, "basis": "computed"}
    rows = [
        same | {"step_id": f"{n}", "turn_id": f"{n // 4}", "person": f"{n % 997}", "at": month + n * apart}
        for n in range(EARLIER_CALLS)
    ]
    connection.execute(charges.insert(), rows)
    while standing(connection, Spenders("bench"), month).untallied:  # As those calls would have done.
        tally(connection, "bench", month)
