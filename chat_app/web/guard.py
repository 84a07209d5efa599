"""Middleware that checks each request's Host, Origin, size and JSON, and sets each response's headers."""

import asyncio
import json
import re
from collections.abc import Collection
from urllib.parse import quote

from python_multipart.multipart import parse_options_header
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chat_app.text.catalogue import t
from chat_app.web.api import protocol
from chat_app.web.identity import PERSON_COOKIE, is_loopback, language_of
from chat_app.web.origins import any_lists_origin, foreign_origin, is_api

MEGABYTE = 1024 * 1024
BODY_LIMIT = 4 * MEGABYTE
UPLOAD_LIMIT = 51 * MEGABYTE
MAX_VALUES = 50_000
"""The most values in one JSON body. Parsing and validating each one blocks the event loop."""

_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_SURROGATE = r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}"
_SURROGATE_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_UP_TO_LONE_SURROGATE = re.compile(
    rf"((?:[^\\]++|{_SURROGATE_PAIR}|(?!{_SURROGATE})\\.?)*+)(?:({_SURROGATE})|\Z)", re.DOTALL
)
_INLINE_CHECK_CHARACTERS = 20_000
_CLOSE_CODE_TOO_BIG = 1009
_UTF8 = (b"utf-8", b"utf8")

_CONTENT_SECURITY_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "font-src 'self' data:; object-src 'none'; base-uri 'none'; frame-ancestors 'self'"
)
_HEADERS = {
    b"content-security-policy": _CONTENT_SECURITY_POLICY.encode(),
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
            if refusal:
                return await send({"type": "websocket.close"})
            return await self.app(scope, _checked_frames(receive, send), send)
        if refusal:
            return await http_error_reply(connection, refusal)(scope, receive, send)
        receive = _capped(connection, receive)
        if connection.headers.get("content-type", "").partition(";")[0].strip().lower().endswith("json"):
            receive = _checked_body(connection, receive)
        return await self.app(scope, receive, _with_headers(connection, send))

    def _refusal(self, connection: HTTPConnection) -> HTTPException | None:
        headers = connection.headers
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not (is_loopback(name) or name in self.hosts):
            return HTTPException(400, t("web.wrong_host", language_of(connection)))
        origin = foreign_origin(connection)
        if origin and is_api(connection.scope):
            if not any_lists_origin(connection.app.state.desk, origin):
                return HTTPException(
                    403, t("visitors.origin_not_listed", language_of(connection), origin=origin)
                )
        elif origin and connection.scope.get("method") not in ("GET", "HEAD"):
            return HTTPException(403, t("web.wrong_origin", language_of(connection)))
        kind, options = parse_options_header(headers.get("content-type"))
        # The sender could name a codec that fails, or that gives lone surrogates.
        if kind == b"multipart/form-data" and options.get(b"charset", b"utf8").lower() not in _UTF8:
            return HTTPException(415, t("web.not_utf8", language_of(connection)))
        declared = headers.get("content-length", "")
        if declared.isdecimal() and int(declared) > _limit(connection):
            return _too_large(connection)
        return None


def http_error_reply(connection: HTTPConnection, error: HTTPException) -> JSONResponse:
    """Under `/v1` it has OpenAI's shape, as a route's own errors do."""
    status, message = error.status_code, error.detail
    body = protocol.error(status, message, None) if is_api(connection.scope) else {"detail": message}
    return JSONResponse(body, status, error.headers)


def _limit(connection: HTTPConnection) -> int:
    is_upload = connection.headers.get("content-type", "").startswith("multipart/form-data")
    return UPLOAD_LIMIT if is_upload else BODY_LIMIT


def _too_large(connection: HTTPConnection) -> HTTPException:
    megabytes = _limit(connection) // MEGABYTE
    return HTTPException(413, t("web.too_large", language_of(connection), megabytes=megabytes))


def _capped(connection: HTTPConnection, receive: Receive) -> Receive:
    """A chunked body declares no length, so it is counted as it arrives."""
    remaining = _limit(connection)

    async def counting() -> Message:
        nonlocal remaining
        message = await receive()
        remaining -= len(message.get("body", b""))
        if remaining < 0:
            raise _too_large(connection)
        return message

    return counting


def _checked_body(connection: HTTPConnection, receive: Receive) -> Receive:
    async def whole() -> Message:
        parts = []
        while (message := await receive())["type"] == "http.request":
            parts.append(message.get("body", b""))
            if not message.get("more_body"):
                if (text := await _checked(decoded(b"".join(parts)))) is None:
                    limit = f"{MAX_VALUES:,}"
                    raise HTTPException(413, t("web.too_many_values", language_of(connection), limit=limit))
                return {**message, "body": text.encode()}
        return message

    return whole


def _checked_frames(receive: Receive, send: Send) -> Receive:
    async def checking() -> Message:
        message = await receive()
        if not message.get("text"):
            return message
        if (text := await _checked(message["text"])) is not None:
            return {**message, "text": text}
        await send({"type": "websocket.close", "code": _CLOSE_CODE_TOO_BIG})
        return {"type": "websocket.disconnect", "code": _CLOSE_CODE_TOO_BIG}

    return checking


async def _checked(text: str) -> str | None:
    """The JSON text with lone surrogates replaced, or None if it holds too many values."""

    def check() -> str | None:
        return None if has_too_many_values(text) else without_lone_surrogates(text)

    return check() if len(text) < _INLINE_CHECK_CHARACTERS else await asyncio.to_thread(check)


def _with_headers(connection: HTTPConnection, send: Send) -> Send:
    async def adding(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = list(message.get("headers", []))
            present = {name for name, _ in headers}
            headers += [header for header in _HEADERS.items() if header[0] not in present]
            if (person := connection.query_params.get("as")) and not foreign_origin(connection):
                cookie = f"{PERSON_COOKIE}={quote(person, safe='')}; Path=/; HttpOnly; SameSite=Lax"
                headers.append((b"set-cookie", cookie.encode()))
            message = {**message, "headers": headers}
        await send(message)

    return adding


def decoded(body: bytes) -> str:
    """As `json.loads` would decode it, which also takes UTF-16 and encoded surrogates."""
    return body.decode(json.detect_encoding(body), "replace")


def has_too_many_values(text: str) -> bool:
    return _count_separators(text) > MAX_VALUES and (
        text.count('"') - text.count('\\"') > 4 * MAX_VALUES
        or _count_separators(_STRING.sub("", text)) > MAX_VALUES
    )


def without_lone_surrogates(text: str) -> str:
    """Replaces half an emoji, left by a client that truncates text, with U+FFFD. UTF-8 cannot encode it."""
    if not re.search(_SURROGATE, text):
        return text
    return _UP_TO_LONE_SURROGATE.sub(lambda found: found[1] + ("\\ufffd" if found[2] else ""), text)


def _count_separators(text: str) -> int:
    return text.count(",") + text.count("[") + text.count("{")
