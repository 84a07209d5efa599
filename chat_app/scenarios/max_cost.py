"""--max-cost: one purse for every model call of a run, however many are under way."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from chat_app.engine.token_counts import request_tokens
from chat_app.models.money import Usage, charge_for, plain
from chat_app.models.protocol import Model, ModelError, Reply, Request
from chat_app.text.tokens import estimate_tokens

_MILLION = 1_000_000


class CapReached(ModelError):
    def __init__(self, detail: str, partial: Reply | None = None) -> None:
        super().__init__("no_credit", detail, partial=partial)


class RunBudget:
    def __init__(self, cap: Decimal) -> None:
        self.cap = cap
        self.spent = Decimal(0)
        self.empty = False
        self._held = Decimal(0)
        self._settled = asyncio.Event()

    @property
    def why_empty(self) -> str:
        return f"The run reached its --max-cost of ${plain(self.cap)}."

    async def pay_for(self, model: Model, request: Request, on_text: Callable[[str], None]) -> Reply:
        """Holds the most that the call can cost. The last one gets only the output that is left."""
        sent = request_tokens(request)
        rates = model.rates(sent)
        if rates is None:
            raise CapReached(f"--max-cost cannot hold {model.name}, which has no price. Add it to `prices`.")
        reading = sent * rates.input / _MILLION
        most = reading + request.output_tokens * rates.output / _MILLION
        while self._held and self.spent + self._held + most > self.cap:
            self._settled.clear()
            await self._settled.wait()
        left = self.cap - self.spent
        allowed = request.output_tokens
        if most > left:
            allowed = int((left - reading) * _MILLION / rates.output) if rates.output else 0
        if allowed < 1 or self.empty:
            raise self._run_out()

        self._held += most
        reply: Reply | None = None
        try:
            reply = await model.reply(replace(request, output_tokens=allowed), on_text)
        except ModelError as error:
            reply = error.partial
            raise
        finally:
            if reply:
                written = reply.text + "".join(call.arguments for call in reply.calls)
                usage = reply.usage or Usage(sent, estimate_tokens(written))
                self.spent += charge_for(usage, rates).usd or 0
            self._held -= most
            self._settled.set()
        if reply.cut_off and allowed < request.output_tokens:
            raise self._run_out(reply)
        return reply

    def _run_out(self, partial: Reply | None = None) -> CapReached:
        self.empty = True
        return CapReached(self.why_empty, partial)
