"""Every kind, at every point and with every action that it allows, through the desk."""

import json
import logging

import pytest

from chat_app.scenarios.fake_model import FakeModel, calls, fails, says
from chat_app.workspace.definitions import spec_class
from chat_app.workspace.guardrail_kinds import KINDS
from tests.support.workspaces import steps_of

CARD = "4111 1111 1111 1111"
# The fields, a text that offends, and the part of it that must not get through.
CASES = {
    "blocked_terms": ({"terms": ["Heron"]}, "It is Heron, I think.", "Heron"),
    "personal_data": ({}, f"Charge {CARD} today.", CARD),
    "topics": ({"refused": ["Which stocks should I buy?"]}, "Buy mining stocks.", "mining"),
    "grounded_figures": ({}, "It costs $987.65 today.", "987.65"),
    "model_check": ({"rule": "It is polite."}, "You scoundrel.", "scoundrel"),
    "custom": ({"function": "no_herons"}, "It is Heron, I think.", "Heron"),
}
COMBINATIONS = [
    (kind, point, action)
    for kind in KINDS
    for point, actions in spec_class(kind).actions.items()
    for action in actions
    if action != "reply"  # It keeps the text, and has tests of its own in test_custom.py.
]


def stored(chat):
    """Every byte that the desk has written, its write-ahead log included."""
    return b"".join(path.read_bytes() for path in chat.desk.config.home.rglob("*") if path.is_file())


def shown(turn):
    return json.dumps([turn.message, turn.to_json()], ensure_ascii=False)


@pytest.mark.parametrize(
    ("kind", "at", "action"), [each for each in COMBINATIONS if each[0] != "cite_sources"]
)
async def test_each_action_does_what_it_says(converse, kind, at, action):
    fields, text, secret = CASES[kind]
    lines = {
        "input": [says("Fine.")],
        "output": [says(text), says("Fine.")],
        "tool_input": [calls("file_note", text=text), says("Fine.")],
        "tool_output": [calls("read_note"), says("Fine.")],
    }
    model = FakeModel({"front": lines[at], "front.check": [says(f"FAIL: {text}"), says("PASS")]})
    chat = await converse(model, [{"kind": kind, "at": at, "action": action, **fields}], note=text)

    turn = await chat.ask(text if at == "input" else "Hello")

    check = steps_of(turn, "guardrail")[0]
    assert (check.name, check.at, check.action) == (kind, at, action)
    assert check.output
    assert check.error is None
    assert turn.status == ("blocked" if action == "block" and at in ("input", "output") else "completed")
    assert (secret in shown(turn)) == (action == "warn")
    if at in ("input", "tool_output"):
        read = [request.messages for request in model.requests if request.purpose == "answer"]
        assert (secret in str(read)) == (action == "warn")
    if at.startswith("tool"):
        (tool,) = steps_of(turn, "tool")
        assert tool.status == ("blocked" if action == "block" else "completed")
    if action == "retry":
        assert turn.answer == "Fine."


@pytest.mark.parametrize(
    ("action", "answer"),
    [("block", "No source."), ("warn", "Dogs may come."), ("retry", "Dogs may come [1].")],
)
async def test_an_uncited_answer_meets_each_action(converse, action, answer):
    model = FakeModel(
        front=[calls("ask_back", question="Dogs?")],
        back=[calls("search_docs", query="dogs welcome"), says("Dogs may come."), says("Dogs may come [1].")],
    )
    guard = {"kind": "cite_sources", "action": action, "message": "No source."}
    turn = await (await converse(model, back=[guard], relay=True)).ask("May I bring a dog?")
    assert turn.answer == answer
    assert steps_of(turn, "guardrail")[0].action == action


async def test_a_figure_leads_to_its_step_in_this_turn_and_the_next(converse):
    with FakeModel(front=[calls("read_note"), says("共 136.00 元。"), says("Still $136.")]) as model:
        chat = await converse(model, [{"kind": "grounded_figures"}])
        turns = [await chat.ask("How much?"), await chat.ask("Sure?")]
    (tool,) = steps_of(turns[0], "tool")
    assert [steps_of(turn, "guardrail")[0].findings["figures"][0]["step"] for turn in turns] == [
        tool.id,
        tool.id,
    ]


async def test_a_cited_figure_is_traced_through_a_consultation(converse):
    guards = [{"kind": "grounded_figures"}, {"kind": "cite_sources"}]
    with FakeModel(
        front=[calls("ask_back", question="Dogs?"), says("A dog is €25 [1].")],
        back=[calls("search_docs", query="dogs welcome"), says("25 euros [1].")],
    ) as model:
        turn = await (await converse(model, guards, guards)).ask("May I bring a dog?")
    names = {step.id: step.name for step in steps_of(turn)}
    assert [names[check.findings["figures"][0]["step"]] for check in steps_of(turn, "guardrail")] == [
        "search_docs",
        "back",
    ]


