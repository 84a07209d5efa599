"""Runs a suite of scenarios concurrently, with one model or several."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from chat_app.desk.config import Config
from chat_app.desk.desk import Desk
from chat_app.engine.run import log
from chat_app.engine.steps import walk
from chat_app.models.checks import OFFLINE, model_problems
from chat_app.models.endpoints import model_of
from chat_app.models.protocol import Message, Model, Request
from chat_app.models.providers import Providers
from chat_app.scenarios.max_cost import MaxCost, RunBudget, lacks_a_price
from chat_app.scenarios.names import KnownNames
from chat_app.scenarios.options import Options
from chat_app.scenarios.phrases import Phrase, phrase
from chat_app.scenarios.play import Play
from chat_app.scenarios.recorded_outside import recorded_server_tools
from chat_app.scenarios.recording import BadRecording, recording_path
from chat_app.scenarios.results import Departure, Played, Report, Result
from chat_app.scenarios.scenario import Scenario
from chat_app.scenarios.scratch import list_offered_tools, scratch_desk
from chat_app.workspace.mistakes import Mistake, WorkspaceError, lines, suggest
from chat_app.workspace.workspace import Workspace

_INNERMOST_FRAMES = 2
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


async def run_suite(
    workspace: Workspace,
    scenarios: Sequence[Scenario],
    options: Options,
    config: Config,
    on_result: Callable[[Result], None] | None = None,
    run_budget: RunBudget | None = None,
) -> Report:
    """Results come in the order of the models, then of the scenarios. Raises WorkspaceError."""
    workspace = workspace.with_named_models_only()
    models = options.models or (config.model,)
    if options.source in ("replay", "offline"):
        models, options = (
            (None,),
            replace(options, judge=options.judge if options.source == "offline" else None),
        )
    elif mistakes := [each for model in models for each in model_mistakes(workspace, model, options)]:
        raise WorkspaceError(mistakes)
    run_budget = run_budget or (RunBudget(MaxCost(options.max_cost)) if options.max_cost else None)
    results: list[Result] = []
    async with aclosing(Providers(config.model_timeout)) as providers:
        judge = providers.model(options.judge, workspace) if options.judge else None
        for model in models:
            async with prepared_desk(workspace, scenarios, options, config, model, run_budget) as desk:
                run = _Run(
                    desk, workspace, options, model_label(workspace, model, options), judge, run_budget
                )
                results += await run.run_all(scenarios, on_result or (lambda _: None))
    return Report(results, workspace, options.repeat)


@asynccontextmanager
async def prepared_desk(
    workspace: Workspace,
    scenarios: Sequence[Scenario],
    options: Options,
    config: Config,
    model: str | None,
    budget: RunBudget | None = None,
) -> AsyncIterator[Desk]:
    """A scratch desk on that model. Raises WorkspaceError if a scenario names a tool that nothing offers."""
    async with scratch_desk(workspace, config.model_copy(update={"model": model}), budget) as desk:
        await _confirm_tools(desk, workspace, scenarios, options)
        await _warm_up(desk, workspace, options)
        yield desk


@dataclass
class _Run:
    desk: Desk
    workspace: Workspace
    options: Options
    model: str
    judge: Model | None
    run_budget: RunBudget | None

    async def run_all(
        self, scenarios: Sequence[Scenario], on_result: Callable[[Result], None]
    ) -> list[Result]:
        # Every scenario runs once before any repeats, so that a run stopped by its cap covers the most.
        queue = ((n, place) for n in range(1, self.options.repeat + 1) for place in range(len(scenarios)))
        results: dict[tuple[int, int], Result] = {}

        async def work() -> None:
            for attempt, place in queue:
                result = replace(await self._run_one(scenarios[place]), model=self.model, attempt=attempt)
                results[place, attempt] = result
                on_result(result)

        async with asyncio.TaskGroup() as group:
            for _ in range(self.options.jobs):
                group.create_task(work())
        return [results[key] for key in sorted(results)]

    async def _run_one(self, scenario: Scenario) -> Result:
        if self.run_budget and self.run_budget.is_exhausted:
            return Result(scenario, stopped=self.run_budget.exhausted_reason)
        try:
            play = Play(
                self.desk,
                self.workspace,
                scenario,
                self.options,
                judge=self.judge,
                run_budget=self.run_budget,
            )
        except BadRecording as bad:
            expected, actual = phrase("a recording", "as_recorded"), phrase(str(bad), "bad_recording")
            departure = Departure("replay", 1, expected, actual, cause=Phrase("Make one with --record."))
            return Result(scenario, played=[Played(None, None, [departure])])
        with capture_crashes(play.result.notes):
            result = await play.run()
        await play.players.leave()
        if play.reply_sources.new_recording:
            _keep_recording(play)
        return result


def _keep_recording(play: Play) -> None:
    result, path = play.result, recording_path(play.scenario.file)
    steps = walk(step for turn in result.turns for step in turn.steps)
    unanswered = any(step.kind == "model" and step.error and step.name != "scripted" for step in steps)
    if result.stopped or (result.departures and unanswered):
        result.notes.append("Not recorded, since a model did not answer.")
    elif result.departures and path.exists():
        result.notes.append(f"Not recorded, since it failed. To replace {path} all the same, delete it.")
    elif play.reply_sources.new_recording:
        try:
            play.reply_sources.new_recording.save(path)
        except OSError as error:
            result.stopped = f"The recording cannot be written to {path}: {error.strerror}."


def models_used(workspace: Workspace, override: str | None) -> list[str]:
    agents = (agent for agent in workspace.agents.values() if not agent.archived)
    return list(dict.fromkeys(model_of(agent, workspace, override) for agent in agents))


def model_label(workspace: Workspace, model: str | None, options: Options) -> str:
    sources = {"replay": "recorded", "offline": OFFLINE}
    return sources.get(options.source) or " + ".join(models_used(workspace, model))


def model_mistakes(workspace: Workspace, model: str | None, options: Options) -> list[Mistake]:
    mistakes = model_problems(workspace, model)[0]
    used = models_used(workspace, model)
    if options.judge == OFFLINE:
        mistakes.append(Mistake("--judge", None, "the stand-in cannot judge.", "Name a language model."))
    elif options.judge:
        wrong = (
            each for each in model_problems(workspace, options.judge)[0] if each.code == "unknown_provider"
        )
        mistakes += [replace(each, file="--judge") for each in wrong if each.subject == options.judge]
        used.append(options.judge)
    for name in used if options.max_cost and not mistakes else ():
        if lacks_a_price(name, workspace):
            problem = f"{name} has no price, so the cap could not hold."
            mistakes.append(
                Mistake("--max-cost", None, problem, "Give one under `prices` in workspace.yaml.")
            )
    return mistakes


async def _confirm_tools(
    desk: Desk, workspace: Workspace, scenarios: Sequence[Scenario], options: Options
) -> None:
    if unconfirmed := [mistake for scenario in scenarios for mistake in scenario.unconfirmed]:
        if options.source != "replay":
            offered = await list_offered_tools(desk, workspace)
        elif (recorded := recorded_server_tools(workspace, scenarios)) is not None:
            offered = recorded | await list_offered_tools(desk, workspace, with_mcp=False)
        else:
            return  # Only a server could tell, and a replay starts none.
        more = sorted(offered - set(KnownNames(workspace).tools))
        mistakes = [
            replace(each, fix=lines(each.fix, suggest(each.subject, more, "Abilities give these")))
            for each in unconfirmed
            if each.subject not in offered
        ]
        if mistakes:
            raise WorkspaceError(mistakes)


async def _warm_up(desk: Desk, workspace: Workspace, options: Options) -> None:
    """So that indexing and imports are not timed as the first scenario's latency."""
    agents = [agent for agent in workspace.agents.values() if not agent.archived]
    if any(agent.knowledge for agent in agents):
        await desk.toolset.library.prepare(workspace)
    for agent in agents:
        desk.agent_factory(workspace).guardrails(agent)
        if options.source in ("live", "record"):
            name = model_of(agent, workspace, desk.config.model)
            model = desk.agent_factory(workspace).model(agent, name)
            model.rates(0)
            if name == OFFLINE and agent.id == workspace.settings.entry:
                await model.reply(Request(agent.id, "", [Message("user", agent.description)]), lambda _: None)


@contextmanager
def capture_crashes(notes: list[str]) -> Iterator[None]:
    """Collects crashes of the turns started inside it, in place of logging them. Other turns still log."""
    log.addFilter(_capture_crash)
    token = _notes.set(notes)
    try:
        yield
    finally:
        _notes.reset(token)


def _capture_crash(record: logging.LogRecord) -> bool:
    notes = _notes.get()
    if notes is None or not hasattr(record, "turn"):
        return True
    headline, *trace = record.getMessage().strip().splitlines()
    frames = [place for place, row in enumerate(trace) if row.lstrip().startswith("File ")]
    note = "\n".join([f"{headline}:", *trace[min(frames[-_INNERMOST_FRAMES:], default=0) :]])
    if note not in notes:
        notes.append(note)
    return False
