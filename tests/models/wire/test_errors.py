import asyncio
import socket
import threading
import time
from email.utils import formatdate
from itertools import repeat

import pytest

from chat_app.models.protocol import Reply
from chat_app.models.providers import Providers
from chat_app.models.wire.errors import http_error
from tests.support.model_server import DONE, Answer, ModelServer, delta, event, refuses

EVERY_PROTOCOL = pytest.mark.parametrize(
    "model", ["openai-chat:house", "openai:house", "anthropic:house", "google:house"]
)


@pytest.mark.parametrize(
    ("answer", "code", "retryable"),
    [
        (refuses(401), "bad_key", False),
        (refuses(400, "API key not valid. Please pass a valid API key."), "bad_key", False),
        (refuses(402), "no_credit", False),
        (refuses(429, type="insufficient_quota", code="whatever"), "no_credit", False),
        (refuses(429, details={"error_code": "enforced_spend_limit_reached"}), "no_credit", False),
        (refuses(400, "Your credit balance is too low."), "no_credit", False),
        (refuses(429, "Too many tokens per minute."), "rate_limited", True),
        (refuses(404, "No model called house."), "unknown_model", False),
        (refuses(400, "prompt is too long: 9 tokens > 8 maximum"), "context_overflow", False),
        (refuses(500, "Context size has been exceeded."), "context_overflow", False),
        (refuses(400), "bad_request", False),
        *((refuses(status), "provider_error", True) for status in (408, 409, 500, 503, 529)),
        (refuses(500, headers={"x-should-retry": "false"}), "provider_error", False),
        (refuses(400, headers={"x-should-retry": "true"}), "bad_request", True),
        (Answer(status=502, raw=b"<html>\xff Bad gateway</html>"), "provider_error", True),
        (Answer(status=500, raw=repeat(b"x" * 4096)), "provider_error", True),
        (refuses(307, headers={"location": "/elsewhere"}), "provider_error", False),
        (refuses(200, "Slow down.", code=429), "rate_limited", True),
        (Answer(raw=b"<!doctype html><title>Sign in</title>"), "provider_error", False),
        (Answer(raw=event({"error": {"type": "overloaded_error"}})), "provider_error", True),
        (Answer(raw=b"event: error\ndata: It broke.\n\n"), "provider_error", True),
        (
            Answer(raw=b'error: {"code": 400, "message": "Over the context size."}\n\n'),
            "context_overflow",
            False,
        ),
        (Answer(raw=DONE), "provider_error", True),
        (Answer(raw=b""), "cut_stream", True),
    ],
)
async def test_an_error_says_what_kind_it_is_and_whether_to_try_again(server, call, answer, code, retryable):
    server.script(answer)
    error = await call.fails()
    # A request that was taken may be billed, though nothing came of it.
    billable = Reply() if code == "cut_stream" else None
    assert (error.code, error.retryable, error.partial) == (code, retryable, billable)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Mon, 01 Jan 2001 00:00:00 GMT"}, 0),
        ({"retry-after": formatdate(time.time() + 86400, usegmt=True)}, pytest.approx(86400, rel=0.1)),
        ({"retry-after": "nan"}, None),
    ],
)
async def test_the_wait_that_a_provider_asks_for_is_passed_on(server, call, headers, seconds):
    server.script(refuses(429, headers=headers))
    assert (await call.fails()).retry_after == seconds


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (Answer("It is paid.", cut_after=2), "cut_stream"),
        (Answer(raw=delta(content="It is")), "cut_stream"),
        (Answer(raw=delta(content="It is") + delta(content=" paid")[:30]), "cut_stream"),
        (Answer(raw=delta(content="It is") + event({"error": "It broke."}) + DONE), "provider_error"),
        (Answer(raw=delta(content="It is") + b'data: {"cho\n\n' + delta("stop") + DONE), "provider_error"),
        (Answer("It is", finish="error"), "provider_error"),
        (Answer("It is", finish="content_filter"), "bad_request"),
    ],
)
async def test_half_a_reply_is_an_error_that_keeps_the_half(server, call, answer, code):
    server.script(answer)
    error = await call.fails()
    assert (error.code, error.partial.text) == (code, "It is")


async def test_losing_only_the_token_counts_is_no_error(server, call):
    server.script(Answer("Paid.", cut_after=2))
    reply = await call()
    assert (reply.text, reply.usage) == ("Paid.", None)


async def test_only_a_kept_connection_that_turns_out_closed_is_replaced(server, call):
    def hang_up(seen):
        raise ConnectionResetError

    server.script(hang_up, "First.", hang_up, "Second.")
    assert (await call.fails()).code == "unreachable"
    assert [(await call()).text for _ in range(2)] == ["First.", "Second."]


