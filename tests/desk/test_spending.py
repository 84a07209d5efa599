"""Default bounds on spending: guests, unpriced models and embeddings; and caps that agree with meters."""

import asyncio
import json
from decimal import Decimal

import pytest

from chat_app.desk.access import Member
from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.desk.workspaces.checks import examine
from chat_app.web.app import create_app
from chat_app.workspace.caps import GUEST_MESSAGES_PER_MINUTE
from tests.support.accounts import client_of
from tests.support.model_server import MODEL, Answer, ModelServer, calls, delta
from tests.support.workspaces import Conversation, converse, steps_of, write_workspace

PEOPLE = {"ada": {"name": "Ada"}, "root": {"name": "Ruth", "role": "admin"}}
EMBEDDER = "openai:small"


def allowance(request):
    return request.body.get("max_completion_tokens") or request.body["max_tokens"]


def writes(tokens):
    """A reply of that length, or as much of it as the request allows."""

    def reply(request):
        if allowance(request) >= tokens:
            return Answer("Hi.", usage=(100, tokens, 0))
        counts = {"prompt_tokens": 100, "completion_tokens": allowance(request)}
        end = {"choices": [{"index": 0, "delta": {}, "finish_reason": "length"}], "usage": counts}
        return Answer(raw=[delta(content="Half a"), f"data: {json.dumps(end)}\n\ndata: [DONE]\n\n".encode()])

    return reply


@pytest.fixture
def server(monkeypatch):
    with ModelServer(
        writes(100), embed=lambda text: [1.0, float(len(text) % 7), float("og" in text)]
    ) as found:
        for name, value in (found.env | {"OLLAMA_BASE_URL": found.url}).items():
            monkeypatch.setenv(name, value)
        yield found


@pytest.fixture
def shop(tmp_path, server):
    def write(output_price=100, clerk=None, others=None, **settings):
        priced = {"model": MODEL, "prices": {MODEL: {"input": 0, "output": output_price}}, "people": PEOPLE}
        files = {"knowledge/rules/rules.md": "## Animals\nDogs are welcome.\n"}
        agents = {"clerk": clerk or {}} | (others or {})
        return write_workspace(tmp_path / "shop", agents, files=files, **priced | settings)

    return write


async def as_guest(desk, folder, name):
    workspace = desk.workspaces.get("shop") or await desk.add_workspace(folder)
    guest = Member(workspace="shop", id=f"guest-{name}", name="Guest", guest=True)
    return Conversation(desk, workspace, guest, (await desk.start_thread(guest, "shop")).id)


async def meters(desk):
    return await desk.usage.cap_use(desk.person("shop", "root"), "shop")


async def ledger(desk):
    return (await desk.usage.report(desk.person("shop", "root"), "shop", "person", 7)).rows


QUARTER_A_REPLY = {"output_price": 2500, "clerk": {"limits": {"output_tokens": 100}}, "guests": True}


async def test_new_guests_in_two_processes_share_one_pool_and_members_are_not_in_it(desk, shop):
    folder = shop(sees={"guest": "details"}, **QUARTER_A_REPLY)
    async with Desk.open(mode=Mode(local=True)) as other:
        chats = [await as_guest(each, folder, n) for n, each in enumerate([desk, other] * 12)]
        turns = await asyncio.gather(*(chat.ask("Hi") for chat in chats))

    assert sum(turn.totals.cost_usd for turn in turns) == 5
    refused = [turn for turn in turns if turn.error]
    assert [turn.error.code for turn in refused] == ["spending_cap"] * 4
    assert "for guests. It lifts on" in refused[0].answer
    assert (await (await converse(desk, folder)).ask("Hi")).status == "completed"
    pool, *_ = await meters(desk)
    assert (pool.cap.guests, pool.usd, pool.reached) == (True, 5, True)


async def test_one_guest_cannot_use_the_whole_pool(desk, shop):
    folder = shop(**QUARTER_A_REPLY)
    greedy = await as_guest(desk, folder, "greedy")
    assert [(await greedy.ask("Hi")).status for _ in range(5)] == ["completed"] * 4 + ["budget_exhausted"]
    assert (await (await as_guest(desk, folder, "next")).ask("Hi")).status == "completed"


@pytest.mark.parametrize(
    ("caps", "in_force"),
    [
        ({}, [(False, 5), (True, 1)]),
        ({"workspace": {"daily_usd": 100}}, [(False, 100), (True, 1)]),
        ({"all_guests": {"monthly_usd": 50}, "each_guest": {}}, [(False, 50)]),
    ],
)
async def test_an_authors_caps_replace_the_guests_defaults(desk, shop, caps, in_force):
    await (await as_guest(desk, shop(guests=True, caps=caps), "one")).ask("Hi")
    assert [(bool(use.cap.person), use.cap.usd) for use in await meters(desk)] == in_force


