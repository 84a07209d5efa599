"""How often an outcome calls small talk a failure, and misses a question that got no answer.

    uv run python -m benchmarks.outcomes FOLDER [--rows odd] [--model NAME --most 12]

The folder holds `hotel-guests.json` (NLU++), `routing.json` (CLINC150) and `service-answers.json`
(tau-bench). Messages go to the hotel demo, and the airline's recorded turns are rebuilt as steps.
"""

import argparse
import asyncio
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chat_app.desk.api import open_team
from chat_app.engine.steps import Failure, ModelStep, Step, ToolStep
from chat_app.engine.turn import Turn
from chat_app.workspace.definitions import Person
from chat_app.workspace.tools.names import HAND_OFF

ROWS = {"all": slice(None), "even": slice(0, None, 2), "odd": slice(1, None, 2)}
SMALL_TALK = {"greet", "thank", "end_call", "affirm", "deny", "acknowledge"}


def recorded_turns(conversation: list[dict[str, Any]], error_code: str) -> Iterator[Turn]:
    """Its tools return their refusals as text, so each is given `error_code`."""
    starts = [place for place, message in enumerate(conversation) if message["role"] == "user"]
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        if not (replies := conversation[start + 1 : end]):
            continue
        steps = [_step(message, position, error_code) for position, message in enumerate(replies)]
        turn = Turn("", "", Person(id="customer", name="Customer"), "agent", steps=steps)
        turn.status = "handed_off" if steps[-1].name == HAND_OFF else "completed"
        turn.answer = replies[-1]["content"] or ""
        yield turn


def _step(message: dict[str, Any], position: int, error_code: str) -> Step:
    if message["role"] != "tool":
        return ModelStep("gpt-4o", "agent", position=position, status="completed")
    name = HAND_OFF if message["name"] == "transfer_to_human_agents" else message["name"]
    step = ToolStep(name, "agent", position=position, status="completed", batch=str(position))
    if message["content"].startswith("Error"):
        step.status, step.error = "failed", Failure(error_code, message["content"])
    return step


async def main(folder: Path, rows: slice, model: str | None, most: int | None) -> None:
    guests, routing, service = (
        json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))
        for name in ("hotel-guests", "routing", "service-answers")
    )
    for code in ("refused", "tool_failed"):
        turns = (turn for each in service["conversations"][rows] for turn in recorded_turns(each, code))
        print(f"GPT-4o, refusals coded {code}:", dict(Counter(turn.outcome for turn in turns)))
    messages = {
        "Small talk": [g["text"] for g in guests[rows] if g["intents"] and set(g["intents"]) <= SMALL_TALK],
        "Out of scope": routing["out_of_scope"][rows],
    }
    async with open_team(Path(__file__).parent.parent / "agents" / "hotel", model=model) as team:
        for name, texts in messages.items():
            print(f"{name}:", dict(Counter([(await team.ask(text)).outcome for text in texts[:most]])))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", choices=ROWS, default="all")
    parser.add_argument("--model", help="in place of the stand-in, to see whether it tags its refusals")
    parser.add_argument("--most", type=int, help="messages of each kind")
    given = parser.parse_args()
    asyncio.run(main(given.folder, ROWS[given.rows], given.model, given.most))
