"""The abilities that an agent's definition gives it in one conversation. Each is imported when first used."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from chat_app.engine.host import Ability
from chat_app.engine.prompt import HAND_OFF, READ_MORE
from chat_app.workspace.definitions import Agent

if TYPE_CHECKING:
    from chat_app.abilities.knowledge.library import Library
    from chat_app.abilities.mcp.servers import McpServers
    from chat_app.desk.conversations.turn_host import TurnHost
    from chat_app.desk.desk import Desk


class Toolset:
    """One per desk. It holds what outlives a turn: search indexes and connections to MCP servers."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._library: Library | None = None
        self._servers: McpServers | None = None

    @property
    def library(self) -> Library:
        if self._library is None:
            from chat_app.abilities.knowledge.library import Library
            from chat_app.desk.spending.indexing_costs import pay_for_indexing

            config = self._desk.config
            self._library = Library(
                config.cache or config.home / "cache", partial(pay_for_indexing, self._desk)
            )
        return self._library

    async def abilities(self, host: TurnHost, agent: Agent) -> list[Ability]:
        """Memory comes last, since it changes most and providers cache the start of a prompt."""
        given = [self.library.ability(host.workspace, agent)] if agent.knowledge else []
        if agent.skills:
            from chat_app.abilities.skills.tools import skills_ability

            given.append(await asyncio.to_thread(skills_ability, host.workspace, agent, host.turn.language))
        if agent.files:
            given.append(self._files(host, agent))
        if agent.memory:
            given.append(await self._memory(host, agent))
        if agent.mcp:
            given.append(await self._mcp(host, agent, given))
        return given

    async def aclose(self) -> None:
        await asyncio.gather(*(held.aclose() for held in (self._library, self._servers) if held))

    def _files(self, host: TurnHost, agent: Agent) -> Ability:
        from chat_app.abilities.files.folder import Folder
        from chat_app.abilities.files.tools import files_ability
        from chat_app.desk.conversations.files import StoredFiles

        folder = Folder(host.workspace.folder / "files", StoredFiles(self._desk.db, host.thread.id))
        entry = host.workspace.agents[host.turn.agent]
        guardrails = [*host.guardrails(agent), *(host.guardrails(entry) if entry is not agent else ())]
        return files_ability(folder, agent, guardrails, host.turn.language)

    async def _memory(self, host: TurnHost, agent: Agent) -> Ability:
        from chat_app.abilities.memory import memory_ability
        from chat_app.desk.conversations.notes import StoredNotebook
        from chat_app.store.notes import Whose

        thread = host.thread
        whose = Whose(thread.workspace, host.turn.person.id, agent.id, thread.id if thread.dry_run else None)
        notebook = StoredNotebook(self._desk.db, whose)
        return await memory_ability(notebook, host.guardrails(agent), host.turn.language)

    async def _mcp(self, host: TurnHost, agent: Agent, others: Sequence[Ability]) -> Ability:
        from chat_app.abilities.mcp.servers import McpServers

        self._servers = self._servers or McpServers()
        taken = {HAND_OFF.name, READ_MORE.name, *agent.tools}
        taken |= {f"ask_{link.agent}" for link in agent.collaborators}
        taken |= {tool.name for ability in others for tool in ability.tools}
        return await self._servers.ability(host.workspace, agent, taken, host.turn.language)
