"""Calling a model: the budget, retries, fallbacks, and a costed step for each."""

import asyncio
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from chat_app.engine.budget import OverBudget
from chat_app.engine.outlet import Outlet
from chat_app.engine.run import Run
from chat_app.engine.sizing import request_tokens
from chat_app.engine.steps import Failure, Step, new_id
from chat_app.models.charging import charge_of
from chat_app.models.money import Usage, charge_for
from chat_app.models.protocol import Model, ModelError, Reply, Request

_LONGEST_WAIT = 30.0


class ModelFailed(Exception):
    """No model could answer. The step holds the detail, and this the sentence for the person."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


@dataclass
class Call:
    """One request, tried on the agent's model and then on its fallbacks."""

    run: Run
    request: Request
    parent: Step | None = None
    model_name: str | None = None
    context: dict[str, Any] | None = None

    async def make(self) -> tuple[Reply, Step]:
        """The step has ended, but shows no text: whoever checks the text puts it there."""
        run = self.run
        names = [self.model_name] if self.model_name else [None, *run.agent.fallback_models]
        first: tuple[str, ModelError] | None = None
        for name in names:
            model = run.scene.host.model(run.agent, name)
            try:
                return await self._try(model, {"fallback_for": first[0]} if first else {})
            except ModelError as error:
                first = first or (model.name, error)
                if error.code == "off_script":
                    break
        assert first
        name, cause = first
        raise ModelFailed(Failure(cause.code, run.scene.say(f"turn.model_{cause.code}", model=name)))

    async def _try(self, model: Model, details: dict[str, Any]) -> tuple[Reply, Step]:
        attempts = iter(range(1, self.run.scene.rules.retries + 2))
        while True:
            try:
                return await self._step(model, details, attempts)
            except _TryAgain as again:
                await asyncio.sleep(again.seconds)

    async def _step(
        self, model: Model, details: dict[str, Any], attempts: Iterator[int]
    ) -> tuple[Reply, Step]:
        """Attempts that the provider turned away share a step; one that it may bill has its own."""
        run, scene, request = self.run, self.run.scene, self.request
        size = request_tokens(request)
        ceiling = Usage(size, request.output_tokens)
        reserved = charge_for(ceiling, model.rates(size)).usd or Decimal(0)
        await scene.budget.reserve(reserved)
        step: Step | None = None
        try:
            step = await self._open(model, details, size, reserved)
            while True:
                attempt = next(attempts)
                if attempt > 1:
                    step.details["attempt"] = attempt
                try:
                    return await self._attempt(model, step, size), step
                except ModelError as error:
                    wait = _wait_after(error, attempt) if attempt <= scene.rules.retries else None
                    if wait is None or error.partial:
                        scene.end(step, "failed", Failure(error.code, run.veil(error.detail)))
                        raise error if wait is None else _TryAgain(wait) from None
                await asyncio.sleep(wait)
        finally:
            scene.budget.settle(reserved, step.charge.usd if step and step.charge else None)

    async def _open(self, model: Model, details: dict[str, Any], size: int, reserved: Decimal) -> Step:
        run, scene, request = self.run, self.run.scene, self.request
        step_id = new_id()
        try:
            await scene.host.allow(step_id, reserved)
        except OverBudget as over:
            scene.budget.exhausted = over
            raise
        step = run.add_step("model", model.name, self.parent, id=step_id, details=dict(details))
        if request.purpose != "answer":
            step.details["purpose"] = request.purpose
        elif run.transcript.decisions == 1:
            step.prompt = run.veil(request.instructions)
        if self.context:
            step.details["context"] = self.context
        # Stored first, with what it costs to send: if the process dies now, the call is still on the bill.
        step.charge = charge_of(model, Reply(), size)
        scene.host.report(step)
        await scene.host.stored()
        return step

    async def _attempt(self, model: Model, step: Step, size: int) -> Reply:
        run = self.run
        outlet = Outlet(run) if self.request.purpose == "answer" else None
        try:
            reply = await model.reply(self.request, outlet.feed if outlet else lambda _: None)
        except asyncio.CancelledError:
            step.charge = charge_of(model, Reply(outlet.arrived if outlet else ""), size)
            step.output = {"text": run.veil(outlet.text()) if outlet else "", "tool_calls": []}
            raise
        except Exception as crash:
            error = crash if isinstance(crash, ModelError) else ModelError("provider_error", "See the log.")
            if error is not crash:
                run.scene.log_crash(f"The model {model.name}")
            step.charge = charge_of(model, error.partial, size, whole=False) if error.partial else None
            if outlet and error.partial:
                step.output = {"text": run.veil(outlet.text()), "tool_calls": []}
            if outlet:
                outlet.take_back()
            raise error from None
        if outlet and reply.calls:
            outlet.take_back()
        step.charge = charge_of(model, reply, size)
        step.output = {"text": "", "tool_calls": []}
        step.details |= {key: value for key in ("source", "cut_off") if (value := getattr(reply, key))}
        run.scene.end(step, "completed")
        return replace(reply, text=run.scene.secrets.mask(reply.text))


class _TryAgain(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


def _wait_after(error: ModelError, attempt: int) -> float | None:
    if not error.retryable or (error.retry_after or 0) > _LONGEST_WAIT:
        return None
    if error.retry_after is not None:
        return error.retry_after
    return float(min(0.25 * 2**attempt, 8) * random.uniform(0.75, 1))
