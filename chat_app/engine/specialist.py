"""Anything that an agent can consult: a question in; an answer, its sources and its cost out.

Audience, guardrails, `continues`, Stop and the turn's time limit are applied around it, not by it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from chat_app.engine.steps import Source
from chat_app.models.money import Charge
from chat_app.models.protocol import Message


@dataclass(frozen=True)
class Question:
    text: str
    """As the input guardrails left it."""
    conversation_id: str
    """The same for every question of a thread if the link has `continues`, and otherwise new each time."""
    earlier: Sequence[Message]
    """What came before it under that id."""


@dataclass(frozen=True)
class Answer:
    text: str
    sources: Sequence[Source] = ()
    """In the text, [n] is `sources[n - 1]`."""
    charge: Charge | None = None
    """What it cost, unless its model calls are already steps of this turn.

    It is billed when the turn ends. No `SpendLimit` reserves it, so it can take a turn past a limit or cap.
    """
    checked: bool = False
    """It has passed the specialist's output guardrails, which a local agent runs so that it can retry."""


class Specialist(Protocol):
    async def ask(self, question: Question) -> Answer | None:
        """None while it waits for an approval: it is asked again after the decision.

        Raises ToolError if it cannot answer. Stop and the time limit cancel it.
        """
