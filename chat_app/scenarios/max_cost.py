"""One spending limit over all the model calls of a scenario run: --max-cost, or the workspace's caps."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from decimal import Decimal

from chat_app.engine.specialist import Answer, NestedStep, Question, Specialist
from chat_app.engine.spending import (
    Claim,
    Grant,
    InMemoryLimit,
    OverBudget,
    SpendLimit,
    embedding_within,
    reservation,
)
from chat_app.engine.steps import ModelStep
from chat_app.engine.token_counts import request_tokens
from chat_app.models.checks import OFFLINE
from chat_app.models.money import SHORTEST_REPLY, Charge, Usage, charge_for, cost_of, plain
from chat_app.models.prices import (
    ASSUMED,
    EmbeddingCall,
    charge_of,
    charge_of_failure,
    counted_rates,
    is_self_hosted,
    rates_for,
)
from chat_app.models.protocol import Model, ModelError, Reply, Request
from chat_app.text.tokens import estimate_tokens
from chat_app.workspace.tools.time_limit import time_limit_paused
from chat_app.workspace.workspace import Workspace


def lacks_a_price(model: str, workspace: Workspace) -> bool:
    """The stand-in and a model on one's own server need none."""
    return model != OFFLINE and not is_self_hosted(model) and rates_for(model, workspace, 0) is None


class CapReached(ModelError):
    def __init__(self, detail: str, partial: Reply | None = None) -> None:
        super().__init__("no_credit", detail, partial=partial)


class MaxCost(InMemoryLimit):
    """The last call gets whatever output is left. Once a call is refused or cut off, all are refused."""

    shortest_reply = 1

    @property
    def spent(self) -> Decimal:
        return self._spent

    async def reserve(self, claim: Claim) -> Grant:
        name, is_embedding = claim.step.name, claim.step.purpose == "embedding"
        if not (claim.priced or is_embedding or is_self_hosted(name)):
            raise CapReached(f"--max-cost cannot hold {name}, which has no price. Add it to `prices`.")
        try:
            return await super().reserve(claim)
        except OverBudget as over:
            self.exhausted = over
            raise

    async def settle(self, claim: Claim, grant: Grant) -> None:
        if claim.step.cut_off and grant.limited_by:
            self.exhausted = grant.limited_by
        await super().settle(claim, grant)

    def _out_of_money(self) -> OverBudget:
        return OverBudget(f"The run reached its --max-cost of ${plain(self.usd)}.")


class RunBudget:
    """Makes a run's model calls within a limit, and remembers when that has run out."""

    def __init__(self, limit: SpendLimit, *, counts_simulated: bool = True) -> None:
        self.is_exhausted = False
        self.exhausted_reason = ""
        self.embedding_refused: CapReached | None = None
        """Once set, searches have gone on by words alone, so what the run shows is not the team's."""
        self._limit = limit
        self._counts_simulated = counts_simulated

    async def reply_within_limit(
        self, model: Model, request: Request, on_text: Callable[[str], None]
    ) -> Reply:
        """The model's reply. Raises CapReached if the limit refuses the call, or cuts its reply off."""
        if model.simulated_as:
            # Counted afterwards, or it would hold the money that its own embedding waits for.
            reply = await model.reply(request, on_text)
            if self._counts_simulated:
                await self._count_simulated(model, request, reply)
            return reply
        size, step = request_tokens(request), ModelStep(model.name, request.agent)
        rates = counted_rates(model, size)
        most = cost_of(rates, size, request.output_tokens)
        claim = Claim(step, rates, size, request.output_tokens, most, priced=model.rates(size) is not None)
        try:
            async with reservation([self._limit], claim) as grant:
                request = replace(request, output_tokens=claim.output_tokens_within(grant.usd, size))
                step.status, step.charge = "cancelled", charge_of(model, Reply(), size)
                try:
                    reply = await model.reply(request, on_text)
                except ModelError as error:
                    step.status, step.charge = "failed", charge_of_failure(model, error, size)
                    raise
                step.status, step.cut_off = "completed", reply.cut_off
                step.charge = charge_of(model, reply, size)
        except OverBudget as over:
            raise self._run_out(over) from None
        if reply.cut_off and grant.limited_by:
            raise self._run_out(grant.limited_by, reply)
        return reply

    async def answer_within_limit(self, agent: str, specialist: Specialist, question: Question) -> Answer:
        """Raises CapReached. The cost is known only afterwards, so one answer can pass the limit."""
        size, step = estimate_tokens(question.text), ModelStep(agent, agent, remote=True)
        claim = Claim(step, ASSUMED, size, SHORTEST_REPLY, cost_of(ASSUMED, size, SHORTEST_REPLY))
        try:
            async with reservation([self._limit], claim):
                answer = await specialist.ask(question)
                unknown = charge_for(Usage(size, estimate_tokens(answer.text)), None)
                for charge in list(_charges(answer)) or [unknown] * (answer.delivery != "not_sent"):
                    if self._counts_simulated or charge.basis != "simulated":
                        paid = ModelStep(agent, agent, status="completed", charge=charge, remote=True)
                        await self._limit.settle(replace(claim, step=paid), Grant(Decimal(0)))
        except OverBudget as over:
            raise self._run_out(over) from None
        return answer

    @asynccontextmanager
    async def embedding_within_limit(self, workspace: Workspace, call: EmbeddingCall) -> AsyncIterator[None]:
        """Raises OverBudget."""
        try:
            async with AsyncExitStack() as stack:
                paid = embedding_within(self._limit, call, workspace.settings.entry, waits=True)
                with time_limit_paused():  # Waiting for another scenario's reservation is no slow search.
                    await stack.enter_async_context(paid)
                yield
        except OverBudget as over:
            self.embedding_refused = self._run_out(over)
            raise

    async def _count_simulated(self, model: Model, request: Request, reply: Reply) -> None:
        size, step = request_tokens(request), ModelStep(model.name, request.agent, status="completed")
        step.charge = charge_of(model, reply, size)
        claim = Claim(step, counted_rates(model, size), size, 0, step.counted_usd, optional=True)
        try:
            async with reservation([self._limit], claim):
                pass  # The call has been made.
        except OverBudget as over:
            raise self._run_out(over) from None

    def _run_out(self, over: OverBudget, partial: Reply | None = None) -> CapReached:
        self.is_exhausted, self.exhausted_reason = True, str(over)
        return CapReached(self.exhausted_reason, partial)


def _charges(part: Answer | NestedStep) -> Iterator[Charge]:
    if part.charge:
        yield part.charge
    for step in part.steps:
        yield from _charges(step)
