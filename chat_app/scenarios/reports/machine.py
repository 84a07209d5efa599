"""A run as JSON lines, and as JUnit XML."""

import re
from collections.abc import Callable
from dataclasses import asdict
from typing import Any
from xml.etree import ElementTree

from chat_app.models.money import plain
from chat_app.scenarios.coverage import unreached
from chat_app.scenarios.results import Report, Result, Tally

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def result_json(result: Result) -> dict[str, Any]:
    return {
        "format": 1,
        "kind": "result",
        "scenario": result.scenario.id,
        "title": result.scenario.title,
        "file": str(result.scenario.file),
        "model": result.model,
        "attempt": result.attempt,
        "outcome": result.outcome,
        "passed": result.outcome == "passed",
        "failures": [departure.to_json() for departure in result.departures],
        "notes": [*result.notes, *filter(None, [result.stopped])],
        "totals": result.totals.to_json(),
        "judge_usd": plain(result.judge_usd),
        "seconds": round(result.seconds, 4),
        "turns": [turn.to_json() for turn in result.turns],
    }


def tally_json(tally: Tally, repeat: int) -> dict[str, Any]:
    return {
        **{outcome: tally.count(outcome) for outcome in ("passed", "failed", "skipped")},
        "pass_rate": tally.pass_rate,
        "pass^k": {str(k): tally.pass_hat(k) for k in range(1, repeat + 1)},
        "tool_choice_accuracy": tally.tool_choice,
        "totals": tally.totals.to_json(),
        "peak_context": tally.peak_context,
        "seconds": round(tally.seconds, 4),
        "median_seconds": round(tally.median_seconds, 4),
    }


def summary_json(
    report: Report, figures: Callable[[Tally, int], dict[str, Any]] = tally_json
) -> dict[str, Any]:
    k = report.repeat
    models = {
        model: figures(tally, k)
        | {"scenarios": {name: figures(one, k) for name, one in tally.by_scenario().items()}}
        for model, tally in report.by_model().items()
    }
    head = {"format": 1, "kind": "summary", "workspace": report.workspace.id}
    return head | figures(report, k) | {"models": models, "unreached": asdict(unreached(report))}


def junit(report: Report) -> bytes:
    root = ElementTree.Element("testsuites", _counts(report))
    models = report.by_model()
    for model, tally in models.items():
        name = report.workspace.id + (f" ({model})" if len(models) > 1 else "")
        suite = ElementTree.SubElement(root, "testsuite", _counts(tally), name=_clean(name))
        for result in tally.results:
            _case(suite, result, name, f" (run {result.attempt})" if report.repeat > 1 else "")
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _case(suite: ElementTree.Element, result: Result, group: str, run: str) -> None:
    scenario = result.scenario
    facts = {"name": scenario.title + run, "classname": f"{group}.{scenario.id}", "file": str(scenario.file)}
    attributes = {key: _clean(value) for key, value in facts.items()}
    case = ElementTree.SubElement(suite, "testcase", attributes, time=f"{result.seconds:.3f}")
    if result.stopped:
        ElementTree.SubElement(case, "skipped", message=_clean(result.stopped))
    elif result.departures:
        first = result.departures[0]
        failure = ElementTree.SubElement(case, "failure", message=_clean(f"Expected {first.expected}"))
        failure.text = _clean(result.explanation())
    if result.notes:
        ElementTree.SubElement(case, "system-out").text = _clean("\n".join(result.notes))


def _counts(tally: Tally) -> dict[str, str]:
    counts = {
        "tests": len(tally.results),
        "failures": tally.count("failed"),
        "skipped": tally.count("skipped"),
    }
    return {key: str(count) for key, count in counts.items()} | {
        "errors": "0",
        "time": f"{tally.seconds:.3f}",
    }


def _clean(text: str) -> str:
    return _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", text)
