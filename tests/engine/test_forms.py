import json
from dataclasses import replace

import pytest
from rich.console import Console

from chat_app.engine.forms import open_forms
from chat_app.engine.runner import Incoming
from chat_app.models.protocol import FormRequest
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.views.html import turn_html
from chat_app.views.reader import Reader
from chat_app.views.terminal import turn_tree
from tests.abilities.mcp.test_mcp import moody
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
from datetime import date
from typing import Literal

@tool(title="Hire a bike", needs_approval=True, local=True, aliases={"size": {"small": ["child"]}})
def hire(size: Literal["small", "large"], day: date, note: str = "") -> str:
    """Hire a bike."""
    return "Hired."

@tool(local=True)
def repair(part: str, day: date) -> str:
    """Book a repair."""
    if day.weekday() == 6:
        raise ToolError("We are closed on Sundays.", "invalid_day")
    return "Booked."

@tool
def price(size: Literal["small", "large"]) -> int:
    """A day's price."""
    return 9

@tool(local=True)
def ring_bell() -> str:
    """Ring the bell."""
    return "Rung."
'''
TEAM = {
    "front": {"collaborators": ["shop"], "tools": ["price", "ring_bell"], "memory": True},
    "shop": {"collaborators": ["bikes"]},
    "bikes": {"tools": ["hire", "repair", "price"]},
}
NO_HERON = {"kind": "blocked_terms", "at": "output", "terms": ["Heron"]}
SHOWS = calls("show_form", tool="hire", values='{"size": "child", "day": "soon"}')


@pytest.fixture
def talk(desk, tmp_path):
    async def talk(model, agent=None, **changes):
        agents = {name: keys | changes.get(name, {}) for name, keys in TEAM.items()}
        return await converse(desk, write_workspace(tmp_path / "w", agents, TOOLS), model, agent=agent)

    return talk


def in_the_chat(text):
    return Incoming(text, shows_forms=True)


def forms_of(turn):
    return [(shown["form"]["tool"], shown["form"]["values"]) for shown in turn.shown if "form" in shown]


def two_deep(*bikes, shop="Which day?", front="Which day?"):
    return {
        "front": [calls("ask_shop", question="A bike"), says(front)],
        "shop": [calls("ask_bikes", question="A bike"), says(shop)],
        "bikes": list(bikes),
    }


def adding_to_the_answer(model, monkeypatch, agent, **fields):
    """Sets fields of the agent's replies that only the stand-in sets."""
    for_agent = model.for_agent

    def adding(definition, *rest):
        own = for_agent(definition, *rest)

        class Adding:
            def __getattr__(self, name):
                return getattr(own, name)

            async def reply(self, request, on_text):
                return replace(await own.reply(request, on_text), **fields)

        return Adding() if definition.id == agent else own

    monkeypatch.setattr(model, "for_agent", adding)


async def test_a_model_two_levels_down_shows_a_form_with_the_values_that_fit(talk):
    with FakeModel(two_deep(SHOWS, says("Which day?"))) as model:
        chat = await talk(model)
        turn = await chat.ask(in_the_chat("A bike for my child"))

    assert (turn.status, turn.task_success, turn.answer) == ("completed", True, "Which day?")
    [stored] = await chat.desk.threads.read_turns(chat.person, chat.thread)
    [shown] = open_forms(stored, chat.workspace)
    assert (shown.form.title, shown.values) == ("Hire a bike", {"size": "small"})
    assert shown.form.tool is chat.workspace.tools["hire"]
    assert not steps_of(turn, "tool", "hire")


async def test_a_terminal_and_a_receipt_say_that_there_was_a_form(talk):
    with FakeModel(bikes=[SHOWS, says("Which day?")]) as model:
        turn = await (await talk(model, "bikes")).ask(in_the_chat("A bike"))

    console = Console(record=True)
    console.print(turn_tree(turn, Reader()))

    assert "Which day?\nForm: Hire a bike\n  Size = small" in console.export_text()
    assert "Formulario: Hire a bike" in turn_html(turn, Reader("es"))


async def test_show_form_is_offered_only_for_writes_with_arguments_and_where_it_can_be_shown(talk):
    script = {name: lines * 2 for name, lines in two_deep(says("Which day?")).items()}
    with FakeModel(script) as model:
        chat = await talk(model)
        await chat.ask(in_the_chat("A bike"))
        await chat.ask("A bike")

    offered = [(r.agent, tool) for r in model.requests for tool in r.tools if tool.name == "show_form"]
    assert [(agent, tool.parameters["properties"]["tool"]["enum"]) for agent, tool in offered] == [
        ("bikes", ["hire", "repair"])
    ]


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (calls("show_form", tool="price"), "invalid_tool"),
        (calls("show_form", tool=["hire"]), "invalid_tool"),
        (calls("show_form", tool="hire", values="size: small"), "invalid_values"),
    ],
)
async def test_a_wrong_request_for_a_form_is_an_error_for_the_model(talk, call, code):
    with FakeModel(bikes=[call, says("Which day?")]) as model:
        turn = await (await talk(model, "bikes")).ask(in_the_chat("A bike"))

    assert (steps_of(turn, "tool")[0].error.code, forms_of(turn)) == (code, [])


async def test_a_reply_asks_for_a_form_and_a_real_model_in_any_client(talk, monkeypatch):
    with FakeModel(two_deep(says("Which size?"))) as model:
        asked = FormRequest("price", {"size": "large"})
        adding_to_the_answer(model, monkeypatch, "bikes", form=asked, needs_real_model=True)
        adding_to_the_answer(model, monkeypatch, "front", form=FormRequest("hire"), needs_real_model=True)
        turn = await (await talk(model)).ask("How much?")

    assert forms_of(turn) == [("price", {"size": "large"})]  # The front desk does not have `hire`.
    assert sum("connect_model" in shown for shown in json.loads(json.dumps(turn.to_json()))["shown"]) == 1


@pytest.mark.parametrize("strict", ["bikes", "shop", "front"])
async def test_no_form_comes_from_under_a_blocked_answer(talk, strict):
    answers = {name: "Heron" if name == strict else "Which day?" for name in TEAM}
    with FakeModel(two_deep(SHOWS, says(answers.pop("bikes")), **answers)) as model:
        chat = await talk(model, **{strict: {"guardrails": [NO_HERON]}})
        turn = await chat.ask(in_the_chat("A bike"))

    assert turn.shown == []


async def test_values_are_masked_as_a_cards_are(talk, monkeypatch):
    guardrails = [NO_HERON | {"action": "mask"}]
    on_input = [{"kind": "personal_data", "at": "tool_input", "action": "mask"}]
    asked = FormRequest("hire", {"note": "Heron pays with 4111 1111 1111 1111"})
    with FakeModel(two_deep(says("Which day?"))) as model:
        adding_to_the_answer(model, monkeypatch, "bikes", form=asked)
        chat = await talk(model, front={"guardrails": guardrails}, bikes={"guardrails": on_input})
        [(_, values)] = forms_of(await chat.ask("A bike"))

    assert "pays with" in values["note"]
    assert "Heron" not in values["note"]
    assert "4111 1111" not in values["note"]


@pytest.mark.parametrize(
    ("arguments", "kept"),
    [
        ({"part": "chain"}, {"part": "chain"}),
        ({"part": "chain", "day": "Monday"}, {"part": "chain"}),
        ({"part": "chain", "day": "2031-05-04"}, {"part": "chain"}),
    ],
)
async def test_a_write_that_failed_on_its_arguments_leaves_a_form(talk, arguments, kept):
    with FakeModel(bikes=[calls("repair", **arguments), says("Which day?")] * 2) as model:
        chat = await talk(model, "bikes")
        turn, in_a_terminal = await chat.ask(in_the_chat("Mend it")), await chat.ask("Mend it")

    assert (forms_of(turn), forms_of(in_a_terminal)) == ([("repair", kept)], [])


MONDAY = calls("repair", part="chain", day="2031-05-05")


@pytest.mark.parametrize(
    ("lines", "forms"),
    [
        ([calls("repair", part="chain"), MONDAY], []),
        ([calls("show_form", tool="repair"), MONDAY], []),
        ([MONDAY + calls("show_form", tool="repair")], []),
        ([MONDAY + calls("repair", part="bell")], [("repair", {"part": "bell"})]),
        ([MONDAY, calls("show_form", tool="repair")], [("repair", {})]),
        ([calls("repair"), calls("repair", part="bell")], [("repair", {"part": "bell"})]),
        ([SHOWS + calls("show_form", tool="repair")], [("hire", {"size": "small"}), ("repair", {})]),
    ],
)
async def test_a_form_stands_unless_its_tool_is_then_called(talk, lines, forms):
    with FakeModel(bikes=[*lines, says("There.")]) as model:
        turn = await (await talk(model, "bikes")).ask(in_the_chat("Mend it"))

    assert forms_of(turn) == forms


async def test_a_form_waits_for_the_turns_card_and_can_still_be_asked_for_after_it(talk):
    hires = calls("hire", size="small", day="2031-05-05")
    lines = [calls("repair", part="bell") + hires, SHOWS, says("And the other?")]
    with FakeModel(bikes=lines) as model:
        chat = await talk(model, "bikes")
        waiting = await chat.ask(in_the_chat("Two bikes, and mend my bell"))
        assert open_forms(waiting, chat.workspace) == []
        turn = await chat.decide(waiting)

    assert [each.form.tool.name for each in open_forms(turn, chat.workspace)] == ["repair", "hire"]


async def test_a_form_outlives_a_tool_that_is_not_the_authors(talk):
    with FakeModel(bikes=[SHOWS, says("Which day?")]) as model:
        chat = await talk(model, "bikes")
        turn = await chat.ask(in_the_chat("A bike"))

    [shown] = open_forms(turn, replace(chat.workspace, tools={}))

    assert shown.form.submit({"size": ["huge"], "day": ["2031-05-05"]}, "en").errors.keys() == {"size"}


async def test_an_mcp_tool_has_a_form(desk, tmp_path):
    agents = {"clerk": {"mcp": [{"server": "shop", "tools": ["echo"]}]}}
    folder = write_workspace(tmp_path / "shop", agents, mcp={"shop": moody()})
    with FakeModel(clerk=[calls("echo", text=3), says("Which words?")]) as model:
        chat = await converse(desk, folder, model)
        [shown] = open_forms(await chat.ask(in_the_chat("Echo")), chat.workspace)

    sent = shown.form.submit({"text": ["Hello"]}, "en")
    assert (shown.values, shown.form.message(sent.values, "en")) == ({}, "Echo\nText: Hello")


async def test_a_form_that_would_show_a_secret_is_not_offered(desk, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-loopback-0123456789")
    tools = TOOLS.replace('note: str = ""', 'key: str = "sk-loopback-0123456789"')
    with FakeModel(bikes=[SHOWS, says("Which day?")]) as model:
        chat = await converse(desk, write_workspace(tmp_path / "w", {"bikes": TEAM["bikes"]}, tools), model)
        turn = await chat.ask(in_the_chat("A bike"))

    assert (turn.shown, steps_of(turn, "tool")[0].error.code) == ([], "no_form")


@pytest.mark.parametrize(("tool", "kept"), [("hire", {"size": "small"}), ("repair", {})])
async def test_a_failed_call_shows_only_arguments_that_the_person_may_see(desk, tmp_path, tool, kept):
    call = calls("hire", size="small") if tool == "hire" else calls("repair", part="INTERNAL")
    folder = write_workspace(tmp_path / "w", {"bikes": TEAM["bikes"]}, TOOLS, sees={"user": "steps"})

    with FakeModel(bikes=[call, says("Which day?")]) as model:
        turn = await (await converse(desk, folder, model)).ask(in_the_chat("A bike"))

    assert forms_of(turn) == [(tool, kept)]
