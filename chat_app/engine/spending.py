"""One budget for the whole tree: reserve before each model call, settle after it."""

import asyncio
from dataclasses import dataclass
from decimal import Decimal

from chat_app.engine.steps import (
    Failure,
    ModelStep,
    Step,
    find_steps,
)
from chat_app.models.money import plain
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import TurnLimits

_UNCOUNTED_PURPOSES = ("summary", "embedding")
"""They cost money, but are not among `limits.model_calls`: no agent chose to make them."""


class OverBudget(Exception):
    def __init__(self, sentence: str, code: str = "budget_exhausted") -> None:
        super().__init__(sentence)
        self.failure = Failure(code, sentence)


@dataclass(frozen=True)
class Claim:
    """What one call asks of a limit, in dollars. It can be made for `least`, and would use `most`."""

    least: Decimal
    most: Decimal
    optional: bool = False
    """The turn goes on without the call if it is refused."""
    waits: bool = True
    """Whether it waits for other calls to give back what they hold."""


@dataclass(frozen=True)
class Grant:
    usd: Decimal
    limited_by: OverBudget | None = None
    """Set if it is less than was claimed."""


class Budget:
    def __init__(self, limits: TurnLimits, so_far: list[Step], language: str) -> None:
        calls = [*find_steps(so_far, ModelStep)]
        self._limits = limits
        self._language = language
        self._calls = sum(step.purpose not in _UNCOUNTED_PURPOSES for step in calls)
        self._spent = sum((step.counted_usd for step in calls), Decimal(0))
        self._reserved = Decimal(0)
        self._settled = asyncio.Event()
        self.spent_on_history = Decimal(0)
        """On sending and summarising what was said before the current questions."""
        self.exhausted: OverBudget | None = None
        """Once set, no agent in the tree calls a model again."""

    @property
    def left(self) -> Decimal:
        return max(Decimal(0), self._limits.cost_usd - self._spent)

    async def reserve(self, claim: Claim, purpose: str) -> Grant:
        counted = purpose not in _UNCOUNTED_PURPOSES
        while self._reserved and claim.waits and claim.most > self.left - self._reserved:
            # Siblings nearly always spend less than they reserved.
            self._settled.clear()
            await self._settled.wait()
        if self.exhausted:
            raise self.exhausted
        room = max(Decimal(0), self.left - self._reserved)
        if counted and self._calls >= self._limits.model_calls:
            raise self.refused(claim, OverBudget(t("turn.out_of_calls", self._language, count=self._calls)))
        if claim.least > room:
            raise self.refused(claim, self._out_of_money())
        grant = Grant(claim.most) if claim.most <= room else Grant(room, self._out_of_money())
        self._calls += counted
        self._reserved += grant.usd
        return grant

    def refused(self, claim: Claim, over: OverBudget) -> OverBudget:
        if not claim.optional:
            self.exhausted = over
        return over

    def settle(self, reserved: Decimal, spent: Decimal) -> None:
        self._reserved -= reserved
        self._spent += spent
        self._settled.set()

    def _out_of_money(self) -> OverBudget:
        key = "turn.out_of_money" if self._calls else "turn.limit_too_low"
        return OverBudget(t(key, self._language, limit=plain(self._limits.cost_usd)))
