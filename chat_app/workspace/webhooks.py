"""`webhooks` in workspace.yaml: the addresses that are told when staff are needed."""

from chat_app.workspace.base import Definition


class Webhook(Definition):
    url: str
    secret_env: str
