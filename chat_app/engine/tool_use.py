"""Whether a tool may run: its arguments, its order, its approval, and at most one write."""

import copy
import time
from typing import Any

from chat_app.engine.repeats import identical_writes, refuse_a_repeat
from chat_app.engine.steps import (
    ApprovalCard,
    ToolStep,
)
from chat_app.engine.tool_result import jsonable, shown_result
from chat_app.engine.tool_run import run_authors_code, run_tool
from chat_app.engine.transcript import Outcome
from chat_app.engine.use import Use
from chat_app.workspace.errors import ToolError
from chat_app.workspace.tools import Tool


async def use_tool(use: Use[ToolStep], tool: Tool) -> None:
    """Leaves the call with an outcome, or its step waiting for a person."""
    run, step, pending = use.run, use.step, use.pending
    if pending.arguments is None:
        pending.arguments = await use.checked_arguments()
        use.show_arguments(await run.veil.off_loop(pending.arguments))
    arguments = tool.read_arguments(copy.deepcopy(pending.arguments))
    if tool.after and tool.after not in run.transcript.succeeded:
        if any(earlier.call.name == tool.after and earlier.outcome is None for earlier in use.earlier):
            run.scene.end(step, "waiting")  # For the same approval as the call that it follows.
            return
        raise ToolError(f"{tool.name} needs {tool.after} first.", "out_of_order", f"Call {tool.after}.")
    if not tool.writes:
        await _run_if_cleared(use, tool, arguments)
        return
    identical = identical_writes(use, tool)
    # Specialists work side by side, and each must learn how the other's call ended before it makes the same.
    async with run.scene.transcript_locks[identical[0].id]:
        refuse_a_repeat(use, tool, identical_writes(use, tool))
        await _run_if_cleared(use, tool, arguments)


async def _run_if_cleared(use: Use[ToolStep], tool: Tool, arguments: dict[str, Any]) -> None:
    run, step = use.run, use.step
    if not await _cleared(use, tool, arguments) or _behind_a_waiting_write(use, tool):
        run.scene.end(step, "waiting")
        return

    try:
        outcome, shown = await run_tool(use, tool, arguments)
    except ToolError as error:
        outcome, shown = Outcome.failure(error.code, error.message, error.hint), []
    outcome = await use.checked_outcome(outcome)
    if outcome.error:
        step.output = None
        await use.fail(**outcome.error)
        return
    step.output = await shown_result(use, outcome)
    given = await run.veil.off_loop(jsonable(arguments))
    if sentence := tool.sentence(given, step.output, run.scene.turn.language):
        step.says = await run.veil.off_loop(sentence)
    run.scene.turn.shown += await run.answer_veil.off_loop(shown)
    use.succeed(outcome)


def _behind_a_waiting_write(use: Use[ToolStep], tool: Tool) -> bool:
    """Writes keep their order, unless a person has approved this one ahead of the other."""
    waiting = (use.run.tools.get(earlier.call.name) for earlier in use.earlier if earlier.outcome is None)
    return tool.writes and not use.step.approval and any(each and each.writes for each in waiting)


async def _cleared(use: Use[ToolStep], tool: Tool, arguments: dict[str, Any]) -> bool:
    """Whether it may run now. If it needs an approval, the first time through opens the card."""
    run, step = use.run, use.step
    if card := step.approval:
        if card.decision and not card.decision.approved:
            rejected = " ".join(filter(None, [run.scene.say("turn.rejected"), card.decision.reason]))
            raise ToolError(rejected, "rejected", "Nothing was done. Do not ask again unless they do.")
        if card.state == "withdrawn":
            raise ToolError(run.scene.say("turn.withdrawn"), "withdrawn")
        return card.state == "approved"
    if not tool.needs_approval:
        return True
    async with run.scene.host.data() as data:
        ctx = run.scene.context(step.id, data)
    if not (approver := await run_authors_code(use, tool, tool.approver(ctx, arguments))):
        return True
    preview = await run_authors_code(use, tool, tool.preview_text(ctx, arguments))
    # Nobody can approve a payment to "[iban]": personal data stays legible on the card.
    veil = run.veil.only(lambda matcher: matcher.spec.kind != "personal_data")
    step.approval = ApprovalCard(
        approver=approver if isinstance(approver, str) else None,
        preview=await veil.off_loop(preview),
        arguments=await veil.off_loop(use.pending.arguments),
        expires_at=time.time() + 3600 * run.scene.workspace.settings.approval_hours,
    )
    return False
