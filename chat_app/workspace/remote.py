"""`remote` in an agent's file: a specialist that runs elsewhere."""

from chat_app.workspace.base import Definition


class Remote(Definition):
    openai: str | None = None
    a2a: str | None = None
    function: str | None = None
    model: str | None = None
    api_key_env: str | None = None
