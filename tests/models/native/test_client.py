import asyncio
import json
from dataclasses import replace

import pytest

from chat_app.models.money import Usage
from chat_app.models.protocol import Image, Message, ToolCall, ToolSchema
from tests.support.model_server import Answer, event, refuses

CLAUDE, GPT, GEMINI = "anthropic:claude-haiku-4-5", "openai:gpt-5.6-luna", "google:gemini-3.8-flash"
TOOLS = [ToolSchema("find", "Finds.", {"type": "object", "properties": {"n": {"type": "integer"}}})]


def named(kind, **fields):
    return f"event: {kind}\n".encode() + event({"type": kind, **fields})


def claude(*, stop="tool_use", arguments='{"n": 1}'):
    counts = {
        "input_tokens": 5,
        "output_tokens": 1,
        "cache_read_input_tokens": 60,
        "cache_creation_input_tokens": 35,
        "cache_creation": {"ephemeral_1h_input_tokens": 30, "ephemeral_5m_input_tokens": 5},
    }
    message = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [],
        "usage": counts,
    }
    blocks = [
        (
            {"type": "thinking", "thinking": "", "signature": ""},
            {"type": "thinking_delta", "thinking": "Hmm."},
            {"type": "signature_delta", "signature": "c2ln"},
        ),
        ({"type": "redacted_thinking", "data": "c2VhbGVk"},),
        ({"type": "text", "text": ""}, {"type": "text_delta", "text": "Looking."}),
        (
            {"type": "tool_use", "id": "toolu_1", "name": "find", "input": {}},
            {"type": "input_json_delta", "partial_json": arguments},
        ),
    ]
    events = [named("message_start", message=message), named("ping")]
    for index, (block, *deltas) in enumerate(blocks):
        events.append(named("content_block_start", index=index, content_block=block))
        events += [named("content_block_delta", index=index, delta=change) for change in deltas]
        events.append(named("content_block_stop", index=index))
    ending = named("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": 20})
    return [*events, ending + named("message_stop")]


def gpt():
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "output": []}
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2ln"}
    said = {"type": "message", "id": "msg_1", "role": "assistant", "content": [], "phase": "commentary"}
    asked = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "find", "arguments": ""}
    place = {"item_id": "msg_1", "output_index": 1, "content_index": 0, "logprobs": []}
    details = {"cached_tokens": 60, "cache_write_tokens": 35}
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120, "input_tokens_details": details}
    return [
        named("response.created", response={**response, "status": "in_progress"}),
        named("response.output_item.added", output_index=0, item=thought),
        named("response.output_item.done", output_index=0, item=thought),
        named("response.output_item.added", output_index=1, item=said),
        named("response.output_text.delta", delta="Looking.", **place),
        named("response.output_text.done", text="Looking.", **place),
        named("response.output_item.added", output_index=2, item=asked),
        named("response.function_call_arguments.delta", item_id="fc_1", output_index=2, delta='{"n": 1}'),
        named("response.completed", response={**response, "status": "completed", "usage": usage}),
    ]


def gemini():
    def chunk(part, **candidate):
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, **candidate}]}

    usage = {
        "promptTokenCount": 100,
        "cachedContentTokenCount": 60,
        "candidatesTokenCount": 8,
        "thoughtsTokenCount": 12,
    }
    return [
        event(chunk({"text": "Hmm.", "thought": True})),
        event(chunk({"text": "Looking."})),
        event(chunk({"functionCall": {"name": "find", "args": {"n": 1}}, "thoughtSignature": "c2ln"})),
        event({**chunk({"text": ""}, finishReason="STOP"), "usageMetadata": usage}),
    ]


TRAFFIC = {CLAUDE: claude(), GPT: gpt(), GEMINI: gemini()}
EACH = pytest.mark.parametrize("model", TRAFFIC)


