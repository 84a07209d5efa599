"""The inputs to one decision of the stand-in."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from chat_app.offline.history import Answer, Call, Exchange
from chat_app.offline.router import Router
from chat_app.workspace.definitions import Agent

Decision = list[Call] | Answer


@dataclass(frozen=True)
class Situation:
    agent: Agent
    language: str
    router: Router
    exchanges: Sequence[Exchange]
    offered: Collection[str]
    instructions: str
    consulted: bool
    """Another agent is asking, and has judged the question to be for this one."""

    @property
    def current(self) -> Exchange:
        return self.exchanges[-1]

    def has_built_in(self, name: str) -> bool:
        return name in self.offered and name not in self.agent.tools
