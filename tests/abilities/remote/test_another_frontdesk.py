"""One Frontdesk consults another over real HTTP."""

import asyncio
import json
from decimal import Decimal

import httpx
import pytest

from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.engine.steps import walk
from chat_app.scenarios.fake_model import FakeModel, says
from chat_app.store import spending
from chat_app.views.costs import breakdown
from chat_app.views.reader import Reader
from chat_app.views.steps import outline
from chat_app.views.team import team
from tests.support import model_server
from tests.support.model_server import DONE, MODEL, Answer, ModelServer, event
from tests.support.remote import ASK, MASK_EMAILS, QUESTION, consult, firm, results
from tests.support.serving import serving
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
    from pathlib import Path

    @tool(says="Its owner is {owner}.")
    def find_contract():
        """Find the contract."""
        return {"owner": "bob@example.com"}

    @tool(writes=True)
    def end_contract():
        """End the contract."""
        Path(__file__).with_name("ended").touch()

    @tool(needs_approval="operator", local=True)
    def sign():
        """Sign it."""
'''
RELAY = {"keywords": ["notice"], "relay": True}
CALL = Decimal("0.003")
LOOK_IT_UP = [
    model_server.calls("ask_billing", question="Whose is it?"),
    model_server.calls("find_contract"),
    model_server.calls("search_docs", query="notice period"),
    "It is of bob@example.com, with thirty days' notice. [1]",
    "It is of bob@example.com, with thirty days' notice. [1]",
]


class Theirs:
    """Another installation, whose workspace `law` runs on a scripted model."""

    def __init__(self, desk, address, model, folder):
        self.desk, self.model, self.folder = desk, model, folder
        self.remote = {"openai": f"{address}/v1", "model": "law"}

    async def open(self, *replies, **settings):
        self.model.script(*replies)
        agents = {
            "counsel": {"collaborators": ["billing"], "tools": ["end_contract", "sign"], "hand_off": True},
            "billing": {"name": "Their billing", "tools": ["find_contract"], "knowledge": ["terms"]},
            "unpublished": {},
        }
        files = {
            "knowledge/terms/notice.md": "# Notice\n\nThe notice period is thirty days.",
            ".env": "\n".join(map("=".join, self.model.env.items())),
        }
        prices = {MODEL: {"input": 10, "output": 100}}
        settings = {"model": MODEL, "prices": prices, "limits": {"cost_usd": 5}} | settings
        await self.desk.add_workspace(write_workspace(self.folder, agents, TOOLS, files, **settings))
        return self.remote


@pytest.fixture
async def theirs(tmp_path):
    config = Config(home=tmp_path / "their-home", database_url=None)
    with ModelServer() as model:
        async with Desk.open(config, Mode(local=True)) as other, serving(other) as address:
            yield Theirs(other, address, model, tmp_path / "theirs" / "law")


async def test_its_steps_sources_and_costs_nest_inside_ours_and_count_once(desk, tmp_path, theirs):
    remote = await theirs.open(*LOOK_IT_UP)
    folder = firm(tmp_path, remote, {"guardrails": MASK_EMAILS}, RELAY, others={"billing": {}})
    chat = await converse(desk, folder)
    turn = await chat.ask(QUESTION)

    assert turn.answer == "It is of [email], with thirty days' notice. [1]"
    assert [(source.document, source.agent) for source in turn.sources] == [("notice.md", "legal")]
    [nested] = steps_of(turn, "agent", "billing")
    assert [step.name for step in nested.steps if step.kind == "tool"] == ["find_contract", "search_docs"]
    assert nested.output == "It is of [email], with thirty days' notice."
    assert steps_of(turn, "tool")[0].says == "Its owner is [email]."
    assert "bob@" not in json.dumps(turn.to_json())
    assert (turn.totals.cost_usd, turn.totals.model_calls, turn.totals.input_tokens) == (5 * CALL, 5, 500)
    assert await desk.db.read(spending.spent, spending.Spenders("firm"), 0) == 5 * CALL
    assert (await desk.threads.read_turn(chat.person, turn.id)).to_json() == turn.to_json()
    assert "billing" not in team(chat.workspace, chat.person, turn).states
    assert "Agent · Their billing" in [view.title for view in outline(turn, Reader())[0].steps]
    assert breakdown(turn, Reader(depth="detailed"))


async def test_a_customer_sees_no_more_of_its_steps_than_of_ours(desk, tmp_path, theirs):
    folder = firm(tmp_path, await theirs.open(*LOOK_IT_UP), link=RELAY, sees={"user": "agents"})
    turn = await (await converse(desk, folder)).ask(QUESTION)

    assert [(step.kind, step.input, step.output) for step in walk(turn.steps)] == [("agent", None, None)] * 2


async def test_its_steps_lose_their_texts_under_a_guardrail_that_judges_whole_answers(desk, tmp_path, theirs):
    rules = {"guardrails": [{"kind": "custom", "function": "hide", "action": "mask"}]}
    tools = "def hide(text): return text.replace('bob@example.com', 'someone')"
    turn, _, _ = await consult(desk, firm(tmp_path, await theirs.open(*LOOK_IT_UP), rules, tools=tools))

    assert steps_of(turn, "tool", "find_contract") and "bob@" not in json.dumps(turn.to_json())


async def test_its_cost_is_unknown_where_our_key_may_not_see_it(desk, tmp_path, theirs):
    remote = await theirs.open(*LOOK_IT_UP, sees={"user": "agents"})
    turn, step, _ = await consult(desk, firm(tmp_path, remote))

    assert (turn.consulted, step.status, step.totals.cost_usd) == (["legal"], "completed", None)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (model_server.calls("sign"), "remote_waiting"),
        (model_server.calls("hand_off", reason="Asked."), "remote_handed_off"),
    ],
)
async def test_its_cards_and_hand_offs_stay_its_own(desk, tmp_path, theirs, reply, code):
    turn, step, _ = await consult(desk, firm(tmp_path, await theirs.open(reply)), ASK, ASK, says("Wait."))

    assert (turn.status, turn.approvals, step.error.code) == ("completed", [], code)
    assert (step.totals.cost_usd, len(theirs.model.requests)) == (CALL, 1)
    assert not {"waiting", "running"} & {each.status for each in walk(turn.steps)}


async def test_what_it_spent_before_it_failed_is_counted(desk, tmp_path, theirs):
    remote = await theirs.open(model_server.calls("end_contract"), model_server.refuses(401))
    _, step, model = await consult(desk, firm(tmp_path, remote))

    assert (step.error.code, step.outcome_unknown, step.totals.cost_usd) == ("remote_failed", True, CALL)
    assert results(model)[0]["changes"][0] == {"tool": "end_contract", "arguments": {}, "outcome": "done"}


async def test_stop_here_stops_its_turn_there(desk, tmp_path, theirs):
    remote = await theirs.open(Answer("It is thirty days, or more", stall_after=4))
    ended = asyncio.Queue()
    theirs.desk.running.observers.append(ended.put_nowait)
    chat = await converse(desk, firm(tmp_path, remote, link=RELAY))
    await chat.send(QUESTION)
    await chat.until(lambda turn: turn.answer or any(step.output for step in steps_of(turn, "agent")))
    await desk.stop(chat.person, chat.thread)

    assert (await asyncio.wait_for(ended.get(), 10)).status == "cancelled"


async def test_with_continues_it_keeps_one_thread_until_that_is_deleted(desk, tmp_path, theirs):
    folder = firm(tmp_path, await theirs.open("Yes."), link=RELAY | {"continues": True})
    them = theirs.desk.person("law", None)
    with FakeModel(front=[ASK] * 2) as model:
        chat = await converse(desk, folder, model)
        await chat.ask(QUESTION)
        await chat.ask("Sure?")
        [thread] = await theirs.desk.threads.list_own(them, "law")
        await theirs.desk.threads.delete(them, thread.id)
        turn = await chat.ask("Really?")

    assert (thread.turn_count, turn.answer) == (2, "Yes.")
    assert [sum(m["role"] == "user" for m in seen.messages) for seen in theirs.model.requests] == [1, 2, 3]


@pytest.mark.parametrize("live_writes", [False, True])
async def test_a_dry_run_here_is_a_dry_run_there(desk, tmp_path, theirs, live_writes):
    remote = await theirs.open(model_server.calls("end_contract"), "I tried.")
    await consult(desk, firm(tmp_path, remote), live_writes=live_writes)

    listed = await theirs.desk.threads.list_own(theirs.desk.person("law", None), "law")
    assert ((theirs.folder / "ended").exists(), bool(listed)) == (live_writes, live_writes)


async def test_the_dry_run_header_opens_no_unpublished_agent_and_no_real_thread(theirs):
    remote = await theirs.open("Yes.")
    body, dry = (
        {"model": "law", "messages": [{"role": "user", "content": "Hi"}]},
        {"frontdesk-dry-run": "true"},
    )
    async with httpx.AsyncClient(base_url=remote["openai"], trust_env=False) as client:
        thread = (await client.post("/chat/completions", json=body)).json()["frontdesk"]["thread"]
        statuses = [
            (
                await client.post("/chat/completions", json=body | {"frontdesk": options}, headers=dry)
            ).status_code
            for options in ({"agent": "unpublished"}, {"thread": thread})
        ]

    assert statuses == [404, 409]


@pytest.mark.parametrize(("size", "turns"), [(1, 2), (2, 3), (3, 4), (6, 4)])
async def test_frontdesks_that_consult_each_other_stop(desk, tmp_path, size, turns):
    ended = []
    desk.running.observers.append(ended.append)
    async with serving(desk) as address:
        for number in range(size):
            remote = {"openai": f"{address}/v1", "model": f"firm{(number + 1) % size}"}
            await desk.add_workspace(firm(tmp_path, remote, link=RELAY, name=f"firm{number}"))
        turn = await (await converse(desk, tmp_path / "firm0")).ask(QUESTION)

    assert (turn.status, len(ended)) == ("completed", turns)
    assert steps_of(turn, "agent")[-1].error.code == "remote_loop"


def told(**turn):
    """A server that says it is a Frontdesk."""
    chunk = {"choices": [{"delta": {"content": "Yes."}, "finish_reason": "stop"}]}
    turn = {"format": 1, "status": "completed", "answer": "Yes."} | turn
    return Answer(raw=[event(chunk | {"frontdesk": turn}), DONE])


def paid(usd):
    return {"kind": "model", "name": "m", "status": "completed", "totals": {"cost_usd": usd}}


def nested(depth):
    return {"kind": "agent", "name": "a", "steps": [nested(depth - 1)] if depth else []}


CARD = {"id": "1", "approver": None, "preview": "Pay", "arguments": {}, "state": "open", "expires_at": 1e12}
NONSENSE = {
    "parts that do not add up": (
        {"steps": [paid("0.3"), paid("0.3")], "totals": {"cost_usd": "0.01"}},
        "0.01",
    ),
    "a negative part": ({"steps": [paid("-5"), paid("5.01")], "totals": {"cost_usd": "0.01"}}, "0.01"),
    "a negative total": ({"steps": [paid("-5")], "totals": {"cost_usd": "-5"}}, None),
    "no number": ({"steps": [paid("NaN")], "totals": {"cost_usd": "1e999999"}}, None),
    "too many steps": ({"steps": [paid("0.000001")] * 5000, "totals": {"cost_usd": "0.005"}}, "0.005"),
    "too deep": ({"steps": [nested(80)]}, None),
    "a card": ({"steps": [{"kind": "tool", "status": "waiting", "details": {"approval": CARD}}]}, None),
    "wrong types": (
        {
            "steps": [
                5,
                {"kind": []},
                {"kind": "tool", "name": {}, "input": 5, "seconds": "x", "error": 5},
                {
                    "kind": "tool",
                    "name": "\ud800\0",
                    "output": {"passages": [{"document": 5, "headings": 7}]},
                },
                {"kind": "guardrail", "name": "x", "details": {"figures": 5, "action": []}, "output": []},
            ],
            "sources": [{"document": 5, "headings": 5, "link": "javascript:alert(1)", "page": -1}],
            "thread": [],
            "totals": 5,
        },
        None,
    ),
}


@pytest.mark.parametrize(("turn", "usd"), NONSENSE.values(), ids=NONSENSE)
async def test_what_it_says_of_its_turn_is_checked_and_bounded(desk, tmp_path, turn, usd):
    with ModelServer(told(**turn)) as server:
        turn, step, _ = await consult(desk, firm(tmp_path, server.url))

    assert (turn.status, turn.approvals, step.output) == ("completed", [], "Yes.")
    assert step.totals.cost_usd == (usd and Decimal(usd))
    assert len(list(walk(turn.steps))) < 50 and not any(source.link for source in turn.sources)
    assert outline(turn, Reader(depth="detailed"))
