"""A conversation never dies of its length."""

from decimal import Decimal

import pytest

from chat_app.engine.runner import Incoming
from chat_app.engine.token_counts import request_tokens
from chat_app.models.money import Rates, Usage
from chat_app.models.protocol import Message, ModelError, Reply, ToolCall
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
@tool
def read() -> str:
    """Read."""
    return "line " * 100
'''
PAGE = "word " * 1600  # 2,000 tokens.
HISTORY = [Message(role, f"{n} {PAGE}") for n in range(60) for role in ("user", "assistant")]


class Provider:
    """It bills every token, has no cache, and refuses what is over a window that it never states."""

    name, simulated_as, window = "house:model", None, None

    def __init__(self, prices=(15, 75), fits=10**9, refusal="context_overflow", rounds=0):
        self.prices = prices and Rates(*map(Decimal, prices))
        self.fits, self.refusal, self.rounds = fits, refusal, rounds
        self.answered = []

    def for_agent(self, *_):
        return self

    def rates(self, _):
        return self.prices

    async def reply(self, request, on_text):
        if (size := request_tokens(request)) > self.fits:
            raise ModelError(self.refusal, "Too long.")
        self.answered.append(request)
        made = [call.id for message in request.messages for call in message.calls]
        assert made == [message.call_id for message in request.messages if message.role == "tool"]
        if request.purpose != "answer":
            text = "PASS" if request.purpose == "check" else "They like Tibbles."
            return Reply(text, usage=Usage(size, request.output_tokens // 2))
        roles = [message.role for message in reversed(request.messages)]
        if request.tools and roles[: roles.index("user")].count("assistant") < self.rounds:
            name = request.tools[0].name
            arguments = "{}" if name == "read" else f'{{"question": "{PAGE[:2000]}"}}'
            return Reply(calls=(ToolCall(f"c{len(self.answered)}", name, arguments),), usage=Usage(size, 20))
        return Reply("Done.", usage=Usage(size, 50))


@pytest.fixture
def start(desk, tmp_path):
    async def begin(model, agents=None, **settings):
        folder = write_workspace(tmp_path / "long", agents or {"a": {"tools": ["read"]}}, TOOLS, **settings)
        return await converse(desk, folder, model)

    return begin


@pytest.mark.parametrize(
    ("prices", "limit", "rounds"),
    [
        ((15, 75), "0.5", 0),
        ((15, 75), "0.5", 3),
        ((3, 15), "0.04", 1),
        ((75, 150), "0.5", 0),
        (None, "0.1", 2),
    ],
)
async def test_every_turn_of_a_long_thread_is_answered_within_its_limit(start, prices, limit, rounds):
    model = Provider(prices, rounds=rounds)
    chat = await start(model, limits={"cost_usd": limit})
    turns = [await chat.ask(f"{n} {PAGE}") for n in range(16)]

    assert [turn.status for turn in turns] == ["completed"] * 16
    assert max(sum(step.counted_usd for step in steps_of(turn)) for turn in turns) <= Decimal(limit)
    assert any(request.purpose == "summary" for request in model.answered)


async def test_what_was_summarised_at_15_and_75_dollars_is_still_known(start):
    model = Provider()
    chat = await start(model)
    for n in range(12):
        await chat.ask(f"{n} {PAGE}")
    assert "Tibbles" in model.answered[-1].messages[0].text


async def test_a_cheap_models_history_is_left_whole(start):
    model = Provider(("0.1", "0.4"))
    turn = await (await start(model)).ask(Incoming("And now?", earlier=HISTORY))
    assert (turn.totals.model_calls, len(model.answered[0].messages)) == (1, len(HISTORY) + 1)


async def test_a_turn_of_many_calls_leaves_history_out_for_itself_alone(start):
    model = Provider(rounds=7)
    chat = await start(model)
    turn = await chat.ask(Incoming("Go", earlier=HISTORY[:2]))
    assert turn.status == "completed" and steps_of(turn, "guardrail", "context")
    assert HISTORY[0] not in model.answered[-1].messages
    assert HISTORY[0] in model.answered[0].messages

    model.rounds = 0
    await chat.ask("And?")
    assert any(HISTORY[0].text[:99] in request.messages[0].text for request in model.answered[8:])


async def test_a_continuing_specialist_outlives_its_own_history(start):
    agents = {"front": {"collaborators": [{"agent": "back", "continues": True}]}, "back": {"tools": ["read"]}}
    chat = await start(Provider(rounds=1), agents)
    turns = [await chat.ask(f"Question {n}") for n in range(25)]
    assert all(turn.task_success for turn in turns)
    assert "back" in {step.agent for turn in turns for step in steps_of(turn, "guardrail", "context")}


@pytest.mark.parametrize(
    ("model", "settings", "guardrails"),
    [
        (lambda: Provider(rounds=2), {}, []),
        (Provider, {"limits": {"model_calls": 1}}, []),
        (Provider, {"limits": {"cost_usd": "0.085"}}, []),
        (lambda: Provider(rounds=2), {"caps": {"person": {"daily_usd": "0.15"}}}, []),
        (Provider, {}, [{"kind": "model_check", "rule": "Be kind."}]),
        (lambda: Provider((0, 0), fits=3000, rounds=1), {}, []),
        (lambda: Provider((0, 0), fits=3000, refusal="bad_request", rounds=1), {}, []),
    ],
    ids=["dear", "one call", "low limit", "low cap", "checked", "small window", "unknown wording"],
)
async def test_a_clients_long_history_is_answered(start, model, settings, guardrails):
    chat = await start(model(), {"a": {"tools": ["read"], "guardrails": guardrails}}, **settings)
    turn = await chat.ask(Incoming("And now?", earlier=HISTORY))
    assert (turn.status, turn.answer) == ("completed", "Done.")
    assert steps_of(turn, "guardrail", "context")


async def test_a_message_too_dear_to_answer_does_not_end_the_conversation(start):
    chat = await start(Provider(), limits={"cost_usd": "0.3"})
    assert [(await chat.ask(text)).status for text in (PAGE * 12, "Hi")] == ["budget_exhausted", "completed"]
