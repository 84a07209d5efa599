"""`apis` in workspace.yaml: HTTP services whose OpenAPI descriptions give tools."""

from chat_app.workspace.base import Definition


class Api(Definition):
    spec: str
    base_url: str
    headers: dict[str, str] = {}
    bind: dict[str, str] = {}
