"""HTTP requests to providers, with httpx. Every failure is raised as a ModelError.

The transport is httpx-aiohttp: httpx's own takes twice the CPU, and more as its pool grows. It lets some of
aiohttp's exceptions through untranslated, which is why the handlers here catch Exception.
"""

import asyncio
import ssl
import time
import urllib.request
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, suppress
from functools import lru_cache
from typing import Any

import httpx
from httpx_aiohttp import AiohttpTransport

from chat_app.models.certificates import ssl_context
from chat_app.models.protocol import ModelError
from chat_app.models.wire.errors import cut_stream, http_error
from chat_app.models.wire.events import DONE, Event, EventReader

LARGEST_ERROR = 64 * 2**10
CONNECT_SECONDS = 10
_KEEP_ALIVE_SECONDS = 15
_HEADERS = {"user-agent": "frontdesk", "accept-encoding": "gzip, deflate"}
_parse_url = lru_cache(maxsize=256)(httpx.URL)


class Connections:
    def __init__(self, timeout: float) -> None:
        """`timeout` is how many seconds a provider may stay silent."""
        self._timeout = timeout
        self._pools: dict[str, _Pool] = {}

    async def events(
        self, url: str, headers: Mapping[str, str], body: bytes
    ) -> AsyncGenerator[list[Event], None]:
        """Posts `body`, and yields the reply's events in the batches they arrive in. Use `aclosing`."""
        response = await self._send(url, headers, body)
        async with aclosing(response):
            chunks = _body_of(response)
            if response.status_code != 200:
                raise http_error(response.status_code, response.headers, await self._error_body(chunks))
            reader = EventReader()
            while not reader.done and (chunk := await self._next_chunk(chunks)):
                yield reader.feed(chunk)
            yield [DONE] if reader.done else reader.finish()
            # A connection can be reused only if its response was read to the end.
            with suppress(ModelError, TimeoutError):
                async with asyncio.timeout(0.1):
                    while await self._next_chunk(chunks):
                        pass
                self._note_idle(url)

    async def get(self, url: str, headers: Mapping[str, str]) -> httpx.Response:
        """The whole response, whatever its status."""
        return await self._fetch(url, headers, None)

    async def post(self, url: str, headers: Mapping[str, str], body: bytes) -> httpx.Response:
        """Posts `body`, and returns the whole response, whatever its status."""
        return await self._fetch(url, headers, body)

    async def _fetch(self, url: str, headers: Mapping[str, str], body: bytes | None) -> httpx.Response:
        async with aclosing(await self._send(url, headers, body)) as response:
            try:
                await response.aread()
            except Exception as error:
                raise self._read_error(error) from None
        self._note_idle(url)
        return response

    async def aclose(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()

    async def _send(self, url: str, headers: Mapping[str, str], body: bytes | None) -> httpx.Response:
        host = "the provider"
        try:
            target = _parse_url(url)
            host = f"{target.scheme}://{target.netloc.decode()}"
            if url not in self._pools:
                self._pools[url] = _Pool(target, self._timeout)
            async with asyncio.timeout(self._timeout):  # The read timeout starts only once the body is sent.
                return await self._pools[url].send(target, headers, body)
        except httpx.ConnectTimeout:
            raise ModelError("unreachable", f"{host} did not accept a connection.", retryable=True) from None
        except (httpx.TimeoutException, TimeoutError):
            raise self._silence() from None
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, ValueError):
            raise ModelError("bad_request", f"The address or a header for {host} cannot be sent.") from None
        except Exception as error:
            raise _connection_error(host, error) from None

    def _note_idle(self, url: str) -> None:
        if pool := self._pools.get(url):
            pool.idle_since.append(time.monotonic())

    async def _next_chunk(self, chunks: AsyncIterator[bytes]) -> bytes:
        """Empty at the end of the response."""
        try:
            return await anext(chunks, b"")
        except Exception as error:
            raise self._read_error(error) from None

    async def _error_body(self, chunks: AsyncIterator[bytes]) -> bytes:
        body = b""
        with suppress(ModelError):
            while len(body) < LARGEST_ERROR and (chunk := await self._next_chunk(chunks)):
                body += chunk[:LARGEST_ERROR]
        return body

    def _read_error(self, error: Exception) -> ModelError:
        return self._silence() if isinstance(error, httpx.TimeoutException) else cut_stream()

    def _silence(self) -> ModelError:
        return ModelError("silent", f"The provider sent nothing for {self._timeout:g} s.", retryable=True)


