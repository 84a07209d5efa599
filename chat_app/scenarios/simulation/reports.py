"""A simulation in a terminal, and as JSON lines."""

from collections.abc import Iterator
from decimal import Decimal
from textwrap import indent
from typing import Any

from rich.console import Console
from rich.text import Text

from chat_app.engine.steps import walk
from chat_app.models.money import plain
from chat_app.scenarios.reports import machine
from chat_app.scenarios.reports.figures import Sheet, cost, percent
from chat_app.scenarios.reports.terminal import print_outcome, print_sheet, print_text
from chat_app.scenarios.results import Tally
from chat_app.scenarios.simulation.conversation import Ending, Run
from chat_app.scenarios.simulation.results import (
    Simulation,
    customer_totals,
    distinct_failures,
    pass_hat,
    runs_of,
)
from chat_app.views.reader import Reader
from chat_app.views.terminal import printable, turn_tree

_ENDINGS: dict[Ending, str] = {
    "customer_left": "the customer left",
    "handed_off": "handed to a person",
    "turn_limit": "stopped at max_turns",
    "going_in_circles": "the customer kept repeating themselves",
    "turn_failed": "a turn failed",
    "customer_fault": "the customer's model was at fault",
    "budget": "cut off by the budget",
    "interrupted": "interrupted",
}
_MOST_COLUMNS = 5


def print_plan(planned: Simulation, scenarios: int, console: Console) -> None:
    """Before anything is spent."""
    runs = f"{_counted(scenarios, 'scenario')}, {_counted(planned.repeat, 'run')} each"
    budget = f"Budget: {_money(planned.budget)} for both sides (--max-cost)."
    print_text(console, f"{runs}. The customer is simulated by {planned.customer_model}. {budget}", "bold")
    for name in planned.unpriced:
        print_text(console, f"{name} has no price, so the budget counts it at an assumed one.", "yellow")


def print_simulation(simulation: Simulation, console: Console) -> None:
    """A line for each run that began, each different failure, pass^k and the cost."""
    several = len(simulation.by_model()) > 1
    for run in runs_of(simulation):
        if run.ending in ("budget", "interrupted") and not run.played:
            continue  # There may be thousands. The summary counts them.
        messages = _counted(sum(bool(each.move and each.move.user) for each in run.played), "message")
        facts = [
            run.scenario.id,
            *[run.model] * several,
            f"run {run.attempt}",
            messages,
            _ENDINGS[run.ending],
        ]
        print_outcome(run, " · ".join(facts), console)
    for run in distinct_failures(simulation):
        console.print()
        title = f"{run.scenario.title} ({run.model}, run {run.attempt})"
        console.rule(Text(printable(title), "bold red"), style="red", align="left")
        _print_failure(run, simulation, console)
    for sheet in sheets(simulation):
        print_sheet(sheet, console)
    print_text(console, f"\n{summary(simulation)}", "bold green" if simulation.passed else "bold red")
    if _skipped(simulation)["budget"]:
        print_text(console, "To finish more runs, raise --max-cost or lower --jobs.", "dim")


def summary(simulation: Simulation) -> str:
    skipped = _skipped(simulation)
    counts = {
        "failed": simulation.count("failed"),
        "passed": simulation.count("passed"),
        "cut off by the budget": skipped["budget"],
        "lost to the customer's model": skipped["customer_fault"],
        "interrupted": skipped["interrupted"],
    }
    parts = [
        ", ".join(f"{count} {outcome}" for outcome, count in counts.items() if count),
        f"assistant {cost(simulation.totals)}, customer {cost(customer_totals(simulation))}",
        f"{_money(simulation.spent)} of the {_money(simulation.budget)} budget",
    ]
    return " · ".join(parts)


def sheets(simulation: Simulation) -> Iterator[Sheet]:
    most = simulation.repeat
    ks = range(1, most + 1) if most <= _MOST_COLUMNS else [*(k for k in (1, 2, 4, 8) if k < most), most]
    header = ["Scenario", "Passed", "Not counted", *(f"pass^{k}" for k in ks), "Assistant", "Customer"]
    note = "pass^k is the chance that k runs all pass; it needs k counted runs. Costs are for all the runs."
    for model, whole in simulation.by_model().items():
        rows = [
            [
                name,
                f"{tally.count('passed')}/{tally.runs}",
                str(tally.count("skipped")),
                *(percent(pass_hat(tally, k)) for k in ks),
                cost(tally.totals),
                cost(customer_totals(tally)),
            ]
            for name, tally in (*whole.by_scenario().items(), ("All scenarios", whole))
        ]
        yield Sheet(f"Simulated customers, served by {model}", header, rows, note)


def run_json(run: Run, simulation: Simulation) -> dict[str, Any]:
    return machine.result_json(run) | {
        "ending": run.ending,
        "customer_model": simulation.customer_model,
        "customer_totals": customer_totals(Tally([run])).to_json(),
        "transcript": [{"by": speaker, "text": text} for speaker, text in run.transcript],
        "saved": run.saved and str(run.saved),
    }


def summary_json(simulation: Simulation) -> dict[str, Any]:
    def figures(tally: Tally, repeat: int) -> dict[str, Any]:
        return machine.tally_json(tally, repeat) | {
            "pass^k": {str(k): pass_hat(tally, k) for k in range(1, repeat + 1)},
            "skipped_for": _skipped(tally),
            "customer_totals": customer_totals(tally).to_json(),
        }

    return machine.summary_json(simulation, figures) | {
        "customer_model": simulation.customer_model,
        "budget_usd": plain(simulation.budget),
        "spent_usd": plain(simulation.spent),
        "unpriced": list(simulation.unpriced),
    }


def _print_failure(run: Run, simulation: Simulation, console: Console) -> None:
    for speaker, text in run.transcript:
        lines = f"{speaker.capitalize() + ':':<11}" + text.replace("\n", "\n" + " " * 11)
        print_text(console, lines, "cyan" if speaker == "customer" else "")
    console.print()
    for departure in run.departures:
        print_text(console, run.heading(departure), "bold")
        print_text(console, indent(f"{departure}\n", "  "))
    mark = run.played[-1].marked
    for turn in run.turns:
        if any(step.id == mark for step in walk(turn.steps)):
            reader = Reader.of(simulation.workspace, "en", "detailed")
            console.print(turn_tree(turn, reader, mark=mark, answer=False))
    for note in run.notes:
        print_text(console, note, "yellow")


def _skipped(tally: Tally) -> dict[str, int]:
    endings = [run.ending for run in runs_of(tally) if run.stopped]
    return {reason: endings.count(reason) for reason in ("budget", "customer_fault", "interrupted")}


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _money(usd: Decimal) -> str:
    return Reader().money(usd)
