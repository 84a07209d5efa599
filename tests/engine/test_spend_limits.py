"""What the engine promises any SpendLimit, including when calls are retried."""

import asyncio
from decimal import Decimal

import pytest

from chat_app.desk.conversations.turn_host import TurnHost
from chat_app.engine.spending import Grant, OverBudget
from chat_app.models import retries
from tests.support.model_server import MODEL, Answer, ModelServer, refuses
from tests.support.workspaces import converse, write_workspace


class PerCallLimit:
    """A limit that the engine has never heard of."""

    def __init__(self, usd):
        self.usd = Decimal(usd)
        self.reserved, self.settled = [], []

    async def reserve(self, claim):
        over = OverBudget("Too dear for one call.")
        if claim.least(100) > self.usd:
            raise over
        self.reserved.append(claim.step.id)
        return Grant(claim.most) if claim.most <= self.usd else Grant(self.usd, over)

    async def settle(self, claim, grant):
        self.settled.append((claim.step.id, claim.step.status, claim.step.counted_usd))


@pytest.fixture
def server(monkeypatch):
    with ModelServer("Hello.") as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def ask_within(desk, tmp_path, server, monkeypatch):
    async def ask(*limits):
        monkeypatch.setattr(TurnHost, "spend_limits", lambda _: limits)
        prices = {MODEL: {"input": 0, "output": 10}}
        folder = write_workspace(tmp_path / "solo", {"solo": {}}, model=MODEL, prices=prices)
        return await (await converse(desk, folder)).ask("Hi")

    return ask


@pytest.fixture
def waits(monkeypatch):
    """The delays between attempts, which are skipped."""
    seconds, retrying = [], retries.AsyncRetrying

    async def sleep(delay):
        seconds.append(delay)
        await asyncio.sleep(0)

    monkeypatch.setattr(retries, "AsyncRetrying", lambda **rules: retrying(sleep=sleep, **rules))
    return seconds


async def test_the_tightest_limit_shortens_the_reply(server, ask_within):
    turn = await ask_within(PerCallLimit("0.005"), PerCallLimit("0.002"), PerCallLimit("0.003"))
    (request,) = server.requests
    assert turn.answer == "Hello."
    assert request.body.get("max_completion_tokens", request.body.get("max_tokens")) == 200


async def test_when_one_limit_refuses_the_others_get_their_money_back(server, ask_within):
    roomy = PerCallLimit("1")
    turn = await ask_within(roomy, PerCallLimit("0.0001"))
    assert (turn.status, turn.error.message) == ("budget_exhausted", "Too dear for one call.")
    assert server.requests == []
    assert [usd for _, _, usd in roomy.settled] == [0]


async def test_each_billable_attempt_is_reserved_and_settled_once(server, ask_within, waits):
    server.script(refuses(503, "later"), Answer("One two three four five six", cut_after=3), "Whole.")
    limit = PerCallLimit("1")
    turn = await ask_within(limit)
    assert [(step.status, step.attempt) for step in turn.steps] == [("failed", 2), ("completed", 3)]
    assert limit.reserved == [step.id for step in turn.steps]
    assert limit.settled == [(step.id, step.status, step.charge.usd) for step in turn.steps]
    assert 0.375 <= waits[0] <= 0.5 and 0.75 <= waits[1] <= 1


async def test_retry_after_is_honoured_while_the_turn_has_time(server, ask_within, waits):
    server.script(refuses(429, "wait", {"retry-after": "59"}), refuses(429, "wait", {"retry-after": "179"}))
    turn = await ask_within()
    assert (waits, len(server.requests), turn.error.code) == ([59], 2, "rate_limited")
