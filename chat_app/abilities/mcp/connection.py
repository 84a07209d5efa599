"""A server that is connected when it is needed, and again after it has gone."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from mcp import McpError, types

from chat_app.abilities.mcp.errors import ServerError
from chat_app.abilities.mcp.session import Session
from chat_app.workspace.definitions import McpServer

_PING_SECONDS = 5
_PATIENCE_AFTER_A_HANG = 2
"""Seconds that a turn waits for a server that hung last time. The attempt goes on without it."""
_CLOSING_SECONDS = 6


class Connection:
    def __init__(self, name: str, server: McpServer, folder: Path) -> None:
        self._name, self._server, self._folder = name, server, folder
        self._link: Session | None = None
        self._retired: list[Session] = []
        self._checking = asyncio.Lock()
        self._checked_at = 0.0
        self._calls = 0
        self._hang: ServerError | None = None
        self._patient_until = 0.0

    async def tools(self) -> list[types.Tool]:
        """Raises Fault."""
        link = await self.ready()
        if link.tools_changed:
            with suppress(TimeoutError, McpError):  # The list that we have will do.
                await asyncio.wait_for(link.list_again(), self._server.timeout)
        return link.tools

    async def call(self, link: Session, tool: str, arguments: dict[str, object]) -> types.CallToolResult:
        """Sent once, whatever happens."""
        self._calls += 1
        try:
            return await link.call(tool, arguments)
        finally:
            self._calls -= 1

    async def aclose(self) -> None:
        self._retire()
        if tasks := [link.task for link in self._retired]:
            for stuck in (await asyncio.wait(tasks, timeout=_CLOSING_SECONDS))[1]:
                stuck.cancel()

    async def ready(self) -> Session:
        """Raises Fault."""
        link = await self._current()
        try:
            async with asyncio.timeout_at(self._patient_until if self._hang else None):
                await link.opened()
        except TimeoutError:
            assert self._hang
            raise self._hang from None
        except ServerError as fault:
            self._hang = fault if fault.kind in ("silent", "nonsense") else None
            raise
        self._hang = None
        return link

    async def _current(self) -> Session:
        """Asks first whether it is still there, so that a call never has to be sent twice."""
        asked_at = time.monotonic()
        async with self._checking:
            link = self._link
            # A server that is busy with a call may not answer a ping, and must not be cut off for that.
            if link and link.is_open and not self._calls and self._checked_at < asked_at:
                if not await link.answers(min(_PING_SECONDS, self._server.timeout / 3)):
                    link.close()
                self._checked_at = time.monotonic()
            if link is None or link.fault:
                self._retire()
                link = self._link = Session(self._name, self._server, self._folder)
                self._patient_until = asyncio.get_running_loop().time() + _PATIENCE_AFTER_A_HANG
            return link

    def _retire(self) -> None:
        if self._link:
            self._link.close()
            self._retired = [*(link for link in self._retired if not link.task.done()), self._link]
            self._link = None
