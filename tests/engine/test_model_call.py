"""Provider faults, over real HTTP."""

import json

import pytest

from tests.support.model_server import MODEL, Answer, ModelServer, calls, refuses
from tests.support.workspaces import converse, write_workspace

NOW = {"retry-after": "0"}


@pytest.fixture
def server(monkeypatch):
    with ModelServer("Hello.") as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-key")
        yield running


@pytest.fixture
def chat_with(desk, tmp_path, server):
    async def start(**agent):
        prices = {MODEL: {"input": 3, "output": 15}}
        folder = write_workspace(tmp_path / "solo", {"solo": agent}, model=MODEL, prices=prices)
        return await converse(desk, folder)

    return start


async def test_a_call_that_was_turned_away_is_retried_in_the_same_step(server, chat_with):
    server.script(refuses(429, "slow down", NOW), refuses(503, "later", NOW), "Hello.")
    turn = await (await chat_with()).ask("Hi")
    assert (turn.answer, turn.totals.model_calls, turn.steps[0].attempt) == ("Hello.", 1, 3)


async def test_retries_end_in_one_sentence_and_the_conversation_goes_on(server, chat_with):
    server.script(refuses(429, "slow down", NOW))
    chat = await chat_with()
    turn = await chat.ask("Hi")
    assert (turn.status, len(server.requests), turn.totals.cost_usd) == ("failed", 3, 0)
    assert "too many requests" in turn.answer
    assert "slow down" in turn.steps[0].error.message
    server.script("Back.")
    assert (await chat.ask("Again")).answer == "Back."


async def test_a_wrong_key_is_not_retried_and_is_shown_nowhere(server, chat_with):
    server.script(refuses(401, "Incorrect API key provided: sk-very-secret-key"))
    turn = await (await chat_with()).ask("Hi")
    assert (turn.error.code, len(server.requests)) == ("bad_key", 1)
    assert "sk-very-secret-key" not in json.dumps(turn.to_json())


async def test_a_stream_cut_in_half_is_costed_and_its_text_is_not_repeated(server, chat_with):
    server.script(Answer("One two three four five six", cut_after=3), "Whole.")
    turn = await (await chat_with()).ask("Hi")
    assert turn.answer == "Whole."
    assert [(step.status, step.charge.basis) for step in turn.steps] == [
        ("failed", "estimated"),
        ("completed", "computed"),
    ]


async def test_a_request_that_was_taken_and_never_answered_is_on_the_bill(server, chat_with):
    server.script(Answer("Never said", cut_after=0), "Whole.")
    first, _ = (await (await chat_with()).ask("Hi")).steps
    assert (first.charge.basis, first.charge.usd > 0) == ("estimated", True)


async def test_a_fallback_is_labelled_and_offline_is_one_only_when_listed(server, chat_with):
    server.script(refuses(401, "no"))
    turn = await (await chat_with(fallback_models=["offline"])).ask("Hello")
    assert turn.status == "completed"
    assert [(step.name, step.fallback_for) for step in turn.steps] == [
        (MODEL, None),
        ("offline", MODEL),
    ]


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (Answer("", usage=(9, 4, 0)), "empty_reply"),
        (Answer("It was the best of", usage=(9, 4, 0), finish="length"), "cut_off"),
    ],
)
async def test_an_empty_or_cut_off_reply_keeps_its_output_and_tokens(server, chat_with, answer, code):
    server.script(answer)
    turn = await (await chat_with()).ask("Hi")
    assert (turn.status, turn.error.code) == ("failed", code)
    assert (turn.steps[0].output["text"], turn.totals.output_tokens) == (answer.text, 4)


async def test_broken_arguments_are_not_sent_back_to_the_provider(server, chat_with):
    server.script(Answer("", calls=[("anything", '{"a": ')]), calls("other"), "Sorry.")
    await (await chat_with()).ask("Hi")
    sent = [m for m in server.requests[-1].body["messages"] if m.get("tool_calls")]
    assert [m["tool_calls"][0]["function"]["arguments"] for m in sent] == ["{}", "{}"]


async def test_text_that_no_database_takes_as_it_is_survives(server, chat_with):
    server.script(Answer("", calls=[("x", '{"a": "\\ud83d \\u0000"}')]), "Nul \0 here.")
    chat = await chat_with()
    assert (await chat.ask("Half \ud83d and \0")).status == "completed"
    assert (await chat.until(lambda turn: True)).answer == "Nul \0 here."
    assert (await chat.ask("More")).status == "completed"
