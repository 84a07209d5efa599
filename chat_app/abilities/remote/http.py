"""One consultation's HTTP client. It talks only to the host in the agent's file, and never resends."""

from collections.abc import AsyncIterator
from typing import Any

import httpx

from chat_app.abilities.remote.call import RemoteCall, RemoteFailure
from chat_app.abilities.remote.chain import headers_for
from chat_app.models.wire.connections import CONNECT_SECONDS, transport_options

REPLY_LIMIT = 32 * 2**20
"""Bytes in one response."""


def client_for(call: RemoteCall) -> httpx.AsyncClient:
    """Use it with `async with`. It sends the key and the headers, and keeps `call.delivery` up to date.

    A request that fails on the way raises RemoteFailure. A response is returned whatever its status.
    """
    headers = {"user-agent": "frontdesk", "accept-encoding": "identity"}
    if name := call.remote.api_key_env:
        if not (key := call.workspace.env.get(name, "").strip()):
            raise RemoteFailure("not_set_up", call.say("remote.unset", name=name))
        headers["authorization"] = f"Bearer {key}"
    headers |= {name.lower(): call.expanded(value).strip() for name, value in call.remote.headers.items()}
    try:
        return httpx.AsyncClient(
            headers=headers | headers_for(call),
            transport=_Transport(call, httpx.URL(call.address)),
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            trust_env=False,
        )
    except (httpx.InvalidURL, ValueError):
        raise RemoteFailure("not_set_up", call.say("remote.cannot_send")) from None


def status_failure(status: int, said: str = "") -> RemoteFailure:
    """For a response that is no success. `said` is its own explanation."""
    return RemoteFailure("failed" if _is_fault(status) else "refused", f"HTTP {status}: {said}".rstrip(": "))


def _is_fault(status: int) -> bool:
    """Gateways answer 408 or 499 when they give up on an agent that is already at work."""
    return status >= 500 or status in (408, 499)


class _Transport(httpx.AsyncHTTPTransport):
    """httpx's own transport, which tells a failure to connect from one after the request has left."""

    def __init__(self, call: RemoteCall, address: httpx.URL) -> None:
        super().__init__(**transport_options(address))
        self._call = call
        self._origin = _origin(address)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        call, before = self._call, self._call.delivery
        if (origin := _origin(request.url)) != self._origin:
            raise RemoteFailure("bad_reply", call.say("remote.other_host", host=origin))

        async def note_sending(event: str, info: dict[str, Any]) -> None:
            # A proxy's CONNECT and the fetching of a card are traced too, and ask for nothing.
            if event.endswith("send_request_body.started") and info["request"].method == b"POST":
                call.delivery = "delivered"

        request.extensions["trace"] = note_sending
        try:
            response = await super().handle_async_request(request)
        except (httpx.LocalProtocolError, httpx.UnsupportedProtocol):
            raise RemoteFailure("not_set_up", call.say("remote.cannot_send")) from None  # It quotes the key.
        except httpx.TransportError as error:
            reason = f"{origin}: {str(error) or type(error).__name__}"
            raise RemoteFailure("failed" if call.delivery == "delivered" else "unreachable", reason) from None
        is_refusal = response.is_client_error and not _is_fault(response.status_code)
        if is_refusal and (before, call.delivery) != ("delivered", "delivered"):
            call.delivery = "turned_away" if request.method == "POST" else before
        headers = response.headers.copy()
        headers.pop("content-encoding", None)
        body = _Bounded(call, response)
        return httpx.Response(
            response.status_code, headers=headers, stream=body, extensions=response.extensions
        )


class _Bounded(httpx.AsyncByteStream):
    """A response's body, counted after any decompression."""

    def __init__(self, call: RemoteCall, response: httpx.Response) -> None:
        self._call = call
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        try:
            async for chunk in self._response.aiter_bytes():
                if (size := size + len(chunk)) > REPLY_LIMIT:
                    raise RemoteFailure("too_long")
                yield chunk
        except httpx.DecodingError:
            raise RemoteFailure("bad_reply") from None
        except httpx.TransportError:
            raise RemoteFailure("failed", self._call.say("remote.broke_off")) from None

    async def aclose(self) -> None:
        await self._response.aclose()


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"
