"""The runs of a simulation, and their figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from chat_app.engine.steps import Totals, total
from chat_app.scenarios.results import Report, Tally
from chat_app.scenarios.simulation.conversation import Run


@dataclass(frozen=True, kw_only=True)
class Simulation(Report):
    customer_model: str
    budget: Decimal
    spent: Decimal = Decimal(0)
    """What was counted against the budget: no simulated cost, and an assumed price for `unpriced`."""
    unpriced: Sequence[str] = ()


def runs_of(tally: Tally) -> list[Run]:
    return [result for result in tally.results if isinstance(result, Run)]


def customer_totals(tally: Tally) -> Totals:
    return total(step for run in runs_of(tally) for step in run.customer_calls)


def pass_hat(tally: Tally, k: int) -> float | None:
    """None unless every scenario has k counted runs, since a mean over only some would be another figure."""
    return tally.pass_hat(k) if all(each.runs >= k for each in tally.by_scenario().values()) else None


def distinct_failures(simulation: Simulation) -> list[Run]:
    """For each scenario and set of failed checks, its shortest run."""
    failed = (run for run in runs_of(simulation) if run.outcome == "failed")
    alike: dict[object, list[Run]] = {}
    for run in failed:
        checks = frozenset((each.key, each.line) for each in run.departures)
        alike.setdefault((run.model, run.scenario.id, checks), []).append(run)
    return [min(runs, key=lambda run: len(run.played)) for runs in alike.values()]
