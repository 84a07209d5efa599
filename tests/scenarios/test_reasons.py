"""A failed scenario, explained to a builder who reads no YAML, and perhaps no English."""

import ast
import re
from pathlib import Path
from typing import get_args

import pytest

from chat_app import scenarios
from chat_app.engine.steps import Status
from chat_app.scenarios.file_format import ExpectedStatus
from chat_app.scenarios.reports.machine import result_json
from chat_app.scenarios.reports.reasons import reason_for_mistake, reasons_for
from chat_app.text.catalogue import LANGUAGES, messages
from chat_app.views.reader import Reader
from chat_app.workspace.mistakes import WorkspaceError
from tests.scenarios.shop import ASKS_BILLING
from tests.scenarios.test_checks import BUSY_TURN, CASES, MESSAGE
from tests.support.model_server import MODEL
from tests.text.test_catalogue import needed_by

DEVELOPERS_WORDS = re.compile(r"[`{}]|\w_\w|\.py\b|(?<!case)\.yaml|\b(front|billing|handbook|payroll)\b")


def explained(shop, result, language="es"):
    """Each reason's rows by label. It also checks that every language can word them."""
    workspace, _ = shop.load()
    reasons = {each: reasons_for(result, workspace, Reader.of(workspace, each)) for each in LANGUAGES}
    for reason in (reason for each in reasons.values() for reason in each):
        assert not DEVELOPERS_WORDS.search(re.sub(r"«.*?»|“.*?”", "", str(reason))), str(reason)
    return [dict(reason.rows) for reason in reasons[language]]


async def test_every_kind_of_expectation_says_what_was_said_expected_and_done_and_what_to_do(shop):
    for number, (_, fails, _) in enumerate(CASES):
        shop.scenario(
            f"turns:\n  - user: {MESSAGE}\n    expect:\n      {fails}\n{BUSY_TURN}", f"{number}-case"
        )
    results = (await shop.run()).results
    assert len(results) == len(CASES)
    for result in results:
        [rows] = explained(shop, result)
        assert rows.keys() >= {"Mensaje", "Se esperaba", "Qué pasó", "Qué hacer"}, rows
        assert "I am Kim" in rows["Mensaje"] and "-case.yaml, línea 4" in rows["Qué hacer"]


@pytest.mark.parametrize(
    ("edit", "expect", "why", "fix"),
    [
        (
            ("front.yaml", "handbook, ", ""),
            "consults: handbook",
            "Handbook no es colaborador de",
            "Agregue Handbook",
        ),
        (None, "consults: payroll", "Guest no está en la audiencia de Payroll", "Amplíe la Audiencia"),
        (None, "consults: handbook", "Handbook estaba disponible", "Preguntas de ejemplo de Handbook"),
        (("billing.yaml", ", ship", ""), "calls: ship", "Ningún agente tiene «Ship»", "Marque «Ship»"),
        (
            ("billing.yaml", "find_invoice, ", ""),
            "calls: find_invoice",
            "Billing no tiene «Find invoice»",
            "de Billing",
        ),
        (None, "calls: [{tool: find_invoice, with: {number: 7}}]", "Number es 88, no 7", "Probar"),
        (("handbook.yaml", "[terms]", "[]"), "cites: hours.md", "base de conocimiento «terms»", "Márquela"),
        (
            ("front.yaml", "off: true", "off: false"),
            "hands_off: true",
            "Front desk no puede derivar",
            "marque",
        ),
    ],
)
async def test_a_reason_names_the_change_that_caused_it_and_its_fix(shop, edit, expect, why, fix):
    if edit:
        shop.edit(*edit)
    [rows] = explained(shop, await shop.play(f"turns: [{{user: Hi, expect: {{{expect}}}}}]" + ASKS_BILLING))
    assert why in rows["Por qué"] and fix in rows["Qué hacer"]


@pytest.mark.parametrize(
    ("scenario", "label", "words"),
    [
        (
            "turns: [{user: Hi}]\nscript: {front: [{fails: bad_key}]}",
            "原因",
            "Front desk的模型没有给出可用的回复",
        ),
        (
            "turns: [{user: Hi}, {decide: approve}]\nscript: {front: [{says: Hi}]}",
            "实际情况",
            "没有等待批准的请求",
        ),
        (
            "turns: [{user: Hi}, {decide: reject}]\nscript: {front: [{says: Hi}]}",
            "消息",
            "“Hi” 随后拒绝了请求",
        ),
        (
            "turns: [{user: Hi}, {operator: Yes}]\nscript: {front: [{says: Hi}]}",
            "实际情况",
            "对话仍由助手处理",
        ),
        (
            "turns: [{user: Hi}, {user: Bye}]\nscript: {front: [{says: Hi}]}",
            "实际情况",
            "Front desk需要的回复多于",
        ),
        ("turns: [{user: Hi}]\nscript: {front: [{says: Hi}, {says: Bye}]}", "实际情况", "一条回复没有用上"),
        (
            "turns: [{user: Hi, expect: {refused: true}}]\nscript: {front: [{says: Hi}]}",
            "实际情况",
            "被接受了",
        ),
        (
            "turns: [{user: Hi, expect: {form: refund}}]\nscript: {front: [{says: Hi}]}",
            "预期",
            "“Refund”的表单",
        ),
        ("agent: payroll\nturns: [{user: Hi}]", "实际情况", "被拒绝了："),
    ],
)
async def test_failures_that_are_no_expectations_are_worded_too(shop, scenario, label, words):
    workspace, result = shop.load()[0], await shop.play(scenario)
    [reason] = reasons_for(result, workspace, Reader.of(workspace, "zh"))
    assert words in dict(reason.rows)[label]


