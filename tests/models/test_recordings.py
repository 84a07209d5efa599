"""Real providers' traffic, replayed over HTTP. The recordings are others' work, so they stay outside."""

import json
import random
import re
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

import pytest

from tests.support.model_server import Answer

FOLDER = Path(__file__).parents[3] / "shared" / "wire"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the recorded provider traffic is not here")
RECORDINGS = json.loads((FOLDER / "index.json").read_text("utf-8")) if FOLDER.is_dir() else []
PROVIDERS = {"openai-chat": "openai-chat", "openai-responses": "openai", "anthropic": "anthropic"}
CODES = {"auth": "bad_key", "rate_limit": "rate_limited", "quota": "no_credit"}


def replay(server, recording):
    body, chance = (FOLDER / recording["file"]).read_bytes(), random.Random(recording["file"])
    cuts = sorted({0, len(body), *chance.sample(range(len(body)), min(len(body), 60))})
    pieces = [body[start:end] for start, end in pairwise(cuts)]
    # The pause keeps the network from joining the pieces again.
    server.script(
        Answer(raw=pieces, status=recording["status"], headers=recording["response_headers"], pace=3e-4)
    )
    return f"{PROVIDERS[recording['file'].split('/')[0]]}:{recording['model']}"


def each(wanted):
    return pytest.mark.parametrize("recording", list(filter(wanted, RECORDINGS)), ids=lambda r: r["file"])


@each(lambda recording: recording["expected"] != "error")
async def test_a_recorded_reply_is_read_as_its_provider_meant_it(server, call, recording):
    reply = await call(model=replay(server, recording))

    expected, details = recording["expected"], recording["details"]
    visible = re.sub(r"(?s)<think>.*</think>\s*", "", expected["text"]) or details.get("refusal", "")
    assert reply.text == "".join(call.streamed) == visible
    assert [(c.name, c.parsed()) for c in reply.calls] == [
        (c["name"], c["arguments"]) for c in expected["tool_calls"]
    ]
    assert reply.cut_off == (details["finish"] in ("length", "max_tokens", "incomplete"))
    if expected["input_tokens"] is None:
        assert reply.usage is None
        return
    usage, cost = reply.usage, details.get("reported_cost_usd")
    assert (usage.input_tokens, usage.output_tokens) == (expected["input_tokens"], expected["output_tokens"])
    assert usage.cached_tokens == (expected["cache_read_tokens"] or 0)
    assert usage.cache_write_tokens == (expected["cache_write_tokens"] or 0)
    assert usage.cache_write_1h_tokens == details.get("cache_write_1h_tokens", 0)
    assert usage.reported_usd == (cost and Decimal(cost))


@each(lambda recording: recording["expected"] == "error")
async def test_a_recorded_error_keeps_its_words_and_its_kind(server, call, recording):
    error = await call.fails(model=replay(server, recording))

    details = recording["details"]
    if isinstance(details["message"], str):
        assert details["message"] in error.detail
    if kind := details.get("kind"):
        assert error.code == CODES.get(kind, kind)
        assert error.retryable == (kind == "rate_limit")
    if "quota" in recording["file"]:
        assert (error.code, error.retryable) == ("no_credit", False)
    assert (error.partial.text if error.partial else "") == details.get("text_before", "")


@each(lambda r: r["expected"] != "error" and r["details"].get("signatures") and r["expected"]["tool_calls"])
async def test_a_recorded_signature_goes_back_with_its_call(server, call, recording):
    model = replay(server, recording)
    await call(*call.answered(await call(model=model)), model=model)

    assert all(signature in server.requests[-1] for signature in recording["details"]["signatures"])
