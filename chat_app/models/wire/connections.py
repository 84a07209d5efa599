"""Posts a request and streams its events back. Every way in which that fails is a ModelError."""

import asyncio
import ssl
import time
import urllib.request
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, Self

import aiohttp
from yarl import URL

from chat_app.models.protocol import ModelError
from chat_app.models.wire.errors import refusal
from chat_app.models.wire.events import Event, EventReader

LARGEST_ERROR = 64 * 2**10
CONNECT_SECONDS = 10
DONE: Event = {}
"""Stands, by identity, for the stream's [DONE]."""


class Connections:
    """aiohttp rather than httpx: it takes a fraction of the CPU, and its pool does not slow as it grows."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def events(
        self, url: str, headers: Mapping[str, str], body: bytes
    ) -> AsyncGenerator[list[Event], None]:
        """The reply's events, in the batches in which they arrive. Close it with `aclosing`."""
        response = await self._post(url, headers, body)
        async with response, _Watchdog(response.content, self._timeout) as watchdog:
            if response.status != 200:
                raise refusal(response.status, response.headers, await _start_of(response))
            reader = EventReader()
            try:
                while not reader.done and (chunk := await response.content.readany()):
                    watchdog.heard = time.monotonic()
                    yield reader.feed(chunk)
            except TimeoutError:
                raise self._silence() from None
            except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError):
                raise cut_stream() from None
            yield [DONE] if reader.done else reader.finish()
            if not response.content.at_eof():
                # Only a response that was read to its end leaves its connection fit to use again.
                with suppress(aiohttp.ClientError, OSError):
                    async with asyncio.timeout(0.1):
                        await response.content.readany()

    async def _post(self, url: str, headers: Mapping[str, str], body: bytes) -> aiohttp.ClientResponse:
        host = "the provider"
        try:
            target, proxy = _route(url)
            host = str(target.origin())
            async with asyncio.timeout(self._timeout):
                reused: list[bool] = []
                options: dict[str, Any] = {
                    "data": body,
                    "headers": headers,
                    "proxy": proxy,
                    "ssl": _certificates() if target.scheme == "https" else True,
                    "allow_redirects": False,  # A key goes to the address that it was set for, and no other.
                    "trace_request_ctx": reused,
                }
                try:
                    return await self._session(pooled=True).post(target, **options)
                except aiohttp.ClientConnectionError as error:
                    if not reused or isinstance(error, TimeoutError):
                        raise
                # The server had closed the connection that we kept, as llama.cpp does after each stream.
                return await self._session(pooled=False).post(target, **options)
        except aiohttp.ClientSSLError as error:
            advice = "For a private certificate authority, set SSL_CERT_FILE."
            raise ModelError("unreachable", f"No secure connection to {host}: {error}. {advice}") from None
        except aiohttp.ConnectionTimeoutError:
            raise ModelError("unreachable", f"{host} did not accept a connection.", retryable=True) from None
        except TimeoutError:
            raise self._silence() from None
        except ValueError:
            raise ModelError("bad_request", f"The address or a header for {host} cannot be sent.") from None
        except (aiohttp.ClientError, OSError) as error:
            # Not the error's own text, which may hold a proxy's password.
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise ModelError("unreachable", f"Could not reach {host}: {cause}", retryable=True) from None

    def _session(self, *, pooled: bool) -> aiohttp.ClientSession:
        if pooled not in self._sessions:
            trace = aiohttp.TraceConfig()
            trace.on_connection_reuseconn.append(_note_reuse)
            self._sessions[pooled] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, force_close=not pooled),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS),
                trace_configs=[trace],
            )
        return self._sessions[pooled]

    def _silence(self) -> ModelError:
        return ModelError("silent", f"The provider sent nothing for {self._timeout:g} s.", retryable=True)

    async def aclose(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()


class _Watchdog:
    """Fails a silent stream. aiohttp's `sock_read` would too, at the price of a new timer for every chunk."""

    def __init__(self, stream: aiohttp.StreamReader, seconds: float) -> None:
        self.heard = time.monotonic()
        self._stream = stream
        self._seconds = seconds

    async def __aenter__(self) -> Self:
        self._wait(self._seconds)
        return self

    async def __aexit__(self, *error: object) -> None:
        self._timer.cancel()

    def _wait(self, seconds: float) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, self._look, self._stream.total_bytes)

    def _look(self, bytes_before: int) -> None:
        if self._stream.total_bytes == bytes_before:
            self._stream.set_exception(TimeoutError())
        else:
            self._wait(max(0.01, self.heard + self._seconds - time.monotonic()))


def cut_stream() -> ModelError:
    return ModelError("cut_stream", "The stream ended before the reply did.", retryable=True)


async def _note_reuse(session: aiohttp.ClientSession, context: Any, details: object) -> None:
    context.trace_request_ctx.append(True)


async def _start_of(response: aiohttp.ClientResponse) -> bytes:
    body = b""
    with suppress(aiohttp.ClientError, OSError):
        while len(body) < LARGEST_ERROR and (chunk := await response.content.read(LARGEST_ERROR)):
            body += chunk
    return body


@lru_cache(maxsize=256)
def _route(url: str) -> tuple[URL, str | None]:
    """The address and its proxy. aiohttp's `trust_env` would look that up in a thread on every request."""
    target = URL(url)
    host = target.host or ""
    if host in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(f"{host}:{target.port}"):
        return target, None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(target.scheme) or proxies.get("all")
    return target, f"http://{proxy}" if proxy and "://" not in proxy else proxy


@cache
def _certificates() -> ssl.SSLContext:
    """SSL_CERT_FILE or SSL_CERT_DIR, else a bundle: some builds of Python come without any."""
    import httpx

    return httpx.create_ssl_context()