async def test_a_guest_has_a_rate_limit(desk, shop):
    chat = await as_guest(desk, shop(guests=True), "quick")
    chats = [await as_guest(desk, None, "quick") for _ in range(GUEST_MESSAGES_PER_MINUTE)]
    results = await asyncio.gather(*(each.ask("Hi") for each in (chat, *chats)), return_exceptions=True)
    assert sum(isinstance(result, Refused) for result in results) == 1


@pytest.mark.parametrize(("model", "made"), [(MODEL, 8), ("ollama:qwen3", 10)])
async def test_an_unpriced_model_has_a_money_limit_unless_it_is_self_hosted(desk, shop, server, model, made):
    server.script(lambda _: Answer(calls=[("again", {})], usage=(20_500, 10, 0)))
    turn = await (await converse(desk, shop(model=model, prices={}, limits={"cost_usd": "0.45"}))).ask("Hi")
    assert (turn.status, len(server.requests)) == ("budget_exhausted", made)
    assert (turn.totals.cost_usd, turn.totals.cost_basis) == (None, "unpriced")


async def test_an_unpriced_model_fills_a_guests_cap_and_its_cost_stays_unknown(desk, shop, server):
    server.script(Answer("Hi.", usage=(0, 4000, 0)))
    chat = await as_guest(desk, shop(prices={}, guests=True, caps={"all_guests": {"daily_usd": 0.12}}), "one")
    assert [(await chat.ask("Hi")).status for _ in range(3)] == ["completed"] * 2 + ["budget_exhausted"]
    pool, *_ = await meters(desk)
    assert (pool.assumed, pool.reached, pool.figures.calls["unpriced"].usd) == (Decimal("0.12"), True, 0)


@pytest.mark.parametrize("tokens", [100, 700, 3000])
async def test_a_cap_refuses_only_when_its_meter_says_that_it_is_reached(desk, shop, server, tokens):
    server.script(writes(tokens))
    chat = await converse(desk, shop(15, caps={"workspace": {"daily_usd": "0.1"}}))
    while not (turn := await chat.ask("Hi")).error:
        assert not (await meters(desk))[0].reached

    [meter] = await meters(desk)
    assert turn.error.code == "spending_cap" and "It lifts on" in turn.answer
    assert meter.reached and meter.lifts and Decimal("0.096") < meter.usd <= Decimal("0.1")
    assert turn.answer.startswith("Half a") == bool(turn.totals.model_calls)


async def test_shortened_replies_in_two_processes_stay_within_the_cap(desk, shop, server):
    server.script(writes(3000))
    folder = shop(15, caps={"workspace": {"daily_usd": "0.1"}})
    async with Desk.open(mode=Mode(local=True)) as other:
        chats = [await converse(each, folder) for each in [desk, other] * 4]
        turns = await asyncio.gather(*(chat.ask("Hi") for chat in chats))
    assert Decimal("0.099") < sum(turn.totals.cost_usd for turn in turns) <= Decimal("0.1")


async def test_the_meter_shows_what_a_running_call_holds(desk, shop, server):
    server.script(Answer("Hello there.", stall_after=1))
    chat = await converse(desk, shop(caps={"workspace": {"daily_usd": 1}}))
    asking = asyncio.create_task(chat.ask("Hi"))
    await asyncio.to_thread(server.stalled.wait)
    [meter] = await meters(desk)
    server.release()
    await asking
    assert (meter.held, (await meters(desk))[0].held) == (Decimal("0.4096"), 0)


@pytest.mark.parametrize("cap", ["0", "0.01"])
async def test_a_cap_too_small_for_any_call_promises_nothing_and_check_says_so(desk, shop, cap):
    folder = shop(caps={"person": {"daily_usd": cap}})
    turn = await (await converse(desk, folder, person="root")).ask("Hi")
    assert turn.error.code == "spending_cap" and "too small" in turn.answer and "lifts" not in turn.answer
    assert "$" not in turn.answer
    assert not (await meters(desk))[0].lifts
    [warning] = examine(folder)[0].warnings
    assert "caps.person.daily_usd" in warning.problem and "never lifts" in warning.problem


async def test_a_cap_smaller_than_a_whole_reply_still_answers_and_check_says_so(desk, shop):
    folder = shop(caps={"workspace": {"monthly_usd": "0.1"}})
    assert (await (await converse(desk, folder)).ask("Hi")).status == "completed"
    [warning] = examine(folder)[0].warnings
    assert "$0.4096" in warning.problem and "cut short" in warning.problem


