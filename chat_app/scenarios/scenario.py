"""A scripted conversation, and what must be true after each of its turns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from chat_app.scenarios.fake_model import Line
from chat_app.scenarios.matchers import shown
from chat_app.workspace.mistakes import Mistake
from chat_app.workspace.yaml.document import Node


@dataclass(frozen=True)
class CallPattern:
    """`arguments` and `returns` hold `ExpectedScalar` values, and name only what matters."""

    tool: str
    line: int
    arguments: Any = None
    by: str | None = None
    returns: Any = None
    error: str | None = None

    def __str__(self) -> str:
        parts = [self.tool]
        parts += [f"with {shown(self.arguments)}"] if self.arguments else []
        parts += [f"by {self.by}"] if self.by else []
        parts += [f"returning {shown(self.returns)}"] if self.returns is not None else []
        parts += [f"failing with {self.error}"] if self.error else []
        return " ".join(parts)


@dataclass(frozen=True)
class GuardrailPattern:
    kind: str
    by: str | None = None
    at: str | None = None
    action: str | None = None

    def __str__(self) -> str:
        details = {"of": self.by, "at": self.at, "with the action": self.action}
        return " ".join([self.kind, *(f"{word} {value}" for word, value in details.items() if value)])


@dataclass(frozen=True)
class Expectation:
    key: str
    line: int
    value: Any
    subject: str = ""
    """Whom or what it is about, under `told`, `never_told` and `counts`."""


@dataclass(frozen=True)
class Move:
    """One entry of `turns`: a message, an edit, a decision, an operator's reply or handing back."""

    line: int
    user: str | None = None
    decide: Literal["approve", "reject"] | None = None
    edit: Mapping[str, Node] = field(default_factory=dict)
    """New arguments for an open card, as written: their types depend on its tool."""
    card: int | None = None
    """Which to edit or decide, counting from 1, when several are open."""
    optional: bool = False
    """The decision or edit is left out if there is no such card."""
    operator: str | None = None
    hand_back: bool = False
    reason: str | None = None
    tool: str | None = None
    """Which open approvals to decide; None for all of them."""
    person: str | None = None
    note: str = ""
    expect: Sequence[Expectation] = ()

    def expected(self, key: str) -> Any:
        return next((expectation.value for expectation in self.expect if expectation.key == key), None)

    def __str__(self) -> str:
        actions = {
            "user": self.user,
            "decide": self.decide,
            "edit": ", ".join(self.edit),
            "operator": self.operator,
        }
        return next((f"{key}: {value}" for key, value in actions.items() if value), "hand_back")


@dataclass(frozen=True)
class Customer:
    """Whom a model plays, in place of fixed turns."""

    line: int
    goal: str
    facts: Sequence[str]
    manner: Sequence[str]
    max_turns: int


@dataclass(frozen=True)
class Scenario:
    id: str
    """Its path under scenarios/, without the extension."""
    file: Path
    title: str
    turns: Sequence[Move]
    about: str = ""
    stored: str | None = None
    """Its name in the store, if it was made in the browser. Then `file` does not exist yet."""
    person: str | None = None
    groups: Sequence[str] = ()
    """That person's, besides those in `people`."""
    agent: str | None = None
    now: datetime | None = None
    language: str | None = None
    tour: bool = False
    forms: bool = False
    customer: Customer | None = None
    staff: Literal["approve", "reject", "wait"] = "approve"
    """What staff do with their cards, when the customer is simulated."""
    expect: Sequence[Expectation] = ()
    """Of the whole conversation."""
    stubs: Mapping[str, Any] = field(default_factory=dict)
    script: Mapping[str, Sequence[Line]] = field(default_factory=dict)
    script_lines: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Where in the file each script begins, and then where each of its lines is."""
    varies: Sequence[str] = ()
    """Fields of tool results that differ from run to run, which replay ignores."""
    warnings: Sequence[Mistake] = ()
    unconfirmed: Sequence[Mistake] = ()
    """A mistake for each tool name that is unknown unless a running tool source has it."""

    def where(self, line: int) -> str:
        inside = self.file.is_relative_to(Path.cwd())
        place = f"{self.file.relative_to(Path.cwd()) if inside else self.file}:{line}"
        return f"{place} (stored by the Studio)" if self.stored else place
