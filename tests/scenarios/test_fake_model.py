import pytest

from chat_app.models.protocol import Message, ModelError, Request
from chat_app.scenarios.fake_model import FakeModel, calls, says


async def ask(model, agent, text="Hello"):
    return await model.reply(Request(agent, "Be brief.", [Message("user", text)]), lambda _: None)


async def test_each_agent_takes_only_its_own_lines():
    with FakeModel(one=[calls("a", n=1) + calls("b")], two=[says("Two.")]) as model:
        assert (await ask(model, "two", "For two")).text == "Two."
        reply = await ask(model, "one")
    assert [(call.name, call.parsed()) for call in reply.calls] == [("a", {"n": 1}), ("b", {})]
    assert reply.source == "scripted"
    assert "For two" in model.seen_by("two")
    assert "For two" not in model.seen_by("one")


async def test_parallel_consultations_of_one_agent_are_told_apart_by_their_question():
    with FakeModel(reader=[says("N").but(when="north"), says("S").but(when="south")]) as model:
        assert [(await ask(model, "reader", text)).text for text in ("The South", "The north")] == ["S", "N"]


async def test_an_unused_line_fails():
    with (
        pytest.raises(AssertionError, match="never said line 2"),
        FakeModel(a=[says("1"), says("2")]) as model,
    ):
        await ask(model, "a")


async def test_an_unexpected_call_fails_even_if_its_error_was_swallowed():
    with pytest.raises(AssertionError, match="no line left"), FakeModel() as model, pytest.raises(ModelError):
        await ask(model, "a")
