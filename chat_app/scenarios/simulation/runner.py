"""Plays simulated scenarios several times each, within one budget."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from chat_app.desk.config import Config
from chat_app.desk.desk import Desk
from chat_app.engine.spending import Claim, Grant, OverBudget
from chat_app.models.checks import OFFLINE, model_problems
from chat_app.models.endpoints import find_endpoint, model_of
from chat_app.models.money import plain
from chat_app.models.protocol import Model
from chat_app.models.providers import Providers
from chat_app.scenarios.max_cost import MaxCost, RunBudget, lacks_a_price
from chat_app.scenarios.options import Options
from chat_app.scenarios.play import Play
from chat_app.scenarios.scenario import Scenario
from chat_app.scenarios.simulation.conversation import Conversation, Run
from chat_app.scenarios.simulation.results import Simulation
from chat_app.scenarios.suite import capture_crashes, model_label, model_mistakes, models_used, prepared_desk
from chat_app.workspace.mistakes import Mistake, WorkspaceError, lines
from chat_app.workspace.workspace import Workspace

DEFAULT_BUDGET = Decimal(1)


class _DefaultBudget(MaxCost):
    """Like the other limits that nobody set, it counts a model without a price at an assumed one."""

    async def reserve(self, claim: Claim) -> Grant:
        return await super().reserve(replace(claim, priced=True))

    def _out_of_money(self) -> OverBudget:
        return OverBudget(f"The run reached the default budget of ${plain(self.usd)}. See --max-cost.")


def plan(workspace: Workspace, options: Options, config: Config, customer_model: str | None) -> Simulation:
    """The models and the budget, with no runs yet. Raises WorkspaceError if they will not do."""
    workspace = workspace.with_named_models_only()
    models = options.models or (config.model,)
    customer = customer_model or model_of(workspace.agents[workspace.settings.entry], workspace, models[0])
    mistakes = [each for model in models for each in model_mistakes(workspace, model, options)]
    if customer == OFFLINE or not mistakes:
        mistakes += _customer_mistakes(workspace, customer, options)
    if mistakes:
        raise WorkspaceError(mistakes)
    used = dict.fromkeys([customer, *(name for model in models for name in models_used(workspace, model))])
    return Simulation(
        [],
        workspace,
        options.repeat,
        customer_model=customer,
        budget=options.max_cost or DEFAULT_BUDGET,
        unpriced=[name for name in used if lacks_a_price(name, workspace)],
    )


async def simulate(
    planned: Simulation,
    scenarios: Sequence[Scenario],
    options: Options,
    config: Config,
    on_result: Callable[[Run], None] = lambda _: None,
) -> Simulation:
    """Runs come in the order of the models, then of the scenarios. Raises WorkspaceError.

    If it is cancelled, as by Ctrl+C, it still returns the runs so far, since they have been paid for.
    """
    workspace = planned.workspace
    limit = (MaxCost if options.max_cost else _DefaultBudget)(planned.budget)
    budget = RunBudget(limit, counts_simulated=False)
    runs = {
        model: [
            [Run(each, model_label(workspace, model, options), n + 1) for n in range(options.repeat)]
            for each in scenarios
        ]
        for model in options.models or (config.model,)
    }
    with suppress(asyncio.CancelledError):
        async with aclosing(Providers(config.model_timeout)) as providers:
            customer = providers.model(planned.customer_model, workspace)
            for model, by_scenario in runs.items():
                async with prepared_desk(workspace, scenarios, options, config, model, budget) as desk:
                    await _Rounds(desk, workspace, options, customer, budget, on_result).play_all(by_scenario)
    results = [run for by_scenario in runs.values() for repeats in by_scenario for run in repeats]
    for run in results:
        if run.ending == "interrupted":
            run.stopped = "The command was interrupted."
    return replace(planned, results=results, spent=limit.spent)


@dataclass
class _Rounds:
    desk: Desk
    workspace: Workspace
    options: Options
    customer: Model
    budget: RunBudget
    on_result: Callable[[Run], None]

    async def play_all(self, by_scenario: Sequence[Sequence[Run]]) -> None:
        # A scenario's runs never overlap. If they did, the budget would cut off its long conversations
        # and leave the short ones to be counted.
        slots = asyncio.Semaphore(self.options.jobs)
        for one_of_each in zip(*by_scenario, strict=True):
            async with asyncio.TaskGroup() as group:
                for run in one_of_each:
                    group.create_task(self._play(run, slots))

    async def _play(self, run: Run, slots: asyncio.Semaphore) -> None:
        async with slots:
            if self.budget.is_exhausted:
                run.ending, run.stopped = "budget", self.budget.exhausted_reason
            else:
                play = Play(self.desk, self.workspace, run.scenario, self.options, run_budget=self.budget)
                conversation = Conversation(play, run, self.customer, self.budget, self.desk.config.retries)
                with capture_crashes(run.notes):
                    await conversation.run()
                await play.players.leave()
        self.on_result(run)


def _customer_mistakes(workspace: Workspace, name: str, options: Options) -> list[Mistake]:
    if name == OFFLINE:
        fix = lines(
            "Name one for both sides, as in --model ollama:qwen3, or for the customer alone with "
            "--customer-model.",
            "A model that was connected in the chat is not used unless you name it.",
        )
        problem = "a simulated customer needs a language model, and the stand-in is not one."
        return [Mistake("simulate", None, problem, fix)]
    endpoint = find_endpoint(name, workspace)
    if endpoint is None:
        wrong = (each for each in model_problems(workspace, name)[0] if each.subject == name)
        return [replace(each, file="--customer-model") for each in wrong]
    if error := endpoint.config_error():
        fix = "Set it in the environment, or in .env beside workspace.yaml."
        return [Mistake("the customer's model", None, error.detail, fix)]
    if options.max_cost and lacks_a_price(name, workspace):
        problem = f"{name} has no price, so the cap could not hold."
        return [Mistake("--max-cost", None, problem, "Give one under `prices` in workspace.yaml.")]
    return []
