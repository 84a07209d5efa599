"""The loop that every agent runs: check the limits, call the model, run its calls, repeat."""

from dataclasses import replace

from chat_app.engine.answering import Draft, deliver
from chat_app.engine.budget import OverBudget
from chat_app.engine.calling import ModelFailed
from chat_app.engine.deciding import decide
from chat_app.engine.dispatch import request_calls, run_calls
from chat_app.engine.prompt import HAND_OFF
from chat_app.engine.run import Ending, Run
from chat_app.engine.steps import (
    AgentStep,
    Failure,
)
from chat_app.engine.transcript import Pending
from chat_app.models.protocol import Message, Reply


async def work(run: Run) -> Ending:
    """Goes on from the end of the transcript: a new question, or calls that were waiting."""
    await _equip(run)
    try:
        ending = await _loop(run)
    except OverBudget as over:
        ending = Ending("budget_exhausted", over.failure.message, over.failure)
    except ModelFailed as failed:
        ending = Ending("failed", failed.failure.message, failed.failure)
        if failed.failure.code == "bad_request":
            # Perhaps this model takes no pictures. Left in, they would fail every later turn too.
            run.transcript.messages = [replace(message, images=()) for message in run.transcript.messages]
    if ending.status not in ("completed", "waiting"):
        run.transcript.messages.append(Message("assistant", ending.answer))
    return ending


async def _loop(run: Run) -> Ending:
    correction: list[Message] = []
    may_retry = True
    while True:
        if run.transcript.pending:
            settled = await run_calls(run, work)
            if settled is None:
                return Ending("waiting")
            result = _ends_with(run, settled)
        elif run.transcript.decisions >= run.agent.limits.decisions:
            sentence = run.scene.say("turn.out_of_decisions", agent=run.agent.name)
            return Ending("budget_exhausted", sentence, Failure("budget_exhausted", sentence))
        else:
            reply, step = await decide(run, correction)
            correction = []
            if reply.calls:
                request_calls(run, reply, step)
                continue
            result = Draft(reply, step)

        if isinstance(result, Ending):
            return result
        if result:
            delivered = await deliver(run, result, may_retry=may_retry)
            if isinstance(delivered, Ending):
                return delivered
            correction, may_retry = delivered, False


def _ends_with(run: Run, settled: list[Pending]) -> Ending | Draft | None:
    """A hand-off, or a relayed answer: results that need no further word from the model."""
    succeeded = [each.call.name for each in settled if each.outcome and not each.outcome.error]
    if run.may_hand_off and HAND_OFF.name in succeeded:
        return Ending("handed_off", run.scene.say("turn.handed_off"))
    link, outcome = run.links.get(settled[0].call.name), settled[0].outcome
    alone = len(settled) == 1 and sum(step.kind == "agent" for step in run.steps) == 1
    if not (link and link.relay and alone and outcome):
        return None
    step = run.scene.steps[settled[0].step_id]
    if outcome.error:
        if step.status != "blocked":
            return None
        return Ending("blocked", run.answer_veil(outcome.error["message"]))
    assert isinstance(step, AgentStep)
    step.relayed = True
    run.scene.host.report(step)
    return Draft(Reply(run.transcript.read(outcome)["data"]["answer"]), step, outcome)


async def _equip(run: Run) -> None:
    run.abilities = await run.scene.host.abilities(run.agent)
    if run.transcript.pending and run.transcript.decisions:
        return  # It is resuming, and has said so already.
    for ability in run.abilities:
        for name, sentence in ability.unavailable.items():
            run.flag("unavailable", sentence, what=name)
