"""Embeddings that no turn asked for, such as a knowledge base's passages: the workspace pays for them."""

from __future__ import annotations

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from chat_app.abilities.knowledge.embedding import EmbeddingError
from chat_app.desk.spending import caps
from chat_app.desk.spending.caps import Claim
from chat_app.engine.steps import (
    ModelStep,
)
from chat_app.engine.turn import Turn
from chat_app.models.embedding_calls import EmbeddingCall
from chat_app.store import spending
from chat_app.store.database import with_retries
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

INDEXING = Person(id="(indexing)", name="Indexing")
"""Stands in the ledger where a person would."""


@asynccontextmanager
async def pay_for_indexing(desk: Desk, workspace: Workspace, call: EmbeddingCall) -> AsyncIterator[None]:
    """Entered in the ledger beforehand, where every process counts it, and corrected when it ends."""
    entry = workspace.settings.entry
    heading = Turn("", workspace.id, INDEXING, entry)
    step = ModelStep(call.model, entry, charge=call.charge(), purpose="embedding")
    # It never waits: the turn that holds the room may be waiting for this index.
    claim = Claim(call.estimated_usd, call.estimated_usd, waits=False)
    shared = [cap for cap in caps.allowances(workspace, INDEXING.id) if not cap.person]
    limits = shared if claim.most and not desk.config.scratch else []

    def enter(connection: Connection) -> None:
        room = caps.room_for(connection, limits, workspace.id, claim)
        if room and room.tightest:
            raise caps.over_cap(room.tightest, claim, "en")
        spending.record(connection, heading, [step])

    await with_retries(lambda: desk.db.write_unsynced(enter))
    step.status = "cancelled"
    try:
        yield
        step.status, step.charge = "completed", call.charge()
    except EmbeddingError:
        step.status, step.charge = "failed", None
        raise
    finally:
        step.seconds = time.time() - step.started_at
        await with_retries(lambda: desk.db.write_unsynced(spending.record, heading, [step]))
