"""Model calls that a builder causes outside any stored turn, entered in the ledger and held to the caps.

Only a stored turn can reserve money. So each call is entered beforehand at the most that it can cost,
where every process counts it as spent, and is corrected when it ends.
"""

import asyncio
import time
from collections.abc import Callable
from decimal import Decimal
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from chat_app.desk import access, caps
from chat_app.engine.sizing import request_tokens
from chat_app.engine.steps import Step
from chat_app.engine.turn import Turn
from chat_app.models.charging import charge_of
from chat_app.models.money import Usage, charge_for
from chat_app.models.protocol import Model, ModelError, Reply, Request
from chat_app.store import spending, workspaces
from chat_app.store.database import patiently
from chat_app.workspace.definitions import Person

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

_RETRY_SECONDS = 0.1


class OverCap(Exception):
    def __init__(self, cap: caps.Allowance) -> None:
        self.cap = cap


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
        """The model's reply. Raises OverCap without calling it."""
        size = request_tokens(request)
        ceiling = charge_for(Usage(size, request.output_tokens), model.rates(size), estimated=True)
        step, most = Step("model", model.name, request.agent, charge=ceiling), ceiling.usd or Decimal(0)
        async with self._entering:
            while not await patiently(lambda: self._db.write(self._enter, step, most, self._held)):
                await asyncio.sleep(_RETRY_SECONDS)
            self._held += most
        step.started_at, step.status, step.charge = time.time(), "cancelled", charge_of(model, Reply(), size)
        try:
            reply = await model.reply(request, on_text)
            step.status, step.charge = "completed", charge_of(model, reply, size)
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
            await patiently(lambda: self._db.write(spending.record, self._heading, [step]))
        finally:
            self._held -= most

    def _enter(self, connection: Connection, step: Step, most: Decimal, held: Decimal) -> bool:
        """False while other calls hold the room that this one needs, since they mostly give it back."""
        workspace_id, fits = self._heading.workspace, True
        workspaces.lock(connection, workspace_id)
        for cap in self._caps:
            reserved = spending.reserved(connection, workspace_id, cap.person)
            room = cap.usd - spending.spent(connection, workspace_id, cap.person, cap.since.timestamp())
            if most > room + held:
                raise OverCap(cap)
            fits &= reserved + most <= room
        if fits:
            spending.record(connection, self._heading, [step])
        return fits
