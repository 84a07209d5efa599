"""The ways an MCP server can fail, and masking its secrets in what it returns."""

from typing import Literal
from urllib.parse import parse_qsl, urlsplit

from chat_app.text.catalogue import t
from chat_app.workspace.definitions import McpServer

Kind = Literal["not_started", "unreachable", "refused", "silent", "nonsense", "closed", "not_recorded"]
_CAUSES: dict[Kind, str] = {
    "not_started": "abilities.mcp_not_started",
    "unreachable": "abilities.mcp_unreachable",
    "refused": "abilities.mcp_refused",
    "silent": "abilities.mcp_silent",
    "nonsense": "abilities.mcp_nonsense",
    "closed": "abilities.mcp_closed",
    "not_recorded": "abilities.mcp_not_recorded",
}
_SHORTEST_SECRET = 8


class ServerError(Exception):
    def __init__(self, kind: Kind) -> None:
        super().__init__(kind)
        self.kind = kind

    def cause(self, language: str) -> str:
        return t(_CAUSES[self.kind], language)


def without_secrets(text: str, server: McpServer) -> str:
    """A server may repeat what it was given, in a result or an error."""
    address = urlsplit(server.url or "")
    given = [
        *(value for name, value in server.env.items() if _names_a_secret(name)),
        *(value.split(" ")[-1] for name, value in server.headers.items() if _names_a_secret(name)),
        *(value for _, value in parse_qsl(address.query)),
        address.password or "",
    ]
    for secret in sorted(given, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    return text


def _names_a_secret(name: str) -> bool:
    return any(word in name.lower() for word in ("key", "token", "secret", "pass", "auth", "cookie", "cred"))
