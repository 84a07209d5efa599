"""What happens when a turn ends by handing its conversation to a person."""

import asyncio

from sqlalchemy import Connection

from chat_app.desk.conversations.turn_host import TurnHost
from chat_app.desk.handoffs import handoffs
from chat_app.desk.hub import Hub
from chat_app.engine.run import TurnContext
from chat_app.engine.steps import ToolStep, find_steps, new_id
from chat_app.engine.turn import Turn
from chat_app.store import handoffs as stored
from chat_app.store import threads, turns
from chat_app.store.database import Database
from chat_app.store.handoffs import HandOff
from chat_app.store.threads import Thread
from chat_app.text.catalogue import t
from chat_app.workspace.tools.calls import bind_hook, call_read_only
from chat_app.workspace.tools.names import HAND_OFF

HOOK_SECONDS = 30
TOOL_LINE = "→ "
"""The prefix of a summary line that says what a tool did."""
_SUMMARY_TURNS = 6
_SUMMARY_LINE = 200


async def prepare_hand_off(db: Database, turn: Turn) -> HandOff:
    earlier = await db.read(turns.of_thread, turn.thread, turn.number - _SUMMARY_TURNS)
    if not await db.read(handoffs.any_operator_present, turn.workspace):
        turn.answer += " " + t("desk.nobody_present", turn.language)
    summary = _summary([*(each for each in earlier if each.id != turn.id), turn])
    asked = next(step for step in turn.steps if step.name == HAND_OFF and step.status == "completed")
    person = turn.person
    return HandOff(
        new_id(), turn.thread, turn.workspace, person.id, person.name, asked.input["reason"], summary
    )


def open_hand_off(connection: Connection, process: str, thread: Thread, hand_off: HandOff) -> None:
    stored.add(connection, hand_off)
    threads.change(connection, hand_off.thread_id, hand_off=hand_off.id)
    handoffs.record(connection, process, thread, hand_off.person, "handed_off")


async def announce_hand_off(hub: Hub, host: TurnHost, context: TurnContext, hand_off: HandOff) -> None:
    """Notifies the inbox and calls the workspace's `on_hand_off`. If that fails, the hand-off stays."""
    handoffs.notify(hub, host.thread)
    hook = host.workspace.functions.get("on_hand_off")
    if hook is None or not host.run_config.live_writes:
        return
    try:
        async with asyncio.timeout(HOOK_SECONDS), host.data() as data:
            told = {"reason": hand_off.reason, "summary": hand_off.summary, "thread_id": hand_off.thread_id}
            ctx = context.tool_context(hand_off.id, data)
            bound = bind_hook(hook, ctx, told, told)
            await call_read_only(ctx, hook, *bound.args, **bound.kwargs)
    except (Exception, SystemExit):
        context.log_crash("on_hand_off")


def _summary(recent: list[Turn]) -> str:
    """Quotes the recent messages and tool results. No model writes it, so it invents nothing."""
    lines = []
    for turn in recent:
        if turn.message:
            lines.append(f"{turn.person.name}: {turn.message}")
        lines += [f"{TOOL_LINE}{step.says}" for step in find_steps(turn.steps, ToolStep) if step.says]
    flat = (" ".join(line.split()) for line in lines)
    return "\n".join(line if len(line) <= _SUMMARY_LINE else f"{line[:_SUMMARY_LINE]}…" for line in flat)
