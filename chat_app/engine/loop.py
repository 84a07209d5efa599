"""The loop that every agent runs: check the limits, call the model, run its calls, repeat."""

from dataclasses import replace

from chat_app.engine.answer import Draft, check_answer
from chat_app.engine.context_window import call_model
from chat_app.engine.dispatch import request_calls, run_calls
from chat_app.engine.forms import form_listings, show_for_failed_calls
from chat_app.engine.model_call import ModelFailed
from chat_app.engine.run import AgentRun, RunResult
from chat_app.engine.spending import OverBudget
from chat_app.engine.steps import AgentStep, Failure
from chat_app.engine.transcript import PendingCall
from chat_app.models.protocol import Message
from chat_app.workspace.tools.names import HAND_OFF


async def run_agent(run: AgentRun) -> RunResult:
    """Continues from the end of the transcript: a new question, or calls that were waiting."""
    await _list_tools(run)
    try:
        result = await _loop(run)
    except OverBudget as over:
        result = RunResult("budget_exhausted", over.failure.message, over.failure)
    except ModelFailed as failed:
        result = RunResult("failed", failed.failure.message, failed.failure)
        if failed.failure.code == "bad_request":
            # Perhaps this model takes no pictures. Left in, they would fail every later turn too.
            run.transcript.messages = [replace(message, images=()) for message in run.transcript.messages]
    if result.status not in ("completed", "waiting"):
        run.transcript.messages.append(Message("assistant", result.answer))
    return result


async def _loop(run: AgentRun) -> RunResult:
    correction: list[Message] = []
    may_retry = True
    while True:
        if run.transcript.pending:
            finished = await run_calls(run, run_agent)
            if finished is None:
                return RunResult("waiting")
            await show_for_failed_calls(run, finished)
            result = _final_result(run, finished)
        elif run.transcript.decisions >= run.agent.limits.decisions:
            sentence = run.context.say("turn.out_of_decisions", agent=run.agent.name)
            return RunResult("budget_exhausted", sentence, Failure("budget_exhausted", sentence))
        else:
            reply, step = await call_model(run, correction)
            correction = []
            if reply.calls:
                request_calls(run, reply, step)
                continue
            result = Draft(reply, step)

        if isinstance(result, RunResult):
            return result
        if result:
            checked = await check_answer(run, result, may_retry=may_retry)
            if isinstance(checked, RunResult):
                return checked
            correction, may_retry = checked, False


def _final_result(run: AgentRun, finished: list[PendingCall]) -> RunResult | Draft | None:
    """A hand-off or a relayed answer, which ends the run without another model call. Otherwise None."""
    succeeded = [each.call.name for each in finished if each.outcome and not each.outcome.error]
    if run.may_hand_off and HAND_OFF in succeeded:
        return RunResult("handed_off", run.context.say("turn.handed_off"))
    link, outcome = run.links.get(finished[0].call.name), finished[0].outcome
    alone = len(finished) == 1 and sum(step.kind == "agent" for step in run.steps) == 1
    if not (link and link.relay and alone and outcome):
        return None
    step = run.context.steps[finished[0].step_id]
    if outcome.error:
        if step.status != "blocked":
            return None
        return RunResult("blocked", run.answer_redactor(outcome.error["message"]))
    assert isinstance(step, AgentStep)
    step.relayed = True
    run.context.host.report(step)
    return Draft.relaying(run, outcome, step)


async def _list_tools(run: AgentRun) -> None:
    run.listings = await run.context.host.list_tools(run.agent)
    run.listings = [*run.listings, *form_listings(run)]
    if run.transcript.pending and run.transcript.decisions:
        return  # Resuming after an approval: these steps already exist.
    for listing in run.listings:
        for name, sentence in listing.unavailable.items():
            run.flag("unavailable", sentence, what=name)
