"""The abilities that an agent's definition gives it in one conversation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from chat_app.engine.team import Ability
from chat_app.workspace.definitions import Agent

if TYPE_CHECKING:
    from chat_app.abilities.knowledge.library import Library
    from chat_app.desk.desk import Desk
    from chat_app.desk.stage import Stage


class Equipment:
    """One per desk. It holds what outlives a turn, such as search indexes."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._library: Library | None = None

    @property
    def library(self) -> Library:
        if self._library is None:
            from chat_app.abilities.knowledge.library import Library

            config = self._desk.config
            self._library = Library(config.cache or config.home / "cache")
        return self._library

    async def abilities(self, stage: Stage, agent: Agent) -> list[Ability]:
        return [self.library.ability(stage.workspace, agent)] if agent.knowledge else []

    async def aclose(self) -> None:
        if self._library:
            await self._library.aclose()
