"""The desk's side of a running turn: everything that the engine is handed."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from decimal import Decimal
from functools import cached_property, partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.conversations.step_writer import StepWriter
from chat_app.desk.spending import caps
from chat_app.engine.data import Data
from chat_app.engine.guardrail import Guardrail
from chat_app.engine.host import Ability, NotSaved
from chat_app.engine.run import RunConfig
from chat_app.engine.spending import Claim, Grant
from chat_app.engine.steps import (
    ModelStep,
    Step,
)
from chat_app.engine.turn import Turn
from chat_app.models.choosing import model_of
from chat_app.models.protocol import Model
from chat_app.store import spending, threads, turns
from chat_app.store.base import storable
from chat_app.store.database import StoreUnavailable, with_retries
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Agent
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

log = logging.getLogger(__name__)

TITLE_LENGTH = 80


@contextmanager
def _needing_the_store() -> Iterator[None]:
    try:
        yield
    except StoreUnavailable as error:
        log.error("The store stayed away: %s", error)
        raise NotSaved from error


class TurnHost:
    def __init__(
        self, desk: Desk, thread: Thread, turn: Turn, workspace: Workspace, model_override: str | None
    ) -> None:
        self.desk = desk
        self.thread = thread
        self.turn = turn
        self.workspace = workspace
        self.model_override = model_override
        dry_run = desk.dry_run_of(thread)
        self.dry_run: DryRun | None = dry_run and dry_run.for_turn(turn)
        self.step_writer = StepWriter(desk, turn)
        self.accepted = asyncio.Event()
        self.task: asyncio.Task[None] | None = None
        """The engine's work, which Stop cancels."""
        self._agent_factory = desk.agent_factory(workspace)
        self._stand_ins: dict[tuple[str, str], Model] = {}
        self._shortened: dict[str, Claim] = {}
        """By step, the calls that a cap gave less than they claimed."""

    @property
    def rules(self) -> RunConfig:
        retries, dry_run = self.desk.config.retries, self.dry_run
        if dry_run is None:
            return RunConfig(retries)
        return RunConfig(retries, dry_run.now, dry_run.stubs, dry_run.live_writes, dry_run.user)

    def model(self, agent: Agent, name: str | None = None) -> Model:
        if name is None or (name not in agent.fallback_models and self.model_override):
            name = model_of(agent, self.workspace, self.model_override)
        if not (self.dry_run and self.dry_run.models):
            return self._agent_factory.model(agent, name)
        if (key := (agent.id, name)) not in self._stand_ins:
            self._stand_ins[key] = self.dry_run.models(
                agent, name, lambda: self._agent_factory.model(agent, key[1])
            )
        return self._stand_ins[key]

    def guardrails(self, agent: Agent) -> Sequence[Guardrail]:
        return self._agent_factory.guardrails(agent)

    async def abilities(self, agent: Agent) -> Sequence[Ability]:
        with _needing_the_store():
            return await with_retries(lambda: self.desk.toolset.abilities(self, agent))

    @cached_property
    def _caps(self) -> list[caps.Allowance]:
        person = self.turn.person
        return (
            [] if self.desk.config.scratch else caps.allowances(self.workspace, person.id, guest=person.guest)
        )

    def cap_sizes(self) -> Sequence[Decimal]:
        return [cap.usd for cap in self._caps]

    async def allow(self, step_id: str, claim: Claim) -> Grant:
        if not (self._caps and claim.most):
            return Grant(claim.most)
        with _needing_the_store():
            grant = await caps.reserve(self.desk, self._caps, self.turn, step_id, claim)
        if grant.limited_by:
            self._shortened[step_id] = claim
        return grant

    @asynccontextmanager
    async def data(self, *, writing: bool = False) -> AsyncIterator[Data]:
        data_store = self.desk.data_store
        with _needing_the_store():
            if writing:
                async with data_store.held(self.thread, self.turn.id, self.step_writer):
                    yield Data(await data_store.texts(self.workspace, self.thread))
            else:
                yield Data(await data_store.texts(self.workspace, self.thread))

    def accept(self) -> None:
        heard = replace(self.turn, steps=[], shown=[])

        def save(connection: Connection) -> None:
            if not self.thread.title:
                title = " ".join(storable(heard.message).split())[:TITLE_LENGTH]
                threads.change(connection, self.thread.id, title=title)
            turns.save(connection, heard)

        self.step_writer.also(save)
        self.accepted.set()

    def report(self, step: Step, changed: Data | None = None) -> None:
        self.step_writer.report(step)
        if changed is not None:
            self.desk.data_store.commit(self.thread, self.step_writer, changed)
        if self._caps and step.kind == "model" and step.status != "running":
            self.step_writer.also(partial(self._settle, step.alone()))

    def _settle(self, step: Step, connection: Connection) -> None:
        """Without a cap, the ledger can wait for the end of the turn."""
        transactions.bill(connection, self.thread, self.turn, [step])
        spending.release(connection, [step.id])
        if isinstance(step, ModelStep) and step.cut_off and (claim := self._shortened.get(step.id)):
            spending.refuse(connection, self.turn, claim.least, time.time())

    async def stored(self) -> None:
        await self.step_writer.stored()

    def stream(self, step_id: str | None, text: Callable[[], str] | None) -> None:
        self.step_writer.stream(step_id, text)
