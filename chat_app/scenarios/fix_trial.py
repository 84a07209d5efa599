"""Asks an item's questions again without a fix and with it, and proves the fix's scenario."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from chat_app.desk.access import Member
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.desk import Desk
from chat_app.desk.review.fixes.candidate import Candidate
from chat_app.desk.review.fixes.fixes import Proof
from chat_app.desk.studio.scenarios import with_scenario
from chat_app.engine.steps import Totals, total
from chat_app.engine.turn import Turn
from chat_app.scenarios.corrected_answers import rewritten_scenarios
from chat_app.scenarios.fix_scenarios import for_answer, for_example
from chat_app.scenarios.loader import read_scenario
from chat_app.scenarios.max_cost import RunBudget
from chat_app.scenarios.names import KnownNames
from chat_app.scenarios.play import Play
from chat_app.scenarios.players import RoleAssignment
from chat_app.scenarios.results import Result
from chat_app.scenarios.scenario import Move, Scenario
from chat_app.scenarios.scratch import scratch_desk
from chat_app.workspace.definitions import Person
from chat_app.workspace.stored_scenarios import stored_paths
from chat_app.workspace.workspace import Workspace

Problem = Literal["stopped", "not_working", "works_already", "fails_with_fix", "passes_without_fix"]


@dataclass(frozen=True)
class Asked:
    question: str
    shown: str
    """With personal details masked."""
    like: Turn | None = None
    """The turn whose customer, agent and language to copy. By default, the workspace's."""


@dataclass(frozen=True)
class Compared:
    asked: Asked
    before: Result
    after: Result
    worked_before: bool
    scenario: str | None
    """The scenario that this question would leave. None if the fix does not work for it."""


@dataclass(frozen=True)
class FixTrial:
    compared: Sequence[Compared]
    problem: Problem | None = None
    """Why it cannot be published."""
    proof: Proof | None = None
    question: str = ""
    """The one that proves it."""
    proof_runs: Sequence[Result] = field(default_factory=list)
    """The new scenario without the fix, then with it."""

    @property
    def results(self) -> list[Result]:
        return [*(side for each in self.compared for side in (each.before, each.after)), *self.proof_runs]

    @property
    def totals(self) -> Totals:
        return total(step for result in self.results for turn in result.turns for step in turn.steps)


async def try_fix(
    desk: Desk, builder: Person, candidate: Candidate, questions: Sequence[Asked], language: str
) -> FixTrial:
    """On a scratch desk, at the builder's cost. Raises WorkspaceError if the scenario cannot be read."""
    budget = RunBudget(
        desk.releases.scenario_caps(builder, candidate.before.id, language), counts_simulated=False
    )
    # With the real cache, no base is read or embedded again.
    config = desk.config.model_copy(update={"cache": desk.config.cache or desk.config.home / "cache"})
    async with scratch_desk(candidate.before, config, budget) as scratch:
        run = _Run(scratch, candidate, candidate.after, budget)
        for workspace in (candidate.before, run.after):
            await scratch.toolset.library.prepare_once(workspace)
        return await run.prove(await asyncio.gather(*map(run.compare, questions)))


def with_proof(workspace: Workspace, proof: Proof) -> Workspace:
    workspace = replace(workspace, stored_scenarios={**workspace.stored_scenarios, **proof.rewritten})
    return with_scenario(workspace, proof.title, proof.text) if proof.text else workspace


@dataclass
class _Run:
    desk: Desk
    candidate: Candidate
    after: Workspace
    budget: RunBudget

    async def compare(self, asked: Asked) -> Compared:
        like = asked.like
        agent = like.agent if like and like.agent in self.after.agents else None
        moves, language = [Move(1, user=asked.question)], like.language if like else None
        scenario = Scenario("fix", Path("fix.yaml"), "", moves, agent=agent, language=language)
        roles = _LikeCustomer(like.person, self.after) if like else None
        before, after = await self._on_both(scenario, roles)
        if self.candidate.corrects:
            cited = (source.document for turn in before.turns for source in turn.sources)
            worked = self.candidate.document in cited
        else:
            worked = self._scenario_for(asked, before) is not None
        return Compared(asked, before, after, worked, self._scenario_for(asked, after))

    async def prove(self, compared: Sequence[Compared]) -> FixTrial:
        """Only a question that the builder kept may enter the scenario."""
        fix, corrects, trial = self.candidate.fix, self.candidate.corrects, FixTrial(compared)
        working = [each for each in compared if each.scenario and each.asked.question in fix.questions]
        if any(result.stopped for result in trial.results):
            return replace(trial, problem="stopped")
        if not working:
            return replace(trial, problem="not_working")
        rewritten: Mapping[str, str] = {}
        if corrects:
            rewritten = rewritten_scenarios(self.after, corrects, working[0].scenario or "")
        if not (fixed := next((each for each in working if not each.worked_before), None)):
            if not corrects:
                return replace(trial, problem="works_already")
            proof = Proof(self._title(working[0].asked), None, rewritten)
            return replace(trial, proof=proof, question=working[0].asked.question)
        proof = Proof(self._title(fixed.asked), fixed.scenario, rewritten)
        before, after = runs = await self._on_both(await asyncio.to_thread(self._read, proof))
        trial = replace(trial, question=fixed.asked.question, proof_runs=runs)
        if before.stopped or after.stopped:
            return replace(trial, problem="stopped")
        if after.outcome != "passed":
            return replace(trial, problem="fails_with_fix")
        if before.outcome == "passed":
            return replace(trial, problem="passes_without_fix")
        return replace(trial, proof=proof)

    async def _on_both(self, scenario: Scenario, roles: RoleAssignment | None = None) -> list[Result]:
        plays = (
            Play(self.desk, workspace, scenario, run_budget=self.budget, roles=roles)
            for workspace in (self.candidate.before, self.after)
        )
        return [await play.run() for play in plays]

    def _title(self, asked: Asked) -> str:
        answer = self.candidate.fix.answer
        return answer.heading if answer and not self.candidate.corrects else asked.question

    def _scenario_for(self, asked: Asked, result: Result) -> str | None:
        if not result.turns:
            return None
        fix, turn = self.candidate.fix, result.turns[-1]
        opening = (self.after, self._title(asked), [asked.question], turn)
        if fix.answer:
            return for_answer(*opening, fix.answer.text, turn)
        return for_example(*opening, fix.specialist, turn)

    def _read(self, proof: Proof) -> Scenario:
        workspace = with_proof(self.after, proof)
        paths = stored_paths(workspace)
        path = next(path for path, name in paths.items() if workspace.stored_scenarios[name] == proof.text)
        return read_scenario(path, KnownNames(workspace))


class _LikeCustomer(RoleAssignment):
    """With the customer's audiences but not their identity, by which a tool would find their records."""

    def __init__(self, customer: Person, workspace: Workspace) -> None:
        kept = customer.model_dump(include={"role", "groups", "guest", "visitor"})
        alike = vars(workspace.settings.people.get(customer.id, Person(id="(trial)", name="Customer"))) | kept
        self._person = Member(workspace=workspace.id, **alike)

    def speaker(self, person: Person, dry_run: DryRun) -> tuple[Person, DryRun]:
        return self._person, dry_run
