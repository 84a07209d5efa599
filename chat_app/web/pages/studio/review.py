"""The scenarios on production and on what would replace it, side by side."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from chat_app.desk.studio.releases import Gate, candidate_digest, unpublished
from chat_app.engine.steps import walk
from chat_app.scenarios import gate
from chat_app.scenarios.reports.reasons import Reason, reason_for_mistake, reasons_for
from chat_app.scenarios.results import Report, Result
from chat_app.views.reader import Reader
from chat_app.web.pages.studio.base import Studio
from chat_app.workspace.mistakes import WorkspaceError
from chat_app.workspace.workspace import Workspace

# A review's results, so that publishing does not pay for the scenarios again. Keyed by the loaded files.
_FAILURES: WeakKeyDictionary[Workspace, dict[str, list[str]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Side:
    result: Result

    def used(self, kind: str) -> Counter[str]:
        return Counter(
            step.name for turn in self.result.turns for step in walk(turn.steps) if step.kind == kind
        )

    @property
    def behaviour(self) -> tuple[object, ...]:
        answers = [turn.answer for turn in self.result.turns]
        return self.result.outcome, self.used("agent"), self.used("tool"), answers


@dataclass(frozen=True)
class Pair:
    production: Side
    draft: Side
    reasons: Sequence[Reason]
    """Why the draft does not pass."""

    @property
    def fails(self) -> bool:
        return self.draft.result.outcome != "passed"

    @property
    def differs(self) -> bool:
        return self.production.behaviour != self.draft.behaviour


@dataclass(frozen=True)
class Review:
    digest: str
    pairs: Sequence[Pair]
    """Those that fail first, then those that differ."""
    failures: Sequence[str]
    skipped_rubrics: int = 0
    mistakes: Sequence[Reason] = ()
    """Why the scenarios could not be run."""


async def review(studio: Studio, agent_ids: Collection[str]) -> Review:
    state, desk, page = studio.state, studio.desk, studio.page
    candidate, digest = state.serving(state.live(agent_ids)), candidate_digest(state, agent_ids)
    try:
        before = after = await gate.try_out(desk, page.person, candidate, page.reader)
    except WorkspaceError as error:
        mistakes = explain_mistakes(studio, error)
        return Review(digest, [], list(map(str, mistakes)), mistakes=mistakes)
    # Where no published agent changes, both sides are the same team, and one run serves for both.
    if any(id in state.released for id in agent_ids):
        before = await gate.baseline(desk, page.person, state.production, after, page.reader)
    pairs = [
        Pair(Side(old), Side(new), reasons_for(new, candidate, page.reader))
        for old, new in zip(before.results, after.results, strict=True)
    ]
    pairs.sort(key=lambda pair: (not pair.fails, not pair.differs))
    failures = _FAILURES.setdefault(state.files, {})[digest] = _failures(after, page.reader)
    return Review(digest, pairs, failures, gate.skipped_rubrics(after))


async def run_gate(studio: Studio, candidate: Workspace) -> Sequence[str]:
    """Why the candidate may not be published, in the builder's language."""
    try:
        report = await gate.try_out(studio.desk, studio.page.person, candidate, studio.page.reader)
    except WorkspaceError as error:
        return list(map(str, explain_mistakes(studio, error)))
    return _failures(report, studio.page.reader)


def reviewed_gate(studio: Studio, agent_ids: Collection[str]) -> Gate:
    """A gate that reuses the review's failures, or runs the scenarios if another replica did the review."""

    async def failures(candidate: Workspace) -> Sequence[str]:
        state = studio.state
        digest = candidate_digest(state, unpublished(state, agent_ids))
        known = _FAILURES.get(state.files, {}).get(digest)
        return await run_gate(studio, candidate) if known is None else known

    return failures


def _failures(report: Report, reader: Reader) -> list[str]:
    return [
        "\n".join([result.scenario.title, *map(str, reasons_for(result, report.workspace, reader))])
        for result in report.results
        if result.outcome != "passed"
    ]


def explain_mistakes(studio: Studio, error: WorkspaceError) -> list[Reason]:
    """Those outside the scenarios' files are about a model that cannot be used."""
    return [
        reason_for_mistake(mistake, studio.page.reader)
        if mistake.file.startswith("scenarios/")
        else Reason([(studio.t("failure.label_happened"), studio.words.mistake(mistake))], str(mistake))
        for mistake in error.mistakes
    ]
