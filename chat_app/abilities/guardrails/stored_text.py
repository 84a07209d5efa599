"""Applies guardrails to text that no step records: notes, uploads, written files, a decision's reason."""

import asyncio
from collections.abc import Iterable, Sequence

from chat_app.engine.guardrail import Evidence, Guardrail, Matcher
from chat_app.engine.worker_threads import off_loop
from chat_app.workspace.definitions import Point
from chat_app.workspace.tools.context import Context


class Screened(Exception):
    """A guardrail refuses the text."""

    def __init__(self, guardrail: Guardrail) -> None:
        super().__init__(guardrail.spec.kind)
        self.message = guardrail.spec.message


class NeedsModel(Exception):
    """A guardrail needs a model. Outside a turn there is no step to record that call's cost in."""


def screen(text: str, guardrails: Iterable[Guardrail], *points: Point, may_refuse: bool = True) -> str:
    """The text as the matchers at those points (by default, any) leave it, or Screened.

    Without `may_refuse`, a matcher that would block the text masks it instead.
    """
    for guardrail in guardrails:
        if isinstance(guardrail, Matcher) and guardrail.enforced(*points):
            masked = guardrail.mask(text)
            text = _enforce(guardrail, masked) if may_refuse and masked != text else masked
    return text


async def screen_as_message(text: str, guardrails: Sequence[Guardrail], ctx: Context) -> str:
    """As `screen`, followed by the other checks that a person's message gets. May raise NeedsModel."""
    text = await off_loop(text, screen, text, guardrails)
    for guardrail in guardrails:
        if isinstance(guardrail, Matcher) or not guardrail.enforced("input"):
            continue
        evidence = Evidence("input", ctx, [text], {}, {}, False, _no_model)
        try:
            finding = await asyncio.wait_for(guardrail.check(text, evidence), guardrail.spec.timeout)
        except NeedsModel:
            raise
        except Exception:  # A check that fails blocks.
            raise Screened(guardrail) from None
        if finding and not finding.passed:
            text = _enforce(guardrail, finding.masked)
    return text


def _enforce(guardrail: Guardrail, masked: str | None) -> str:
    if masked is None or guardrail.action_on_objection(has_mask=True) != "mask":
        raise Screened(guardrail)
    return masked


async def _no_model(instructions: str, text: str) -> str:
    raise NeedsModel
