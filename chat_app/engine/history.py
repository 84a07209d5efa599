"""The conversation that an API client sends with its message."""

from collections.abc import Sequence

from chat_app.engine.checks import Matcher
from chat_app.engine.guarding import guard
from chat_app.engine.run import Run
from chat_app.engine.transcript import not_a_note
from chat_app.models.protocol import Message


async def checked_history(run: Run, earlier: Sequence[Message]) -> list[Message]:
    """What is refused is left out. A client sends it all again each time, so blocking would be for ever."""
    matchers = [check for check in run.checks("input") if isinstance(check, Matcher)]
    judges = [check for check in run.checks("input") if check not in matchers]
    kept = []
    for message in earlier:
        verdict = await guard(run, "input", run.scene.secrets.mask(message.text), checks=matchers)
        if not verdict.refusal:
            kept.append(Message(message.role, not_a_note(verdict.value)))
    # Judged as a whole, since a judge may be a model call.
    whole = "\n\n".join(message.text for message in kept)
    verdict = await guard(run, "input", whole, checks=judges if kept else ())
    if verdict.refusal:
        return []
    return kept if verdict.value == whole else [Message("user", verdict.value)]
