"""A query that is embedded during a turn is one of its costed steps."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from decimal import Decimal
from functools import partial

from chat_app.engine.budget import Claim
from chat_app.engine.run import Run
from chat_app.engine.steps import (
    Failure,
    ModelStep,
    Step,
    new_id,
)
from chat_app.models.embedding_calls import TURN_PAYER, EmbeddingCall


@contextmanager
def paying_for_embeddings(run: Run, parent: Step | None, *, waits: bool = True) -> Iterator[None]:
    """Inside a model call they must not wait for money, as that call may be the one that holds it."""
    before = TURN_PAYER.set(partial(_step, run, parent, waits))
    try:
        yield
    finally:
        TURN_PAYER.reset(before)


@asynccontextmanager
async def _step(run: Run, parent: Step | None, waits: bool, call: EmbeddingCall) -> AsyncIterator[None]:
    scene, step_id = run.scene, new_id()
    claim = Claim(call.estimated_usd, call.estimated_usd, optional=True, waits=waits)
    reserved = await scene.budget.reserve(claim, "embedding")
    step: Step | None = None
    try:
        await scene.host.allow(step_id, claim)
        step = run.add_step(ModelStep(call.model, run.agent.id, id=step_id, purpose="embedding"), parent)
        step.charge = call.charge()
        scene.host.report(step)
        try:
            yield
        except asyncio.CancelledError:
            scene.end(step, "cancelled")
            raise
        except Exception as error:
            step.charge = None
            scene.end(step, "failed", Failure("provider_error", run.veil(str(error))))
            raise
        step.charge = call.charge()
        scene.end(step, "completed")
    finally:
        scene.budget.settle(reserved.usd, step.counted_usd if step else Decimal(0))
