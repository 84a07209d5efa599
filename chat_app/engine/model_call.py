"""Calling a model: fallbacks, retries, and a step with a cost for each call."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from typing import Any

from chat_app.engine.earlier_messages import earlier_tokens, flag_shortened, history_budget_left, shortened
from chat_app.engine.redaction import Redactor
from chat_app.engine.run import AgentRun
from chat_app.engine.spending import Claim, Grant, OverBudget, SpendLimit, embedding_claim, reservation
from chat_app.engine.steps import Failure, ModelStep, Step
from chat_app.engine.stream_filter import StreamFilter
from chat_app.engine.thinking import after_thinking_too_long, has_thought, with_room_to_think
from chat_app.engine.token_counts import message_sizes, message_tokens, prompt_tokens
from chat_app.engine.transcript import note
from chat_app.engine.unanswered_tag import TagRemover
from chat_app.engine.worker_threads import off_loop
from chat_app.models.money import SHORTEST_REPLY, Rates, cost_of, tokens_for
from chat_app.models.prices import TURN_PAYER, EmbeddingCall, charge_of, charge_of_failure, counted_rates
from chat_app.models.protocol import Message, Model, ModelError, Reply, Request
from chat_app.models.retries import with_retries
from chat_app.models.written_calls import WrittenCalls

WINDOW_SHARE = 0.75
"""How much of a context window a request may fill. The rest is for the reply and our estimate's error."""
_SHORT_WAIT_SECONDS = 30.0
"""The longest wait for a provider while a fallback model could answer, or while a check's own clock runs."""
_TIMES_ASKED_AGAIN = 2
_CALL_IT = (
    "That reply wrote a tool call as text, so nothing ran and nobody saw it. To use a tool, make a real "
    "function call to one that you were given. Otherwise answer in plain words."
)


class ModelFailed(Exception):
    """No model could answer. The step holds the detail, and this the sentence for the person."""

    def __init__(self, failure: Failure, cause: ModelError) -> None:
        super().__init__(failure.message)
        self.failure = failure
        self.cause = cause


