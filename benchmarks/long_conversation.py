"""Over 200 turns of one conversation, tokens per turn should level off, and so should CPU."""

import asyncio
import json
import time
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from chat_app.desk.config import Config, Mode
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.desk import Desk
from chat_app.scenarios.fake_model import FakeModel, calls, says

TURNS = 200
AROUND = 10
TOOLS = '''
from chat_app import tool

@tool
def look_up(order: int) -> dict:
    """Look an order up."""
    return {"order": order, "lines": [{"item": f"Item {n}", "cents": 100 * n} for n in range(10)]}
'''


async def converse(home: Path) -> list[tuple[int, float]]:
    folder = home / "shop"
    folder.mkdir()
    agent = {
        "name": "Clerk",
        "description": "Orders.",
        "tools": ["look_up"],
        "limits": {"context_tokens": 8000},
    }
    (folder / "workspace.yaml").write_text("entry: clerk")
    (folder / "clerk.yaml").write_text(json.dumps(agent))
    (folder / "tools.py").write_text(TOOLS)
    summary = says("The customer asked after their orders. " * 20).but(repeats=True)
    measured = []
    async with Desk.open(Config(home=home, database_url=None), Mode(local=True)) as desk:
        await desk.add_workspace(folder)
        person, dry_run = desk.person("shop"), DryRun()
        thread = await desk.start_thread(person, "shop", dry_run=dry_run)
        for number in range(TURNS):
            lines = [calls("look_up", order=number), says("It left the warehouse this morning. " * 8)]
            dry_run.models = FakeModel({"clerk": lines, "clerk.summary": [summary]}).for_agent
            began = time.process_time()
            turn = await desk.ask(person, thread.id, f"Where is order {number}, and when will it arrive?")
            measured.append((turn.totals.input_tokens, time.process_time() - began))
            assert turn.task_success
    return measured


def main() -> None:
    with TemporaryDirectory() as home:
        measured = asyncio.run(converse(Path(home)))
    for start in range(0, TURNS, 50):
        tokens = [count for count, _ in measured[start : start + 50]]
        print(f"turns {start + 1}-{start + 50}: {mean(tokens):,.0f} tokens in, at most {max(tokens):,}")
    early, late = (mean(cpu for _, cpu in part) for part in (measured[15 : 15 + AROUND], measured[-AROUND:]))
    print(
        f"CPU a turn: {early * 1000:.1f} ms around the twentieth, {late * 1000:.1f} ms in the last {AROUND}"
    )
    print(f"ratio {late / early:.2f} (target: at most 2)")


if __name__ == "__main__":
    main()