class _Pool:
    """The connections to one URL.

    Requests go straight to httpx's transport. All that an AsyncClient adds is unwanted here: it would follow
    redirects with a key, keep one person's cookies for another's call, and log URLs.
    """

    def __init__(self, url: httpx.URL, timeout: float) -> None:
        self.idle_since: list[float] = []
        """When each reusable connection fell idle. The transport does not say when it reuses one."""
        self._timeouts = {"timeout": httpx.Timeout(timeout, connect=CONNECT_SECONDS).as_dict()}
        self._proxy = proxy_for(url)
        self._uses_tls = url.scheme == "https" or self._proxy is not None
        self._reusing = self._transport(_KEEP_ALIVE_SECONDS)
        self._fresh = self._transport(0)

    async def send(self, url: httpx.URL, headers: Mapping[str, str], body: bytes | None) -> httpx.Response:
        encoded = httpx.Headers({**_HEADERS, **headers}, encoding="utf-8")
        method = "GET" if body is None else "POST"
        request = httpx.Request(method, url, headers=encoded, content=body, extensions=self._timeouts)
        if self.idle_since and time.monotonic() - self.idle_since.pop() < _KEEP_ALIVE_SECONDS:
            # The server may just have closed the idle connection, as llama.cpp does after each stream.
            with suppress(httpx.ConnectError):
                return await self._reusing.handle_async_request(request)
            return await self._fresh.handle_async_request(request)
        return await self._reusing.handle_async_request(request)

    async def aclose(self) -> None:
        await self._reusing.aclose()
        await self._fresh.aclose()

    def _transport(self, keep_alive: float) -> httpx.AsyncBaseTransport:
        return AiohttpTransport(
            verify=ssl_context() if self._uses_tls else False,  # Plain HTTP need not load them.
            limits=httpx.Limits(max_connections=None, keepalive_expiry=keep_alive),
            proxy=self._proxy,
        )


def _body_of(response: httpx.Response) -> AsyncIterator[bytes]:
    """Streams are seldom compressed, and httpx's decoding passes every chunk through two more generators."""
    if "content-encoding" in response.headers or not isinstance(response.stream, httpx.AsyncByteStream):
        return response.aiter_bytes()
    return aiter(response.stream)


def _connection_error(host: str, error: Exception) -> ModelError:
    cause = error.__cause__ if isinstance(error, httpx.HTTPError) and error.__cause__ else error
    if isinstance(cause, ssl.SSLError):
        advice = "Add a private certificate authority to the system's store, or set SSL_CERT_FILE."
        return ModelError("unreachable", f"No secure connection to {host}: {cause}. {advice}")
    # Not the error's own text, which may hold a proxy's password.
    reason = getattr(cause, "strerror", None) or type(cause).__name__
    return ModelError("unreachable", f"Could not reach {host}: {reason}", retryable=True)


def transport_options(url: httpx.URL) -> dict[str, Any]:
    """`proxy` and `verify`, for a transport to that host. Plain HTTP need not load the certificates."""
    proxy = proxy_for(url)
    return {"proxy": proxy, "verify": ssl_context() if url.scheme == "https" or proxy else False}


def proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    """urllib reads the variables: httpx's `trust_env` raises on NO_PROXY entries such as fd00::/8."""
    host = f"{url.host}:{url.port or (443 if url.scheme == 'https' else 80)}"
    if url.host in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(host):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return httpx.Proxy(proxy if "://" in proxy else f"http://{proxy}") if proxy else None