@pytest.mark.parametrize(
    ("model", "path", "usage"),
    [
        (CLAUDE, "/v1/messages", Usage(100, 20, 60, 35, 30)),
        (GPT, "/v1/responses", Usage(100, 20, 60, 35)),
        (GEMINI, "/v1beta/models/gemini-3.8-flash:streamGenerateContent", Usage(100, 20, 60)),
    ],
)
async def test_a_reply_is_read_and_its_signature_goes_back(server, call, model, path, usage):
    server.script(Answer(raw=TRAFFIC[model]))
    reply = await call(model=model, tools=TOOLS)
    assert (call.streamed, reply.text, reply.usage) == (["Looking."], "Looking.", usage)
    assert [(c.name, c.parsed()) for c in reply.calls] == [("find", {"n": 1})]

    await call(*call.answered(reply), model=model, tools=TOOLS)
    seen = server.requests[1]
    assert seen.path.partition("?")[0] == path
    assert all(part in seen for part in ("c2ln", "Looking.", "Be brief.", "Finds."))
    assert "temperature" not in seen
    assert server.env["OPENAI_API_KEY"] in str(seen.headers)


@EACH
@pytest.mark.parametrize("dropped", [True, False])
async def test_a_stream_without_its_end_is_cut_and_its_calls_are_not_given(server, call, model, dropped):
    events = TRAFFIC[model]
    server.script(Answer(raw=events, cut_after=len(events) - 1) if dropped else Answer(raw=events[:-1]))
    error = await call.fails(model=model, tools=TOOLS)
    assert (error.code, error.retryable, error.partial.text) == ("cut_stream", True, "Looking.")


@EACH
async def test_text_that_a_guardrail_changed_goes_back_changed(server, call, model):
    server.script(Answer(raw=TRAFFIC[model]))
    said, result = call.answered(await call(model=model, tools=TOOLS))
    await call(replace(said, text="[masked] words"), result, model=model, tools=TOOLS)
    assert "[masked] words" in server.requests[1]
    assert "Looking." not in server.requests[1]
    assert "Looking." not in json.dumps(said.echo)


@EACH
async def test_another_providers_history_and_images_are_sent(server, call, model):
    server.script(Answer(raw=TRAFFIC[model]))
    asked = Message("assistant", calls=(ToolCall("functions.find:0", "find", "{"),), echo={"by": "a:b"})
    result = Message(
        "tool", "{}", call_id="functions.find:0", tool="find", images=(Image("image/png", "QUJD"),)
    )
    await call(asked, result, Message("user", "And?", images=(Image("image/png", "REVG"),)), model=model)
    assert "functions.find:0" not in server.requests[0]
    assert "QUJD" in server.requests[0]
    assert "REVG" in server.requests[0]


async def test_responses_get_their_phase_back_and_store_nothing(server, call):
    server.script(Answer(raw=gpt()))
    await call(*call.answered(await call(model=GPT, tools=TOOLS)), model=GPT, tools=TOOLS)
    thought, said, asked, result = call.sent["input"][-4:]
    assert (thought["encrypted_content"], said["phase"]) == ("c2ln", "commentary")
    assert asked["call_id"] == result["call_id"] == "call_1"
    assert (call.sent["store"], call.sent["include"]) == (False, ["reasoning.encrypted_content"])


async def test_claudes_thinking_goes_back_only_while_all_before_it_is_unchanged(server, call):
    async def thinking_sent(*history, **changed):
        await call(*history, **{"model": CLAUDE, "tools": TOOLS, **changed})
        blocks = [block for message in call.sent["messages"] for block in message["content"]]
        return [block for block in blocks if "thinking" in block["type"]]

    server.script(Answer(raw=claude()))
    first = call.answered(await call(model=CLAUDE, tools=TOOLS))
    second = call.answered(await call(*first, model=CLAUDE, tools=TOOLS))
    blocks = [
        {"type": "thinking", "thinking": "Hmm.", "signature": "c2ln"},
        {"type": "redacted_thinking", "data": "c2VhbGVk"},
    ]
    assert await thinking_sent(*first, *second) == blocks * 2
    assert await thinking_sent(first[0], replace(first[1], text="[trimmed]"), *second) == blocks
    assert await thinking_sent(*second) == []
    assert await thinking_sent(*first, *second, instructions="Be kind.") == []
    assert await thinking_sent(*first, *second, tools=[]) == []
    assert "Hmm." not in server.requests[-1]


