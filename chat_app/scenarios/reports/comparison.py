"""A team beside one agent."""

from collections.abc import Callable, Iterator
from typing import Any

from chat_app.scenarios.comparison import Comparison, tokens
from chat_app.scenarios.reports.figures import Sheet, cost, duration
from chat_app.scenarios.reports.machine import tally_json
from chat_app.scenarios.results import Tally

_MEASURES: dict[str, Callable[[Tally], str]] = {
    "Correct answers": lambda side: f"{side.count('passed')}/{side.runs}",
    "Tokens": lambda side: f"{tokens(side):,}",
    "Cost": lambda side: cost(side.totals),
    "Time": lambda side: duration(side.seconds),
    "Peak context": lambda side: f"{side.peak_context:,}",
    "Model calls": lambda side: str(side.totals.model_calls),
}


def comparison_sheet(comparison: Comparison) -> Sheet:
    sides = (comparison.team, comparison.single)
    rows = [[name, *map(measure, sides)] for name, measure in _MEASURES.items()]
    return Sheet("One agent or a team", ["", "Team", "One agent"], rows, "\n".join(_remarks(comparison)))


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    sides = {"team": comparison.team, "single": comparison.single}
    return {
        "format": 1,
        **{name: tally_json(side, side.repeat) | {"wrong": _wrong(side)} for name, side in sides.items()},
        "ratio": comparison.ratio,
        "choice": comparison.choice,
        "verdict": comparison.verdict,
        "given_up": comparison.given_up,
        "left_out": comparison.left_out,
    }


def _remarks(comparison: Comparison) -> Iterator[str]:
    yield comparison.verdict
    if comparison.team.totals.cost_basis == "simulated":
        yield "This is simulated: the offline stand-in's answers say little of a model's. Add --model."
    for name, side in (("The team", comparison.team), ("One agent", comparison.single)):
        if wrong := _wrong(side):
            yield f"{name} got wrong: {', '.join(wrong)}."
    if comparison.left_out:
        yield f"Left out, since a script speaks for the team's agents: {', '.join(comparison.left_out)}."
    if comparison.given_up:
        yield "\nMerging would give up:"
        yield from (f"  - {loss}" for loss in comparison.given_up)


def _wrong(side: Tally) -> list[str]:
    return [name for name, tally in side.by_scenario().items() if tally.count("failed")]
