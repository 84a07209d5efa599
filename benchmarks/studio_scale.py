"""Loading a workspace and drawing its Studio, with 100 agents beside 10.

Run: uv run python -m benchmarks.studio_scale
"""

import asyncio
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.web.app import create_app

SIZES = (10, 100)
ROUNDS = 7
MOST_RATIO = 12

AGENT = """\
name: Specialist {n}
description: Questions about product{n}, its price{n} and its warranty{n}.
instructions: |
  Answer briefly, from your documents.
  Look a product up before you speak of it.
examples: [What does product {n} cost?, Is it in stock?]
tools: [find_{n}]
knowledge: [base_{n}]
collaborators: [{collaborators}]
guardrails:
  - {{kind: blocked_terms, terms: [secret {n}]}}
  - cite_sources
"""
TOOL = '''
@tool(says="Product {{number}} is {{state}}.")
def find_{n}(ctx: Context, number: int, colour: str | None = None) -> dict:
    """Look a product up."""
'''


def write_workspace(folder: Path, size: int) -> Path:
    """The entry agent consults half of the others, and each of those one more."""
    half = size // 2
    files = {
        "workspace.yaml": "entry: agent_0\npeople: {builder: {name: Builder, role: builder}}",
        "tools.py": "from chat_app import Context, tool\n" + "".join(TOOL.format(n=n) for n in range(size)),
    }
    for n in range(size):
        consulted = range(1, half + 1) if n == 0 else [n + half] if n + half < size else []
        files[f"agent_{n}.yaml"] = AGENT.format(n=n, collaborators=", ".join(f"agent_{m}" for m in consulted))
        files[f"knowledge/base_{n}/guide.md"] = f"# Product {n}\n\nIt has a warranty."
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


async def measure(home: Path) -> dict[int, dict[str, float]]:
    """Each part's least CPU time. The sizes take turns, so they share the machine's noise."""
    best: dict[int, dict[str, float]] = {size: {} for size in SIZES}
    async with Desk.open(Config(home=home / "home", database_url=None), Mode(local=True)) as desk:
        transport = httpx.ASGITransport(create_app(desk))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            folders = {size: write_workspace(home / f"team_{size}", size) for size in SIZES}
            for size, folder in list(folders.items()) * ROUNDS:
                for part, path in (("load", ""), ("team", "/studio"), ("design", "/studio/agents/agent_0")):
                    started = time.process_time()
                    if path:
                        (await client.get(path, params={"workspace": folder.name})).raise_for_status()
                    else:
                        await desk.add_workspace(folder)
                    spent = time.process_time() - started
                    best[size][part] = min(spent, best[size].get(part, spent))
    return best


def main() -> None:
    with TemporaryDirectory() as home:
        small, large = asyncio.run(measure(Path(home))).values()
    for times in (small, large):
        times["all"] = sum(times.values())
    print(f"{'CPU':<8}{SIZES[0]:>4} agents{SIZES[1]:>5} agents   ratio")
    for part, few in small.items():
        many = large[part]
        print(f"{part:<8}{few * 1000:>8.0f} ms{many * 1000:>9.0f} ms{many / few:>8.1f}")
    if large["all"] > MOST_RATIO * small["all"]:
        sys.exit(f"Over the target of {MOST_RATIO} times.")


if __name__ == "__main__":
    main()
