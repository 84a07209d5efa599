"""How a turn's work grows with a long input, and for how much of it the event loop stands still.

    uv run python -m benchmarks.long_inputs [WORD]

Each case runs at a tenth of its size and at its full size. Times are the process's CPU, so a busy machine
changes them little. `WORD` picks the cases whose names hold it.
"""

import asyncio
import os
import random
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count
from string import ascii_lowercase
from typing import Any

from chat_app.abilities.files.uploads import Upload, receive
from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.engine.runner import Incoming
from chat_app.models.protocol import Message, Reply, Request
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.workspace.folders import bundled
from tests.support.guardrails import guardrail
from tests.support.workspaces import Conversation, converse, write_workspace

Work = Callable[[], Awaitable[object]]

TOOLS = '''
@tool
def customers(count: int) -> list:
    """Lists the customers."""
    return [{"id": n, "email": f"c{n}@example.com", "phone": f"+1 415 55{n:05}"} for n in range(count)]
'''
FILES = {
    ".env": "SHOP_TOKEN=tok_9fK2mQ7xLp4Zr8Tb\nDOOR_PIN=12\n",
    "knowledge/rules/pets.md": "# Dogs\nDogs are welcome in the garden.",
}
KINDS: dict[str, dict[str, Any]] = {
    "personal_data": {"at": ["input", "output", "tool_output"], "action": "mask"},
    "blocked_terms": {"at": ["input", "output"], "action": "mask", "terms": ["Project Heron"]},
    "topics": {"at": ["input", "output"], "action": "warn", "refused": ["Which stocks should I buy?"]},
    "grounded_figures": {"at": "output", "action": "warn"},
    "cite_sources": {"at": "output", "action": "warn"},
}
SEARCH = calls("search_docs", query="dogs")
_SERIAL = count()