async def test_checks_that_fail_for_one_cause_are_told_once_with_its_fix_alone(shop):
    shop.edit("front.yaml", "off: true", "off: false")
    result = await shop.play(
        "turns: [{user: Hi, expect: {status: handed_off, hands_off: true}}]" + ASKS_BILLING
    )
    [rows] = explained(shop, result)
    assert rows["Se esperaba"] == "Una derivación a una persona."
    assert rows["Qué hacer"].startswith("En Front desk, marque") and "Probar" not in rows["Qué hacer"]


async def test_a_form_is_expected_by_its_tool_and_values(shop):
    asks = "{tool: show_form, with: {tool: refund, values: '{\"number\": 88}'}}"
    script = "\nagent: billing\nscript: {billing: [{calls: [" + asks + "]}, {says: Sure}]}"
    wanted = (
        "refund",
        "{tool: refund, with: {number: 88}}",
        "{tool: refund, with: {number: 7}}",
        "wire",
        "[]",
    )
    for number, form in enumerate(wanted):
        shop.scenario(f"turns: [{{user: Refund me, expect: {{form: {form}}}}}]{script}", f"{number}-case")
    results = (await shop.run()).results
    assert [result.outcome for result in results] == ["passed"] * 2 + ["failed"] * 3
    assert "number is 88, not 7" in results[2].explanation()
    assert explained(shop, results[4])[0]["Qué pasó"] == "Se mostró un formulario para «Refund» (Number: 88)."


async def test_a_stale_or_missing_recording_says_what_changed(shop, server):
    shop.scenario("turns: [{user: Is invoice 88 paid}]")
    [missing] = explained(shop, await shop.play(source="replay"))
    assert missing["Qué pasó"] == "La grabación falta o no se puede leer."
    await shop.play(source="record", models=(MODEL,))
    shop.edit("front.yaml", "briefly", "at length")
    [stale] = explained(shop, await shop.play(source="replay"))
    assert stale["Qué pasó"] == "Las instrucciones de Front desk cambiaron desde la grabación."
    assert "vuelva a grabar" in stale["Qué hacer"]


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        ("turns: [{user: Hi, expect: {consults: gone}}]", "Necesita el agente «gone»"),
        ("turns: [{user: Hi, expect: {calls: gone}}]", "Necesita la herramienta «gone»"),
        ("turns: [{user: Hi, expect: {cites: gone.md}}]", "Necesita el documento «gone.md»"),
        ("{as: gone, turns: [{user: Hi}]}", "Habla como «gone»"),
        ("turns: [{user: Hi, expect: {sayz: a}}]", "usa «sayz»"),
        ("turns: [{user: Hi, expect: {matches: '('}}]", "tiene un error"),
        ("turns: [{user: Hi", "Su archivo"),
    ],
)
def test_a_broken_scenario_file_is_named_with_what_it_lacks(shop, scenario, words):
    shop.scenario(scenario)
    with pytest.raises(WorkspaceError) as raised:
        shop.load()
    reason = reason_for_mistake(raised.value.mistakes[0], Reader("es"))
    rows = dict(reason.rows)
    assert rows["Escenario"].startswith("scenarios/case.yaml, línea") and words in rows["Qué pasó"]
    assert reason.details == str(raised.value.mistakes[0])


async def test_the_json_report_keeps_its_english_fields(shop):
    result = await shop.play("turns: [{user: Hi, expect: {consults: handbook}}]" + ASKS_BILLING)
    [failure] = result_json(result)["failures"]
    assert failure == {
        "key": "consults",
        "line": 1,
        "expected": "a consultation of handbook",
        "actual": "consulted billing",
        "step_id": result.turns[0].steps[0].id,
        "cause": '"handbook" was on offer. It is chosen by its `description`, `examples` and `when`.',
    }


def test_every_phrase_names_a_message_and_gives_it_and_its_fix_their_values():
    known, faults = messages("failure"), []
    trees = (ast.parse(file.read_text("utf-8")) for file in Path(scenarios.__file__).parent.rglob("*.py"))
    nodes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    phrases = [call for call in nodes if getattr(call.func, "id", "") == "phrase"]
    for call in (call for call in phrases if isinstance(call.args[1], ast.Constant)):
        name, given = call.args[1].value, {keyword.arg for keyword in call.keywords}
        for each in (name, f"{name}_fix") if f"{name}_fix" in known else (name,):
            if each not in known or needed_by(f"failure.{each}") - given:
                faults.append(each)
    assert len(phrases) > 50 and faults == []
    statuses = [f"status_{each}" for each in get_args(ExpectedStatus)] + [
        f"ended_{each}" for each in get_args(Status)
    ]
    assert set(statuses) <= set(known)