@pytest.fixture
def library(shop, server):
    """A token of embeddings costs a hundredth of a cent, and the chat model nothing."""

    def reply(request):
        return (
            calls("search_docs", query="dogs") if request.body["messages"][-1]["role"] == "user" else "Yes."
        )

    server.script(reply)
    prices = {MODEL: {"input": 0, "output": 0}, EMBEDDER: {"input": 100, "output": 0}}
    given = {"clerk": {"knowledge": ["rules"]}, "embeddings": EMBEDDER, "prices": prices}
    return lambda **settings: shop(**given | settings)


def embedded(server):
    return [request.body["input"] for request in server.requests if request.path.endswith("/embeddings")]


async def test_a_turn_pays_for_its_query_and_the_workspace_for_the_index(desk, library, server):
    chat = await converse(desk, library())
    first, second = await chat.ask("Dogs?"), await chat.ask("Dogs?")

    [step] = steps_of(first, "tool")[0].steps
    assert (step.name, step.charge.usd, step.charge.basis) == (EMBEDDER, Decimal("0.0001"), "estimated")
    assert (first.totals.cost_usd, second.totals.cost_usd) == (step.charge.usd,) * 2
    assert first.totals.model_calls == 2
    spent = {who: row.calls["estimated"] for who, row in (await ledger(desk)).items()}
    assert (spent["ada"].usd, spent["(indexing)"].count) == (Decimal("0.0002"), len(embedded(server)) - 2)
    assert spent["(indexing)"].usd > spent["ada"].usd


async def test_an_embeddings_providers_own_count_is_used(desk, library, server):
    chat = await converse(desk, library())
    await chat.ask("Dogs?")
    body = {"data": [{"embedding": [1, 0, 0]}], "usage": {"prompt_tokens": 70, "total_tokens": 70}}
    server.embed = lambda _: Answer(raw=json.dumps(body).encode())
    totals = (await chat.ask("Dogs?")).totals
    assert (totals.cost_usd, totals.cost_basis) == (Decimal("0.007"), "computed")


@pytest.mark.parametrize(
    "settings",
    [
        {"caps": {"workspace": {"daily_usd": 0}}},
        {"caps": {"person": {"daily_usd": 0}}},
        {"limits": {"cost_usd": 1e-5}},
    ],
)
async def test_with_no_money_for_embeddings_search_goes_on_by_words(desk, library, server, settings):
    turn = await (await converse(desk, library(**settings))).ask("Dogs?")
    assert turn.task_success and "Dogs are welcome" in str(steps_of(turn, "tool")[0].output)
    assert ["dogs"] not in embedded(server)
    assert bool(embedded(server)) == ("workspace" not in settings.get("caps", ()))


async def test_a_failed_embedding_costs_nothing_and_the_turn_still_succeeds(desk, library, server):
    chat = await converse(desk, library())
    await chat.ask("Dogs?")
    server.embed = lambda _: Answer(raw=b"<html>")
    turn = await chat.ask("Dogs?")
    assert (turn.task_success, turn.totals.cost_usd) == (True, 0)


@pytest.mark.parametrize("caps", [{}, {"workspace": {"daily_usd": "0.015"}}])
async def test_the_stand_ins_routing_is_costed_and_never_waits_for_its_own_call(desk, library, caps):
    team = {"clerk": {"collaborators": ["pets", "cars"]}, "others": {"pets": {}, "cars": {}}}
    turn = await (await converse(desk, library(model="offline", caps=caps, **team))).ask("My dog")
    assert turn.status == "completed"
    assert any(step.name == EMBEDDER and step.charge.usd for step in turn.steps) == (not caps)


async def test_unpriced_embeddings_count_at_an_assumed_price(desk, library):
    folder = library(prices={MODEL: {"input": 0, "output": 0}})
    turn = await (await converse(desk, folder)).ask("Dogs?")
    assert turn.totals.cost_usd is None
    assert (await ledger(desk))["ada"].calls["unpriced"].counted_usd == Decimal("0.0000002")
    assert [warning.subject for warning in examine(folder)[0].warnings] == [EMBEDDER]


async def test_the_usage_page_says_when_a_cap_is_reached_with_money_left(desk, shop):
    chat = await converse(desk, shop(caps={"workspace": {"daily_usd": "0.04"}}))
    assert [(await chat.ask("Hi")).status for _ in range(3)] == ["completed"] * 2 + ["budget_exhausted"]
    async with client_of(create_app(desk)) as web:
        page = (await web.get("/usage?as=root")).text
    assert "Reached: 50% of $0.04" in page
    assert "it needed $0.0256, and $0.02 is left" in page
