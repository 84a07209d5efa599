"""Model calls that a builder causes outside any stored turn, entered in the ledger and held to the caps.

Only a stored turn can reserve money. So each call is entered beforehand at the most that it can cost,
where every process counts it as spent, and is corrected when it ends.
"""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.spending import caps
from chat_app.desk.spending.caps import Claim
from chat_app.engine.steps import (
    ModelStep,
    Step,
)
from chat_app.engine.token_counts import request_tokens
from chat_app.engine.turn import Turn
from chat_app.models.assumed_prices import counted_rates
from chat_app.models.charging import charge_of
from chat_app.models.money import SHORTEST_REPLY_AT_A_CAP, Usage, charge_for, cost_of, tokens_for
from chat_app.models.protocol import Model, ModelError, Reply, Request
from chat_app.store import spending
from chat_app.store.database import with_retries
from chat_app.workspace.definitions import Person

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

_RETRY_SECONDS = 0.1


class OverCap(Exception):
    def __init__(self, cap: caps.Allowance, claim: Claim) -> None:
        self.cap = cap
        self.claim = claim


class Ledger:
    def __init__(self, desk: "Desk", builder: Person, workspace_id: str) -> None:
        access.require_role(builder, workspace_id, "builder")
        workspace = desk.workspace(workspace_id)
        self._db = desk.db
        self._caps = caps.allowances(workspace, builder.id)
        self._heading = Turn("", workspace_id, builder, workspace.settings.entry)
        """Never stored: it only says whose the entries are."""
        self._held = Decimal(0)
        self._entering = asyncio.Lock()

    async def call(self, model: Model, request: Request, on_text: Callable[[str], None]) -> Reply:
        """The model's reply. Raises OverCap if a cap forbids the call, or cuts the reply short."""
        size, wanted = request_tokens(request), request.output_tokens
        rates, step = counted_rates(model, size), ModelStep(model.name, request.agent)
        claim = Claim(
            cost_of(rates, size, min(wanted, SHORTEST_REPLY_AT_A_CAP)), cost_of(rates, size, wanted)
        )

        def allowed(usd: Decimal) -> int:
            return min(wanted, tokens_for(usd - cost_of(rates, size), rates.output))

        def enter(connection: Connection, holding: bool) -> tuple[caps.Room, Decimal] | None:
            room = caps.room_for(connection, self._caps if claim.most else [], self._heading.workspace, claim)
            if room is None or (room.tightest and holding):
                return None  # Other calls hold room that this one would use, and mostly give it back.
            if room.usd is None:
                assert room.tightest
                raise OverCap(room.tightest, claim)
            step.charge = charge_for(Usage(size, allowed(room.usd)), model.rates(size), estimated=True)
            spending.record(connection, self._heading, [step])
            return room, room.usd

        async with self._entering:
            while not (entered := await with_retries(lambda: self._db.write(enter, bool(self._held)))):
                await asyncio.sleep(_RETRY_SECONDS)
            room, most = entered
            self._held += most
        step.started_at, step.status, step.charge = time.time(), "cancelled", charge_of(model, Reply(), size)
        try:
            reply = await model.reply(replace(request, output_tokens=allowed(most)), on_text)
            step.status, step.charge = "completed", charge_of(model, reply, size)
            if reply.cut_off and room.tightest:
                raise OverCap(room.tightest, claim)
            return reply
        except ModelError as error:
            step.status = "failed"
            step.charge = charge_of(model, error.partial, size, whole=False) if error.partial else None
            raise
        finally:
            step.seconds = time.time() - step.started_at
            await self._settle(step, most)

    async def _settle(self, step: Step, most: Decimal) -> None:
        try:
            await with_retries(lambda: self._db.write(spending.record, self._heading, [step]))
        finally:
            self._held -= most