async def test_claude_is_asked_to_cache_the_instructions_and_the_conversation(server, call):
    server.script(Answer(raw=claude()))
    await call(model=CLAUDE, output_tokens=77)
    assert "cache_control" in call.sent["system"][-1]
    assert "cache_control" in call.sent["messages"][-1]["content"][-1]
    assert call.sent["max_tokens"] == 77


@pytest.mark.parametrize("arguments", ["", '{"n": 1'])
async def test_a_call_that_claudes_limit_interrupted_is_cut_off(server, call, arguments):
    server.script(Answer(raw=claude(stop="max_tokens", arguments=arguments)))
    reply = await call(model=CLAUDE)
    assert reply.cut_off
    assert reply.calls[0].cut_off


async def test_an_overload_in_mid_stream_keeps_the_tokens_already_billed(server, call):
    overloaded = named("error", error={"type": "overloaded_error", "message": "Overloaded"})
    server.script(Answer(raw=[*claude()[:-1], overloaded]))
    error = await call.fails(model=CLAUDE)
    assert (error.detail, error.retryable, error.partial.usage.input_tokens) == ("Overloaded", True, 100)


@EACH
async def test_calls_made_together_keep_their_own_endings(server, call, model):
    server.script(lambda seen: refuses(429) if "Fail." in seen else Answer(raw=TRAFFIC[model], pace=0.001))
    reply, error = await asyncio.gather(call(model=model), call.fails(model=model, instructions="Fail."))
    assert (reply.usage.output_tokens, error.code, error.partial) == (20, "rate_limited", None)


@EACH
async def test_events_that_an_sdk_cannot_read_are_a_model_error(server, call, model):
    odd = [named("content_block_delta", candidates=7), named("response.created", response=7)]
    server.script(Answer(raw=[*TRAFFIC[model][:2], *odd]))
    error = await call.fails(model=model)
    assert error.code in ("provider_error", "cut_stream")
    assert error.partial is not None


@pytest.mark.parametrize(
    ("model", "effort", "sent"),
    [
        (CLAUDE, "low", '"budget_tokens": 2048'),
        ("anthropic:claude-sonnet-5", "low", '"effort": "low"'),
        ("anthropic:claude-sonnet-5", "none", '"type": "disabled"'),
        (GPT, "high", '"effort": "high"'),
        (GPT, "none", '"effort": "none"'),
        (GEMINI, "low", '"LOW"'),
    ],
)
async def test_an_effort_is_sent_in_each_protocols_own_words(server, call, model, effort, sent):
    server.script(Answer(raw=TRAFFIC.get(model, claude())))
    await call(model=model, effort=effort, output_tokens=8192)
    assert sent in server.requests[0]


@pytest.mark.parametrize(
    ("reason", "retryable"),
    [
        *((reason, True) for reason in ("OTHER", "UNEXPECTED_TOOL_CALL", "MALFORMED_RESPONSE", "NEXT_YEARS")),
        *((reason, False) for reason in ("LANGUAGE", "SAFETY", "ESCALATION")),
    ],
)
async def test_no_ending_of_geminis_but_stop_is_complete(server, call, reason, retryable):
    candidate = {"content": {"role": "model", "parts": [{"text": "It is"}]}, "finishReason": reason}
    server.script(Answer(raw=event({"candidates": [candidate]})))
    error = await call.fails(model=GEMINI)
    assert (error.retryable, error.partial.text, reason in error.detail) == (retryable, "It is", True)


async def test_a_prompt_that_gemini_blocks_is_not_sent_again(server, call):
    server.script(Answer(raw=event({"promptFeedback": {"blockReason": "OTHER"}})))
    error = await call.fails(model=GEMINI)
    assert (error.code, error.retryable) == ("bad_request", False)
