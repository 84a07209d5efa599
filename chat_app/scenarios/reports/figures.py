"""A run's tables and sentences, shared by the terminal and the page."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from decimal import Decimal

from chat_app.engine.steps import Totals
from chat_app.scenarios.coverage import unreached
from chat_app.scenarios.results import Report, Result, Tally
from chat_app.views.reader import Reader

_ENGLISH = Reader()


@dataclass(frozen=True)
class Sheet:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


def cost(totals: Totals, runs: int = 1) -> str:
    if totals.cost_usd is None:
        return "unpriced"
    amount = _ENGLISH.money(totals.cost_usd / Decimal(runs or 1))
    if totals.partly_simulated:
        return f"{amount} partly simulated"
    return f"{amount} {totals.cost_basis}" if totals.cost_basis in ("simulated", "estimated") else amount


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s"


def facts(result: Result, name_the_run: bool) -> str:
    parts = [result.scenario.id, cost(result.totals), duration(result.seconds)]
    parts += ["scripted"] * bool(result.scenario.script)
    parts += [result.model, f"run {result.attempt}"] * name_the_run
    return " · ".join(parts)


def summary(report: Report) -> str:
    counts = [f"{n} {outcome}" for outcome in ("failed", "passed", "skipped") if (n := report.count(outcome))]
    judging = sum((result.judge_usd for result in report.results), Decimal(0))
    judge = f", and {_ENGLISH.money(judging)} for the judge" if judging else ""
    return f"{', '.join(counts)} · {cost(report.totals)}{judge}"


def gaps(report: Report) -> list[str]:
    missed = asdict(unreached(report))
    labels = {
        "agents": "Agents not reached",
        "tools": "Tools not called",
        "guardrails": "Guardrails not fired",
    }
    found = [f"{labels[kind]}: {', '.join(names)}" for kind, names in missed.items() if names]
    return found or ["Every agent, tool and guardrail was reached."]


def sheets(report: Report) -> Iterator[Sheet]:
    models, k = report.by_model(), report.repeat
    if k > 1:
        for model, tally in models.items():
            yield _reliability(model, tally, k)
    if len(models) > 1:
        yield _side_by_side(models, k)


def _reliability(model: str, whole: Tally, k: int) -> Sheet:
    ks = sorted({2, k})
    rows = [
        [
            name,
            f"{tally.count('passed')}/{tally.runs}",
            percent(tally.pass_rate),
            *(percent(tally.pass_hat(each)) for each in ks),
            cost(tally.totals, tally.runs),
            duration(tally.median_seconds),
        ]
        for name, tally in (*whole.by_scenario().items(), ("All scenarios", whole))
    ]
    header = [
        "Scenario",
        "Passed",
        "Pass rate",
        *(f"pass^{each}" for each in ks),
        "Cost a run",
        "Median time",
    ]
    return Sheet(f"Reliability with {model}", header, rows, "pass^k is the chance that k runs all pass.")


def _side_by_side(models: dict[str, Tally], k: int) -> Sheet:
    tallies = models.values()
    each = [tally.by_scenario() for tally in tallies]
    rows = [[name, *(f"{one[name].count('passed')}/{one[name].runs}" for one in each)] for name in each[0]]
    rows.append(["Pass rate", *(percent(tally.pass_rate) for tally in tallies)])
    if k > 1:
        rows.append([f"pass^{k}", *(percent(tally.pass_hat(k)) for tally in tallies)])
    rows.append(["Tool-choice accuracy", *(percent(tally.tool_choice) for tally in tallies)])
    rows.append(["Cost a run", *(cost(tally.totals, tally.runs) for tally in tallies)])
    rows.append(["Median time", *(duration(tally.median_seconds) for tally in tallies)])
    passed_all = {
        model: totals.cost_usd
        for model, tally in models.items()
        if tally.count("passed") == len(tally.results)
        and (totals := tally.totals).cost_usd is not None
        and totals.cost_basis != "simulated"
    }
    cheapest = min(passed_all, key=lambda model: passed_all[model] or 0, default=None)
    note = f"The cheapest priced model that passed everything is {cheapest}." if cheapest else ""
    return Sheet("Models side by side", ["", *models], rows, note)
