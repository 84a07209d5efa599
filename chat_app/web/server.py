"""Listens on the port, runs the server, and shuts it down gracefully."""

import asyncio
import ctypes
import errno
import gc
import os
import platform
import signal
import socket
from collections.abc import Callable, Sequence
from types import FrameType

import uvicorn
from uvicorn.loops.auto import auto_loop_factory

from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.web.app import create_app
from chat_app.web.chat.mount import mount_chat
from chat_app.web.guard import BODY_LIMIT
from chat_app.web.open_files import raise_open_file_limit

_FLUSH_SECONDS = 0.2
_SHUTDOWN_SECONDS = 5
_ALLOCATIONS_BETWEEN_COLLECTIONS = 10_000


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Refused("conflict", "web.port_busy", port=port, other=port % 65535 + 1) from None
        raise Refused("invalid", "web.cannot_listen", host=host, port=port, why=error.strerror) from None
    # Connections inherit it. Without it, a small frame can wait 40 ms for the one before to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def runner() -> asyncio.Runner:
    """On uvloop, except on Windows. A process wakes for every token of every reply, and that costs less."""
    # libuv looks up host names on half of its threads: by default two, which slow names would fill.
    os.environ.setdefault("UV_THREADPOOL_SIZE", "32")
    return asyncio.Runner(loop_factory=auto_loop_factory())


async def run(
    desk: Desk, listener: socket.socket, hosts: Sequence[str], ready: Callable[[str], None]
) -> None:
    """Serves until a signal comes. `ready` is given the address to open."""
    raise_open_file_limit()
    app = create_app(desk, hosts)
    mount_chat(app)
    # What has been loaded lives as long as the process, so the collector need not look at it again.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    release_freed_memory()
    settings = uvicorn.Config(
        app,
        log_level="warning",
        ws_max_size=BODY_LIMIT,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    ready(address_of(listener))
    await _Server(settings, desk).serve([listener])


class _Server(uvicorn.Server):
    """SIGTERM lets running turns finish and reach their browsers. Ctrl+C stops them."""

    def __init__(self, settings: uvicorn.Config, desk: Desk) -> None:
        super().__init__(settings)
        self._desk = desk
        self._interrupted = False

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Uvicorn's own would raise the signal again afterwards, before the desk has closed.
        self.should_exit = True
        self._interrupted |= sig == signal.SIGINT

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        finishing = asyncio.create_task(self._desk.running.drain())
        while not finishing.done():
            if self._interrupted:
                await self._desk.running.drain(stop=True)
            await asyncio.sleep(_FLUSH_SECONDS)
        await asyncio.sleep(_FLUSH_SECONDS)
        await super().shutdown(sockets)


def release_freed_memory() -> None:
    """Indexing documents frees tens of megabytes, which glibc keeps until it is asked."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
