"""What real models send, over real HTTP: calls as text, arguments as strings, and thinking."""

import json

import pytest

from chat_app.engine.stream_filter import StreamFilter
from tests.support.model_server import DONE, MODEL, Answer, ModelServer, calls, delta, event, refuses
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
@tool(writes=True, local=True, needs_approval=True)
def order(items: list[str], note: str = "") -> list:
    """Order."""
    return [items, note]

@tool
def find_invoice(number: int) -> str:
    """Find."""
    return "paid"
'''
WRITTEN = '<tool_call>{"name": "find_invoice", "arguments": {"number": 88}}</tool_call>'
PAGE = "Please bear with me. " * 60


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as running:
        for name, value in (running.env | {"OLLAMA_BASE_URL": running.url}).items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def chat_with(desk, tmp_path, server):
    async def start(agent=None, model=MODEL, **settings):
        agents = {"solo": {"tools": ["order", "find_invoice"], **(agent or {})}}
        prices = {MODEL: {"input": 1, "output": 5}}
        folder = write_workspace(tmp_path / "solo", agents, TOOLS, model=model, prices=prices, **settings)
        return await converse(desk, folder)

    return start


def is_summary(seen):
    return seen.system.startswith("Summarise")


def thinking(tokens, write, *, window=10**6, can_stop=True):
    """A model that thinks within its limit and window, as Ollama's do."""

    def reply(seen):
        read = len(json.dumps([seen.messages, seen.body.get("tools")])) // 4
        assert read < window
        room = min(seen.body["max_tokens"], window - read)
        thought = 0 if can_stop and seen.body.get("reasoning_effort") == "none" else min(tokens, room)
        end = delta("length") if thought == room else delta("stop", content=write(seen))
        usage = {"prompt_tokens": read, "completion_tokens": min(room, thought + 20)}
        return Answer(raw=delta(reasoning="Hmm " * thought) + end + event({"usage": usage}) + DONE)

    return reply


def remembers(seen):
    return "They hold booking BK-7731." if "BK-7731" in seen else "I know of no booking."


async def test_a_call_written_as_text_is_asked_for_again_and_never_shown(server, chat_with, monkeypatch):
    shown, feed = [], StreamFilter.feed
    monkeypatch.setattr(
        StreamFilter, "feed", lambda self, text: (feed(self, text), shown.append(self.text()))
    )
    server.script(f"One moment. {WRITTEN}", calls("find_invoice", number=88), "It is paid.")
    turn = await (await chat_with()).ask("Is 88 paid?")

    assert (turn.answer, turn.task_success, len(steps_of(turn, "tool"))) == ("It is paid.", True, 1)
    assert (turn.steps[0].error.code, turn.steps[0].charge.usd > 0) == ("tool_call_as_text", True)
    assert "as text" in server.requests[1].question and "<tool_call>" not in server.requests[2]
    assert "One moment." in shown and not any("<" in text or "{" in text for text in shown)
    assert "<tool_call>" not in json.dumps(turn.to_json())


async def test_a_model_that_keeps_writing_calls_fails_with_the_fix(server, chat_with):
    server.script(WRITTEN)
    turn = await (await chat_with()).ask("Is 88 paid?")
    assert (turn.status, turn.error.code, turn.totals.model_calls) == ("failed", "tool_call_as_text", 3)
    assert "--jinja" in turn.steps[-1].error.message and not steps_of(turn, "tool")


async def test_a_fallback_answers_for_a_model_that_keeps_writing_calls(server, chat_with):
    server.script(lambda seen: WRITTEN if seen.body["model"] == "house" else "It is paid.")
    turn = await (await chat_with({"fallback_models": ["openai-chat:other"]})).ask("Is 88 paid?")
    assert turn.answer == "It is paid." and "<tool_call>" not in server.requests[-1]


async def test_a_call_that_is_both_made_and_written_runs_once_without_its_text(server, chat_with):
    server.script(Answer(f"Looking. {WRITTEN}", calls=[("find_invoice", {"number": 88})]), "Paid.")
    turn = await (await chat_with()).ask("Is 88 paid?")
    assert (turn.steps[0].output["text"], len(steps_of(turn, "tool"))) == ("Looking.", 1)


async def test_a_list_sent_as_a_string_is_a_list_to_the_approver_and_to_at_most_once(server, chat_with):
    twice = [("order", {"items": '["tea"]', "note": "[1]"}), ("order", {"items": ["tea"], "note": "[1]"})]
    server.script(Answer(calls=twice), "Ordered.")
    chat = await chat_with()
    turn = await chat.ask("Tea, please")
    assert steps_of(turn, "tool")[0].approval.arguments == {"items": ["tea"], "note": "[1]"}
    first, second = steps_of(await chat.decide(turn), "tool")
    assert (first.output, second.error.code) == ([["tea"], "[1]"], "duplicate_call")


async def test_an_agents_effort_overrides_the_workspaces_and_gets_room(server, chat_with):
    await (await chat_with({"reasoning_effort": "medium"}, reasoning_effort="none")).ask("Hi")
    body = server.requests[0].body
    assert (body["reasoning_effort"], body["max_tokens"]) == ("medium", 4096 + 10_240)


async def test_no_effort_is_an_effort_and_gets_no_room(server, chat_with):
    await (await chat_with(reasoning_effort="none")).ask("Hi")
    body = server.requests[0].body
    assert (body["reasoning_effort"], body["max_tokens"]) == ("none", 4096)


async def test_room_for_thinking_is_within_the_turns_money(server, chat_with):
    await (await chat_with(reasoning_effort="high", limits={"cost_usd": "0.03"})).ask("Hi")
    assert 5000 < server.requests[0].body["max_tokens"] < 6000


async def test_a_model_that_turns_out_to_think_gets_room_from_then_on(server, chat_with):
    server.script(thinking(900, lambda _: "Hello."))
    chat = await chat_with({"limits": {"output_tokens": 200}})
    turns = [await chat.ask("Hi") for _ in range(2)]
    assert [(turn.answer, turn.totals.model_calls) for turn in turns] == [("Hello.", 2), ("Hello.", 1)]
    assert [seen.body.get("reasoning_effort") for seen in server.requests] == [None] * 3


async def test_a_check_of_the_input_leaves_the_agent_its_tools(server, chat_with):
    server.script("PASS", "Hello.")
    await (await chat_with({"guardrails": [{"kind": "model_check", "at": "input", "rule": "Be kind."}]})).ask(
        "Hi"
    )
    assert server.requests[1].tools == ["order", "find_invoice"]


async def test_a_check_has_room_to_think(server, chat_with):
    server.script(thinking(3000, lambda seen: "Hello." if seen.tools else "PASS"))
    turn = await (await chat_with({"guardrails": [{"kind": "model_check", "rule": "Be kind."}]})).ask("Hi")
    assert (turn.answer, turn.totals.model_calls) == ("Hello.", 2)


@pytest.mark.parametrize(("tokens", "can_stop"), [(600, True), (600, False), (1500, True), (1500, False)])
async def test_a_thinking_model_in_ollamas_default_window_remembers(server, chat_with, tokens, can_stop):
    server.script(thinking(tokens, remembers, window=4096, can_stop=can_stop))
    chat = await chat_with(model="ollama:qwen3")
    turns = [await chat.ask(text) for text in ["My booking is BK-7731.", *[PAGE] * 16]]
    assert {turn.answer for turn in turns} == {"They hold booking BK-7731."}
    assert any(map(is_summary, server.requests))


async def test_a_summary_reads_more_than_a_long_prompt_leaves_room_for(server, chat_with):
    server.script(remembers)
    chat = await chat_with({"instructions": "Be kind. " * 1150}, model="ollama:qwen3")
    for text in [f"{PAGE} My booking is BK-7731. {PAGE}", PAGE]:
        await chat.ask(text)
    assert "BK-7731" in next(filter(is_summary, server.requests)).question.partition("assistant:")[0]


@pytest.mark.parametrize("summary", ["", Answer("They hold", finish="length"), refuses(400)])
async def test_an_empty_cut_or_failed_summary_does_not_lose_the_conversation(server, chat_with, summary):
    server.script(lambda seen: summary if is_summary(seen) else "Noted.")
    chat = await chat_with(model="ollama:qwen3")
    for text in ["My booking is BK-7731.", *[PAGE] * 20]:
        assert (await chat.ask(text)).task_success
    assert sum(map(is_summary, server.requests)) > 1 and "BK-7731" in server.requests[-1]


async def test_thinking_goes_back_with_its_call_but_not_with_the_next_question(server, chat_with):
    call = {"id": "c1", "function": {"name": "find_invoice", "arguments": '{"number": 88}'}}
    server.script(Answer(raw=delta(reasoning="Look it up.") + delta("stop", tool_calls=[call])), "Paid.")
    chat = await chat_with(model="ollama:qwen3")
    await chat.ask("Is 88 paid?")
    await chat.ask("Thanks")
    assert [seen.messages[2].get("reasoning") for seen in server.requests[1:]] == ["Look it up.", None]


async def test_a_conversation_outgrows_groqs_tokens_a_minute_and_goes_on(server, chat_with):
    def groq(seen):
        if (asked := len(json.dumps(seen.messages)) // 4 + seen.body["max_tokens"]) <= 3000:
            return remembers(seen)
        message = (
            f"Request too large on tokens per minute (TPM): Limit 3000, Requested {asked}, please reduce"
        )
        return refuses(413, message, {"x-should-retry": "false"}, code="rate_limit_exceeded")

    server.script(groq)
    chat = await chat_with()
    turns = [await chat.ask(text) for text in ["My booking is BK-7731.", *[PAGE] * 10]]
    assert all(turn.task_success for turn in turns) and "BK-7731" in turns[-1].answer
    assert not any(steps_of(turn, "guardrail", "context") for turn in turns[:6])


async def test_a_fallback_is_tried_rather_than_waiting_long(server, chat_with):
    server.script(refuses(429, "wait", {"retry-after": "100"}), "Hello.")
    turn = await (await chat_with({"fallback_models": ["openai-chat:other"]})).ask("Hi")
    assert (turn.answer, server.requests[1].body["model"]) == ("Hello.", "other")
