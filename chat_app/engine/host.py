"""What the engine is handed: agents ready to work, and somewhere to report. It knows no database."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from decimal import Decimal
from typing import Protocol

from chat_app.engine.data import Data
from chat_app.engine.guardrail import Guardrail
from chat_app.engine.spending import Claim, Grant
from chat_app.engine.steps import Step
from chat_app.engine.tool_source import ToolListing
from chat_app.models.protocol import Model
from chat_app.workspace.definitions import Agent

Ability = ToolListing


class NotSaved(Exception):
    """The store stayed down, or another process has taken this one for dead and ended the turn."""


class Host(Protocol):
    def model(self, agent: Agent, name: str | None = None) -> Model:
        """The agent's own model, or the one named."""

    def guardrails(self, agent: Agent) -> Sequence[Guardrail]: ...

    async def abilities(self, agent: Agent) -> Sequence[ToolListing]: ...

    def cap_sizes(self) -> Sequence[Decimal]:
        """In dollars, each spending cap that this turn counts towards."""

    async def allow(self, step_id: str, claim: Claim) -> Grant:
        """Holds as much of the claim as the caps have room for. Raises OverBudget if that is too little."""

    def data(self, *, writing: bool = False) -> AbstractAsyncContextManager[Data]:
        """The latest `ctx.data`. With `writing` it is locked, in every process, until the block ends."""

    def accept(self) -> None:
        """The person's message has passed the input checks, and may be stored."""

    def report(self, step: Step, changed: Data | None = None) -> None:
        """Store the step as it stands, with its changes to the data or not at all, and then show it."""

    async def stored(self) -> None:
        """Returns once all that was reported is stored, or raises NotSaved."""

    def stream(self, step_id: str | None, text: Callable[[], str] | None) -> None:
        """There is more of a consultation's answer (or, for None, the turn's). No `text` takes it back."""
