"""Seeded fuzzing of the stream parser, from bytes to Reply."""

import json
from contextlib import suppress
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from chat_app.models.compatible.reply import ReplyReader
from chat_app.models.protocol import ModelError
from chat_app.models.wire.events import EventReader
from chat_app.models.wire.output import VisibleText
from tests.support.model_server import delta, event

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
cuts = st.lists(st.integers(0, 10_000), max_size=30)
words = st.text("ab <>/:\n\r\u2028\u2029\x85\x0bñ界😀", max_size=12)


def split(whole, places):
    ends = sorted({0, len(whole), *(place % (len(whole) + 1) for place in places)})
    return [whole[start:end] for start, end in pairwise(ends)]


def events_in(pieces):
    reader = EventReader()
    return [found for piece in pieces for found in reader.feed(piece)] + reader.finish()


def read(pieces):
    reading = ReplyReader(lambda text: text.encode())
    with suppress(ModelError):
        for found in events_in(pieces):
            reading.read(found)
        return reading.reply()
    return reading.partial()


@seeded
@given(st.lists(words, max_size=5), st.sampled_from(["\n", "\r", "\r\n"]), st.booleans(), st.booleans(), cuts)
def test_events_are_the_same_wherever_the_bytes_split(texts, newline, indented, marked, places):
    payloads = [{"text": text} for text in texts]
    body = "\ufeff" * marked
    for payload in payloads:
        lines = json.dumps(payload, ensure_ascii=False, indent=1 if indented else None).split("\n")
        body += newline.join([": comment", "id: 1", *(f"data:{line}" for line in lines), "", ""])
    assert events_in(split(body.encode(), places)) == payloads


@seeded
@given(words, words, words, cuts)
def test_thinking_is_hidden_wherever_the_text_splits(before, thought, after, places):
    streamed = []
    text = VisibleText(streamed.append)
    for piece in split(f"{before}<think>{thought}</think>{after}", places):
        text.add(piece)
    text.finish()
    assert "".join(streamed) == text.text == (before + after).lstrip()
    assert text.reasoning == thought.strip()


def test_thinking_that_the_template_opened_or_the_limit_cut_is_no_answer():
    assert read([delta(content="Hmm.</think>\n"), delta("stop", content="Paid.")]).text == "Paid."
    assert read([delta("length", content="<think>Hmm")]).text == ""


def test_an_answer_may_quote_the_tag():
    assert read([delta(content="Use `"), delta("stop", content="<think>` so.")]).text == "Use `<think>` so."


def test_a_character_split_between_chunks_is_joined():
    assert read([delta(content="a\ud83d"), delta("stop", content="\ude00\ud83d")]).text == "a😀\ufffd"


FIELDS = (
    "choices delta message content tool_calls function name arguments index id type text thinking refusal "
    "finish_reason reasoning_content reasoning_details extra_content usage prompt_tokens total_tokens cost "
    "error code metadata loc"
)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | words | st.just("\ud800")
anything = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner),
)
objects = st.dictionaries(st.sampled_from(FIELDS.split()), anything, max_size=4)
odd_events = st.one_of(
    objects.map(event),
    objects.map(lambda fields: delta(**fields)),
    objects.map(lambda fields: delta(tool_calls=[{**fields, "function": fields}])),
    objects.map(lambda fields: event({"usage": fields})),
    st.binary(max_size=20),
)


@seeded
@given(st.lists(odd_events, max_size=4), cuts)
def test_any_stream_gives_a_reply_that_can_be_stored_or_a_model_error(odd, places):
    reply = read(split(delta(content="Hi") + b"".join(odd) + b"\n\n" + delta("stop"), places))
    assert reply.text.encode().startswith(b"Hi")
    assert all(call.id and f"{call.id}{call.name}{call.arguments}".encode() for call in reply.calls)
    assert json.dumps(reply.echo, ensure_ascii=False).encode()
    assert reply.usage is None or 0 <= reply.usage.cached_tokens <= reply.usage.input_tokens
