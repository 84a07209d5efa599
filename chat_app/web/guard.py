"""What every request passes first: its Host, its Origin and its size. And the headers of every reply."""

from collections.abc import Collection
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chat_app.text.catalogue import t
from chat_app.web.identity import PERSON_COOKIE, is_loopback, language_of

MEGABYTE = 1024 * 1024
BODY_LIMIT = 4 * MEGABYTE
UPLOAD_LIMIT = 51 * MEGABYTE

_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "font-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'self'"
)
_HEADERS = {
    b"content-security-policy": _POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, hosts: Collection[str] = ()) -> None:
        self.app = app
        self.hosts = {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        connection = HTTPConnection(scope)
        refusal = self._refusal(connection)
        if scope["type"] == "websocket":
            return await (send({"type": "websocket.close"}) if refusal else self.app(scope, receive, send))
        if refusal:
            return await JSONResponse({"detail": refusal.detail}, refusal.status_code)(scope, receive, send)
        return await self.app(scope, _capped(connection, receive), _with_headers(connection, send))

    def _refusal(self, connection: HTTPConnection) -> HTTPException | None:
        headers = connection.headers
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not (is_loopback(name) or name in self.hosts):
            return HTTPException(400, t("web.wrong_host", language_of(connection)))
        changes_something = connection.scope.get("method") not in ("GET", "HEAD")
        origin = headers.get("origin")
        if changes_something and origin is not None and origin.lower().partition("://")[2] != host:
            return HTTPException(403, t("web.wrong_origin", language_of(connection)))
        declared = headers.get("content-length", "")
        if declared.isdecimal() and int(declared) > _limit(connection):
            return _too_large(connection)
        return None


def _limit(connection: HTTPConnection) -> int:
    is_upload = connection.headers.get("content-type", "").startswith("multipart/form-data")
    return UPLOAD_LIMIT if is_upload else BODY_LIMIT


def _too_large(connection: HTTPConnection) -> HTTPException:
    megabytes = _limit(connection) // MEGABYTE
    return HTTPException(413, t("web.too_large", language_of(connection), megabytes=megabytes))


def _capped(connection: HTTPConnection, receive: Receive) -> Receive:
    """A chunked body declares no length, so it is counted as it arrives."""
    room = _limit(connection)

    async def counting() -> Message:
        nonlocal room
        message = await receive()
        room -= len(message.get("body", b""))
        if room < 0:
            raise _too_large(connection)
        return message

    return counting


def _with_headers(connection: HTTPConnection, send: Send) -> Send:
    async def adding(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = list(message.get("headers", []))
            present = {name for name, _ in headers}
            headers += [header for header in _HEADERS.items() if header[0] not in present]
            if person := connection.query_params.get("as"):
                cookie = f"{PERSON_COOKIE}={quote(person, safe='')}; Path=/; HttpOnly; SameSite=Lax"
                headers.append((b"set-cookie", cookie.encode()))
            message = {**message, "headers": headers}
        await send(message)

    return adding