async def test_a_reply_ends_at_done_though_the_connection_stays_open(server, call):
    server.script(Answer(raw=[delta("stop", content="Paid.") + DONE, b"\n"], stall_after=1))
    assert (await asyncio.wait_for(call(), 30)).text == "Paid."


@EVERY_PROTOCOL
@pytest.mark.parametrize("answer", [Answer(delay=600), Answer(stall_after=0)])
async def test_silence_is_an_error(server, call, model, answer):
    call.providers = Providers(timeout=0.1)
    server.script(answer)
    error = await call.fails(model=model)
    assert (error.code, error.retryable) == ("silent", True)


async def test_silence_in_mid_reply_is_an_error(server, call):
    call.providers = Providers(timeout=0.5)
    server.script(Answer("It is paid.", stall_after=2))
    assert (await call.fails()).code == "silent"


@EVERY_PROTOCOL
async def test_a_closed_port_is_unreachable(call, model):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Held, and never listening.
        url = f"http://127.0.0.1:{ours.getsockname()[1]}"
        call.env = {f"{prefix}_BASE_URL": url for prefix in ("OPENAI", "ANTHROPIC", "GOOGLE")}
        error = await call.fails(model=model)
    assert (error.code, error.retryable) == ("unreachable", True)
    assert url in error.detail


@EVERY_PROTOCOL
async def test_one_attempt_is_made_and_its_error_holds_no_key(server, call, model):
    key = server.env["OPENAI_API_KEY"]
    server.script(refuses(503, f"Could not check {key} (sk-lo*****6789)."))
    error = await call.fails(model=model)
    assert error.detail == str(error) == "HTTP 503: Could not check [hidden] ([hidden])."
    assert len(server.requests) == 1


@EVERY_PROTOCOL
async def test_an_endless_line_is_dropped(server, call, model):
    server.script(Answer(raw=repeat(b"data: " + b"x" * 2**18)))
    assert "larger than" in (await call.fails(model=model)).detail


@EVERY_PROTOCOL
async def test_stopping_a_call_hangs_up_on_the_provider(server, call, model):
    began, hung_up = threading.Event(), threading.Event()

    def keep_alive():
        try:
            while True:
                yield b": thinking\n\n"
                began.set()
        finally:
            hung_up.set()

    server.script(lambda seen: Answer(raw=keep_alive(), pace=0.005))
    calling = asyncio.create_task(call(model=model))
    await asyncio.to_thread(began.wait, 120)
    calling.cancel()
    with pytest.raises(asyncio.CancelledError):
        await calling
    assert await asyncio.to_thread(hung_up.wait, 30)


async def test_the_environments_proxy_is_used_except_for_loopback(server, call, monkeypatch):
    remote = server.url.replace(
        "127.0.0.1", "[::ffff:7f00:1]"
    )  # The same server, by a name that looks remote.
    with ModelServer("By proxy.") as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "elsewhere.invalid")
        assert (await call()).text == "Hello."
        call.env["OPENAI_BASE_URL"] = remote
        assert (await call()).text == "By proxy."
    assert proxy.requests[0].path.startswith("http://[::ffff:")


@pytest.mark.parametrize("model", ["google:house", "openai-chat:house"])
@pytest.mark.parametrize(("period", "retryable"), [("Minute", True), ("Day", False)])
async def test_geminis_wait_is_read_from_its_body(server, call, model, period, retryable):
    details = [
        {"violations": [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "38s"},
    ]
    server.script(refuses(429, "You exceeded your current quota.", details=details))
    error = await call.fails(model=model)
    assert (error.code, error.retry_after, error.retryable) == ("rate_limited", 38, retryable)


async def test_a_413_for_tokens_a_minute_is_a_rate_limit(server, call):
    message = "Request too large on tokens per minute (TPM): Limit 6000, Requested 14368, please reduce"
    server.script(refuses(413, message, code="rate_limit_exceeded"))
    error = await call.fails()
    assert (error.code, error.excess_tokens) == ("rate_limited", 8368)


@pytest.mark.parametrize(
    "message",
    [
        "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
        "Input prompt (9762 tokens) is too long and exceeds limit of 8192",
        "max_tokens must be at least 1, got -2119.",
        "Prompt length 9000 exceeds max_model_len 8192",
        "This model's maximum context length is 8192 tokens. However, your request has 9000 input tokens.",
    ],
)
async def test_vllms_wordings_of_an_overflow(server, call, message):
    server.script(refuses(400, message))
    assert (await call.fails()).code == "context_overflow"


@pytest.mark.parametrize(
    ("words", "seconds"),
    [("try again in 1m2.5s.", 62.5), ("try again in 250ms", 0.25), ("retry after 20 seconds", 20)],
)
def test_a_wait_in_the_message_may_have_any_unit(words, seconds):
    assert http_error(429, {}, f"Rate limit reached. Please {words}".encode()).retry_after == seconds
