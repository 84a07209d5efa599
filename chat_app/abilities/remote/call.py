"""One question to a remote specialist, as its kind sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from chat_app.engine.specialist import NestedStep, Question
from chat_app.engine.steps import Source
from chat_app.models.money import Charge, Usage
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Agent
from chat_app.workspace.remote import Remote
from chat_app.workspace.variables import expand, unset_variables
from chat_app.workspace.workspace import Workspace

ANSWER_LIMIT = 100_000
"""Characters in one answer."""
COST_LIMIT = Decimal(1000)
"""Dollars. A higher cost for one answer is taken for a fault, which must not use up a month's cap."""
CANCEL_SECONDS = 2
"""How long Stop waits for the other system to stop its work."""

Cause = Literal[
    "not_set_up",
    "unreachable",
    "refused",
    "failed",
    "timeout",
    "bad_reply",
    "too_long",
    "declined",
    "waiting",
    "handed_off",
    "loop",
    "not_answering",
]
"""Each has a sentence under `remote` in the catalogues. A step's error code is `remote_<cause>`."""


class RemoteFailure(Exception):
    def __init__(self, cause: Cause, detail: str = "") -> None:
        """`detail` is for builders, and no model reads it: it may name a host, or quote the specialist."""
        super().__init__(cause)
        self.cause = cause
        self.detail = detail


@dataclass
class RemoteCall:
    """A kind sets the fields below `question` as it learns them, so that they outlast a failure."""

    workspace: Workspace
    agent: Agent
    remote: Remote
    question: Question
    state: dict[str, str] = field(default_factory=dict)
    """Given to the next question of this conversation, as `question.state`."""
    usage: Usage | None = None
    """The tokens or dollars that it reports. None leaves the cost unknown."""
    charge: Charge | None = None
    """In place of `usage`, where another Frontdesk has priced it."""
    steps: Sequence[NestedStep] = ()
    sources: Sequence[Source] = ()
    needs_input: bool = False
    delivery: Literal["not_sent", "turned_away", "delivered"] = "not_sent"
    """`http.client_for` keeps it up to date."""
    _written: int = 0

    @property
    def address(self) -> str:
        return self.expanded(self.remote.target)

    @property
    def user(self) -> dict[str, Any] | None:
        """Who is asking, if the author shares that."""
        if not self.remote.share_user:
            return None
        shared = {"id", "external_id", "name", "email", "groups", "attributes"}
        return {
            key: value for key, value in self.question.ctx.user.model_dump(include=shared).items() if value
        }

    def expanded(self, text: str) -> str:
        """With each `${VAR}` read from the environment or `.env`."""
        for name in unset_variables(text, self.workspace.env):
            raise RemoteFailure("not_set_up", self.say("remote.unset", name=name))
        return expand(text, self.workspace.env)

    def write(self, text: str) -> None:
        """Streams the next piece of the answer."""
        self._written += len(text)
        if self._written > ANSWER_LIMIT:
            raise RemoteFailure("too_long")
        self.question.on_text(text)

    def say(self, key: str, /, **values: object) -> str:
        return t(key, self.question.ctx.language, **values)
