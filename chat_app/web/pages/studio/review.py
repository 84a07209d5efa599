"""The scenarios on production and on what would replace it, side by side."""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from chat_app.desk.studio.publishing import Gate, candidate_digest, unpublished
from chat_app.engine.steps import walk
from chat_app.scenarios import gate
from chat_app.scenarios.loading import load_scenarios
from chat_app.scenarios.options import Options
from chat_app.scenarios.results import Result
from chat_app.scenarios.suite import run_suite
from chat_app.web.pages.studio.base import Studio
from chat_app.workspace.mistakes import WorkspaceError
from chat_app.workspace.workspace import Workspace

# What a review found, so that publishing does not pay for the scenarios again. It goes with the files.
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
    """With no pairs, why the scenarios could not be run."""


async def review(studio: Studio, agent_ids: Collection[str]) -> Review:
    standing, config = studio.standing, studio.desk.config
    candidate, digest = standing.serving(standing.live(agent_ids)), candidate_digest(standing, agent_ids)
    # Where no published agent changes, both sides are the same team, and one run serves for both.
    same = not any(id in standing.released for id in agent_ids)
    try:
        scenarios = await asyncio.to_thread(load_scenarios, candidate)
        teams = [candidate] if same else [standing.production, candidate]
        reports = await asyncio.gather(*(run_suite(team, scenarios, Options(), config) for team in teams))
    except WorkspaceError as error:
        return Review(digest, [], list(map(str, error.mistakes)))
    pairs = [
        Pair(Side(old), Side(new)) for old, new in zip(reports[0].results, reports[-1].results, strict=True)
    ]
    failures = [pair.draft.result.scenario.title for pair in pairs if pair.fails]
    _FAILURES.setdefault(standing.files, {})[digest] = failures
    return Review(digest, sorted(pairs, key=lambda pair: (not pair.fails, not pair.differs)), failures)


def gate_for(studio: Studio, agent_ids: Collection[str]) -> Gate:
    async def failures(candidate: Workspace) -> Sequence[str]:
        standing = studio.standing
        digest = candidate_digest(standing, unpublished(standing, agent_ids))
        if (known := _FAILURES.get(standing.files, {}).get(digest)) is not None:
            return known
        try:
            return await gate.failures(candidate, studio.desk.config)
        except WorkspaceError as error:
            return list(map(str, error.mistakes))

    return failures
