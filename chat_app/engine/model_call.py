"""Calling a model: retries, fallbacks, and a costed step for each call."""

import asyncio
import random
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from typing import Any

from chat_app.engine.earlier_messages import earlier_tokens, history_share_left, say_shortened, shortened
from chat_app.engine.redaction import Redactor
from chat_app.engine.run import AgentRun
from chat_app.engine.spending import Claim, Grant, OverBudget
from chat_app.engine.steps import (
    Failure,
    ModelStep,
    Step,
    new_id,
)
from chat_app.engine.stream_filter import StreamFilter
from chat_app.engine.token_counts import message_sizes, request_tokens
from chat_app.models.assumed_prices import counted_rates
from chat_app.models.charging import charge_of
from chat_app.models.embedding_calls import TURN_PAYER, EmbeddingCall
from chat_app.models.money import SHORTEST_REPLY, SHORTEST_REPLY_AT_A_CAP, Rates, cost_of, tokens_for
from chat_app.models.protocol import Model, ModelError, Reply, Request

_LONGEST_WAIT = 30.0
WINDOW_SHARE = 0.75
"""The rest of a window is for the reply, and for the error in our estimate."""


class ModelFailed(Exception):
    """No model could answer. The step holds the detail, and this the sentence for the person."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


@dataclass
class ModelCall:
    """One request, tried on the agent's model and then on its fallbacks."""

    run: AgentRun
    request: Request
    parent: Step | None = None
    model_name: str | None = None
    context: dict[str, Any] | None = None
    earlier_limit: int = sys.maxsize
    """The most tokens of the earlier conversation to send."""
    sent: Request = field(init=False)
    """The request as it was last sent, shortened to what could be afforded."""

    def __post_init__(self) -> None:
        self.sent = self.request

    async def make(self) -> tuple[Reply, ModelStep]:
        """The step has ended, but shows no text: whoever checks the text puts it there."""
        run = self.run
        names = [self.model_name] if self.model_name else [None, *run.agent.fallback_models]
        first: tuple[str, ModelError] | None = None
        for name in names:
            model = run.context.host.model(run.agent, name)
            try:
                return await self._try(model, first[0] if first else None)
            except ModelError as error:
                first = first or (model.name, error)
                if error.code == "off_script":
                    break
        assert first
        name, cause = first
        raise ModelFailed(Failure(cause.code, run.context.say(f"turn.model_{cause.code}", model=name)))

    async def _try(self, model: Model, fallback_for: str | None) -> tuple[Reply, ModelStep]:
        attempts = iter(range(1, self.run.context.config.retries + 2))
        while True:
            try:
                return await self._step(model, fallback_for, attempts)
            except _TryAgain as again:
                await asyncio.sleep(again.seconds)

    async def _step(
        self, model: Model, fallback_for: str | None, attempts: Iterator[int]
    ) -> tuple[Reply, ModelStep]:
        """Attempts that the provider turned away share a step; one that it may bill has its own."""
        run, context, budget = self.run, self.run.context, self.run.context.budget
        rates = counted_rates(model, request_tokens(self.request))
        prompt = None
        if self.request.purpose == "answer":
            if run.transcript.decisions == 1:
                prompt = await run.redactor.off_loop(self.request.instructions)
            rates = replace(rates, input=rates.input * Decimal(f"{run.transcript.density:.2f}"))
        earlier = self._earlier_room(model, rates, fallback=bool(fallback_for))
        # Counted before any wait, so that specialists who run together cannot each take the same share.
        on_history = cost_of(rates, earlier_tokens(self._with(earlier).messages))
        budget.spent_on_history += on_history
        reserved = Grant(Decimal(0))
        step: ModelStep | None = None
        try:
            most = cost_of(rates, request_tokens(self._with(earlier)), self.request.output_tokens)
            reserved = await budget.reserve(self._claim(rates, SHORTEST_REPLY, most), self.request.purpose)
            step_id, claim = new_id(), self._claim(rates, SHORTEST_REPLY_AT_A_CAP, reserved.usd)
            try:
                granted = await context.host.allow(step_id, claim)
            except OverBudget as over:
                raise budget.refused(claim, over) from None
            limited_by = granted.limited_by or reserved.limited_by
            self.sent = self._within(granted.usd, rates, earlier) if limited_by else self._with(earlier)
            size = request_tokens(self.sent)
            step = ModelStep(model.name, run.agent.id, id=step_id, fallback_for=fallback_for, prompt=prompt)
            self._open(model, step, size)
            await context.host.stored()
            reply = await self._attempts(model, step, size, attempts)
            if reply.cut_off and limited_by and self.sent.output_tokens < self.request.output_tokens:
                budget.refused(claim, limited_by)
            return reply, step
        finally:
            budget.settle(reserved.usd, step.counted_usd if step else Decimal(0))
            budget.spent_on_history += (self._history_cost(step) if step else 0) - on_history

    def _earlier_room(self, model: Model, rates: Rates, *, fallback: bool) -> int:
        """Half of what is left for the earlier conversation, so that there is some for every later call."""
        usd = history_share_left(self.run, self._least(rates, SHORTEST_REPLY)) / 2
        room = min(self.earlier_limit, tokens_for(usd, rates.input))
        if fallback and model.window:
            return min(room, int(model.window * WINDOW_SHARE) - request_tokens(self._with(0)))
        return room

    def _with(self, earlier: int) -> Request:
        return replace(self.request, messages=shortened(self.request.messages, earlier))

    def _least(self, rates: Rates, reply_tokens: int) -> Decimal:
        return cost_of(rates, request_tokens(self._with(0)), min(reply_tokens, self.request.output_tokens))

    def _claim(self, rates: Rates, shortest_reply: int, most: Decimal) -> Claim:
        if self.request.purpose == "summary":
            return Claim(most, most, optional=True)
        return Claim(self._least(rates, shortest_reply), most)

    def _within(self, usd: Decimal, rates: Rates, earlier: int) -> Request:
        """A long reply gives way first, then the earlier conversation, and then a short reply."""
        spare = usd - self._least(rates, SHORTEST_REPLY)
        request = self._with(min(earlier, tokens_for(spare, rates.input)))
        affordable = tokens_for(usd - cost_of(rates, request_tokens(request)), rates.output)
        return replace(request, output_tokens=min(request.output_tokens, affordable))

    def _history_cost(self, step: Step) -> Decimal:
        """The part of the call's cost that was for the earlier conversation, after any cache discount."""
        if self.sent.purpose == "summary" or not step.charge:
            return step.counted_usd
        written = sum(line.usd or 0 for line in step.charge.lines if line.kind == "output")
        return (step.counted_usd - written) * earlier_tokens(self.sent.messages) / request_tokens(self.sent)

    async def _attempts(self, model: Model, step: ModelStep, size: int, attempts: Iterator[int]) -> Reply:
        run, context = self.run, self.run.context
        while True:
            attempt = step.attempt = next(attempts)
            try:
                return await self._attempt(model, step, size)
            except ModelError as error:
                wait = _wait_after(error, attempt) if attempt <= context.config.retries else None
                if wait is None or error.partial:
                    context.end(step, "failed", Failure(error.code, run.redactor(error.detail)))
                    raise error if wait is None else _TryAgain(wait) from None
            await asyncio.sleep(wait)

    def _open(self, model: Model, step: ModelStep, size: int) -> None:
        run, context, request = self.run, self.run.context, self.sent
        if request.messages is not self.request.messages:
            say_shortened(run)
        run.add_step(step, self.parent)
        step.purpose = request.purpose
        if self.context:
            step.context = self.context | message_sizes(request.messages)
        # Stored first, with what it costs to send: if the process dies now, the call is still on the bill.
        step.charge = charge_of(model, Reply(), size)
        context.host.report(step)

    async def _attempt(self, model: Model, step: ModelStep, size: int) -> Reply:
        run = self.run
        stream_filter = StreamFilter(run) if self.request.purpose == "answer" else None
        try:
            with paying_for_embeddings(run, self.parent, waits=False):
                reply = await model.reply(self.sent, stream_filter.feed if stream_filter else lambda _: None)
        except asyncio.CancelledError:
            step.charge = charge_of(model, Reply(stream_filter.arrived if stream_filter else ""), size)
            step.output = {
                "text": run.redactor(stream_filter.text()) if stream_filter else "",
                "tool_calls": [],
            }
            raise
        except Exception as crash:
            error = crash if isinstance(crash, ModelError) else ModelError("provider_error", "See the log.")
            if error is not crash:
                run.context.log_crash(f"The model {model.name}")
            step.charge = charge_of(model, error.partial, size, whole=False) if error.partial else None
            if stream_filter and error.partial:
                step.output = {"text": run.redactor(stream_filter.text()), "tool_calls": []}
            if stream_filter:
                stream_filter.take_back()
            raise error from None
        if stream_filter and reply.calls:
            stream_filter.take_back()
        step.charge = charge_of(model, reply, size)
        step.output = {"text": "", "tool_calls": []}
        step.source, step.cut_off = reply.source, reply.cut_off
        run.context.end(step, "completed")
        return replace(reply, text=await Redactor(run.context.secrets).off_loop(reply.text))


