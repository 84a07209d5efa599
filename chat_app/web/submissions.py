"""Makes every form safe to repeat: the first submission runs, and a repeat is given its reply.

A repeat comes from the same browser and rendered page, to the same address, with the same fields. A reply
may hold an API key, a link or a login, so it is stored encrypted, under a key that only a repeat can derive.
"""

import asyncio
import hashlib
import hmac
import json
import secrets
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from http.cookies import SimpleCookie

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.web.identity import login_cookie

_LARGEST_REPLY = 1024 * 1024
_NONCE_BYTES = 12


class Repeated(Exception):
    """The form has been sent before. `response` is what the first submission was told."""

    def __init__(self, response: Response, is_latest: bool) -> None:
        self.response = response
        self.is_latest = is_latest


@dataclass
class _Reply:
    status: int = 500
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes = b""
    login: str = ""
    """The login's cookie that the request carried."""

    def encrypt(self, secret: bytes) -> bytes:
        nonce, head = secrets.token_bytes(_NONCE_BYTES), json.dumps([self.status, self.headers, self.login])
        plain = zlib.compress(head.encode() + b"\n" + self.body, 1)
        return nonce + AESGCM(_derive(secret, "reply")).encrypt(nonce, plain, None)

    @classmethod
    def decrypt(cls, secret: bytes, stored: bytes) -> "_Reply":
        plain = AESGCM(_derive(secret, "reply")).decrypt(stored[:_NONCE_BYTES], stored[_NONCE_BYTES:], None)
        head, _, body = zlib.decompress(plain).partition(b"\n")
        status, headers, login = json.loads(head)
        return cls(status, headers, body, login)

    def cookie(self, name: str) -> str | None:
        """What it sets that cookie to, if it sets it."""
        cookies = (SimpleCookie(value) for header, value in self.headers if header == "set-cookie")
        return next((each[name].value for each in cookies if name in each), None)

    def response(self) -> Response:
        response = Response(self.body, self.status)
        response.raw_headers = [
            (name.encode("latin-1"), value.encode("latin-1")) for name, value in self.headers
        ]
        return response


@dataclass
class _Claim:
    """A submission that this request runs."""

    desk: Desk
    secret: bytes
    browser_token: str
    reply: _Reply
    state: str = ""

    async def finish(self) -> None:
        status, id = self.reply.status, _derive(self.secret, "id").hex()
        state = self.state or ("done" if status < 400 else "refused" if status < 500 else "failed")
        encrypted = await asyncio.to_thread(self.reply.encrypt, self.secret)
        kept = encrypted if state != "failed" and len(encrypted) <= _LARGEST_REPLY else None
        await self.desk.submissions.finish(self.browser_token, id, state, kept)


class RecordReplies:
    """Middleware. Stores the reply to a claimed submission before the browser is sent any of it."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            return await self.app(scope, receive, send)
        claims: list[_Claim] = []
        scope["form_claims"] = claims

        async def record(message: Message) -> None:
            if not claims:
                await send(message)
                return
            reply = claims[0].reply
            if message["type"] == "http.response.start":
                reply.status = message["status"]
                reply.headers = [
                    (name.decode("latin-1"), value.decode("latin-1")) for name, value in message["headers"]
                ]
                return
            reply.body += message.get("body", b"")
            if not message.get("more_body"):
                await asyncio.shield(claims.pop().finish())
                await reply.response()(scope, receive, send)

        try:
            await self.app(scope, receive, record)
        except Repeated as repeated:
            await repeated.response(scope, receive, send)
        finally:
            if claims:
                claims[0].state = "failed"
                await asyncio.shield(claims.pop().finish())


@asynccontextmanager
async def run_once(request: Request, form: FormData, browser_token: str) -> AsyncIterator[None]:
    """Enters for the first submission. For a repeat it waits for the first, and raises `Repeated`."""
    secret = await asyncio.to_thread(_secret_of, request, form, browser_token)
    claim = await _claim(request, secret, browser_token)
    request.scope["form_claims"].append(claim)
    try:
        yield
    except Refused:
        claim.state = "refused"  # The status cannot show this: a missing login gets a redirect.
        raise


async def _claim(request: Request, secret: bytes, browser_token: str) -> _Claim:
    desk: Desk = request.app.state.desk
    attempt, login = secrets.token_hex(8), request.cookies.get(login_cookie(request), "")
    while True:
        id = _derive(secret, "id").hex()
        first = await desk.submissions.claim(browser_token, id, attempt)
        if first and first.attempt == attempt:
            return _Claim(desk, secret, browser_token, _Reply(login=login))
        overlapped = first is not None and first.state == "running"
        first = await desk.submissions.wait_for(id) if overlapped else first
        if first is None or (first.state == "refused" and not first.reply):
            continue
        if first.state in ("running", "failed"):
            raise Refused("conflict", "forms.outcome_unknown")
        if not first.reply:
            raise Refused("conflict", "forms.already_sent")
        reply = await asyncio.to_thread(_Reply.decrypt, secret, first.reply)
        login_set = reply.cookie(login_cookie(request))
        login_after = reply.login if login_set is None else login_set
        # A stored reply goes only to the login that got it, and only while that login is valid.
        same_login = login in (reply.login, login_after) and (
            desk.mode.local
            or not login_after
            or first.state == "refused"
            or await desk.callers.authenticate("login", login_after)
        )
        if same_login:
            raise Repeated(reply.response(), overlapped or first.is_latest)
        if login_set is None and first.state == "done":
            raise Refused("conflict", "forms.already_sent")
        # It signed someone in or out, and that has been undone since, so this is a new submission.
        secret = _derive(secret, "again")


def _secret_of(request: Request, form: FormData, browser_token: str) -> bytes:
    fields: list[object] = [request.scope["path"], request.scope["query_string"].hex()]
    for name, value in form.multi_items():
        if isinstance(value, str):
            fields.append([name, value])
        else:
            contents = hashlib.sha256()
            while chunk := value.file.read(1024 * 1024):
                contents.update(chunk)
            value.file.seek(0)
            fields.append([name, value.filename, contents.hexdigest()])
    return _derive(browser_token.encode(), json.dumps(fields))


def _derive(secret: bytes, purpose: str) -> bytes:
    return hmac.digest(secret, purpose.encode(), "sha256")
