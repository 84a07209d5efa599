"""The connection to one API: its address, its credentials, and redirects within its host."""

import secrets
from urllib.parse import quote, urlencode

import httpx

from chat_app.abilities.openapi.oauth import AccessTokens
from chat_app.abilities.openapi.transport import Reply, Transport
from chat_app.workspace.apis import Api
from chat_app.workspace.openapi.operations import Operation
from chat_app.workspace.openapi.requests import RequestParts

_HEADERS = {"User-Agent": "frontdesk", "Accept": "application/json, */*;q=0.5", "Accept-Encoding": "gzip"}
_MOST_REDIRECTS = 5


class ApiClient:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._transport = Transport()
        self.tokens = AccessTokens(api.auth.oauth, self._transport) if api.auth.oauth else None

    async def send(
        self, operation: Operation, parts: RequestParts, deadline: float, repeatable: bool
    ) -> Reply:
        """Only a `repeatable` request follows a redirect or is sent again. Raises NoReply and NoToken."""
        token = await self.tokens.current(deadline) if self.tokens else None
        reply = await self._follow(self._request(operation, parts, token), deadline, repeatable)
        if reply.status == 401 and self.tokens and token:
            self.tokens.discard(token)
            if repeatable:
                request = self._request(operation, parts, await self.tokens.current(deadline))
                return await self._follow(request, deadline, repeatable)
        return reply

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _follow(self, request: httpx.Request, deadline: float, repeatable: bool) -> Reply:
        reply = await self._transport.send(request, deadline, repeatable=repeatable)
        for _ in range(_MOST_REDIRECTS if repeatable else 0):
            if not (target := _same_origin_target(request.url, reply)):
                break
            target = target.copy_merge_params(self._api.query) if self._api.query else target
            request = httpx.Request(request.method, target, headers=request.headers, content=request.content)
            reply = await self._transport.send(request, deadline, repeatable=True)
        return reply

    def _request(self, operation: Operation, parts: RequestParts, token: str | None) -> httpx.Request:
        api = self._api
        path, _, fixed = parts.path.partition("?")
        query = urlencode([*parts.query, *api.query.items()], quote_via=quote, safe=",", errors="replace")
        query = "&".join(filter(None, [fixed, query]))
        url = api.base_url.rstrip("/") + path + (f"?{query}" if query else "")
        content, media_type = _body(operation.media_type, parts)
        headers = httpx.Headers(_HEADERS | ({"Content-Type": media_type} if media_type else {}), "utf-8")
        for name, value in (*parts.headers.items(), *api.headers.items()):
            joins = name.lower() == "cookie" and name in headers
            headers[name] = f"{headers[name]}; {value.strip()}" if joins else value.strip()
        if bearer := token or api.auth.bearer:
            headers["Authorization"] = f"Bearer {bearer.removeprefix('Bearer ')}"
        elif api.auth.basic:
            headers["Authorization"] = f"Basic {api.auth.basic.encoded}"
        return httpx.Request(operation.method, url, headers=headers, content=content)


def _body(media_type: str, parts: RequestParts) -> tuple[bytes | None, str | None]:
    if parts.content is not None:
        charset = "; charset=utf-8" if media_type.startswith("text/") else ""
        return parts.content.encode(errors="replace"), media_type + charset
    if parts.form is None:
        return None, None
    if media_type != "multipart/form-data":
        return urlencode(parts.form, errors="replace").encode(), media_type
    headers = {"Content-Type": f"{media_type}; boundary={secrets.token_hex(16)}"}
    fields = [(name, (None, value.encode(errors="replace"))) for name, value in parts.form]
    return httpx.Request("POST", "/", headers=headers, files=fields).read(), headers["Content-Type"]


def _same_origin_target(url: httpx.URL, reply: Reply) -> httpx.URL | None:
    if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
        return None
    try:
        target = url.join(reply.headers["location"])
    except (httpx.InvalidURL, ValueError):
        return None
    return target if (target.scheme, target.host, target.port) == (url.scheme, url.host, url.port) else None
