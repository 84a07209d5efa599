"""How a figure follows from the facts."""

from dataclasses import dataclass
from decimal import Decimal

from chat_app.abilities.guardrails.grounding.facts import Fact

CENT = Decimal("0.01")

Terms = dict[Decimal, tuple[Fact, ...]]
"""By size, numbers to work with, each with the facts behind it."""


@dataclass(frozen=True, slots=True)
class Trace:
    how: str
    size: Decimal
    parts: tuple[Fact, ...]
    operands: tuple[Decimal, ...] = ()
