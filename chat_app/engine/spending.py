"""Spending limits: reserve money before each model call, and settle after it.

A new limit is one class with the shape of `SpendLimit`. The turn's own limit, `TurnBudget`, is here too.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Protocol

from chat_app.engine.steps import Failure, ModelStep, Step, find_steps
from chat_app.models.money import SHORTEST_REPLY, Rates, cost_of, plain, tokens_for
from chat_app.models.prices import EmbeddingCall
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import TurnLimits


def _is_counted(step: ModelStep) -> bool:
    """Whether it is among `limits.model_calls`. The rest cost money, but no agent here chose to make them."""
    return step.purpose not in ("summary", "embedding") and not step.remote


class OverBudget(Exception):
    def __init__(self, sentence: str, code: str = "budget_exhausted") -> None:
        super().__init__(sentence)
        self.failure = Failure(code, sentence)


@dataclass(frozen=True)
class Claim:
    """What one model call asks a limit to reserve."""

    step: ModelStep
    """The call. When it is settled, `step.charge` is its cost, or None if it cost nothing."""
    rates: Rates
    input_tokens: int
    """The fewest that the request can be shortened to."""
    output_tokens: int
    most: Decimal
    """Dollars for the whole request and the longest reply."""
    priced: bool = True
    """False if `rates` are only assumed."""
    optional: bool = False
    """The call is made in full or not at all, and the turn goes on without it."""
    waits: bool = True
    """Whether to wait for other calls to settle, when their reservations are in the way."""

    def least(self, shortest_reply: int) -> Decimal:
        """The fewest dollars that the call can be made for, with a reply of that many tokens."""
        if self.optional:
            return self.most
        return cost_of(self.rates, self.input_tokens, min(shortest_reply, self.output_tokens))

    def output_tokens_within(self, usd: Decimal, input_tokens: int) -> int:
        return min(self.output_tokens, tokens_for(usd - cost_of(self.rates, input_tokens), self.rates.output))


@dataclass(frozen=True)
class Grant:
    usd: Decimal
    limited_by: OverBudget | None = None
    """Set if `usd` is less than was claimed: the error to report if the reply is then cut off."""


class SpendLimit(Protocol):
    usd: Decimal
    """The size of the limit. A turn shortens its history to fit the smallest."""

    async def reserve(self, claim: Claim) -> Grant:
        """Holds as much of `claim.most` as there is room for. Raises OverBudget if that is too little."""

    async def settle(self, claim: Claim, grant: Grant) -> None:
        """Releases the grant, and counts what `claim.step` cost. Called once for every grant."""


@asynccontextmanager
async def reservation(limits: Sequence[SpendLimit], claim: Claim) -> AsyncIterator[Grant]:
    """Surrounds a model call. Yields what all the limits allow, and settles each however the call ends."""
    allowed = Grant(claim.most)
    async with AsyncExitStack() as settlements:
        for limit in limits:
            grant = await limit.reserve(claim)
            settlements.push_async_callback(limit.settle, claim, grant)
            if grant.limited_by:
                allowed, claim = grant, replace(claim, most=grant.usd)
        claim.step.started_at = time.time()  # Waiting for a limit is no part of the call.
        yield allowed


def embedding_claim(call: EmbeddingCall, agent_id: str, *, optional: bool, waits: bool) -> Claim:
    step, rates = ModelStep(call.model, agent_id, purpose="embedding"), call.counted_rates
    most = cost_of(rates, call.tokens)
    return Claim(step, rates, call.tokens, 0, most, call.rates is not None, optional, waits)


@asynccontextmanager
async def embedding_within(
    limit: SpendLimit, call: EmbeddingCall, agent_id: str, *, waits: bool
) -> AsyncIterator[None]:
    """Surrounds a request for embeddings that is no step of a stored turn. Raises OverBudget."""
    claim = embedding_claim(call, agent_id, optional=False, waits=waits)
    step = claim.step
    async with reservation([limit], claim):
        step.status, step.charge = "cancelled", call.charge()
        try:
            yield
        except Exception:
            step.status, step.charge = "failed", None
            raise
        step.status, step.charge = "completed", call.charge()


class InMemoryLimit(ABC):
    """A `SpendLimit` on calls that are all made by one process."""

    shortest_reply = SHORTEST_REPLY

    def __init__(self, usd: Decimal, spent: Decimal = Decimal(0)) -> None:
        self.usd = usd
        self.exhausted: OverBudget | None = None
        """Once set, every call is refused with it."""
        self._spent = spent
        self._reserved = Decimal(0)
        self._settled = asyncio.Event()

    @property
    def left(self) -> Decimal:
        return max(Decimal(0), self.usd - self._spent)

    async def reserve(self, claim: Claim) -> Grant:
        while self._reserved and claim.waits and claim.most > self.left - self._reserved:
            # Calls nearly always spend less than they reserved.
            self._settled.clear()
            await self._settled.wait()
        if self.exhausted:
            raise self.exhausted
        grant = self._grant(claim)
        self._reserved += grant.usd
        return grant

    async def settle(self, claim: Claim, grant: Grant) -> None:
        self._reserved -= grant.usd
        self._spent += claim.step.counted_usd
        self._settled.set()

    def _grant(self, claim: Claim) -> Grant:
        room = max(Decimal(0), self.left - self._reserved)
        if claim.least(self.shortest_reply) > room:
            raise self._out_of_money()
        return Grant(claim.most) if claim.most <= room else Grant(room, self._out_of_money())

    @abstractmethod
    def _out_of_money(self) -> OverBudget: ...


class TurnBudget(InMemoryLimit):
    """A turn's `limits.cost_usd` and `limits.model_calls`, shared by all its agents."""

    def __init__(self, limits: TurnLimits, earlier_steps: list[Step], language: str) -> None:
        calls = [*find_steps(earlier_steps, ModelStep)]
        super().__init__(limits.cost_usd, sum((step.counted_usd for step in calls), Decimal(0)))
        self.spent_on_history = Decimal(0)
        """On sending and summarising what was said before the current questions."""
        self._language = language
        self._max_calls = limits.model_calls
        self._calls = sum(map(_is_counted, calls))

    def _grant(self, claim: Claim) -> Grant:
        counted = _is_counted(claim.step)
        if counted and self._calls >= self._max_calls:
            raise OverBudget(t("turn.out_of_calls", self._language, count=self._calls))
        grant = super()._grant(claim)
        self._calls += counted
        return grant

    def _out_of_money(self) -> OverBudget:
        key = "turn.out_of_money" if self._calls else "turn.limit_too_low"
        return OverBudget(t(key, self._language, limit=plain(self.usd)))
