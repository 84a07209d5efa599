import pytest

from benchmarks.turns.wire import Part, anthropic_messages, openai_responses
from benchmarks.turns.wire import call as calls
from chat_app.models.native.deltas import JoinedDeltas
from tests.support.model_server import Answer

EACH = pytest.mark.parametrize(
    ("model", "stream"),
    [("anthropic:claude-haiku-4-5", anthropic_messages), ("openai:gpt-5.6-luna", openai_responses)],
)
WORDS = ("One ", "two ", "two ", "three.")


@EACH
async def test_each_piece_is_shown_once_and_the_parts_go_back_apart(server, call, model, stream):
    parts = [Part(WORDS), calls("find", number=1), Part((" Four ", "five.")), calls("look", number=22)]
    server.script(Answer(raw=stream(parts)))
    reply = await call(model=model)
    assert call.streamed == [*WORDS, " Four ", "five."]
    assert [(c.name, c.parsed()) for c in reply.calls] == [("find", {"number": 1}), ("look", {"number": 22})]

    await call(*call.answered(reply), model=model)
    assert '"One two two three."' in server.requests[1]
    assert '" Four five."' in server.requests[1]


@EACH
async def test_a_stream_cut_within_a_run_keeps_what_came(server, call, model, stream):
    server.script(Answer(raw=stream([Part(WORDS)])[:3]))
    error = await call.fails(model=model)
    assert (error.code, error.partial.text) == ("cut_stream", "One two two ")


@EACH
async def test_a_character_split_between_pieces_is_whole(server, call, model, stream):
    server.script(Answer(raw=stream([Part(("Hi ", "\ud83d", "\ude00", "!"))])))
    assert (await call(model=model)).text == "Hi 😀!"


def delta(kind, index=0, **piece):
    return {"type": "content_block_delta", "index": index, "delta": {"type": kind, **piece}}


def test_text_is_shown_before_its_run_ends_and_the_sdk_gets_it_in_two_events():
    shown, handed = [], []
    deltas = JoinedDeltas(shown.append)

    def parse(events):
        for event in events:
            handed.append(event["delta"]["text"])
            deltas.on_parsed_text(handed[-1])

    for word in WORDS:
        parse(deltas.add(delta("text_delta", text=word)))
        assert shown[-1] == word
    parse(deltas.flush())
    assert (shown, handed) == ([*WORDS], ["One ", "two two three."])


def test_text_that_the_parser_leaves_out_is_not_shown():
    shown = []
    deltas = JoinedDeltas(shown.append)
    events = [delta("text_delta", text=word) for word in WORDS]
    assert [ready for event in events for ready in deltas.add(event)] == events
    assert shown == []


def test_thinking_is_joined_unseen_and_never_across_parts():
    shown = []
    deltas = JoinedDeltas(shown.append)
    events = [delta("thinking_delta", number // 2, thinking=word) for number, word in enumerate(WORDS)]
    handed = [*(ready for event in events for ready in deltas.add(event)), *deltas.flush()]
    assert [event["delta"]["thinking"] for event in handed] == ["One two ", "two three."]
    assert shown == []
