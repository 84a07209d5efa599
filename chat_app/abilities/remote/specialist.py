"""What every kind of remote specialist has in common: its timeout, its failures and its price."""

import asyncio
import logging
import sys
import traceback
from dataclasses import dataclass, replace
from importlib import import_module

from chat_app.abilities.remote.breaker import breaker_for
from chat_app.abilities.remote.call import ANSWER_LIMIT, COST_LIMIT, RemoteCall, RemoteFailure
from chat_app.engine.secrets import Secrets
from chat_app.engine.specialist import Answer, Question
from chat_app.engine.steps import Failure
from chat_app.models.money import Charge, Rates, charge_for, cost_of
from chat_app.models.prices import ASSUMED
from chat_app.models.wire.output import fix_surrogates
from chat_app.workspace.definitions import Agent
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.workspace import Workspace

log = logging.getLogger(__name__)

_DETAIL_LENGTH = 500


@dataclass(frozen=True)
class RemoteSpecialist:
    """Needs no variable, key or connection until it is asked."""

    workspace: Workspace
    agent: Agent

    async def ask(self, question: Question) -> Answer:
        assert self.agent.remote
        call = RemoteCall(self.workspace, self.agent, self.agent.remote, question, dict(question.state))
        text, error, detail = "", None, ""
        try:
            with breaker_for(call):
                text = await self._text(call)
        except RemoteFailure as failure:
            values = {"agent": self.agent.name, "seconds": f"{call.remote.timeout:g}", "limit": ANSWER_LIMIT}
            error = Failure(f"remote_{failure.cause}", call.say(f"remote.{failure.cause}", **values))
            detail = self._masked(" ".join(failure.detail[:ANSWER_LIMIT].split()))[:_DETAIL_LENGTH]
        except ToolError as own:
            error = Failure(own.code, own.message)
        return Answer(
            fix_surrogates(text),
            call.sources,
            _charge(call),
            call.steps,
            call.state,
            call.needs_input,
            error,
            fix_surrogates(detail),
            call.delivery,
        )

    async def _text(self, call: RemoteCall) -> str:
        if call.remote.writes and call.question.ctx.dry_run:
            raise ToolError(call.say("remote.write_refused", agent=self.agent.name), "write_refused")
        name = f"chat_app.abilities.remote.{call.remote.kind}"
        if name not in sys.modules or not hasattr(sys.modules[name], "ask"):
            await asyncio.to_thread(import_module, name)  # Other people's turns must not wait for an SDK.
        deadline = asyncio.timeout(call.remote.timeout)
        try:
            async with deadline:
                text: str = await sys.modules[name].ask(call)
        except (RemoteFailure, ToolError):
            raise
        except Exception as error:
            if deadline.expired():
                raise RemoteFailure("timeout") from None
            log.error("The remote agent %s failed\n%s", self.agent.id, self._masked(traceback.format_exc()))
            raise RemoteFailure("failed", call.say("remote.crashed", error=type(error).__name__)) from None
        if len(text) > ANSWER_LIMIT:
            raise RemoteFailure("too_long")
        return text

    def _masked(self, text: str) -> str:
        return Secrets(self.workspace, []).mask(text)


def _charge(call: RemoteCall) -> Charge | None:
    """Tokens are priced by the workspace's `prices`, under the agent's id or its `model`."""
    if call.charge or not (usage := call.usage):
        return call.charge
    if (usd := usage.reported_usd) is not None and not (usd.is_finite() and 0 <= usd <= COST_LIMIT):
        usage = replace(usage, reported_usd=None)
    if usage.reported_usd is None and not (usage.input_tokens or usage.output_tokens):
        return None
    prices = call.workspace.settings.prices
    price = prices.get(call.agent.id) or prices.get(call.remote.model or "")
    charge = charge_for(usage, Rates(price.input, price.output, price.cached_input) if price else None)
    counted = (
        charge.usd if charge.usd is not None else cost_of(ASSUMED, usage.input_tokens, usage.output_tokens)
    )
    return charge if counted <= COST_LIMIT else None
