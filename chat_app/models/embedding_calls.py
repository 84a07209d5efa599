"""One request to an embeddings endpoint, and who pays for it."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from dataclasses import dataclass

from chat_app.models.assumed_prices import assumed_rates
from chat_app.models.money import Charge, Rates, Usage, charge_for
from chat_app.workspace.workspace import Workspace


@dataclass
class EmbeddingCall:
    model: str
    rates: Rates | None
    tokens: int
    """Our estimate."""
    usage: Usage | None = None
    """The provider's count, once it has answered."""

    @property
    def counted_rates(self) -> Rates:
        return self.rates or assumed_rates(self.model, embedding=True)

    def charge(self) -> Charge:
        return charge_for(self.usage or Usage(self.tokens), self.rates, estimated=self.usage is None)


Payer = Callable[[EmbeddingCall], AbstractAsyncContextManager[None]]
"""Surrounds the request. It raises OverBudget in place of one that a limit forbids."""
WorkspacePayer = Callable[[Workspace, EmbeddingCall], AbstractAsyncContextManager[None]]

TURN_PAYER: ContextVar[Payer | None] = ContextVar("turn_payer", default=None)
"""Set while a turn runs a tool or a model, either of which may embed a query."""
