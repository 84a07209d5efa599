"""Effort, thinking, limits and cache marks, as each compatible server wants them."""

import pytest

from chat_app.models.protocol import Message, ToolSchema
from tests.support.model_server import Answer, delta, refuses

TOOLS = [ToolSchema("find", "Finds.", {"type": "object", "properties": {}})]
CALL = {"id": "c1", "function": {"name": "find", "arguments": "{}"}}
MARK = {"type": "ephemeral"}


@pytest.fixture(autouse=True)
def more_providers(server, call):
    call.env |= {f"{name}_BASE_URL": server.url for name in ("OPENROUTER", "OLLAMA", "VLLM")}
    call.settings["providers"] = {"moonshot": {"base_url": server.url}}


@pytest.mark.parametrize(
    ("model", "effort", "sent"),
    [
        ("ollama:qwen3", None, {}),
        ("ollama:qwen3", "none", {"reasoning_effort": "none"}),
        ("openrouter:a/b", "low", {"reasoning": {"effort": "low"}}),
        ("deepseek:v4", "none", {"thinking": {"type": "disabled"}}),
        ("deepseek:v4", "high", {"reasoning_effort": "high"}),
        ("vllm:a", "none", {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}),
    ],
)
async def test_an_effort_is_sent_in_the_servers_own_words(call, model, effort, sent):
    await call(model=model, effort=effort)
    usual = ("model", "messages", "stream", "max_tokens", "stream_options")
    assert {key: value for key, value in call.sent.items() if key not in usual} == sent


@pytest.mark.parametrize(
    ("taken", "message"),
    [
        ("low", "`reasoning_effort` must be one of `low`, `medium`, or `high`"),
        (None, '"llama3.2" does not support thinking'),
        (None, "Unrecognized request argument supplied: reasoning_effort"),
    ],
)
async def test_a_refused_effort_gives_way_to_the_nearest_and_is_remembered(server, call, taken, message):
    server.script(lambda seen: "Hi." if seen.body.get("reasoning_effort") == taken else refuses(400, message))
    await call(effort="none", tools=TOOLS)
    server.requests.clear()
    assert ((await call(effort="none", tools=TOOLS)).text, len(server.requests)) == ("Hi.", 1)


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 4096 tokens. However, you requested 4096 output tokens and "
        "your prompt contains at least 1 input tokens, for a total of at least 4097 tokens.",
        "You passed 9 input tokens and requested 4096 output tokens. However, the model's context length is "
        "only 4096 tokens.",
        "max_tokens=4096 cannot be greater than max_model_len=2048. Please request fewer output tokens.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 2048]",
    ],
)
async def test_a_limit_larger_than_the_server_has_room_for_is_left_out(server, call, message):
    server.script(lambda seen: refuses(400, message) if "max_tokens" in seen.body else "Hi.")
    assert (await call()).text == "Hi."


async def test_the_limit_is_lowered_to_fit_the_tokens_allowed_a_minute(server, call):
    server.script(refuses(413, "Too large on tokens per minute (TPM): Limit 6000, Requested 6296"), "Hi.")
    assert ((await call()).text, call.sent["max_tokens"]) == ("Hi.", 3800)


async def test_deepseek_gets_back_the_reasoning_of_its_answers_too(server, call):
    server.script(Answer(raw=delta(reasoning_content="Hmm.") + delta("stop", content="Hi.")))
    reply = await call(model="deepseek:v4", tools=TOOLS)
    await call(*call.answered(reply), Message("user", "And?"), model="deepseek:v4", tools=TOOLS)
    assert call.sent["messages"][2]["reasoning_content"] == "Hmm."


async def test_kimi_gets_reasoning_even_on_another_models_call(server, call):
    server.script(Answer(raw=delta("stop", tool_calls=[CALL])), "Hi.")
    await call(*call.answered(await call()), model="moonshot:kimi-k2.6")
    assert call.sent["messages"][2]["reasoning_content"] == " "


async def test_minimax_gets_its_think_tags_back(server, call):
    server.script(Answer(raw=delta("stop", content="<think>Hmm.</think>", tool_calls=[CALL])), "Hi.")
    await call(*call.answered(await call(model="vllm:MiniMax-M2")), model="vllm:MiniMax-M2")
    assert call.sent["messages"][2]["content"].split() == ["<think>", "Hmm.", "</think>"]


async def test_reasoning_that_a_server_will_not_take_back_is_left_out(server, call):
    refusal = refuses(400, "'messages.2': property 'reasoning' is unsupported")
    server.script(Answer(raw=delta("stop", reasoning="Hmm.", tool_calls=[CALL])), refusal, "Hi.")
    await call(*call.answered(await call()), effort="low")
    assert "reasoning" not in call.sent["messages"][2] and call.sent["reasoning_effort"] == "low"


@pytest.mark.parametrize(("maker", "marks"), [("anthropic", [MARK, None, None, MARK]), ("qwen", [None] * 4)])
async def test_only_claude_gets_cache_marks_through_openrouter(server, call, maker, marks):
    server.script(Answer(raw=delta("stop", tool_calls=[CALL])), "Hi.")
    await call(*call.answered(await call()), model=f"openrouter:{maker}/model")
    contents = [message["content"] for message in call.sent["messages"]]
    assert [each[-1]["cache_control"] if isinstance(each, list) else None for each in contents] == marks


async def test_arguments_that_were_encoded_twice_are_read(server, call):
    server.script(Answer(calls=[("find", '"{\\"n\\": 1}"')]))
    assert (await call()).calls[0].parsed() == {"n": 1}
