import asyncio

import pytest

from chat_app.scenarios.fake_model import FakeModel, calls, fails, says
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
@tool
def find(number: int) -> dict:
    """Look an invoice up."""
    return {"number": number, "reference": "ZX-7"}

@tool(after="find")
def refund(number: int) -> str:
    """Refund it."""
    return "refunded"
'''


@pytest.fixture
def office(tmp_path):
    def write(billing=None, front=None, **settings):
        agents = {
            "front": {"collaborators": [{"agent": "billing"} | (billing or {}), "rooms"]} | (front or {}),
            "billing": {"tools": ["find", "refund"], "collaborators": ["tax", "front"]},
            "rooms": {},
            "tax": {"collaborators": ["rooms"]},
        }
        return write_workspace(tmp_path / "office", agents, TOOLS, **settings)

    return write


def offered(model, agent):
    return [tool.name for tool in model.requests_of(agent)[0].tools]


async def test_a_specialist_sees_its_question_and_who_asks_but_not_the_conversation(desk, office):
    with FakeModel(
        front=[calls("ask_billing", question="Is 88 paid?"), says("Yes, on 3 May.")],
        billing=[says("Paid on 3 May.")],
    ) as model:
        chat = await converse(desk, office(people={"ada": {"name": "Ada"}}), model)
        turn = await chat.ask("My cat is Tibbles. Did I pay 88?")

    assert (turn.status, turn.answer, turn.consulted) == ("completed", "Yes, on 3 May.", ["billing"])
    assert "Tibbles" not in model.seen_by("billing")
    assert "Ada" in model.seen_by("billing")
    assert "Paid on 3 May." in model.seen_by("front")


async def test_specialists_asked_together_run_together_and_answer_in_request_order(desk, office):
    rooms_began = asyncio.Event()

    async def begin():
        rooms_began.set()

    with FakeModel(
        front=[calls("ask_billing", question="a") + calls("ask_rooms", question="b"), says("Both.")],
        billing=[says("slow").but(wait=rooms_began.wait)],
        rooms=[says("quick").but(wait=begin)],
    ) as model:
        await (await converse(desk, office(), model)).ask("Two things")

    results = [m.tool for m in model.requests_of("front")[1].messages if m.role == "tool"]
    assert results == ["ask_billing", "ask_rooms"]


async def test_consultation_stops_at_two_levels_and_never_loops_back(desk, office):
    with FakeModel(
        front=[calls("ask_billing", question="a"), says("Done.")],
        billing=[calls("ask_tax", question="b"), says("Taxed.")],
        tax=[calls("ask_rooms", question="c"), says("Alone.")],
    ) as model:
        turn = await (await converse(desk, office(), model)).ask("Go")

    assert offered(model, "billing") == ["find", "refund", "ask_tax"]
    assert offered(model, "tax") == []
    assert steps_of(turn, "tool", "ask_rooms")[0].error.code == "unknown_tool"


async def test_one_specialists_failure_leaves_its_sibling_running(desk, office):
    with FakeModel(
        front=[calls("ask_billing", question="a") + calls("ask_rooms", question="b"), says("Half.")],
        billing=[fails("bad_key")],
        rooms=[says("Free.")],
    ) as model:
        turn = await (await converse(desk, office(), model)).ask("Two things")

    assert [step.status for step in steps_of(turn, "agent")] == ["failed", "completed"]
    assert (turn.status, turn.task_success) == ("completed", False)


@pytest.mark.parametrize("together", [True, False])
async def test_a_success_in_a_parallel_consultation_does_not_make_a_failure_good(desk, office, together):
    bad, good = calls("ask_billing", question="bad"), calls("ask_billing", question="good")
    with FakeModel(
        front=[*([bad + good] if together else [bad, good]), says("Done.")],
        billing=[
            *(line.but(when="bad") for line in (calls("find", number="x"), says("No."))),
            *(line.but(when="good") for line in (calls("find", number=1), says("Yes."))),
        ],
    ) as model:
        turn = await (await converse(desk, office(), model)).ask("Go")
    assert turn.task_success != together


async def test_when_replaces_the_description_that_the_caller_reads(desk, office):
    with FakeModel(front=[says("Hi.")]) as model:
        await (await converse(desk, office({"when": "Only for refunds."}), model)).ask("Hi")
    assert [tool.description for tool in model.requests[0].tools] == [
        "Billing: Only for refunds.",
        "Rooms: The rooms desk.",
    ]


async def test_a_keyword_routes_only_a_threads_first_message(desk, office):
    with FakeModel(billing=[says("Here.")], front=[says("Second.")]) as model:
        chat = await converse(desk, office({"keywords": ["nómina"], "relay": True}), model)
        first, second = await chat.ask("Mi NOMINA, por favor"), await chat.ask("Otra nómina")

    assert (first.answer, first.totals.model_calls, first.consulted) == ("Here.", 1, ["billing"])
    assert second.consulted == []


@pytest.mark.parametrize(
    ("keyword", "message", "routed"),
    [
        ("pay", "What about payroll?", False),
        ("pay slip", "My pay\nslip!", True),
        ("发票", "我要开发票吗", True),
        ("VIP", "我是vip客户", True),
    ],
)
async def test_keywords_match_whole_words_in_scripts_that_have_them(desk, office, keyword, message, routed):
    model = FakeModel(billing=[says("Here.")], front=[says("Fine.")])
    turn = await (await converse(desk, office({"keywords": [keyword]}), model)).ask(message)
    assert bool(turn.consulted) == routed


async def test_relay_is_not_used_when_another_specialist_was_consulted_too(desk, office):
    with FakeModel(
        front=[calls("ask_rooms", question="a"), calls("ask_billing", question="b"), says("Both.")],
        billing=[says("Paid.")],
        rooms=[says("Free.")],
    ) as model:
        turn = await (await converse(desk, office({"relay": True}), model)).ask("Go")
    assert turn.answer == "Both."


@pytest.mark.parametrize("continues", [True, False])
async def test_only_a_specialist_that_continues_keeps_its_results_and_its_order(desk, office, continues):
    with FakeModel(
        front=[calls("ask_billing", question="Find 88"), calls("ask_billing", question="Refund it")],
        billing=[calls("find", number=88), says("Found."), calls("refund", number=88), says("Tried.")],
    ) as model:
        chat = await converse(desk, office({"continues": continues, "relay": True}), model)
        await chat.ask("First, about Tibbles")
        turn = await chat.ask("Second")

    remembered = " ".join(message.text for message in model.requests_of("billing")[2].messages)
    assert ("ZX-7" in remembered) == continues
    assert "Tibbles" not in remembered
    error = steps_of(turn, "tool")[0].error
    assert (error and error.code) == (None if continues else "out_of_order")


async def test_a_specialist_is_neither_offered_nor_named_outside_its_audience(desk, tmp_path):
    link = {"agent": "payroll", "keywords": ["salary"]}
    agents = {"front": {"collaborators": [link]}, "payroll": {"audience": ["staff"], "name": "Wages"}}
    folder = write_workspace(tmp_path / "firm", agents)
    with FakeModel(front=[calls("ask_payroll", question="x"), says("No.")]) as model:
        turn = await (await converse(desk, folder, model)).ask("My salary?")

    assert turn.consulted == []
    assert steps_of(turn, "tool")[0].error.code == "unknown_tool"
    assert "Wages" not in model.seen_by("front")


async def test_citations_keep_their_passages_through_parallel_specialists(desk, tmp_path):
    agents = {"front": {"collaborators": ["pets", "pool"]}} | {
        n: {"knowledge": [n]} for n in ("pets", "pool")
    }
    files = {
        "knowledge/pets/pets.md": "# Dogs\nDogs are welcome in the courtyard.",
        "knowledge/pool/pool.md": "# Hours\nThe pool opens at seven.",
    }
    with FakeModel(
        front=[
            calls("ask_pets", question="Dogs?") + calls("ask_pool", question="Pool?"),
            says("Seven [2]. Dogs too [1]. Free wine [3]. Use `row[1]`."),
        ],
        pets=[calls("search_docs", query="dogs welcome"), says("Yes [1].")],
        pool=[calls("search_docs", query="pool opens"), says("At seven [1].")],
    ) as model:
        turn = await (
            await converse(desk, write_workspace(tmp_path / "inn", agents, files=files), model)
        ).ask("?")

    assert turn.answer == "Seven [1]. Dogs too [2]. Free wine [3]. Use `row[1]`."
    assert [(s.document, s.agent) for s in turn.sources] == [("pool.md", "pool"), ("pets.md", "pets")]
    assert steps_of(turn, "guardrail", "citations")[0].findings["unknown"] == [3]
