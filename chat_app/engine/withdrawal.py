"""The built-in tool with which an agent withdraws a request that an earlier turn left waiting for staff.

It only notes the withdrawal, which is stored with the end of the turn. Staff cannot decide in between, as a
conversation runs one turn at a time.
"""

from dataclasses import dataclass
from typing import Any

from chat_app.engine.long_results import as_text
from chat_app.engine.parked_turns import NOT_PARKED
from chat_app.engine.run import AgentRun
from chat_app.engine.transcript import Write
from chat_app.workspace.tools.context import ToolError

_DESCRIPTION = (
    "Withdraw a request that still waits for staff approval, when the person drops or corrects it. For a "
    "correction, withdraw it and then make the corrected request once. A separate, further request needs no "
    "withdrawal. These are waiting:"
)
PARAMETERS = {
    "type": "object",
    "properties": {"request": {"type": "integer", "description": "Its number in the list."}},
    "required": ["request"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class WaitingRequest:
    turn_id: str
    call: Write


def waiting_requests(run: AgentRun) -> dict[int, WaitingRequest]:
    """Those that the agent may withdraw, by a number that holds for the whole turn."""
    awaiting = run.context.checkpoint.awaiting
    if NOT_PARKED in awaiting:
        return {}  # This is itself a parked turn, in which the person has said nothing new.
    requests = (WaitingRequest(turn_id, call) for turn_id, calls in awaiting.items() for call in calls)
    return {
        number: each
        for number, each in enumerate(requests, 1)
        if each.call.step_id not in run.context.withdrawn and (not run.caller or each.call.tool in run.tools)
    }


def description(run: AgentRun) -> str:
    listed = [{"request": number} | _shown(run, each.call) for number, each in waiting_requests(run).items()]
    return f"{_DESCRIPTION}\n{as_text(listed)}"


def withdraw(run: AgentRun, number: object) -> dict[str, Any]:
    context, waiting = run.context, waiting_requests(run)
    if not (request := next((each for key, each in waiting.items() if str(key) == str(number)), None)):
        raise ToolError(
            f"No such request is waiting. These are: {as_text(list(waiting))}.", "invalid_request"
        )
    context.withdrawn[request.call.step_id] = request.turn_id
    shown = _shown(run, request.call)
    for key, transcript in context.checkpoint.transcripts.items():
        knows_of_it = key == context.turn.agent or request.call.step_id in transcript.result_steps
        if knows_of_it and transcript is not run.transcript:
            transcript.news.append(f"This request was withdrawn, and nothing was done: {as_text(shown)}")
    return {"withdrawn": shown}


def _shown(run: AgentRun, call: Write) -> dict[str, Any]:
    return {"tool": call.tool, "arguments": run.redactor(call.arguments)}