def prose(size: int) -> str:
    line = "Dogs are welcome [1] for ${0}.50, says Project Heron. Call +1 415 55{0:05} or choose option [3]. "
    return "".join(line.format(n) for n in range(size // 80 + 1))[:size]


def messages(size: int) -> list[Message]:
    text = prose(size)
    return [Message(("user", "assistant")[n % 2], text[1000 * n :][:1000]) for n in range(size // 1000)]


async def chat(desk: Desk, model: FakeModel, *kinds: str) -> Conversation:
    agents = {
        "front": {
            "tools": ["customers"],
            "knowledge": ["rules"],
            "collaborators": [{"agent": "back", "keywords": [f"wörd{n}" for n in range(50)]}],
            "guardrails": [{"kind": kind} | KINDS[kind] for kind in kinds],
        },
        "back": {},
    }
    folder = desk.config.home / "workspaces" / f"shop{next(_SERIAL)}"
    write_workspace(folder, agents, TOOLS, FILES, limits={"cost_usd": 1000, "seconds": 600})
    conversation: Conversation = await converse(desk, folder, model)
    return conversation


def asking(conversation: Conversation, message: str | Incoming) -> Work:
    async def work() -> None:
        turn = await conversation.ask(message)
        assert turn.status == "completed", turn.error

    return work


async def tool_result(desk: Desk, rows: int) -> Work:
    model = FakeModel(front=[calls("customers", count=rows), says("Done.")])
    return asking(await chat(desk, model, "personal_data"), "Who are they?")


async def history(desk: Desk, size: int) -> Work:
    conversation = await chat(desk, FakeModel(front=[says("Yes.")]), *KINDS)
    return asking(conversation, Incoming("And cats?", earlier=messages(size)))


class AtOnce(FakeModel):
    async def reply(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        return await super().reply(request, lambda _: None)


async def message_and_answer(kinds: list[str], desk: Desk, size: int) -> Work:
    return asking(await chat(desk, AtOnce(front=[SEARCH, says(prose(size))]), *kinds), prose(size))


class Watched(FakeModel):
    """Streams twenty characters at a time, and a watcher looks after each."""

    conversation: Conversation

    async def reply(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        reply = await super().reply(request, lambda _: None)
        for at in range(0, len(reply.text), 20):
            on_text(reply.text[at : at + 20])
            await asyncio.sleep(0)
        return reply


async def stream(desk: Desk, size: int) -> Work:
    model = Watched(front=[SEARCH, says(prose(size))])
    conversation = await chat(desk, model, "personal_data", "blocked_terms")

    async def work() -> None:
        await conversation.send("Dogs?")
        turn = await conversation.until(lambda turn: turn.status != "running")
        assert turn.status == "completed", turn.error

    return work


async def stand_in(desk: Desk, size: int) -> Work:
    conversation = await converse(desk, bundled("agents") / "hotel")
    return asking(conversation, prose(size))


async def stand_in_history(desk: Desk, size: int) -> Work:
    conversation = await converse(desk, bundled("agents") / "hotel")
    return asking(conversation, Incoming("Can I bring my dog?", earlier=messages(size)))


async def stand_in_summary(desk: Desk, size: int) -> Work:
    draw = random.Random(size)

    def sentence() -> str:
        return "The " + " ".join("".join(draw.choices(ascii_lowercase, k=4)) for _ in range(99)) + ". "

    earlier = [Message("user", "".join(sentence() for _ in range(size // 5000))) for _ in range(10)]
    conversation = await converse(desk, bundled("agents") / "hotel")
    return asking(conversation, Incoming("Can I bring my dog?", earlier=earlier))


async def upload(desk: Desk, size: int) -> Work:
    guards = [guardrail("personal_data", "mask"), guardrail("blocked_terms", "mask", terms=["Heron"])]
    for guard in guards:
        guard.spec.at.append("input")
    text = "Los perros son bienvenidos en el jardín desde 2019. " * (size // 53) + "Call +1 415 555 0132."
    return partial(asyncio.to_thread, receive, Upload("notes.txt", text.encode()), guards)


CASES: dict[str, tuple[Callable[[Desk, int], Awaitable[Work]], int]] = {
    "personal_data on a tool's rows": (tool_result, 25_000),
    "history, with the five kinds": (history, 1_000_000),
    "history, with the stand-in": (stand_in_history, 1_000_000),
    "history of ten long messages, with the stand-in": (stand_in_summary, 1_000_000),
    "message and answer: secrets, citations, keywords": (partial(message_and_answer, []), 100_000),
    **{f"message and answer: {kind}": (partial(message_and_answer, [kind]), 100_000) for kind in KINDS},
    "a watched stream": (stream, 100_000),
    "a message to the stand-in": (stand_in, 100_000),
    "an upload": (upload, 10_000_000),
}


async def measure(work: Work) -> tuple[float, float]:
    """Seconds of CPU in all, and the most that passed between two chances for another task to run."""
    task = asyncio.ensure_future(work())
    began = last = time.process_time()
    longest = 0.0
    while not task.done():
        await asyncio.wait([task], timeout=0.005)
        now = time.process_time()
        longest, last = max(longest, now - last), now
    task.result()
    return last - began, longest


async def main(word: str) -> None:
    print(f"{'Case':50}{'Size':>11}{'CPU':>9}{'Growth':>8}  Longest stall (linear growth is ×10)")
    async with Desk.open(mode=Mode(local=True)) as desk:
        for name, (prepare, size) in CASES.items():
            if word in name:
                await measure(await prepare(desk, size // 10))  # Imports and caches.
                small, _ = await measure(await prepare(desk, size // 10))
                large, stall = await measure(await prepare(desk, size))
                growth = f"×{large / small:.1f}"
                print(
                    f"{name:50}{size:11,}{large:7.2f} s{growth:>8}"
                    f"  {stall / large:.1%} of it, {1000 * stall:.0f} ms",
                    flush=True,
                )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["FRONTDESK_HOME"] = home
        asyncio.run(main("".join(sys.argv[1:2])))
