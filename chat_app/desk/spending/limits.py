"""The spending caps as `SpendLimit`s. They are checked in the database, so they hold across replicas."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from decimal import Decimal
from functools import partial

from sqlalchemy import Connection

from chat_app.desk.spending.caps import ActiveCap, active_caps
from chat_app.engine.host import NotSaved
from chat_app.engine.spending import Claim, Grant, OverBudget, SpendLimit, embedding_within
from chat_app.engine.turn import Turn
from chat_app.models.money import SHORTEST_REPLY_AT_A_CAP, Usage, charge_for
from chat_app.models.prices import EmbeddingCall
from chat_app.store import spending, workspaces
from chat_app.store.database import Database, StoreUnavailable, with_retries
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

log = logging.getLogger(__name__)

INDEXING = Person(id="(indexing)", name="Indexing")
"""The ledger's name for spending that no person caused."""
_POLL_SECONDS = 0.1
_MOST_UNTALLIED = 200
_SHARED_CAP_MESSAGES = {"all_guests": "usage.guests_cap", "each_address": "visitors.address_cap"}

QueueWrite = Callable[[Callable[[Connection], object]], None]
Decision = Grant | OverBudget | None
"""None means to ask again: other calls hold the money, and will probably give most of it back."""


def turn_limits(
    db: Database, workspace: Workspace, turn: Turn, queue_write: QueueWrite, *, dry_run: bool
) -> list[SpendLimit]:
    """The limits on a turn besides its own budget. With none, its calls are billed when it ends."""
    caps = active_caps(workspace, turn.person, turn.network)
    return [TurnCaps(db, caps, turn, queue_write, dry_run)] if caps else []


class TurnCaps:
    """The caps on a stored turn. `queue_write` adds a write to the transaction that saves its next steps."""

    def __init__(
        self, db: Database, caps: Sequence[ActiveCap], turn: Turn, queue_write: QueueWrite, dry_run: bool
    ) -> None:
        self.usd = min(cap.usd for cap in caps)
        self._db = db
        self._caps = caps
        self._turn = turn
        self._queue_write = queue_write
        self._dry_run = dry_run
        self._needs_tally = False

    async def reserve(self, claim: Claim) -> Grant:
        if not claim.most:
            return Grant(claim.most)
        try:
            grant = await _poll(lambda: self._db.write_unsynced(self._try_to_reserve, claim))
        except StoreUnavailable as error:
            log.error("The database is unavailable: %s", error)
            raise NotSaved from error
        if self._needs_tally:
            since = min(cap.since.timestamp() for cap in self._caps)
            with suppress(StoreUnavailable):  # It only saves time, and a later call will do it.
                await self._db.write_unsynced(spending.tally, self._turn.workspace, since)
        return grant

    async def settle(self, claim: Claim, grant: Grant) -> None:
        step = claim.step.alone()

        def write(connection: Connection) -> None:
            spending.record(connection, self._turn, [step] if step.charge else [], dry_run=self._dry_run)
            spending.release(connection, step.id)
            if step.cut_off and grant.limited_by:
                self._record_refusal(connection, claim)

        self._queue_write(write)

    def _try_to_reserve(self, connection: Connection, claim: Claim) -> Decision:
        standings = _standings(connection, self._caps, self._turn, claim)
        self._needs_tally = any(each.untallied > _MOST_UNTALLIED for each in standings.values())
        decision = _decide(standings, self._turn, claim)
        if isinstance(decision, Grant):
            spending.reserve(connection, self._turn, claim.step.id, decision.usd)
            return decision
        spending.release(connection, claim.step.id)
        if decision and not claim.optional:
            self._record_refusal(connection, claim)
        return decision

    def _record_refusal(self, connection: Connection, claim: Claim) -> None:
        spending.refuse(connection, self._turn, claim.least(SHORTEST_REPLY_AT_A_CAP), time.time())


