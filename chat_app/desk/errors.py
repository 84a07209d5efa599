"""The error that a use case raises when it refuses a request."""

from typing import Literal

from chat_app.text.catalogue import t

Reason = Literal["invalid", "unknown", "not_found", "forbidden", "conflict", "limited", "busy", "unavailable"]


class Refused(Exception):
    """`key` names a catalogue message, so that it can be shown in the reader's language."""

    def __init__(self, reason: Reason, key: str, /, **values: object) -> None:
        self.reason = reason
        self.key = key
        self.values = values
        super().__init__(self.sentence("en"))

    def sentence(self, language: str) -> str:
        return t(self.key, language, **self.values)
