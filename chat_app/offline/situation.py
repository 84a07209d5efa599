"""The inputs to one decision of the stand-in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from chat_app.models.protocol import Facts, Reply, ToolSchema
from chat_app.offline.history import Call, Exchange
from chat_app.offline.quotes import Quote
from chat_app.offline.routing.options import Option
from chat_app.offline.routing.router import Route
from chat_app.offline.slots import Signature
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Agent

Decision = list[Call] | Reply


@dataclass(frozen=True)
class Situation:
    agent: Agent
    language: str
    facts: Facts
    exchanges: Sequence[Exchange]
    offered: Mapping[str, ToolSchema]
    options: Mapping[str, Option]
    signatures: Mapping[Option, Signature]
    """Of its own tools, and of its specialists'."""
    routes: Mapping[str, Route]
    """What each message is for, taken by itself."""
    route: Route
    """The latest message's."""
    quotes: Mapping[str, Quote | None]
    """By query, the answer that was found in a search's passages."""

    @property
    def current(self) -> Exchange:
        return self.exchanges[-1]

    def of_kind(self, kind: str) -> list[Option]:
        return [option for option in self.options.values() if option.kind == kind]

    def prerequisite(self, option: Option) -> Option | None:
        return self.options.get((option.tool and option.tool.after) or "")

    def title(self, option: Option) -> str:
        return self.signatures[option].form.title if option.kind == "tool" else option.title

    def has_built_in(self, name: str) -> bool:
        return name in self.offered and name not in self.agent.tools

    def say(self, key: str, /, **values: object) -> str:
        return t(key, self.language, **values)
