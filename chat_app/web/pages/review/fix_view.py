"""The sentences of the page for a fix: who gets an answer, how a question ended, and what to try next."""

from collections.abc import Sequence
from dataclasses import dataclass

from chat_app.desk.review.fixes.candidate import Candidate, readers_by_base
from chat_app.engine.outcome import Outcome, outcome_of
from chat_app.engine.steps import AgentStep, Totals, find_steps
from chat_app.engine.turn import Turn
from chat_app.scenarios.fix_trial import FixTrial
from chat_app.scenarios.reports.reasons import Reason, reasons_for
from chat_app.scenarios.results import Result
from chat_app.views.citations import source_label
from chat_app.web.pages.studio.base import Studio
from chat_app.workspace.definitions import Agent


@dataclass(frozen=True)
class FixView:
    studio: Studio

    def audience(self, readers: Sequence[Agent]) -> str:
        """Who can be told what these agents read."""
        t, listed = self.studio.t, self.studio.page.reader.listed
        if not all(agent.audience for agent in readers):
            return t("fix.for_everyone")
        groups = dict.fromkeys(self.studio.words.audience(each) for one in readers for each in one.audience)
        return t("fix.for_groups", groups=listed(list(groups)))

    def outcome(self, turn: Turn) -> Outcome | None:
        return outcome_of(turn)

    def consulted(self, turn: Turn) -> list[str]:
        return [
            *dict.fromkeys(self.studio.words.agent(each.name) for each in find_steps(turn.steps, AgentStep))
        ]

    def sources(self, turn: Turn) -> list[str]:
        return [source_label(source, self.studio.page.reader) for source in turn.sources]

    def cost(self, totals: Totals) -> str:
        t, words = self.studio.t, self.studio.words
        basis = (
            t("usage.series_partly_simulated") if totals.partly_simulated else words.basis(totals.cost_basis)
        )
        return f"{self.studio.page.reader.money(totals.cost_usd)} {basis}".strip()

    def reasons(self, result: Result, candidate: Candidate) -> list[Reason]:
        return reasons_for(result, candidate.after, self.studio.page.reader)

    def problem(self, trial: FixTrial, candidate: Candidate) -> str:
        """Why the fix cannot be published, and what to do."""
        t = self.studio.t
        if trial.problem == "stopped":
            stopped = next(result.stopped for result in trial.results if result.stopped)
            return f"{stopped} {t('failure.next_cap')}"
        if trial.problem != "not_working":
            return t(f"fix.{trial.problem}")
        after, upload = candidate.after, candidate.upload
        agents = readers_by_base(after)[upload.base] if upload else [after.agents[candidate.fix.specialist]]
        turns = [turn for each in trial.compared for turn in each.after.turns]
        names = self.studio.page.reader.listed([agent.name for agent in agents])
        reached = {step.name for turn in turns for step in find_steps(turn.steps, AgentStep)}
        reached |= {turn.agent for turn in turns}
        if turns and not any(agent.admits(turn.person) for agent in agents for turn in turns):
            return t("fix.outside_audience", agents=names)
        if turns and all(turn.status in ("failed", "blocked", "budget_exhausted") for turn in turns):
            return t("fix.did_not_finish")
        step = "not_reached" if reached.isdisjoint(agent.id for agent in agents) else "not_answered"
        return t(f"fix.{step}_{'answer' if upload else 'examples'}", agents=names)