class _TryAgain(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


def _wait_after(error: ModelError, attempt: int) -> float | None:
    if not error.retryable or (error.retry_after or 0) > _LONGEST_WAIT:
        return None
    if error.retry_after is not None:
        return error.retry_after
    return float(min(0.25 * 2**attempt, 8) * random.uniform(0.75, 1))


@contextmanager
def paying_for_embeddings(run: AgentRun, parent: Step | None, *, waits: bool = True) -> Iterator[None]:
    """Inside a model call they must not wait for money, as that call may be the one that holds it."""
    before = TURN_PAYER.set(partial(_embedding_step, run, parent, waits))
    try:
        yield
    finally:
        TURN_PAYER.reset(before)


@asynccontextmanager
async def _embedding_step(
    run: AgentRun, parent: Step | None, waits: bool, call: EmbeddingCall
) -> AsyncIterator[None]:
    context, step_id = run.context, new_id()
    claim = Claim(call.estimated_usd, call.estimated_usd, optional=True, waits=waits)
    reserved = await context.budget.reserve(claim, "embedding")
    step: Step | None = None
    try:
        await context.host.allow(step_id, claim)
        step = run.add_step(ModelStep(call.model, run.agent.id, id=step_id, purpose="embedding"), parent)
        step.charge = call.charge()
        context.host.report(step)
        try:
            yield
        except asyncio.CancelledError:
            context.end(step, "cancelled")
            raise
        except Exception as error:
            step.charge = None
            context.end(step, "failed", Failure("provider_error", run.redactor(str(error))))
            raise
        step.charge = call.charge()
        context.end(step, "completed")
    finally:
        context.budget.settle(reserved.usd, step.counted_usd if step else Decimal(0))