@dataclass
class ModelCall:
    """One request, tried on the agent's model and then on its fallbacks."""

    run: AgentRun
    request: Request
    """Its `output_tokens` are for the reply alone. Room for thinking is added."""
    parent: Step | None = None
    model_name: str | None = None
    context: dict[str, Any] | None = None
    earlier_limit: int = sys.maxsize
    """The most tokens of the earlier conversation to send."""
    thinking_limit: int = sys.maxsize
    """The most tokens to add for thinking."""
    _asking: Request = field(init=False)
    """The request as the current model is to get it."""
    sent: Request = field(init=False)
    """The request as it was last sent, shortened to fit the spending limits."""
    sent_tokens: int = field(init=False, default=0)
    _stream: StreamFilter | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        self.sent = self._asking = self.request
        self._prompt_tokens = prompt_tokens(self.request)

    async def make(self) -> tuple[Reply, ModelStep]:
        """The step has ended, but holds no text yet: the caller adds that once guardrails have passed it."""
        run = self.run
        names = [self.model_name] if self.model_name else [None, *run.agent.fallback_models]
        failures: list[tuple[str, ModelError]] = []
        for name in names:
            model = run.context.host.model(run.agent, name)
            patient = name == names[-1] and self.request.purpose != "check"
            try:
                reply, step = await self._usable_reply(model, failures[0][0] if failures else None, patient)
            except ModelError as error:
                failures.append((model.name, error))
                if error.code == "off_script":
                    break
            else:
                return replace(reply, text=await Redactor(run.context.secrets).off_loop(reply.text)), step
        name, cause = failures[0]
        raise ModelFailed(Failure(cause.code, run.context.say(f"turn.model_{cause.code}", model=name)), cause)

    def discard(self, step: Step, code: str, key: str = "turn.asked_again") -> None:
        """Marks a reply that was paid for as unused, and takes back what had streamed of it."""
        if self._stream:
            self._stream.take_back()
        self.run.context.end(step, "failed", Failure(code, self.run.context.say(key)))

    async def _usable_reply(
        self, model: Model, fallback_for: str | None, patient: bool
    ) -> tuple[Reply, ModelStep]:
        """Asks again, in a new step, after a tool call written as text or a reply that thinking cut off."""
        run, request = self.run, self.request
        self._asking = with_room_to_think(run, model, request, self.thinking_limit)
        for last in [*[False] * _TIMES_ASKED_AGAIN, True]:
            reply, step = await self._call_with_retries(model, fallback_for, patient)
            if not (self.model_name or fallback_for) and has_thought(reply):
                run.transcript.thinks = True
            if (start := await self._written_call_in(reply)) is not None:
                if reply.calls:
                    return replace(reply, text=reply.text[:start]), step
                self.discard(step, "tool_call_as_text", "turn.tool_call_as_text")
                correction = (Message("assistant", reply.text[: start + 1000]), note(_CALL_IT))
                self._asking = replace(self._asking, messages=(*request.messages, *correction))
                continue
            again = after_thinking_too_long(request, self._asking, reply, self.thinking_limit)
            if last or not again or model.simulated_as or run.context.budget.exhausted:
                return reply, step
            self.discard(step, "cut_off")
            self._asking = again
        raise ModelError("tool_call_as_text", "The model kept writing its tool call as text.")

    async def _written_call_in(self, reply: Reply) -> int | None:
        if self.request.purpose != "answer":
            return None
        return await off_loop(reply.text, WrittenCalls(self.request.tools).find, reply.text)

    async def _call_with_retries(
        self, model: Model, fallback_for: str | None, patient: bool
    ) -> tuple[Reply, ModelStep]:
        """Attempts that the provider turned away share a step; one that it may bill ends its step."""
        step: ModelStep | None = None

        async def attempt(number: int) -> tuple[Reply, ModelStep]:
            nonlocal step
            step = step or await open_step.enter_async_context(self._paid_step(model, fallback_for))
            step.attempt = number
            try:
                return await self._send(model, step), step
            except ModelError as error:
                if error.partial:
                    self._fail(step, error)
                    await open_step.aclose()
                    step = None
                raise

        def longest_wait() -> float:
            seconds = max(0, self.run.context.deadline - time.monotonic()) * 0.9  # The reply takes time too.
            return seconds if patient else min(seconds, _SHORT_WAIT_SECONDS)

        async with AsyncExitStack() as open_step:
            return await with_retries(attempt, self.run.context.config.retries, longest_wait)

    @asynccontextmanager
    async def _paid_step(self, model: Model, fallback_for: str | None) -> AsyncIterator[ModelStep]:
        """A stored, running step with money reserved for it. Sets `sent` to what that money buys."""
        run, request, budget = self.run, self._asking, self.run.context.budget
        step = ModelStep(model.name, run.agent.id, purpose=request.purpose, fallback_for=fallback_for)
        if request.purpose == "answer" and run.transcript.decisions == 1:
            step.prompt = await run.redactor.off_loop(request.instructions)
        claim, history_tokens = self._claim(model, step)
        # Counted before any wait, so that specialists who run together cannot each take the same share.
        history_estimate = cost_of(claim.rates, earlier_tokens(self._with_history(history_tokens).messages))
        budget.spent_on_history += history_estimate
        try:
            async with reservation(_spend_limits(run), claim) as grant:
                self.sent = self._fitted(claim, grant, history_tokens)
                self.sent_tokens = self._tokens(self.sent)
                await self._start(model, step)
                try:
                    yield step
                except ModelError as error:
                    self._fail(step, error)
                    raise
                if step.cut_off and self.sent.output_tokens < request.output_tokens:
                    budget.exhausted = grant.limited_by
        except OverBudget as over:
            if not claim.optional:
                budget.exhausted = over
            raise
        finally:
            budget.spent_on_history += self._history_cost(step) - history_estimate

    def _claim(self, model: Model, step: ModelStep) -> tuple[Claim, int]:
        """What to reserve, and how many tokens of the earlier conversation that includes."""
        request = self._asking
        whole = self._tokens(request)

        def tokens_with_history(limit: int) -> int:
            cut = self._with_history(limit)
            return whole if cut is request else self._tokens(cut)

        rates, shortest = self._rates(model, whole), tokens_with_history(0)
        needed = cost_of(rates, shortest, min(SHORTEST_REPLY, request.output_tokens))
        # Only half of what is left for history, so that there is some for every later call.
        affordable = tokens_for(history_budget_left(self.run, needed) / 2, rates.input)
        history_tokens = min(self.earlier_limit, affordable)
        if step.fallback_for and model.window:
            history_tokens = min(history_tokens, int(model.window * WINDOW_SHARE) - shortest)
        most = cost_of(rates, tokens_with_history(history_tokens), request.output_tokens)
        priced, optional = model.rates(shortest) is not None, request.purpose == "summary"
        return Claim(step, rates, shortest, request.output_tokens, most, priced, optional), history_tokens

    def _rates(self, model: Model, tokens: int) -> Rates:
        """Per estimated token: the provider's last count shows how far our estimate falls short."""
        rates = counted_rates(model, tokens)
        if self._asking.purpose != "answer":
            return rates
        return replace(rates, input=rates.input * Decimal(f"{self.run.transcript.density:.2f}"))

    def _tokens(self, request: Request) -> int:
        """Its instructions and tools never change, so they are counted only once."""
        return self._prompt_tokens + message_tokens(request.messages)

    def _with_history(self, tokens: int) -> Request:
        messages = shortened(self._asking.messages, tokens)
        return self._asking if messages is self._asking.messages else replace(self._asking, messages=messages)

    def _fitted(self, claim: Claim, grant: Grant, history_tokens: int) -> Request:
        """To fit a grant, cuts the reply to SHORTEST_REPLY, then the history, then the reply again."""
        if not grant.limited_by:
            return self._with_history(history_tokens)
        affordable = tokens_for(grant.usd - claim.least(SHORTEST_REPLY), claim.rates.input)
        request = self._with_history(min(history_tokens, affordable))
        return replace(request, output_tokens=claim.output_tokens_within(grant.usd, self._tokens(request)))

    def _history_cost(self, step: Step) -> Decimal:
        """The part of the call's cost that was for the earlier conversation, after any cache discount."""
        if self.sent.purpose == "summary" or not step.charge:
            return step.counted_usd
        output_usd = sum(line.usd or 0 for line in step.charge.lines if line.kind == "output")
        return (step.counted_usd - output_usd) * earlier_tokens(self.sent.messages) / self.sent_tokens

    async def _start(self, model: Model, step: ModelStep) -> None:
        run = self.run
        if self.sent.messages is not self._asking.messages:
            flag_shortened(run)
        run.add_step(step, self.parent)
        if self.context:
            is_as_prepared = self.sent.messages is self.request.messages
            step.context = (
                self.context if is_as_prepared else self.context | message_sizes(self.sent.messages)
            )
        # Stored first, with the cost of its input: if the process dies now, the call is still billed.
        step.charge = charge_of(model, Reply(), self.sent_tokens)
        run.context.host.report(step)
        await run.context.host.stored()

    async def _send(self, model: Model, step: ModelStep) -> Reply:
        """One attempt. However it ends, `step.charge` is what the provider may bill for it."""
        run, size = self.run, self.sent_tokens
        tags = TagRemover(each.text for each in self.sent.messages if each.role != "assistant")
        is_answer = self.sent.purpose == "answer"
        stream = self._stream = StreamFilter(run, self.sent.tools, tags) if is_answer else None
        try:
            with paying_for_embeddings(run, self.parent, waits=False):
                reply = await model.reply(self.sent, stream.feed if stream else lambda _: None)
        except asyncio.CancelledError:
            step.charge = charge_of(model, Reply(stream.arrived if stream else ""), size)
            step.output = {"text": run.redactor(stream.text()) if stream else "", "tool_calls": []}
            raise
        except Exception as crash:
            error = crash if isinstance(crash, ModelError) else ModelError("provider_error", "See the log.")
            if error is not crash:
                run.context.log_crash(f"The model {model.name}")
            step.charge = charge_of_failure(model, error, size)
            step.finish_reason = (error.partial and error.partial.finish_reason) or None
            if stream and error.partial:
                step.output = {"text": run.redactor(stream.text()), "tool_calls": []}
            if stream:
                stream.take_back()
            raise error from None
        if stream and reply.calls:
            stream.take_back()
        step.charge = charge_of(model, reply, size)
        step.output = {"text": "", "tool_calls": []}
        step.source, step.cut_off = reply.source, reply.cut_off
        step.finish_reason = reply.finish_reason or None
        text = await off_loop(reply.text, partial(tags.remove, reply.text, cut_off=reply.cut_off))
        if is_answer and (reply.refused or text != reply.text):
            step.declined = not reply.calls
            bare = "" if reply.calls else run.context.say("turn.cannot_help")
            reply = replace(reply, text=text or bare)
        run.context.end(step, "completed")
        return reply

    def _fail(self, step: ModelStep, error: ModelError) -> None:
        self.run.context.end(step, "failed", Failure(error.code, self.run.redactor(error.detail)))


def _spend_limits(run: AgentRun) -> list[SpendLimit]:
    """The turn's own budget comes first, so that a call which it refuses costs no database write."""
    return [run.context.budget, *run.context.host.spend_limits()]


@contextmanager
def paying_for_embeddings(run: AgentRun, parent: Step | None, *, waits: bool = True) -> Iterator[None]:
    """Bills embeddings made in the block to the turn.

    Inside a model call they must not wait for money, since that call may be the one that holds it.
    """
    token = TURN_PAYER.set(partial(_embedding_step, run, parent, waits))
    try:
        yield
    finally:
        TURN_PAYER.reset(token)


@asynccontextmanager
async def _embedding_step(
    run: AgentRun, parent: Step | None, waits: bool, call: EmbeddingCall
) -> AsyncIterator[None]:
    context = run.context
    claim = embedding_claim(call, run.agent.id, optional=True, waits=waits)
    async with reservation(_spend_limits(run), claim):
        step = run.add_step(claim.step, parent)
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
