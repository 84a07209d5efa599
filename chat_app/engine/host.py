"""What the engine needs from outside: models, guardrails, tools, limits, data, and storage for steps."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from chat_app.engine.data import Data
from chat_app.engine.guardrail import Guardrail
from chat_app.engine.spending import SpendLimit
from chat_app.engine.steps import Step
from chat_app.engine.tool_source import ToolListing
from chat_app.models.protocol import Model
from chat_app.workspace.definitions import Agent


class NotSaved(Exception):
    """The store stayed down, or another process judged this one dead and ended the turn."""


class Host(Protocol):
    def model(self, agent: Agent, name: str | None = None) -> Model:
        """The agent's own model, or the one named."""

    def guardrails(self, agent: Agent) -> Sequence[Guardrail]: ...

    async def list_tools(self, agent: Agent) -> Sequence[ToolListing]:
        """What each tool source gives the agent, in the order that its model is shown."""

    def spend_limits(self) -> Sequence[SpendLimit]:
        """The limits on this turn's model calls, besides its own budget."""

    def data(self, *, writing: bool = False) -> AbstractAsyncContextManager[Data]:
        """The latest `ctx.data`. With `writing` it is locked, in every process, until the block ends."""

    def accept(self) -> None:
        """The person's message has passed the input checks, and may be stored."""

    def report(self, step: Step, changed: Data | None = None) -> None:
        """Stores the step and its changes to the data in one transaction, and then shows it."""

    async def stored(self) -> None:
        """Returns once all that was reported is stored, or raises NotSaved."""

    def stream(self, step_id: str | None, text: Callable[[], str] | None) -> None:
        """Shows a consultation's answer so far, or for no `step_id` the turn's. No `text` clears it."""
