"""Connects to an MCP server on first use, and reconnects after it has gone."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from mcp import McpError, types

from chat_app.abilities.mcp.errors import ServerError
from chat_app.abilities.mcp.session import Session
from chat_app.workspace.definitions import McpServer

_PING_SECONDS = 5
_WAIT_AFTER_A_HANG = 2
"""Seconds that a turn waits for a server that hung last time. The attempt goes on without it."""
_CLOSING_SECONDS = 6


class Connection:
    def __init__(self, name: str, server: McpServer, folder: Path) -> None:
        self._name, self._server, self._folder = name, server, folder
        self._session: Session | None = None
        self._closing: list[Session] = []
        self._checking = asyncio.Lock()
        self._checked_at = 0.0
        self._calls = 0
        self._last_hang: ServerError | None = None
        self._retry_deadline = 0.0

    async def tools(self) -> list[types.Tool]:
        """Raises ServerError."""
        session = await self.ready()
        if session.tools_changed:
            with suppress(TimeoutError, McpError):  # Keep the old list.
                await asyncio.wait_for(session.refresh_tools(), self._server.timeout)
        return session.tools

    async def call(self, session: Session, tool: str, arguments: dict[str, object]) -> types.CallToolResult:
        """Sent once, whatever happens."""
        self._calls += 1
        try:
            return await session.call(tool, arguments)
        finally:
            self._calls -= 1

    async def aclose(self) -> None:
        self._close_session()
        if tasks := [session.task for session in self._closing]:
            for stuck in (await asyncio.wait(tasks, timeout=_CLOSING_SECONDS))[1]:
                stuck.cancel()

    async def ready(self) -> Session:
        """Raises ServerError."""
        session = await self._current()
        try:
            async with asyncio.timeout_at(self._retry_deadline if self._last_hang else None):
                await session.opened()
        except TimeoutError:
            assert self._last_hang
            raise self._last_hang from None
        except ServerError as failure:
            self._last_hang = failure if failure.kind in ("silent", "nonsense") else None
            raise
        self._last_hang = None
        return session

    async def _current(self) -> Session:
        """Pings the server first, so that a call never has to be sent twice."""
        asked_at = time.monotonic()
        async with self._checking:
            session = self._session
            # A server that is busy with a call may not answer a ping, and must not be cut off for that.
            if session and session.is_open and not self._calls and self._checked_at < asked_at:
                if not await session.responds_to_ping(min(_PING_SECONDS, self._server.timeout / 3)):
                    session.close()
                self._checked_at = time.monotonic()
            if session is None or session.failure:
                self._close_session()
                session = self._session = Session(self._name, self._server, self._folder)
                self._retry_deadline = asyncio.get_running_loop().time() + _WAIT_AFTER_A_HANG
            return session

    def _close_session(self) -> None:
        if self._session:
            self._session.close()
            self._closing = [
                *(session for session in self._closing if not session.task.done()),
                self._session,
            ]
            self._session = None
