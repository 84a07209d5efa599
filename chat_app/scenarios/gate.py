"""The scenarios as a gate for publishing. What they cost is the publisher's spending."""

import asyncio
from collections.abc import Sequence

from chat_app.desk.desk import Desk
from chat_app.scenarios.deleted_agents import load_for_publishing
from chat_app.scenarios.max_cost import RunBudget
from chat_app.scenarios.options import Options
from chat_app.scenarios.results import Report, Result
from chat_app.scenarios.scenario import Scenario
from chat_app.scenarios.suite import run_suite
from chat_app.views.reader import Reader
from chat_app.workspace.definitions import Person
from chat_app.workspace.mistakes import WorkspaceError
from chat_app.workspace.workspace import Workspace


async def try_out(desk: Desk, builder: Person, candidate: Workspace, reader: Reader) -> Report:
    """Runs the scenarios on the candidate. A mistake in a scenario raises WorkspaceError."""
    scenarios = await asyncio.to_thread(load_for_publishing, candidate)
    return await run(desk, builder, candidate, scenarios, reader)


async def baseline(
    desk: Desk, builder: Person, production: Workspace, tried: Report, reader: Reader
) -> Report:
    """The same scenarios on production. If production cannot run them, publishing is still allowed."""
    scenarios = [result.scenario for result in tried.results]
    try:
        return await run(desk, builder, production, scenarios, reader)
    except WorkspaceError:
        why = reader.t("studio.not_in_production")
        return Report([Result(scenario, stopped=why) for scenario in scenarios], production)


def failures(report: Report) -> list[str]:
    """An explanation for each scenario that did not pass."""
    return [
        f"{result.scenario.title}\n{result.stopped or result.explanation()}"
        for result in report.results
        if result.outcome != "passed"
    ]


def skipped_rubrics(report: Report) -> int:
    """The number of rubrics left unchecked, because publishing has no judge model."""
    moves = (move for result in report.results for move in result.scenario.turns)
    return sum(each.key == "rubric" for move in moves for each in move.expect)


async def run(
    desk: Desk, builder: Person, team: Workspace, scenarios: Sequence[Scenario], reader: Reader
) -> Report:
    """Within the builder's spending caps."""
    caps = desk.releases.scenario_caps(builder, team.id, reader.language)
    run_budget = RunBudget(caps, counts_simulated=False)
    if not scenarios:
        return Report([], team)
    return await run_suite(team, scenarios, Options(), desk.config, run_budget=run_budget)
