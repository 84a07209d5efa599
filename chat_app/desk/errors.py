"""Why the desk said no, in a sentence for the person who asked."""

from typing import Literal

from chat_app.text.catalogue import t

Reason = Literal["invalid", "unknown", "not_found", "forbidden", "conflict", "limited", "busy", "unavailable"]


class Refused(Exception):
    """`key` names a catalogue message, so that each surface can word it in its reader's language."""

    def __init__(self, reason: Reason, key: str, /, **values: object) -> None:
        self.reason = reason
        self.key = key
        self.values = values
        super().__init__(self.sentence("en"))

    def sentence(self, language: str) -> str:
        return t(self.key, language, **self.values)
