import threading

import pytest

from chat_app.abilities.guardrails.kinds.custom import Custom
from chat_app.scenarios.fake_model import FakeModel, says
from chat_app.text.catalogue import t
from chat_app.workspace.mistakes import WorkspaceError
from tests.support.guardrails import evidence, guardrail


async def run(function, text="Hello", action="block"):
    return await guardrail("custom", action, {"mine": function}, function="mine").check(text, evidence())


async def async_with_ctx(ctx, text):
    return ctx.user.name not in text


@pytest.mark.parametrize(
    "function", [lambda text: "Noor" not in text, lambda text, ctx: ctx.user.name not in text, async_with_ctx]
)
async def test_a_function_may_be_plain_or_async_with_or_without_ctx(function):
    assert await run(function) is None
    assert (await run(function, "Hello Noor")).reason == "The check mine objected to the text."


async def test_a_plain_function_runs_off_the_event_loop():
    threads = []
    await run(lambda text: threads.append(threading.current_thread()))
    assert threads[0] is not threading.current_thread()


async def test_a_string_is_advice_for_the_model_or_the_masked_text():
    finding = await run(lambda text: f"Do not say {text}")
    assert finding.advice == "Do not say Hello"
    assert "Hello" not in finding.reason
    assert (await run(str.upper, action="mask")).masked == "HELLO"
    assert await run(str.upper, "HELLO", action="mask") is None


async def test_a_verdict_of_another_type_is_a_failure_that_names_the_fix():
    with pytest.raises(TypeError, match=r"mine returned a list\. Return True or None"):
        await run(lambda text: [])


REPLY = {"kind": "custom", "function": "no_herons", "action": "reply", "message": "Call the warden."}


async def test_a_fixed_reply_needs_no_model_and_the_next_turn_knows_of_it(converse):
    with FakeModel(front=[says("Good.")]) as model:
        chat = await converse(model, [REPLY, {"kind": "personal_data"}])
        turn = await chat.ask("A Heron took card 4111 1111 1111 1111")
        assert not model.requests
        await chat.ask("I did.")

    assert (turn.status, turn.answer) == ("completed", "Call the warden.")
    assert turn.message == "A Heron took card [card]"
    assert [message.text for message in model.requests[0].messages] == [turn.message, turn.answer, "I did."]


async def test_a_later_check_still_blocks_a_message_that_has_a_fixed_reply(converse):
    block = {"kind": "custom", "function": "no_herons", "at": "input", "action": "block"}
    turn = await (await converse(FakeModel(), [REPLY, block])).ask("A Heron!")

    assert (turn.status, turn.answer) == ("blocked", "Call the warden.")
    assert "Heron" not in turn.message


async def test_a_check_that_fails_does_not_give_its_fixed_reply(converse, monkeypatch):
    async def crash(*_):
        raise RuntimeError

    monkeypatch.setattr(Custom, "check", crash)
    turn = await (await converse(FakeModel(), [REPLY])).ask("Good morning")

    assert (turn.status, turn.answer) == ("blocked", t("turn.check_failed", "en"))


async def test_a_fixed_reply_without_a_message_is_a_mistake(converse):
    with pytest.raises(WorkspaceError, match="nothing to reply with"):
        await converse(FakeModel(), [{**REPLY, "message": None}])