class LedgerCaps:
    """The caps on calls outside any stored turn: the Studio's test runs, and indexing.

    A reservation needs a stored turn. So the call is entered in the ledger at the most that it can cost,
    where every process counts it as spent, and settling corrects the entry.
    """

    def __init__(
        self,
        db: Database,
        workspace: Workspace,
        payer: Person,
        language: str,
        caps: Sequence[ActiveCap] | None = None,
        *,
        durable: bool = True,
    ) -> None:
        """`caps` defaults to all that apply to the payer."""
        self._caps = active_caps(workspace, payer) if caps is None else caps
        self.usd = min((cap.usd for cap in self._caps), default=Decimal("Infinity"))
        self._write = db.write if durable else db.write_unsynced
        self._turn = Turn("", workspace.id, payer, workspace.settings.entry, language=language)
        """Never stored: it only says whose the entries are."""
        self._reserved = Decimal(0)
        self._reserving = asyncio.Lock()

    async def reserve(self, claim: Claim) -> Grant:
        async with self._reserving:
            grant = await _poll(lambda: self._write(self._try_to_enter, claim, bool(self._reserved)))
            self._reserved += grant.usd
        return grant

    async def settle(self, claim: Claim, grant: Grant) -> None:
        step = claim.step
        step.seconds = time.time() - step.started_at
        try:
            await with_retries(lambda: self._write(spending.record, self._turn, [step]))
        finally:
            self._reserved -= grant.usd

    def _try_to_enter(self, connection: Connection, claim: Claim, others_running: bool) -> Decision:
        standings = _standings(connection, self._caps if claim.most else [], self._turn, claim)
        decision = _decide(standings, self._turn, claim)
        if others_running and (not isinstance(decision, Grant) or decision.limited_by):
            return None  # Their entries count as spent, but will shrink.
        if isinstance(decision, Grant):
            usage = Usage(claim.input_tokens, claim.output_tokens_within(decision.usd, claim.input_tokens))
            entry = claim.step.alone()
            entry.charge = charge_for(usage, claim.rates if claim.priced else None, estimated=True)
            spending.record(connection, self._turn, [entry])
        return decision


def pay_for_indexing(
    db: Database, workspace: Workspace, call: EmbeddingCall, *, capped: bool
) -> AbstractAsyncContextManager[None]:
    """Bills the workspace for embeddings that no turn asked for, such as a knowledge base's passages."""
    caps = [cap for cap in active_caps(workspace, INDEXING) if capped and not cap.person]
    limit = LedgerCaps(db, workspace, INDEXING, "en", caps, durable=False)
    # It never waits: the turn that holds the money may be waiting for this index.
    return embedding_within(limit, call, workspace.settings.entry, waits=False)


async def _poll(decide: Callable[[], Awaitable[Decision]]) -> Grant:
    while not (decision := await with_retries(decide)):
        await asyncio.sleep(_POLL_SECONDS)
    if isinstance(decision, OverBudget):
        raise decision
    return decision


def _standings(
    connection: Connection, caps: Sequence[ActiveCap], turn: Turn, claim: Claim
) -> dict[ActiveCap, spending.Standing]:
    """Locks the workspace until the transaction ends."""
    workspaces.lock(connection, turn.workspace)
    # The call has a reservation already if an earlier try committed and then failed.
    standing = partial(spending.standing, connection, but_step=claim.step.id)
    return {cap: standing(cap.spenders(turn.workspace), cap.since.timestamp()) for cap in caps}


def _decide(standings: Mapping[ActiveCap, spending.Standing], turn: Turn, claim: Claim) -> Decision:
    """What the caps leave for a call."""
    least = claim.least(SHORTEST_REPLY_AT_A_CAP)
    if any(least > cap.usd for cap in standings):
        # Without the amount, which the reader may not be allowed to see.
        return OverBudget(t("usage.cap_under_one_call", turn.language), "spending_cap")
    usd, tightest, must_wait = claim.most, None, False
    for cap, standing in standings.items():
        left, reserved = cap.usd - standing.spent, standing.reserved
        if least > (left if claim.waits else left - reserved) or left <= 0:
            return _cap_reached(cap, turn.language)
        must_wait |= claim.waits and bool(reserved) and reserved + claim.most > left
        if usd and left - reserved < usd:
            usd, tightest = left - reserved, cap
    return None if must_wait else Grant(usd, _cap_reached(tightest, turn.language) if tightest else None)


def _cap_reached(cap: ActiveCap, language: str) -> OverBudget:
    from babel.dates import format_date

    until = cap.until if cap.until.tzinfo else cap.until.astimezone()
    when = f"{format_date(until, 'long', locale=language)} {until:%H:%M %Z}"
    key = "desk.person_cap" if cap.person else _SHARED_CAP_MESSAGES.get(cap.scope, "desk.workspace_cap")
    return OverBudget(t(key, language, when=when), "spending_cap")
