"""What all the agents in one turn share."""

import asyncio
import logging
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from chat_app.engine.budget import Budget
from chat_app.engine.data import Data
from chat_app.engine.secrets import Secrets
from chat_app.engine.steps import Failure, Source, Status, Step, walk
from chat_app.engine.team import Host
from chat_app.engine.transcript import Checkpoint
from chat_app.engine.turn import Turn
from chat_app.text.catalogue import t
from chat_app.workspace.context import Context
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rules:
    retries: int = 2
    now: datetime | None = None
    stubs: Mapping[str, Any] = field(default_factory=dict)
    live_writes: bool = True
    """False in a rehearsal, where a writing tool must be stubbed or `local`."""
    user: Person | None = None
    """Whom tools take the speaker for, if not the turn's own person."""


class Scene:
    def __init__(
        self, turn: Turn, workspace: Workspace, checkpoint: Checkpoint, host: Host, rules: Rules
    ) -> None:
        self.turn = turn
        self.workspace = workspace
        self.checkpoint = checkpoint
        self.host = host
        self.rules = rules
        self.budget = Budget(workspace.settings.limits, turn.steps, turn.language)
        self.secrets = Secrets(workspace, checkpoint.secret_names)
        self.steps = {step.id: step for step in walk(turn.steps)}
        self.transcript_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.answer_so_far: Callable[[], tuple[str, list[Source]]] | None = None
        """While the entry agent's answer streams: what may be shown of it, and its sources."""
        self._clocks: dict[str, float] = {}

    def say(self, key: str, /, **values: object) -> str:
        return t(key, self.turn.language, **values)

    def now(self) -> datetime:
        name = self.workspace.settings.timezone
        zone = ZoneInfo(name) if name else None
        moment = self.rules.now or datetime.now(zone)
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(zone)

    def context(self, step_id: str, data: Data) -> Context:
        turn, state = self.turn, self.checkpoint.state
        person = self.rules.user or turn.person
        person = person.model_copy(update={"groups": list(person.groups)})
        return Context(
            person, turn.thread, step_id, self.now(), state, data, self.secrets.reveal, turn.language
        )

    def add(self, step: Step, parent: Step | None) -> Step:
        step.position = len(self.steps)
        step.parent_id = parent.id if parent else None
        (parent.steps if parent else self.turn.steps).append(step)
        self.steps[step.id] = step
        self.start(step)
        return step

    def start(self, step: Step) -> None:
        """Starts a step's clock, or starts it again after a wait."""
        step.status = "running"
        self._clocks[step.id] = time.perf_counter()

    def end(
        self, step: Step, status: Status, error: Failure | None = None, changed: Data | None = None
    ) -> None:
        if (began := self._clocks.pop(step.id, None)) is not None:
            step.seconds += time.perf_counter() - began
        step.status, step.error = status, error
        self.host.report(step, changed)

    def log_crash(self, what: str) -> None:
        """An unexpected exception's text goes to the log, and nowhere else."""
        trace = self.secrets.mask(traceback.format_exc())
        log.error("%s failed\n%s", what, trace, extra={"turn": self.turn.id})
