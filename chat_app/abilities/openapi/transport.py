"""Sends one request once, and reads a bounded reply.

Requests go straight to httpx's own transport. An AsyncClient would keep one person's cookies for another's
call and log addresses, and the aiohttp transport sends a PUT or DELETE again when a connection drops.
"""

import asyncio
import logging
import ssl
import zlib
from contextlib import aclosing
from dataclasses import dataclass
from typing import Literal

import httpx

from chat_app.models.wire.connections import CONNECT_SECONDS, transport_options

MAX_REPLY_BYTES = 5_000_000
"""After decompression. The rest is never read."""

# Its debug lines quote a reply's headers, where a service may echo a credential.
logging.getLogger("httpcore").setLevel(logging.INFO)

Cause = Literal["unreachable", "insecure", "silent", "dropped"]


class NoReply(Exception):
    """Holds nothing of the original error, whose text may quote an address or a header."""

    def __init__(self, cause: Cause, sent: bool) -> None:
        super().__init__(cause)
        self.cause = cause
        self.sent = sent
        """False only if the service cannot have received the request."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes
    ending: Literal["whole", "too_large", "broken"]


class Transport:
    def __init__(self) -> None:
        self._pools: dict[tuple[str, bytes, bool], httpx.AsyncHTTPTransport] = {}

    async def send(self, request: httpx.Request, deadline: float, *, repeatable: bool) -> Reply:
        """`deadline` is on the event loop's clock. Raises NoReply."""
        sent = False

        async def trace(event: str, details: dict[str, object]) -> None:
            nonlocal sent
            if event.endswith("send_request_headers.started"):
                sent = getattr(details.get("request"), "method", b"") != b"CONNECT"

        request.extensions |= {"timeout": {"connect": CONNECT_SECONDS}, "trace": trace}
        try:
            async with asyncio.timeout_at(deadline):
                response = await self._pool(request.url, repeatable).handle_async_request(request)
        except TimeoutError:
            raise NoReply("silent" if sent else "unreachable", sent) from None
        except (httpx.TransportError, OSError) as error:
            cause: Cause = "dropped" if sent else "insecure" if _is_about_tls(error) else "unreachable"
            raise NoReply(cause, sent) from None
        async with aclosing(response):
            return await _read(response, deadline)

    async def aclose(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()

    def _pool(self, url: httpx.URL, repeatable: bool) -> httpx.AsyncHTTPTransport:
        key = (url.scheme, url.netloc, repeatable)
        if key not in self._pools:
            self._pools[key] = httpx.AsyncHTTPTransport(
                **transport_options(url),
                # A write gets a new connection: on one that the server has just closed, it would be in doubt.
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=20 if repeatable else 0),
            )
        return self._pools[key]


async def _read(response: httpx.Response, deadline: float) -> Reply:
    """Decompresses by hand, since httpx would expand a whole chunk before its size could be checked."""
    body = bytearray()
    encoding = response.headers.get("content-encoding", "").strip().lower()
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32) if encoding in ("gzip", "x-gzip", "deflate") else None
    ending: Literal["whole", "too_large", "broken"] = "whole"
    try:
        async with asyncio.timeout_at(deadline):
            async for chunk in response.aiter_raw():
                body += inflater.decompress(chunk, MAX_REPLY_BYTES + 1 - len(body)) if inflater else chunk
                if len(body) > MAX_REPLY_BYTES:
                    ending = "too_large"
                    break
    except (TimeoutError, httpx.TransportError, zlib.error):
        ending = "broken"
    if ending == "whole" and inflater and body and not inflater.eof:
        ending = "broken"
    return Reply(response.status_code, response.headers, bytes(body[:MAX_REPLY_BYTES]), ending)


def _is_about_tls(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    return isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLWantReadError | ssl.SSLEOFError)
