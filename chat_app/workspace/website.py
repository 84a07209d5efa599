"""`website` in workspace.yaml: where the chat may be embedded, and who signs its visitors in."""

from chat_app.workspace.base import Definition


class Website(Definition):
    origins: list[str] = []
    secret_env: str | None = None
