"""One session with an MCP server, from connecting to closing, through the official SDK.

The SDK's contexts must be left by the task that entered them, so one task holds them for all callers.
"""

import asyncio
import logging
import sys
import tempfile
from collections.abc import Awaitable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import TextIO, TypeVar

import httpx
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from chat_app.abilities.mcp.errors import ServerError, without_secrets
from chat_app.models.certificates import ssl_context
from chat_app.workspace.definitions import McpServer

T = TypeVar("T")
_MOST_PAGES = 200
_CANCEL_SECONDS = 2
_SESSION_ENDED = (types.CONNECTION_CLOSED, 32600)
"""The second is the SDK's code for an HTTP server that no longer knows the session."""

log = logging.getLogger("frontdesk")
# The SDK logs a traceback for every stray line that a server prints. We log one line for each failure.
logging.getLogger("mcp.client").setLevel(logging.CRITICAL)


class Session:
    def __init__(self, name: str, server: McpServer, folder: Path) -> None:
        self._name, self._server, self._folder = name, server, folder
        self._session: ClientSession | None = None
        self._opened = asyncio.Event()
        self._closing = asyncio.Event()
        self._got_invalid_message = False
        self.tools: list[types.Tool] = []
        self.tools_changed = False
        self.failure: ServerError | None = None
        self.task = asyncio.create_task(self._run())

    @property
    def is_open(self) -> bool:
        return self._session is not None and not self.failure

    async def opened(self) -> None:
        """Raises ServerError."""
        await self._opened.wait()
        if self.failure:
            raise self.failure

    async def responds_to_ping(self, seconds: float) -> bool:
        assert self._session
        try:
            async with asyncio.timeout(seconds):
                await self._while_open(self._session.send_ping())
        except McpError:  # It does not know `ping`, but it answered.
            return True
        except (TimeoutError, ServerError):
            return False
        return True

    async def call(self, tool: str, arguments: dict[str, object]) -> types.CallToolResult:
        """Raises ServerError, or McpError if the server refuses the request."""
        assert self._session
        return await self._while_open(self._call_or_cancel(self._session, tool, arguments))

    async def _call_or_cancel(
        self, session: ClientSession, tool: str, arguments: dict[str, object]
    ) -> types.CallToolResult:
        # The SDK neither tells a server of a cancelled request nor reveals the request's id.
        request_id = session._request_id
        try:
            return await session.call_tool(tool, arguments)
        except asyncio.CancelledError:
            params = types.CancelledNotificationParams(requestId=request_id, reason="Stopped or timed out.")
            cancelled = types.ClientNotification(types.CancelledNotification(params=params))
            with suppress(Exception):  # The server may have gone.
                await asyncio.wait_for(session.send_notification(cancelled), _CANCEL_SECONDS)
            raise

    async def refresh_tools(self) -> None:
        assert self._session
        self.tools_changed = False
        self.tools = await self._while_open(_all_tools(self._session))

    def close(self) -> None:
        self.failure = self.failure or ServerError("closed")
        self._closing.set()
        if not self._opened.is_set():
            self._opened.set()
            self.task.cancel()

    async def _while_open(self, request: Awaitable[T]) -> T:
        """A request whose transport has died would otherwise wait for ever."""
        answer = asyncio.ensure_future(request)
        try:
            await asyncio.wait([answer, self.task], return_when=asyncio.FIRST_COMPLETED)
            if not answer.done():
                raise ServerError("closed")
            return answer.result()
        except McpError as error:
            if error.error.code in _SESSION_ENDED:
                raise ServerError("closed") from error
            raise
        except Exception as error:
            raise self._classify(error) from error
        finally:
            answer.cancel()

    async def _run(self) -> None:
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
            try:
                async with AsyncExitStack() as stack:
                    session = await self._connect(stack, stderr)
                    try:
                        async with asyncio.timeout(self._server.timeout):
                            offers = (await session.initialize()).capabilities
                            self.tools = await _all_tools(session) if offers.tools is not None else []
                    except Exception as error:
                        # Tell callers now, since ending a hung process takes several more seconds.
                        self._fail(error, stderr)
                        return
                    self._session = session
                    self._opened.set()
                    await self._closing.wait()
            except Exception as error:
                self._fail(error, stderr)
            finally:
                self.failure = self.failure or ServerError("closed")
                self._opened.set()

    async def _connect(self, stack: AsyncExitStack, stderr: TextIO) -> ClientSession:
        server = self._server
        if server.command:
            program, *arguments = server.command
            program = sys.executable if program in ("python", "python3") else program
            started = StdioServerParameters(
                command=program,
                args=arguments,
                env=server.env,
                cwd=self._folder,
                encoding_error_handler="replace",
            )
            read, write = await stack.enter_async_context(stdio_client(started, stderr))
        else:
            # No limit on reading, since the stream of notifications is quiet. Each request has its own.
            client = httpx.AsyncClient(
                headers=server.headers, timeout=httpx.Timeout(server.timeout, read=None), verify=ssl_context()
            )
            await stack.enter_async_context(client)
            transport = streamable_http_client(server.url or "", http_client=client)
            read, write, _ = await stack.enter_async_context(transport)
        return await stack.enter_async_context(ClientSession(read, write, message_handler=self._on_message))

    async def _on_message(self, message: object) -> None:
        if isinstance(message, Exception):
            self._got_invalid_message = True
            # A stdio server may print a banner and then work. Over HTTP, that was the whole answer.
            if self._server.url and not self._opened.is_set():
                log.warning('The MCP server "%s" does not speak MCP. Check its url.', self._name)
                self.failure = ServerError("nonsense")
                self.close()
        elif isinstance(getattr(message, "root", None), types.ToolListChangedNotification):
            self.tools_changed = True

    def _fail(self, error: BaseException, stderr: TextIO) -> None:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if not self.failure:
            self.failure = self._classify(error)
            stderr.seek(0)
            said = without_secrets(f"{error!r} {stderr.read()}", self._server)[-600:].strip()
            log.warning('The MCP server "%s" %s: %s', self._name, self.failure.cause("en"), said)
        self._opened.set()

    def _classify(self, error: BaseException) -> ServerError:
        if isinstance(error, ServerError):
            return error
        if isinstance(error, httpx.HTTPStatusError):
            return ServerError("refused" if error.response.status_code in (401, 403) else "unreachable")
        if isinstance(error, TimeoutError):
            return ServerError("nonsense" if self._got_invalid_message else "silent")
        if isinstance(error, httpx.HTTPError | httpx.InvalidURL | FileNotFoundError | PermissionError):
            return ServerError("unreachable" if self._server.url else "not_started")
        return ServerError("nonsense" if isinstance(error, ValueError | RuntimeError) else "closed")


async def _all_tools(session: ClientSession) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await session.list_tools(
            params=types.PaginatedRequestParams(cursor=cursor) if cursor else None
        )
        tools += page.tools
        if not (cursor := page.nextCursor):
            return tools
    raise ServerError("nonsense")
