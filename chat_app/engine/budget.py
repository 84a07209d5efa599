"""One budget for the whole tree: reserve before each model call, settle after it."""

import asyncio
from decimal import Decimal

from chat_app.engine.steps import Failure, Step, walk
from chat_app.models.money import plain
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import TurnLimits


class OverBudget(Exception):
    def __init__(self, sentence: str, code: str = "budget_exhausted") -> None:
        super().__init__(sentence)
        self.failure = Failure(code, sentence)


class Budget:
    def __init__(self, limits: TurnLimits, so_far: list[Step], language: str) -> None:
        calls = [step for step in walk(so_far) if step.kind == "model"]
        self._limits = limits
        self._language = language
        self._calls = len(calls)
        self._spent = sum((step.charge.usd or 0 for step in calls if step.charge), Decimal(0))
        self._reserved = Decimal(0)
        self._settled = asyncio.Event()
        self.exhausted: OverBudget | None = None
        """Once set, no agent in the tree calls a model again."""

    async def reserve(self, usd: Decimal) -> None:
        while not self.exhausted:
            if self._calls >= self._limits.model_calls:
                self.exhausted = OverBudget(t("turn.out_of_calls", self._language, count=self._calls))
            elif self._spent + self._reserved + usd <= self._limits.cost_usd:
                self._calls += 1
                self._reserved += usd
                return
            elif self._reserved:
                # Siblings nearly always spend less than they reserved.
                self._settled.clear()
                await self._settled.wait()
            else:
                limit = plain(self._limits.cost_usd)
                key = "turn.out_of_money" if self._calls else "turn.limit_too_low"
                self.exhausted = OverBudget(t(key, self._language, limit=limit))
        raise self.exhausted

    def settle(self, reserved: Decimal, spent: Decimal | None) -> None:
        self._reserved -= reserved
        self._spent += spent or 0
        self._settled.set()
