"""Summarises or drops old messages to fit the context window and the budget. Stored turns are unchanged."""

import json
from dataclasses import replace

from chat_app.engine.earlier_messages import DROPPED, SUMMARY, placeholder, placeholder_in
from chat_app.engine.long_results import cut
from chat_app.engine.run import AgentRun
from chat_app.engine.steps import GuardrailStep
from chat_app.engine.summary import excerpts, summarise, summary_call
from chat_app.engine.token_counts import message_tokens
from chat_app.models.protocol import Message
from chat_app.text.tokens import estimate_tokens

_STUB_TOKENS = 60
_MOST_EXCERPT_TOKENS = 4000


async def compact(run: AgentRun, room: int, *, may_drop: bool = True) -> None:
    """Leaves about half of `room`, the tokens that messages may take, free.

    Without `may_drop`, nothing changes unless there is a summary.
    """
    transcript = run.transcript
    before = message_tokens(transcript.messages)
    start = _first_kept(transcript.messages, room // 3)
    last_summary = placeholder_in(transcript.messages)
    if start == len(last_summary) and not (may_drop and message_tokens(last_summary) > room // 2):
        start = 0
    old, kept = transcript.messages[:start], transcript.messages[start:]
    bulky = _results_to_cut(kept, room) if message_tokens(kept) > room else []
    call = summary_call(run, old, room) if old else None
    if not (call or (may_drop and (old or bulky))):
        return
    step = run.add_step(GuardrailStep("context", run.agent.id, action="trim"))
    run.context.host.report(step)
    summary = await summarise(call, step) if call else None
    if not (summary or may_drop):
        old, kept, bulky = [], transcript.messages, []
    for index in bulky:
        kept[index] = replace(kept[index], text=cut(transcript, json.loads(kept[index].text), _STUB_TOKENS))
    if summary:
        kept = [*placeholder(SUMMARY + summary), *kept]
    elif old:
        # Always less than it replaces, so that compacting makes progress.
        quoted = excerpts(old, min(room // 3, message_tokens(old) * 2 // 3, _MOST_EXCERPT_TOKENS))
        kept = [*placeholder(SUMMARY + quoted if quoted else DROPPED), *kept]
    transcript.messages = kept
    del transcript.result_steps[: sum(message.role == "tool" for message in old)]
    step.output = run.context.say("turn.summarised" if summary else "turn.trimmed")
    step.action = "summarise" if summary else "trim"
    step.findings = {"tokens_before": before, "tokens_after": message_tokens(transcript.messages)}
    run.context.end(step, "completed")


def _first_kept(messages: list[Message], tokens: int) -> int:
    """Index of the oldest message to keep: always a question, so that no tool call loses its result."""
    start, size = None, 0
    for index in reversed(range(len(messages))):
        size += message_tokens(messages[index : index + 1])
        if size > tokens and start is not None:
            break
        if messages[index].role == "user":
            start = index
    return start or 0


def _results_to_cut(messages: list[Message], room: int) -> list[int]:
    """Indexes of the oldest long tool results, enough that cutting them makes the messages fit `room`."""
    excess, chosen = message_tokens(messages) - room, []
    for index, message in enumerate(messages):
        size = estimate_tokens(message.text)
        if excess > 0 and message.role == "tool" and size > 3 * _STUB_TOKENS:
            chosen.append(index)
            excess -= size - 2 * _STUB_TOKENS
    return chosen
