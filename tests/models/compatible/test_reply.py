import json
from decimal import Decimal

import pytest

from chat_app.models.money import Usage
from tests.support.model_server import DONE, Answer, delta, event


def stream(*events, finish="stop"):
    return Answer(raw=[*events, delta(finish), DONE])


def fragment(name=None, arguments=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


async def test_text_streams_as_it_comes(server, call):
    server.script(Answer("It is paid.", usage=(90, 4, 64)))
    reply = await call()
    assert call.streamed == ["It", " is", " paid."]
    assert (reply.text, reply.usage, reply.cut_off) == ("It is paid.", Usage(90, 4, 64), False)


ONE, TWO = '{"n": 1}', '{"n": 2}'
TWO_CALLS = {
    "interleaved": [
        fragment("a", '{"n"', index=0, id="x"),
        fragment("a", '{"n"', index=1, id="y"),
        fragment(None, ": 1}", index=0),
        fragment(None, ": 2}", index=1),
    ],
    "no index": [fragment("a", '{"n"', id="x"), fragment(None, ": 1}"), fragment("a", TWO, id="y")],
    "no id": [fragment("a", ONE, index=0), fragment("a", TWO, index=1)],
    "neither": [fragment("a", ONE), fragment("a", TWO)],
    "one index for all": [fragment("a", ONE, index=0, id="x"), fragment("a", TWO, index=0, id="y")],
    "one id for all": [fragment("a", ONE, index=0, id="x"), fragment("a", TWO, index=1, id="x")],
    "indexes from one": [fragment("a", ONE, index=1, id="x"), fragment("a", TWO, index=2, id="y")],
    "name and id repeated": [
        fragment("a", '{"n"', index=0, id="x"),
        fragment("a", ": 1}", index=0, id="x"),
        fragment("a", "", index=0, id="x"),
        fragment("a", TWO, index=1, id="y"),
    ],
    "a new id on each fragment": [
        fragment("a", '{"n"', index=0, id="x"),
        fragment("", ": 1}", index=0, id="z"),
        fragment("a", TWO, index=1, id="y"),
    ],
    "told again whole": [
        fragment("a", ONE, index=0, id="x"),
        fragment("a", TWO, index=1, id="y"),
        fragment("a", ONE, index=0, id="x"),
    ],
    "arguments as objects": [fragment("a", {"n": 1}, index=0), fragment("a", {"n": 2}, index=1)],
}


@pytest.mark.parametrize("shape", TWO_CALLS)
async def test_two_calls_stay_two_however_they_are_numbered(server, call, shape):
    server.script(stream(*TWO_CALLS[shape]))
    reply = await call()
    assert [(c.name, c.parsed()) for c in reply.calls] == [("a", {"n": 1}), ("a", {"n": 2})]
    assert len({c.id for c in reply.calls} - {""}) == 2


@pytest.mark.parametrize(
    ("arguments", "finish", "parsed"),
    [("", "tool_calls", {}), ("", "length", None), ('{"n": 2', "length", None), (TWO, "length", {"n": 2})],
)
async def test_only_a_call_that_the_limit_interrupted_is_cut_off(server, call, arguments, finish, parsed):
    server.script(Answer(calls=[("a", ""), ("b", arguments)], finish=finish))
    first, last = (await call()).calls
    assert (first.parsed(), last.parsed(), last.cut_off) == ({}, parsed, parsed is None)


@pytest.mark.parametrize(
    "thinking",
    [
        delta(reasoning_content="Hmm."),
        delta(reasoning="Hmm."),
        delta(content="<thi") + delta(content="nk>Hmm.</") + delta(content="think>\n\n"),
        delta(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}]),
    ],
)
async def test_reasoning_is_never_shown(server, call, thinking):
    server.script(stream(thinking, delta(content=[{"type": "text", "text": "Paid."}])))
    reply = await call()
    assert (call.streamed, reply.text, reply.reasoning) == (["Paid."], "Paid.", "Hmm.")


async def test_a_refusal_is_the_answer(server, call):
    server.script(stream(delta(content=None, refusal="I can't"), delta(refusal=" help.")))
    assert (await call()).text == "I can't help."


COUNTS = {"prompt_tokens": 50, "completion_tokens": 10}


@pytest.mark.parametrize(
    ("last", "usage"),
    [
        ({"usage": COUNTS}, Usage(50, 10)),
        ({"x_groq": {"usage": COUNTS}}, Usage(50, 10)),
        ({"usage": {**COUNTS, "total_tokens": 95}}, Usage(50, 45)),
        ({"usage": {**COUNTS, "completion_tokens_details": {"reasoning_tokens": 7}}}, Usage(50, 10)),
        ({"usage": {**COUNTS, "completion_tokens_details": {"reasoning_tokens": 37}}}, Usage(50, 47)),
        ({"usage": {**COUNTS, "prompt_cache_hit_tokens": 32}}, Usage(50, 10, 32)),
        ({"usage": {**COUNTS, "prompt_tokens_details": {"cache_write_tokens": 40}}}, Usage(50, 10, 0, 40)),
        ({"usage": {**COUNTS, "cost": 1.1e-05}}, Usage(50, 10, reported_usd=Decimal("0.000011"))),
        ({"usage": {**COUNTS, "cost": 0}}, Usage(50, 10, reported_usd=Decimal(0))),
        ({"usage": {**COUNTS, "cost": -1}}, Usage(50, 10)),
        ({"usage": {**COUNTS, "cost_in_usd_ticks": 12345}}, Usage(50, 10, reported_usd=Decimal("12345e-10"))),
        (
            {
                "usage": {
                    **COUNTS,
                    "cost": 0.1,
                    "is_byok": True,
                    "cost_details": {"upstream_inference_cost": 0.2},
                }
            },
            Usage(50, 10, reported_usd=Decimal("0.3")),
        ),
        ({"usage": {"prompt_tokens": 0, "completion_tokens": 0}}, Usage(50, 1)),
        ({"usage": None}, Usage(50, 1)),
    ],
)
async def test_the_last_token_counts_stand_in_our_terms(server, call, last, usage):
    first = event({"choices": [], "usage": {"prompt_tokens": 50, "completion_tokens": 1}})
    server.script(Answer(raw=[first, delta("stop", content="Hi"), event(last), DONE]))
    assert (await call()).usage == usage


@pytest.mark.parametrize(
    "body",
    [
        delta("stop", content="Hi"),
        delta("stop", content="Hi").rstrip(),
        delta(content="Hi") + DONE,
        b": waiting\n\n" + event({"choices": []}) + delta("stop", content="Hi") + DONE,
        json.dumps({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}, indent=2).encode(),
    ],
)
async def test_a_whole_reply_needs_neither_both_endings_nor_a_stream(server, call, body):
    server.script(Answer(raw=body))
    reply = await call()
    assert (reply.text, reply.usage) == ("Hi", None)
