"""One agent or a team? The same scenarios, measured both ways."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from chat_app.desk.config import Config
from chat_app.scenarios.options import Options
from chat_app.scenarios.results import Report, Result, Tally
from chat_app.scenarios.scenario import Expectation, Scenario
from chat_app.scenarios.suite import run_suite
from chat_app.workspace.definitions import Agent
from chat_app.workspace.tools.names import ASK_PREFIX
from chat_app.workspace.workspace import Workspace

# These describe how a team goes about its work, not whether the answer is right.
_ABOUT_THE_TEAM = frozenset(
    {"consults", "never_consults", "told", "never_told", "counts", "in_parallel", "guardrails"}
    | {"never_guardrails", "offers", "max_model_calls", "max_cost_usd", "max_seconds"}
)


@dataclass(frozen=True)
class Comparison:
    team: Report
    single: Report
    left_out: list[str]
    """Scenarios that were skipped because their script is written for particular agents."""
    given_up: list[str]
    """What merging the team into one agent would lose."""

    @property
    def ratio(self) -> float | None:
        """The team's cost over one agent's, or its tokens over one agent's where a model is unpriced."""
        costs = [side.totals.cost_usd for side in (self.team, self.single)]
        team, single = costs if all(costs) else (tokens(self.team), tokens(self.single))
        return float(team) / float(single) if team and single else None

    @property
    def choice(self) -> Literal["one", "several"] | None:
        """Correct answers come first, then cost. None if the run shows nothing either way."""
        team, single = self.team.count("passed"), self.single.count("passed")
        if not (team or single) or self.team.count("skipped") or self.single.count("skipped"):
            return None
        pays = team > single or (team == single and (self.ratio or 1) < 1)
        return "several" if pays else "one"

    @property
    def verdict(self) -> str:
        team, single = self.team.count("passed"), self.single.count("passed")
        if self.choice is None:
            stopped = (each.stopped for side in (self.team, self.single) for each in side.results)
            reason = next(filter(None, stopped), "Neither passed a scenario: `frontdesk test` will say why.")
            return f"No verdict. {reason}"
        answers = f"{team} correct against one agent's {single}" if team != single else "as many correct"
        measure = "cost" if self.team.totals.cost_usd and self.single.totals.cost_usd else "tokens"
        price = f", at {self.ratio:.2f} times the {measure}" if self.ratio else ""
        return f"The team {'pays' if self.choice == 'several' else 'does not pay'} here: {answers}{price}."


async def compare(
    workspace: Workspace,
    scenarios: Sequence[Scenario],
    options: Options,
    config: Config,
    on_result: Callable[[Result], None] | None = None,
) -> Comparison:
    fair = comparable(scenarios)
    half = replace(options, max_cost=options.max_cost and options.max_cost / 2)
    team = await run_suite(workspace, fair, half, config, on_result)
    alone = [replace(scenario, agent=None) for scenario in fair]
    single = await run_suite(merged(workspace), alone, half, config, on_result)
    ran = {scenario.id for scenario in fair}
    left_out = [scenario.id for scenario in scenarios if scenario.id not in ran]
    return Comparison(team, single, left_out, list(_given_up(workspace)))


def comparable(scenarios: Sequence[Scenario]) -> list[Scenario]:
    """Scripted scenarios are left out, unless there are no others: then they run without their scripts."""
    chosen = [scenario for scenario in scenarios if not scenario.script] or scenarios
    return [
        replace(
            each,
            script={},
            turns=[replace(move, expect=_without_team_checks(move.expect)) for move in each.turns],
            expect=_without_team_checks(each.expect),
        )
        for each in chosen
    ]


def merged(workspace: Workspace) -> Workspace:
    """A single agent with all of the team's abilities, but not the specialists' guardrails and audiences.

    It still consults those that run elsewhere, whose abilities are not ours to merge.
    """
    entry, *specialists = team = _team(workspace)
    remote = {id: agent for id, agent in workspace.agents.items() if agent.remote and not agent.archived}

    def gathered(field: str) -> list[Any]:
        items = [item for agent in team for item in getattr(agent, field)]
        return [item for place, item in enumerate(items) if item not in items[:place]]

    briefs = [f"## {agent.name}\n{agent.description}\n{agent.instructions}".strip() for agent in specialists]
    alone = f"You have no {'other ' if remote else ''}specialists to consult. Their work, below, is yours."
    access = {agent.files for agent in team}
    decisions = sum(agent.limits.decisions for agent in team)
    changes = {field: gathered(field) for field in ("tools", "knowledge", "skills", "examples")} | {
        "instructions": "\n\n".join([entry.instructions, alone, *briefs]).strip(),
        "collaborators": list(
            {link.agent: link for link in gathered("collaborators") if link.agent in remote}.values()
        ),
        "mcp": list({use.server: use for use in reversed(gathered("mcp"))}.values()),
        "memory": any(agent.memory for agent in team),
        "files": "write" if "write" in access else "read" if "read" in access else None,
        "limits": entry.limits.model_copy(update={"decisions": decisions}),
    }
    return replace(workspace, agents=remote | {entry.id: entry.model_copy(update=changes)})


def tokens(tally: Tally) -> int:
    totals = tally.totals
    return totals.input_tokens + totals.output_tokens


def _team(workspace: Workspace) -> list[Agent]:
    """The entry agent first, then the specialists that run here."""
    entry = workspace.settings.entry
    working = (agent for agent in workspace.agents.values() if not (agent.archived or agent.remote))
    return [workspace.agents[entry], *(agent for agent in working if agent.id != entry)]


def _given_up(workspace: Workspace) -> Iterator[str]:
    entry, *specialists = _team(workspace)
    for agent in specialists:
        if agent.audience:
            yield f"The audience of {agent.id} ({', '.join(agent.audience)}): everyone would get in."
        if own := [spec.kind for spec in agent.guardrails if spec not in entry.guardrails]:
            yield f"The guardrails of {agent.id} ({', '.join(own)}): they would cover every answer or none."
        if agent.model and agent.model != (entry.model or workspace.settings.model):
            yield f"The model of {agent.id} ({agent.model})."
        if writes := [
            name for name in agent.tools if workspace.tools[name].writes and name not in entry.tools
        ]:
            yield f"Keeping {', '.join(writes)} to {agent.id}: it would be on offer for every question."
    yield "Separate contexts: one agent reads the whole conversation and every result."


def _without_team_checks(expect: Sequence[Expectation]) -> list[Expectation]:
    kept = (_for_any_agent(each) for each in expect if each.key not in _ABOUT_THE_TEAM)
    return [expectation for expectation in kept if expectation]


def _for_any_agent(expectation: Expectation) -> Expectation | None:
    if expectation.key == "calls":
        patterns = [
            replace(each, by=None) for each in expectation.value if not each.tool.startswith(ASK_PREFIX)
        ]
        return replace(expectation, value=patterns)
    if expectation.key == "asks_approval":
        return replace(expectation, value=replace(expectation.value, by=None))
    if expectation.key == "never_calls" and (
        expectation.value.by or expectation.value.tool.startswith(ASK_PREFIX)
    ):
        return None
    return expectation
