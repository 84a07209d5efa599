import json
import threading

import pytest

from chat_app.desk.config import Config
from chat_app.engine.steps import walk
from chat_app.scenarios.options import Options
from chat_app.scenarios.play import Play
from chat_app.scenarios.scratch import scratch_desk
from tests.scenarios.shop import ASKS_BILLING
from tests.support.model_server import MODEL, Answer, calls, refuses

PAID = "turns: [{user: Is invoice 88 paid, expect: {consults: billing, says: 6000, max_cost_usd: 0.1}}]"
RECORDING = "scenarios/recordings/case.json"


async def record(shop, text=PAID, **options):
    result = await shop.play(text, source="record", models=(MODEL,), **options)
    assert result.outcome == "passed", result.explanation()
    return result


async def test_a_replay_gives_the_same_turn_with_no_provider_and_says_so(shop, server, monkeypatch):
    live = await record(shop)
    asked = len(server.requests)
    monkeypatch.delenv("OPENAI_API_KEY")
    replayed = await shop.play(source="replay")
    assert replayed.outcome == "passed", replayed.explanation()
    assert len(server.requests) == asked
    assert replayed.turns[0].answer == live.turns[0].answer
    assert (live.totals.cost_basis, replayed.totals.cost_basis) == ("computed", "simulated")
    assert replayed.totals.cost_usd == live.totals.cost_usd
    assert {s.source for s in walk(replayed.turns[0].steps) if s.kind == "model"} == {"recorded"}


async def test_a_recording_is_readable_and_holds_no_key_or_address(shop, server):
    await record(shop)
    text = (shop.folder / RECORDING).read_text(encoding="utf-8")
    assert json.loads(text)["format"] == 2
    assert '        "Answer briefly."\n' in text
    assert not any(value in text for value in server.env.values())


async def test_a_recording_plays_on_the_day_that_it_was_made(shop, server):
    await record(shop, "now: 2020-01-06\n" + PAID)
    assert (await shop.play(PAID, source="replay")).outcome == "passed"


@pytest.mark.parametrize(
    ("file", "old", "new", "shown"),
    [
        (
            "front.yaml",
            "Answer briefly.",
            "Answer at length.",
            "-Answer briefly.\n          +Answer at length.",
        ),
        (
            "tools.py",
            "parcels: int",
            "parcels: float",
            'tools of "billing" have changed since the recording (ship)',
        ),
        ("front.yaml", "handbook, ", "", "(ask_handbook)"),
        ("data/invoices.json", "6000", "7000", '"cents": 7000'),
        ("scenarios/case.yaml", "Is invoice", "Was invoice", "Was invoice 88"),
        (RECORDING, '"format": 2', '"format": 3', "a newer Frontdesk"),
        ("workspace.yaml", "name: Guest", "name: Gil", "+Asked by Gil (user)"),
        ("scenarios/case.yaml", "turns:", "now: 2020-01-06\nturns:", "`now` is 2020-01-06"),
        (RECORDING, '"calls": [', "<<<<<<<", "is damaged"),
    ],
)
async def test_replay_fails_and_shows_what_changed(shop, server, file, old, new, shown):
    await record(shop)
    shop.edit(file, old, new)
    explanation = (await shop.play(source="replay")).explanation()
    assert shown in explanation
    assert "--record" in explanation


async def test_replay_without_a_recording_fails(shop):
    assert "no recording" in (await shop.play(PAID, source="replay")).explanation()


async def test_a_wholly_scripted_scenario_replays_without_one(shop):
    assert (
        await shop.play(PAID.replace(", max_cost_usd: 0.1", "") + ASKS_BILLING, source="replay")
    ).outcome == "passed"


async def test_the_file_is_the_same_whichever_specialist_finishes_first(shop, server):
    async def recorded_with_last(slow):
        other_is_done = threading.Event()

        def reply(request):
            if "ask_billing" not in request.tools:
                if slow in request.question:
                    other_is_done.wait(60)
                other_is_done.set()
                return f"About {request.question}."
            asks = [("ask_billing", {"question": "88"}), ("ask_billing", {"question": "89"})]
            return (
                "Both."
                if request.tool_results
                else Answer(calls=[*asks, ("ask_handbook", {"question": "hours"})])
            )

        server.script(reply)
        await record(shop, "now: 2026-01-05\nturns: [{user: Three things}]")
        return (shop.folder / RECORDING).read_bytes()

    assert await recorded_with_last("88") == await recorded_with_last("89")
    consultations = [s for s in (await shop.play(source="replay")).turns[0].steps if s.kind == "agent"]
    assert [step.output for step in consultations] == ["About 88.", "About 89.", "About hours."]


async def test_a_field_that_varies_takes_its_new_value_in_the_recorded_lines(shop, server):
    server.script(calls("receipt"), lambda request: f"It is {request.tool_results[0]['data']['reference']}.")
    text = "agent: billing\nturns: [{user: A receipt}]\n"
    await record(shop, text)
    assert "`varies`" in (await shop.play(source="replay")).explanation()
    [turn] = (await shop.play(text + "varies: reference", source="replay")).turns
    assert turn.answer == f"It is {turn.steps[1].output['reference']}."


async def test_a_failed_run_leaves_the_good_recording_alone(shop, server):
    await record(shop)
    good = (shop.folder / RECORDING).read_bytes()
    server.script(refuses(401))
    result = await shop.play(source="record", models=(MODEL,))
    assert "Not recorded" in result.notes[0]
    assert (shop.folder / RECORDING).read_bytes() == good


async def test_the_recording_takes_over_when_the_provider_fails(shop, server):
    await record(shop)
    server.script(calls("ask_billing", question="Tell me about 88"), Answer("Half an answer", cut_after=2))
    workspace, [scenario] = shop.load()
    async with scratch_desk(workspace, Config(model=MODEL)) as desk:
        result = await Play(desk, workspace, scenario, Options("live_then_replay")).run()
    assert result.outcome == "passed", result.explanation()
    sources = [step.source for step in walk(result.turns[0].steps) if step.kind == "model"]
    assert sources == [None, "recorded", "recorded", "recorded"]


RUBRIC = "turns: [{user: Hello, expect: {rubric: It is polite.}}]"


async def test_a_rubric_without_a_judge_is_skipped_aloud(shop):
    result = await shop.play(RUBRIC)
    assert result.outcome == "passed"
    assert "there is no judge" in result.notes[0]


@pytest.mark.parametrize(
    ("verdict", "outcome"),
    [
        ("It greets.\nPASS", "passed"),
        ("It would PASS, but is curt.\nFAIL", "failed"),
        ("Hard to say.", "failed"),
    ],
)
async def test_a_judges_verdict_is_labelled_as_a_models(shop, server, verdict, outcome):
    server.script(verdict)
    result = await shop.play(RUBRIC, judge=MODEL)
    assert result.outcome == outcome
    assert f"model-judged by {MODEL}" in result.explanation() + "".join(result.notes)
    assert "It is polite." in server.requests[0]
    assert result.judge_usd > 0


async def test_a_verdict_is_replayed_until_its_rubric_changes(shop, server):
    server.script("Good day.", "Polite.\nPASS")
    await record(shop, RUBRIC, judge=MODEL)
    assert "recorded: Polite. PASS" in (await shop.play(source="replay")).notes[0]
    assert (await shop.play(RUBRIC.replace("polite", "rude"), source="replay")).outcome == "failed"
