"""A turn that waits for staff while its conversation goes on.

Parking gives the turn a checkpoint of its own to resume from. The conversation's checkpoint records the
call as waiting, and later gets its result in `Transcript.news`.
"""

import copy
from collections.abc import Collection, Iterator
from dataclasses import replace

from chat_app.engine import interruption
from chat_app.engine.card_reports import described
from chat_app.engine.long_results import as_text
from chat_app.engine.steps import Failure, Step, ToolStep, cards_in, find_steps
from chat_app.engine.transcript import CallResult, Checkpoint, Write
from chat_app.engine.turn import Turn
from chat_app.text.catalogue import t

NOT_PARKED = ""
"""In `awaiting`, the key of the turn that waits in the conversation's own checkpoint."""


def park(turn: Turn, conversation: Checkpoint) -> tuple[Checkpoint, list[Step]]:
    """Returns the turn's own checkpoint, and the steps withdrawn because the person had to approve them."""
    own = {step.id for step, card in cards_in(turn.steps) if card.state == "open" and not card.approver}
    withdrawn = _withdraw_calls(turn, conversation, own)
    parked_checkpoint = copy.deepcopy(conversation)
    conversation.awaiting[turn.id] = _awaited(turn, parked_checkpoint)
    turn.answer = t("desk.waiting_for_role", turn.language)
    interruption.close_transcripts(turn, conversation, Failure("waiting_for_approval", turn.answer))
    return parked_checkpoint, withdrawn


def withdraw(
    turn: Turn, parked_checkpoint: Checkpoint, conversation: Checkpoint, step_ids: Collection[str]
) -> list[Step]:
    """Withdraws some of a parked turn's calls, and ends it if no card is left. Returns the changed steps."""
    changed = _withdraw_calls(turn, parked_checkpoint, step_ids)
    if turn.approvals:
        conversation.awaiting[turn.id] = _awaited(turn, parked_checkpoint)
        return changed
    conversation.awaiting.pop(turn.id, None)
    return changed + interruption.abandon(turn, parked_checkpoint, "withdrawn")


def report_edit(turn: Turn, parked_checkpoint: Checkpoint, conversation: Checkpoint, step: ToolStep) -> None:
    """Tells the agents that remember the call waiting with its old values."""
    conversation.awaiting[turn.id] = _awaited(turn, parked_checkpoint)
    news = f"The person edited a request that is still waiting. It is now: {as_text(described(step))}"
    for key, steps in _by_transcript(turn.agent, turn.steps):
        if step in find_steps(steps, ToolStep) and (transcript := conversation.transcripts.get(key)):
            transcript.news.append(news)


def _withdraw_calls(turn: Turn, checkpoint: Checkpoint, step_ids: Collection[str]) -> list[Step]:
    failure = Failure("withdrawn", t("turn.withdrawn", turn.language))
    steps = {step.id: step for step in find_steps(turn.steps, ToolStep)}
    withdrawn: list[Step] = []
    for transcript in checkpoint.transcripts.values():
        after_withdrawn = False  # Calls queued after a withdrawn one are withdrawn too.
        for call in (each for each in transcript.pending if each.outcome is None and each.step_id in steps):
            step = steps[call.step_id]
            if step.approval and step.id in step_ids:
                step.approval, after_withdrawn = replace(step.approval, outcome="withdrawn"), True
            elif not step.approval and (after_withdrawn or step.id in step_ids):
                call.outcome = CallResult.failure(failure.code, failure.message)
            else:
                continue
            interruption.mark_ended(step, failure)
            withdrawn.append(step)
    return withdrawn


def prepare_to_resume(turn: Turn, parked_checkpoint: Checkpoint, conversation: Checkpoint) -> None:
    """Before a parked turn resumes: its tools must see what later turns have left."""
    parked_checkpoint.state, parked_checkpoint.secret_names = conversation.state, conversation.secret_names
    parked_checkpoint.awaiting = {
        other: calls for other, calls in conversation.awaiting.items() if other != turn.id
    }
    parked_checkpoint.awaiting[NOT_PARKED] = [
        call.as_write()
        for transcript in conversation.transcripts.values()
        for call in transcript.pending
        if call.outcome is None and call.arguments is not None
    ]


def add_later_writes(parked_checkpoint: Checkpoint, later: list[Turn]) -> None:
    """Tells a parked turn's agents of the writes made since, so that they do not repeat them."""
    if writes := interruption.attempted_writes(step for each in later for step in each.steps):
        for transcript in parked_checkpoint.transcripts.values():
            transcript.news = [f"While you waited, these changes were attempted: {as_text(writes)}"]


def merge_into_conversation(turn: Turn, parked_checkpoint: Checkpoint, conversation: Checkpoint) -> None:
    """After a parked turn has paused again or ended: tells the agents that remember it waiting."""
    conversation.state, conversation.secret_names = parked_checkpoint.state, parked_checkpoint.secret_names
    conversation.awaiting.pop(turn.id, None)
    if turn.status == "waiting":
        conversation.awaiting[turn.id] = _awaited(turn, parked_checkpoint)
    for key, theirs in parked_checkpoint.transcripts.items():
        if ours := conversation.transcripts.get(key):
            ours.succeeded += [name for name in theirs.succeeded if name not in ours.succeeded]
    for key, steps in _by_transcript(turn.agent, turn.steps):
        cards = [_describe_call(step) for step in find_steps(steps, ToolStep) if step.write]
        if cards and (transcript := conversation.transcripts.get(key)):
            news = f"Calls that were waiting for approval now stand so: {as_text(cards)}"
            if key == turn.agent:
                told = transcript.read(CallResult(turn.answer, kind="answer", sources=turn.sources))
                news += f" The person was told: {as_text(told['data'])}"
            transcript.news.append(news)


def _awaited(turn: Turn, parked_checkpoint: Checkpoint) -> list[Write]:
    waiting = {
        step.id for step in find_steps(turn.steps, ToolStep) if step.status == "waiting" and step.write
    }
    waiting |= {step.id for step, card in cards_in(turn.steps) if card.state == "open"}
    return [
        call.as_write()
        for transcript in parked_checkpoint.transcripts.values()
        for call in transcript.pending
        if call.step_id in waiting
    ]


def _by_transcript(key: str, steps: list[Step]) -> Iterator[tuple[str, list[Step]]]:
    yield key, steps
    for step in steps:
        if step.kind == "agent":
            yield from _by_transcript(f"{key}/{step.name}", step.steps)


def _describe_call(step: ToolStep) -> dict[str, object]:
    card = step.approval
    decided = {"approval": card.state, "reason": card.decision and card.decision.reason} if card else {}
    return interruption.describe_write(step) | decided
