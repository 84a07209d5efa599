"""The conversation that an API client sends with its message."""

from collections.abc import Sequence

from chat_app.engine.checks import Matcher
from chat_app.engine.earlier_messages import checkable
from chat_app.engine.guarding import guard
from chat_app.engine.masking import Veil
from chat_app.engine.run import Run
from chat_app.engine.threads import off_loop
from chat_app.engine.transcript import not_a_note
from chat_app.models.protocol import Message


async def checked_history(run: Run, earlier: Sequence[Message]) -> list[Message]:
    """What is refused is left out. A client sends it all again each time, so blocking would be for ever."""
    matchers = [check for check in run.checks("input") if isinstance(check, Matcher)]
    judges = [check for check in run.checks("input") if check not in matchers]
    texts = await Veil(run.scene.secrets).off_loop([message.text for message in earlier])
    kept = [Message(message.role, text) for message, text in zip(earlier, texts, strict=True)]
    for matcher in matchers if kept else ():
        # All at once, so that a guardrail makes one step however many messages it acts on.
        texts = [message.text for message in kept]
        verdict = await guard(run, "input", texts, checks=[matcher])
        if verdict.refusal:
            kept = await off_loop(texts, _without_matches, kept, matcher)
        else:
            kept = [Message(message.role, text) for message, text in zip(kept, verdict.value, strict=True)]
    kept = [Message(message.role, not_a_note(message.text)) for message in kept]
    kept = checkable(run, kept, judges)
    # Judged as a whole, since a judge may be a model call.
    whole = "\n\n".join(message.text for message in kept)
    verdict = await guard(run, "input", whole, checks=judges if kept else ())
    if verdict.refusal:
        return []
    return kept if verdict.value == whole else [Message("user", verdict.value)]


def _without_matches(messages: list[Message], matcher: Matcher) -> list[Message]:
    return [message for message in messages if matcher.mask(message.text) == message.text]
