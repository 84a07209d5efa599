"""OAuth's client credentials grant (RFC 6749, section 4.4).

Not Authlib's client, which is an httpx AsyncClient: see transport.py.
"""

import asyncio
import json
import math
import re
import time
from collections import deque
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import httpx

from chat_app.abilities.openapi.transport import NoReply, Reply, Transport
from chat_app.workspace.apis import BasicAuth, ClientCredentials

_ASSUMED_SECONDS = 3600
_MARGIN_SECONDS = 60
_TOKENS_MASKED = 4


class NoToken(Exception):
    def __init__(self, reason: str, passing: bool) -> None:
        super().__init__(reason)
        self.reason = reason
        self.passing = passing
        """Whether asking again might work."""


class AccessTokens:
    def __init__(self, credentials: ClientCredentials, transport: Transport) -> None:
        self.recent: deque[str] = deque(maxlen=_TOKENS_MASKED)
        """To be masked in replies. The last is the current one."""
        self._credentials = credentials
        self._transport = transport
        self._lock = asyncio.Lock()
        self._renew_at = -math.inf
        self._sends_basic = True

    async def current(self, deadline: float) -> str:
        """Calls that arrive together wait for one fetch. Raises NoToken."""
        try:
            async with asyncio.timeout_at(deadline), self._lock:
                if time.time() >= self._renew_at:  # Not the monotonic clock, which stops while asleep.
                    await self._fetch(deadline)
                return self.recent[-1]
        except NoReply as failure:
            raise NoToken(failure.cause, passing=True) from None
        except TimeoutError:
            raise NoToken("timeout", passing=True) from None

    def discard(self, token: str) -> None:
        """After the service refused it, unless another call has already replaced it."""
        if self.recent and self.recent[-1] == token:
            self._renew_at = -math.inf

    async def _fetch(self, deadline: float) -> None:
        asked_at = time.time()
        reply = await self._ask(self._sends_basic, deadline)
        # Servers must take the secret in a Basic header, but some take it only in the form.
        if reply.status in (400, 401, 403, 422):
            other = await self._ask(not self._sends_basic, deadline)
            if other.status == 200:
                reply, self._sends_basic = other, not self._sends_basic
        fields = _fields(reply)
        token = fields.get("access_token")
        if reply.status != 200 or not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
            code = error if re.fullmatch(r"[a-z_]{1,40}", error := str(fields.get("error"))) else ""
            raise NoToken(
                f"{reply.status} {code}".strip(), passing=reply.status == 429 or reply.status >= 500
            )
        seconds = float(_ASSUMED_SECONDS)
        with suppress(KeyError, TypeError, ValueError):
            seconds = float(fields["expires_in"])
        self.recent.append(token)
        self._renew_at = asked_at + seconds - min(_MARGIN_SECONDS, seconds / 10)

    async def _ask(self, sends_basic: bool, deadline: float) -> Reply:
        own = self._credentials
        form = {"grant_type": "client_credentials", "scope": " ".join(own.scopes), "audience": own.audience}
        headers = {"Accept": "application/json", "User-Agent": "frontdesk"}
        if sends_basic:
            basic = BasicAuth(
                username=quote(own.client_id, safe=""), password=quote(own.client_secret, safe="")
            )
            headers["Authorization"] = f"Basic {basic.encoded}"
        else:
            form |= {"client_id": own.client_id, "client_secret": own.client_secret}
        data = {key: value for key, value in form.items() if value}
        request = httpx.Request("POST", own.token_url, headers=headers, data=data)
        return await self._transport.send(request, deadline, repeatable=False)


def _fields(reply: Reply) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(reply.body), dict):
            return fields
    return {}
