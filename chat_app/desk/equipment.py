"""The abilities that an agent's definition gives it in one conversation. Each is imported when first used."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from chat_app.engine.prompt import HAND_OFF, READ_MORE
from chat_app.engine.team import Ability
from chat_app.workspace.definitions import Agent

if TYPE_CHECKING:
    from chat_app.abilities.knowledge.library import Library
    from chat_app.abilities.mcp.servers import McpServers
    from chat_app.desk.desk import Desk
    from chat_app.desk.stage import Stage


class Equipment:
    """One per desk. It holds what outlives a turn: search indexes and connections to MCP servers."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._library: Library | None = None
        self._servers: McpServers | None = None

    @property
    def library(self) -> Library:
        if self._library is None:
            from chat_app.abilities.knowledge.library import Library
            from chat_app.desk.indexing_costs import pay_for_indexing

            config = self._desk.config
            self._library = Library(
                config.cache or config.home / "cache", partial(pay_for_indexing, self._desk)
            )
        return self._library

    async def abilities(self, stage: Stage, agent: Agent) -> list[Ability]:
        """Memory comes last, since it changes most and providers cache the start of a prompt."""
        given = [self.library.ability(stage.workspace, agent)] if agent.knowledge else []
        if agent.skills:
            from chat_app.abilities.skills.ability import skills_ability

            given.append(await asyncio.to_thread(skills_ability, stage.workspace, agent, stage.turn.language))
        if agent.files:
            given.append(self._files(stage, agent))
        if agent.memory:
            given.append(await self._memory(stage, agent))
        if agent.mcp:
            given.append(await self._mcp(stage, agent, given))
        return given

    async def aclose(self) -> None:
        await asyncio.gather(*(held.aclose() for held in (self._library, self._servers) if held))

    def _files(self, stage: Stage, agent: Agent) -> Ability:
        from chat_app.abilities.files.ability import files_ability
        from chat_app.abilities.files.folder import Folder
        from chat_app.desk.files import StoredShelf

        folder = Folder(stage.workspace.folder / "files", StoredShelf(self._desk.db, stage.thread.id))
        entry = stage.workspace.agents[stage.turn.agent]
        guardrails = [*stage.guardrails(agent), *(stage.guardrails(entry) if entry is not agent else ())]
        return files_ability(folder, agent, guardrails, stage.turn.language)

    async def _memory(self, stage: Stage, agent: Agent) -> Ability:
        from chat_app.abilities.memory.ability import memory_ability
        from chat_app.desk.notes import StoredNotebook
        from chat_app.store.notes import Whose

        thread = stage.thread
        whose = Whose(
            thread.workspace, stage.turn.person.id, agent.id, thread.id if thread.rehearsal else None
        )
        notebook = StoredNotebook(self._desk.db, whose)
        return await memory_ability(notebook, stage.guardrails(agent), stage.turn.language)

    async def _mcp(self, stage: Stage, agent: Agent, others: Sequence[Ability]) -> Ability:
        from chat_app.abilities.mcp.servers import McpServers

        self._servers = self._servers or McpServers()
        taken = {HAND_OFF.name, READ_MORE.name, *agent.tools}
        taken |= {f"ask_{link.agent}" for link in agent.collaborators}
        taken |= {tool.name for ability in others for tool in ability.tools}
        return await self._servers.ability(stage.workspace, agent, taken, stage.turn.language)