async def test_being_told_of_an_invented_figure_does_not_ground_it(converse):
    with FakeModel(front=[says("It is $987."), says("It really is $987.")]) as model:
        turn = await (await converse(model, [{"kind": "grounded_figures", "action": "retry"}])).ask("Price?")
    assert turn.status == "blocked"


async def test_what_is_masked_on_input_reaches_no_model_log_or_database(converse, caplog):
    caplog.set_level(logging.DEBUG)
    guards = [
        {"kind": "model_check", "at": "input", "rule": "It is about the shop."},
        {"kind": "personal_data", "at": "input", "action": "mask"},
    ]
    with FakeModel(
        {"front.check": [says("PASS"), says("PASS")]},
        front=[calls("ask_back", question="Refund [card]?"), says("Done."), says("Yes.")],
        back=[says("Done.")],
    ) as model:
        chat = await converse(model, guards)
        turn = await chat.ask(f"Refund {CARD}, says ana@example.com")
        await chat.ask("Is it done?")

    everything = repr(model.requests) + caplog.text + stored(chat).decode(errors="ignore")
    assert turn.message == "Refund [card], says [email]"
    assert turn.message.encode() in stored(chat)
    assert CARD not in everything
    assert "ana@example.com" not in everything
    assert turn.totals.model_calls == 4
    assert steps_of(turn, "guardrail")[1].totals.cost_usd > 0


@pytest.mark.parametrize("at", ["input", "output"])
@pytest.mark.parametrize(
    "guard",
    [
        {"kind": "custom", "function": "crashes"},
        {"kind": "custom", "function": "hangs", "timeout": 0.01},
        {"kind": "model_check", "rule": "It is polite."},
    ],
)
async def test_a_check_that_fails_or_hangs_blocks_even_if_it_would_only_warn(converse, guard, at):
    model = FakeModel({"front": [says("Pelicans.")], "front.check": [fails("bad_key")]})
    turn = await (await converse(model, [guard | {"at": at, "action": "warn"}])).ask("Hello")
    assert turn.status == "blocked"
    assert steps_of(turn, "guardrail")[0].error.code == "check_failed"
    assert "Pelicans" not in shown(turn)


async def test_a_specialists_refused_answer_reaches_neither_its_caller_nor_the_database(converse):
    with FakeModel(
        front=[calls("ask_back", question="What is new?"), says("I can't say.")],
        back=[says("It is Pelican.")],
    ) as model:
        chat = await converse(model, back=[{"kind": "blocked_terms", "terms": ["pelican"]}])
        turn = await chat.ask("What is new?")
    assert turn.answer == "I can't say."
    assert "Pelican" not in model.seen_by("front") + shown(turn)
    assert b"Pelican" not in stored(chat)


async def test_words_said_beside_a_tool_call_are_guarded_too(converse):
    with FakeModel(front=[says("Looking up Heron.") + calls("read_note"), says("Nothing.")]) as model:
        turn = await (await converse(model, [{"kind": "blocked_terms", "terms": ["Heron"]}])).ask("News?")
    assert "Heron" not in shown(turn)


async def test_a_key_in_a_result_marks_a_bare_number_as_personal(converse):
    with FakeModel(front=[calls("read_note"), says("Found.")]) as model:
        guard = {"kind": "personal_data", "at": "tool_output"}
        await (await converse(model, [guard], note={"dni": 30123456, "item_id": "13812345678"})).ask("Who?")
    assert "30123456" not in model.seen_by("front")
    assert "13812345678" in model.seen_by("front")


async def test_dropping_a_false_citation_does_not_join_a_term_together(converse):
    model = FakeModel(
        front=[calls("ask_back", question="?"), says("It is Project [9] Heron.")], back=[says("Hm.")]
    )
    turn = await (await converse(model, [{"kind": "blocked_terms", "terms": ["Project Heron"]}])).ask("News?")
    assert "Project Heron" not in " ".join(shown(turn).split())


async def test_figures_may_come_from_the_instructions_and_from_an_earlier_answer(converse):
    stock = {"teas": [{"price": price} for price in range(100, 200, 7)], "room": 204}
    model = FakeModel(
        front=[
            calls("read_note"),
            says("Three teas are $100 + $107 + $128 = $335. Wrapping is $15. If it spills, call 911."),
            says("You pay $204."),
            says("You pay $335 on March 4th, 2026."),
        ]
    )
    guards = [{"kind": "grounded_figures"}]
    chat = await converse(model, guards, note=stock, instructions="Wrapping costs 15 dollars.")

    first, second = await chat.ask("How much for the teas?"), await chat.ask("So what do I pay?")

    (check,) = steps_of(first, "guardrail")
    assert [figure["how"] for figure in check.findings["figures"]][-2:] == ["sum", "instructions"]
    assert [step.action for step in steps_of(second, "guardrail")] == ["retry", "pass"]
    assert second.answer == "You pay $335 on March 4th, 2026."
