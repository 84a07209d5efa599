"""Guardrails for text that is kept or handed over outside a message: notes, uploads and written files."""

from collections.abc import Iterable

from chat_app.engine.guardrail import Guardrail, Matcher
from chat_app.workspace.definitions import Point


class Screened(Exception):
    """A guardrail refuses the text."""

    def __init__(self, guardrail: Guardrail) -> None:
        super().__init__(guardrail.spec.kind)
        self.message = guardrail.spec.message


def screen(text: str, guardrails: Iterable[Guardrail], *points: Point) -> str:
    """The text as the blocked terms and personal data checks at those points (by default, any) leave it."""
    for guardrail in guardrails:
        spec = guardrail.spec
        applies = spec.action != "warn" and (not points or any(point in spec.at for point in points))
        if isinstance(guardrail, Matcher) and applies and (masked := guardrail.mask(text)) != text:
            if spec.action != "mask":
                raise Screened(guardrail)
            text = masked
    return text
