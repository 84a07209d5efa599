"""The results of running scenarios."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from math import comb
from typing import Any, Literal

from chat_app.desk.errors import Refused
from chat_app.engine.steps import Totals, total, walk
from chat_app.engine.turn import Turn
from chat_app.scenarios.phrases import Phrase
from chat_app.scenarios.scenario import Move, Scenario
from chat_app.workspace.workspace import Workspace

Outcome = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Departure:
    """A failed check: where a conversation differs from its scenario."""

    key: str
    line: int
    expected: Phrase
    actual: Phrase
    step_id: str | None = None
    cause: Phrase = field(default_factory=Phrase)
    """The likely cause, or the fix."""

    def __str__(self) -> str:
        rows = {"expected": self.expected.text, "actual": self.actual.text, "note": self.cause.text}
        return "\n".join(
            f"{label + ':':<10}" + text.replace("\n", "\n" + " " * 10) for label, text in rows.items() if text
        )

    def to_json(self) -> dict[str, Any]:
        return {
            name: str(value) if isinstance(value, Phrase) else value for name, value in vars(self).items()
        }


@dataclass
class Played:
    """The outcome of one move."""

    move: Move | None
    """None if the scenario could not begin."""
    turn: Turn | None
    departures: list[Departure] = field(default_factory=list)
    right_tool_choice: bool | None = None
    """Whether it consulted and called what it should; None if the move does not say what that is."""
    refusal: Refused | None = None

    @property
    def marked(self) -> str | None:
        """The step where it first failed a check."""
        return next((departure.step_id for departure in self.departures if departure.step_id), None)


@dataclass
class Result:
    scenario: Scenario
    model: str = ""
    attempt: int = 1
    played: list[Played] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was skipped, judged by a model or kept from running."""
    stopped: str | None = None
    """Why it ended early through no fault of the agents, such as a spending cap. It counts as skipped."""
    judge_usd: Decimal = Decimal(0)

    @property
    def departures(self) -> list[Departure]:
        return [departure for played in self.played for departure in played.departures]

    @property
    def outcome(self) -> Outcome:
        return "skipped" if self.stopped else "failed" if self.departures else "passed"

    @property
    def turns(self) -> list[Turn]:
        """Each in its last state, since a decision resumes the turn that asked for it."""
        return list({played.turn.id: played.turn for played in self.played if played.turn}.values())

    @property
    def totals(self) -> Totals:
        return total(step for turn in self.turns for step in turn.steps)

    @property
    def seconds(self) -> float:
        return sum(turn.seconds for turn in self.turns)

    def heading(self, departure: Departure) -> str:
        return f"{self.scenario.where(departure.line)}: {departure.key}"

    def explanation(self) -> str:
        return "\n\n".join(f"{self.heading(departure)}\n{departure}" for departure in self.departures)


@dataclass(frozen=True)
class Tally:
    """Figures over several results: one scenario's repeats, or one model's whole run."""

    results: Sequence[Result]

    def count(self, outcome: Outcome) -> int:
        return sum(result.outcome == outcome for result in self.results)

    @property
    def runs(self) -> int:
        return len(self.results) - self.count("skipped")

    @property
    def pass_rate(self) -> float | None:
        return self.count("passed") / self.runs if self.runs else None

    def pass_hat(self, k: int) -> float | None:
        """pass^k: the chance that k runs of a scenario all pass, averaged over the scenarios."""
        chances = [
            comb(tally.count("passed"), k) / comb(tally.runs, k)
            for tally in self.by_scenario().values()
            if tally.runs >= k
        ]
        return statistics.fmean(chances) if chances else None

    @property
    def tool_choice(self) -> float | None:
        """Of the turns played that say what to consult or call, the share that did just that."""
        right = [
            played.right_tool_choice
            for result in self.results
            for played in result.played
            if played.right_tool_choice is not None and not result.stopped
        ]
        return statistics.fmean(right) if right else None

    @property
    def totals(self) -> Totals:
        return total(step for turn in self._turns() for step in turn.steps)

    @property
    def seconds(self) -> float:
        return sum(result.seconds for result in self.results)

    @property
    def median_seconds(self) -> float:
        return statistics.median([result.seconds for result in self.results if not result.stopped] or [0])

    @property
    def peak_context(self) -> int:
        """The most tokens that any one model call was sent."""
        charges = (step.charge for turn in self._turns() for step in walk(turn.steps))
        return max((charge.input_tokens for charge in charges if charge), default=0)

    def by_scenario(self) -> dict[str, "Tally"]:
        return self._grouped(result.scenario.id for result in self.results)

    def by_model(self) -> dict[str, "Tally"]:
        return self._grouped(result.model for result in self.results)

    def _grouped(self, keys: Iterable[str]) -> dict[str, "Tally"]:
        groups: dict[str, list[Result]] = {}
        for key, result in zip(keys, self.results, strict=True):
            groups.setdefault(key, []).append(result)
        return {key: Tally(results) for key, results in groups.items()}

    def _turns(self) -> Iterable[Turn]:
        return (turn for result in self.results for turn in result.turns)


@dataclass(frozen=True)
class Report(Tally):
    workspace: Workspace
    repeat: int = 1

    @property
    def passed(self) -> bool:
        """A skipped scenario fails the run too, since it proves nothing."""
        return self.count("passed") == len(self.results)
