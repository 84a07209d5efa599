import asyncio

from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.workspaces import converse, steps_of, write_workspace

FILES = {"knowledge/rules/pets.md": "# Pets\n\nDogs are welcome in every room."}


async def stopped(desk, tmp_path, is_writing, guardrails=(), **lines):
    front = {"collaborators": ["back"], "knowledge": ["rules"], "guardrails": list(guardrails)}
    folder = write_workspace(tmp_path / "inn", {"front": front, "back": {}}, files=FILES)
    chat = await converse(desk, folder, FakeModel(**lines))
    await chat.send("Go")
    await chat.until(is_writing)
    await desk.stop(chat.person, chat.thread)
    return await chat.until(lambda turn: turn.status == "cancelled")


def never_ends(text):
    return says(text).but(wait=asyncio.Event().wait)


async def test_stop_keeps_the_text_that_was_shown_with_its_sources(desk, tmp_path):
    lines = [calls("search_docs", query="dogs"), never_ends("Dogs are welcome [1]. As for cats")]
    turn = await stopped(desk, tmp_path, lambda turn: "welcome" in turn.answer, front=lines)
    assert turn.answer.startswith("Dogs are welcome [1]. As for")
    assert (turn.error.message in turn.answer, turn.sources[0].document) == (True, "pets.md")


async def test_stop_shows_nothing_that_a_guardrail_was_holding_back(desk, tmp_path):
    blocks = [{"kind": "blocked_terms", "at": "output", "terms": ["Project Heron"]}]
    lines = [never_ends("Hello there. It is Project")]
    turn = await stopped(desk, tmp_path, lambda turn: turn.answer, blocks, front=lines)
    assert turn.answer == f"Hello there.\n\n{turn.error.message}"


async def test_stop_keeps_what_a_specialist_had_written(desk, tmp_path):
    def is_writing(turn):
        return any(step.output for step in steps_of(turn, "agent"))

    lines = {"front": [calls("ask_back", question="?")], "back": [never_ends("So far so good. ")]}
    turn = await stopped(desk, tmp_path, is_writing, **lines)
    assert steps_of(turn, "agent")[0].output.startswith("So far so good")
