import json

import pytest

from chat_app.engine.token_counts import request_tokens
from chat_app.scenarios.fake_model import FakeModel, calls, fails, says
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
@tool
def read(words: int) -> str:
    """Read."""
    return " ".join(f"w{n}" for n in range(words))
'''
WINDOW = 2000


@pytest.fixture
def reader(desk, tmp_path):
    async def start(model, limits=None):
        agent = {"tools": ["read"], "limits": {"context_tokens": WINDOW} if limits is None else limits}
        return await converse(desk, write_workspace(tmp_path / "long", {"a": agent}, TOOLS), model)

    return start


@pytest.mark.parametrize(
    ("summary", "action"), [(says("They like Tibbles."), "summarise"), (fails(), "trim")]
)
async def test_old_turns_make_room_before_the_window_fills(desk, reader, summary, action):
    model = FakeModel(
        {"a": [calls("read", words=120), says("Read.")] * 20, "a.summary": [summary.but(repeats=True)]}
    )
    chat = await reader(model)
    turns = [await chat.ask(f"Question {n} " + "padding " * 40) for n in range(20)]

    compactions = [step for turn in turns for step in steps_of(turn, "guardrail", "context")]
    assert {step.action for step in compactions} == {action}
    assert all(turn.task_success for turn in turns)
    assert max(map(request_tokens, model.requests)) < WINDOW
    last = model.requests[-1].messages
    assert ("Tibbles" in last[0].text) == (action == "summarise")
    assert (compactions[0].totals.cost_usd > 0) == (action == "summarise")
    for request in model.requests:
        made = [call.id for message in request.messages for call in message.calls]
        assert made == [message.call_id for message in request.messages if message.role == "tool"]
    stored = await desk.threads.read_turns(chat.person, chat.thread)
    assert [turn.message for turn in stored] == [turn.message for turn in turns]


async def test_an_oversized_result_is_cut_with_a_way_to_read_on(reader):
    model = FakeModel(
        a=[calls("read", words=5000), calls("read_more", result="1", start=28_000), says("Ok.")]
    )
    turn = await (await reader(model)).ask("Go")

    first, rest = (json.loads(request.messages[-1].text) for request in model.requests[1:])
    assert first["read_on"] == {"tool": "read_more", "result": "1", "start": len(first["data"])}
    assert rest["data"]["data"].endswith("w4999")
    assert [len(request.tools) for request in model.requests] == [1, 2, 2]
    assert steps_of(turn, "tool")[0].output.endswith("w4999")


async def test_many_results_in_one_turn_still_fit(reader):
    model = FakeModel(a=[calls("read", words=350)] * 8 + [says("Ok.")])
    assert (await (await reader(model)).ask("Go")).task_success
    assert max(map(request_tokens, model.requests)) < WINDOW


async def test_a_providers_overflow_compacts_and_retries_once(reader):
    overflow = fails("context_overflow")
    lines = [says("Fine. " * 300)] * 3 + [overflow, says("Now it fits. " * 300), overflow, overflow]
    with FakeModel({"a": lines, "a.summary": [says("Short.").but(repeats=True)]}) as model:
        chat = await reader(model, limits={})
        turns = [await chat.ask(f"Question {n}") for n in range(5)]
    assert [turn.status for turn in turns] == ["completed"] * 4 + ["failed"]


async def test_each_request_begins_with_the_last_so_that_caches_hit(reader):
    with FakeModel(a=[calls("read", words=3), says("One."), says("Two.")]) as model:
        chat = await reader(model)
        await chat.ask("First")
        turn = await chat.ask("Second")

    for before, after in zip(model.requests, model.requests[1:], strict=False):
        assert (before.instructions, before.tools) == (after.instructions, after.tools)
        assert after.messages[: len(before.messages)] == before.messages
    context = turn.steps[0].context
    assert context["window"] == WINDOW
    assert min(context[part] for part in ("instructions", "tools", "history", "results")) > 0
