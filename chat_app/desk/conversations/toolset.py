"""Builds every tool source. To add one, write a `ToolSource` and put it in the list here."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from chat_app.abilities.files.folder import FileStore
from chat_app.abilities.files.tools import FileTools
from chat_app.abilities.knowledge.embedding import OFF
from chat_app.abilities.knowledge.library import Library
from chat_app.abilities.mcp.servers import McpServers
from chat_app.abilities.memory import MemoryTools, Notebook
from chat_app.abilities.openapi.source import ApiOperations
from chat_app.abilities.skills.tools import SkillTools
from chat_app.engine.tool_source import PythonTools, ToolListing, ToolScope, ToolSource, list_all
from chat_app.models.prices import WorkspacePayer
from chat_app.store.notes import NoteFilter


class ToolSources:
    """One per process, since search indexes and connections to MCP servers outlive a turn."""

    def __init__(
        self,
        cache_folder: Path,
        pay_for_indexing: WorkspacePayer,
        files: Callable[[str], FileStore],
        notebook: Callable[[NoteFilter], Notebook],
        default_embeddings: str = OFF,
    ) -> None:
        self.library = Library(cache_folder, pay_for_indexing, default_embeddings)
        self._mcp = McpServers()
        self._apis = ApiOperations()
        # Of those with a prompt, memory is last: it changes most, and providers cache a prompt's start.
        self._sources: list[ToolSource] = [
            self.library,
            SkillTools(),
            FileTools(files),
            MemoryTools(lambda scope: notebook(_notes_owner(scope))),
            self._mcp,
            PythonTools(),
            self._apis,
        ]

    async def list_tools(self, scope: ToolScope) -> list[ToolListing]:
        return await list_all(self._sources, scope)

    async def aclose(self) -> None:
        await asyncio.gather(self.library.aclose(), self._mcp.aclose(), self._apis.aclose())


def _notes_owner(scope: ToolScope) -> NoteFilter:
    """A dry run's notes belong to its thread, so that they never reach a real conversation."""
    turn = scope.turn
    return NoteFilter(turn.workspace, turn.person.id, scope.agent.id, turn.thread if scope.dry_run else None)
