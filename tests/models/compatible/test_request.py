import re

import pytest

from chat_app.models.protocol import Image, Message, ToolCall, ToolSchema
from tests.support.model_server import DONE, Answer, calls, delta, refuses

TOOLS = [ToolSchema("find", "Finds.", {"type": "object", "properties": {}})]
CALL = {"index": 0, "id": "functions.find:0", "function": {"name": "find", "arguments": "{}"}}
FOREIGN = [
    Message(
        "assistant", calls=(ToolCall("toolu_01|A", "find", '{"a": '),), echo={"by": "other:model", "x": 1}
    ),
    Message("tool", "{}", call_id="toolu_01|A", tool="find"),
]


def calling(*before, **fields):
    return Answer(raw=[*before, delta("tool_calls", tool_calls=[{**CALL, **fields}]), DONE])


async def test_a_request_asks_for_usage_and_sets_no_temperature(server, call):
    await call(output_tokens=99)
    assert call.sent == {
        "model": "house",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello?"}],
        "stream": True,
        "stream_options": {"include_usage": True},
        "max_tokens": 99,
    }
    assert server.requests[0].path == "/v1/chat/completions"
    assert server.requests[0].headers["authorization"] == f"Bearer {server.env['OPENAI_API_KEY']}"


@pytest.mark.parametrize("pieces", [["I should", " look."], [""]])
async def test_reasoning_content_goes_back_even_when_empty(server, call, pieces):
    server.script(calling(*(delta(reasoning_content=piece) for piece in pieces)))
    await call(*call.answered(await call()))
    assistant, result = call.sent["messages"][2:]
    assert assistant["reasoning_content"] == "".join(pieces)
    assert assistant["tool_calls"][0]["id"] == result["tool_call_id"] == "functions.find:0"


async def test_a_thought_signature_goes_back_on_its_call(server, call):
    signed = {"google": {"thought_signature": "c2ln"}}
    server.script(calling(extra_content=signed))
    await call(*call.answered(await call()))
    assert call.sent["messages"][2]["tool_calls"][0]["extra_content"] == signed


async def test_reasoning_details_go_back_as_whole_blocks_until_they_are_refused(server, call):
    block, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "AA"}
    pieces = [{**block, "text": "Lo"}, {**block, "text": "ok."}, {**block, "signature": "c2ln"}, sealed]
    stale = refuses(400, "Invalid `signature` in `thinking` block")
    server.script(calling(*(delta(reasoning_details=[piece]) for piece in pieces)), stale, "Done.")
    history = call.answered(await call())
    await call(*history)
    await call(*history)
    whole = [{**block, "text": "Look.", "signature": "c2ln"}, sealed]
    assert [seen.messages[2].get("reasoning_details") for seen in server.requests[1:]] == [whole, None, whole]


async def test_another_models_history_is_made_acceptable(call):
    await call(
        *FOREIGN, Message("assistant", " "), *FOREIGN, Message("assistant", "So."), model="deepseek:v4"
    )
    _, _, first, first_result, second, second_result, _, last = call.sent["messages"]
    ids = [message["tool_calls"][0]["id"] for message in (first, second)]
    assert ids == [first_result["tool_call_id"], second_result["tool_call_id"]]
    assert ids[0] != ids[1]
    assert all(re.fullmatch("[a-zA-Z0-9]{9}", call_id) for call_id in ids)
    assert (first["tool_calls"][0]["function"]["arguments"], first["reasoning_content"]) == ("{}", "")
    assert last["role"] == "user"


@pytest.mark.parametrize("name", ["ask_recepción", "ask_前台", "weather.today", "x" * 70])
async def test_any_tool_name_travels_as_a_portable_one_and_comes_back_as_itself(server, call, name):
    server.script(lambda seen: calls(seen.tools[0]))
    tools = [ToolSchema(name, "Asks.", {"type": "object"})]
    reply = await call(tools=tools)
    await call(*call.answered(reply), tools=tools)
    [sent] = server.requests[1].tools
    assert reply.calls[0].name == name
    assert re.fullmatch("[a-zA-Z0-9_-]{1,64}", sent)
    assert call.sent["messages"][2]["tool_calls"][0]["function"]["name"] == sent


async def test_a_tools_images_follow_all_of_the_results(call):
    asked = Message("assistant", calls=(ToolCall("a", "find", "{}"), ToolCall("b", "find", "{}")))
    picture = Message("tool", "{}", call_id="a", images=(Image("image/png", "AAAA"),))
    await call(asked, picture, Message("tool", "{}", call_id="b"))
    assert [message["role"] for message in call.sent["messages"][3:]] == ["tool", "tool", "user"]
    assert call.sent["messages"][-1]["content"][1]["image_url"] == {"url": "data:image/png;base64,AAAA"}


@pytest.mark.parametrize(
    ("model", "refusal", "accepts"),
    [
        (
            "house",
            refuses(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
            lambda seen: "max_completion_tokens" in seen.body and "max_tokens" not in seen.body,
        ),
        (
            "gpt-5-nano",
            refuses(
                422, [{"loc": ["body", "max_completion_tokens"], "msg": "Extra inputs are not permitted"}]
            ),
            lambda seen: "max_tokens" in seen.body,
        ),
        ("house", refuses(400, "Unknown field: stream_options"), lambda seen: "stream_options" not in seen),
        (
            "house",
            refuses(400, "Function tools with reasoning_effort are not supported for this model."),
            lambda seen: seen.body.get("reasoning_effort") == "none",
        ),
        (
            "house",
            refuses(400, "The `reasoning_content` in the thinking mode must be passed back."),
            lambda seen: "reasoning_content" in seen,
        ),
        ("house", refuses(400, "Function call is missing a thought_signature"), lambda seen: "skip_" in seen),
        (
            "house",
            refuses(400, "Unexpected role 'user' after role 'tool'"),
            lambda seen: seen.messages[-2]["role"] == "assistant",
        ),
    ],
)
async def test_a_refused_wording_is_changed_once_and_remembered(server, call, model, refusal, accepts):
    server.script(lambda seen: "Yes." if accepts(seen) else refusal)
    for _ in range(2):
        reply = await call(*FOREIGN, Message("user", "Well?"), model=f"openai-chat:{model}", tools=TOOLS)
        assert reply.text == "Yes."
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    "words",
    [
        "'max_tokens' is too large: 4096. This model's maximum context length is 4096 tokens.",
        "The maximum context length is 4096 tokens. You requested 4396 (300 in the messages, 4096 more).",
    ],
)
async def test_a_small_window_takes_the_place_of_our_larger_limit(server, call, words):
    server.script(lambda seen: refuses(400, words) if seen.body.get("max_tokens", 0) > 3000 else "Yes.")
    assert (await call()).text == "Yes."
    await call(output_tokens=100)
    assert call.sent["max_tokens"] == 100


async def test_a_server_that_refuses_every_wording_is_not_asked_forever(server, call):
    server.script(refuses(400, "Neither max_tokens nor max_completion_tokens: not supported."))
    assert (await call.fails()).code == "bad_request"
    assert len(server.requests) == 2


async def test_gpt_5_6_is_given_tools_in_the_one_way_that_it_takes_them(call):
    await call(model="openai-chat:gpt-5.6-luna", tools=TOOLS, output_tokens=50)
    assert (call.sent["reasoning_effort"], call.sent["max_completion_tokens"]) == ("none", 50)
