"""A whole turn: the person's message in, and its ending written on the Turn. These never raise."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from chat_app.engine import closing
from chat_app.engine.dispatch import request_calls
from chat_app.engine.guarding import guard
from chat_app.engine.history import checked_history
from chat_app.engine.keywords import consult_by_keyword
from chat_app.engine.long_results import as_text
from chat_app.engine.loop import work
from chat_app.engine.masking import Veil
from chat_app.engine.prompt import HAND_OFF
from chat_app.engine.run import Ending, Run
from chat_app.engine.scene import Scene
from chat_app.engine.steps import Failure, Step, new_id
from chat_app.engine.team import NotSaved
from chat_app.engine.transcript import not_a_note, note
from chat_app.models.protocol import Image, Message, Reply, ToolCall


@dataclass(frozen=True)
class Incoming:
    text: str
    attachments: Sequence[str] = ()
    """The names of files that came with it, already in the conversation's folder."""
    images: Sequence[Image] = ()
    earlier: Sequence[Message] = ()
    """Plain conversation that a client kept for itself. It is checked like the message."""
    turn_id: str | None = None
    """Set by a sender that may repeat the message: no two turns can have one id."""


async def answer(
    scene: Scene, incoming: Incoming, asks_for_a_person: Callable[[str], bool] = lambda _: False
) -> None:
    """At a spending cap no model can hear a request for a person, so `asks_for_a_person` does."""

    async def act(run: Run) -> Ending:
        first = not run.transcript.messages and not incoming.earlier
        if refusal := await _hear(run, incoming):
            return refusal
        if first and not incoming.attachments:
            await consult_by_keyword(run, scene.turn.message)
        return await work(run)

    await _conduct(scene, act)
    turn = scene.turn
    if turn.error and turn.error.code == "spending_cap" and _entry_run(scene).may_hand_off:
        if asks_for_a_person(incoming.text):
            await _conduct(scene, _hand_off)
        else:
            turn.shown.append({"choices": [scene.say("turn.ask_for_a_person")]})


async def _hand_off(run: Run) -> Ending:
    reason = run.scene.say("turn.person_at_cap")
    run.transcript.begin(note(reason))
    call = ToolCall(new_id()[:9], HAND_OFF.name, as_text({"reason": reason}))
    request_calls(run, Reply(calls=(call,)), None)
    return await work(run)


async def listen(scene: Scene, incoming: Incoming) -> None:
    """Takes a message for the operator: it is checked and remembered, and the assistant stays silent."""

    async def act(run: Run) -> Ending:
        return await _hear(run, incoming) or Ending("handed_off")

    await _conduct(scene, act)


async def resume(scene: Scene) -> None:
    """Goes on with a waiting turn, after a decision has been written on one of its cards."""
    await _conduct(scene, work)


async def _hear(run: Run, incoming: Incoming) -> Ending | None:
    scene, turn = run.scene, run.scene.turn
    scene.checkpoint.writes = []
    verdict = await guard(run, "input", await Veil(scene.secrets).off_loop(incoming.text))
    if verdict.refusal:
        turn.message = scene.say("turn.message_withheld")
        return Ending("blocked", verdict.refusal)
    turn.message, turn.attachments = verdict.value, run.veil(list(incoming.attachments))
    scene.host.accept()
    run.transcript.messages += await checked_history(run, incoming.earlier)
    files = f"\n\n(Attached files: {', '.join(turn.attachments)})" if turn.attachments else ""
    run.transcript.begin(Message("user", not_a_note(turn.message) + files, images=tuple(incoming.images)))
    return None


async def _conduct(scene: Scene, act: Callable[[Run], Awaitable[Ending]]) -> None:
    turn, limit = scene.turn, scene.workspace.settings.limits.seconds
    began = time.perf_counter()
    clock = asyncio.timeout(limit - turn.seconds)
    try:
        async with clock:
            ending = await act(_entry_run(scene))
        if scene.budget.exhausted and ending.status in ("waiting", "blocked"):
            ending = _cut_short(scene, Ending("budget_exhausted", error=scene.budget.exhausted.failure))
    except asyncio.CancelledError:
        ending = _cut_short(scene, Ending("cancelled", error=Failure("stopped", scene.say("turn.stopped"))))
    except Exception as error:
        if clock.expired():
            failure = Failure("budget_exhausted", scene.say("turn.out_of_time", seconds=f"{limit:g}"))
            ending = _cut_short(scene, Ending("budget_exhausted", error=failure))
        else:
            code = "not_saved" if ExceptionGroup("", [error]).subgroup(NotSaved) else "internal"
            if code == "internal":
                scene.log_crash("The turn")
            ending = _cut_short(scene, Ending("failed", error=Failure(code, scene.say(f"turn.{code}"))))
    turn.seconds += time.perf_counter() - began
    turn.status, turn.answer, turn.error = ending.status, ending.answer, ending.error
    turn.sources = ending.sources
    if ending.status == "blocked":
        turn.shown = []
    if ending.error or ending.status == "blocked":
        sees_steps = scene.workspace.settings.sees.get(turn.person.role) != "agents"
        closing.tell_of_writes(turn, with_results=sees_steps and ending.status != "blocked")


def _entry_run(scene: Scene) -> Run:
    agent = scene.turn.agent
    return Run(scene, scene.workspace.agents[agent], scene.checkpoint.transcript(agent))


def _cut_short(scene: Scene, ending: Ending) -> Ending:
    def end(step: Step, failure: Failure) -> None:
        closing.mark_ended(step, failure)
        scene.end(step, step.status, step.error)

    assert ending.error
    closing.close_steps(scene.turn, ending.error, end)
    closing.close_transcripts(scene.turn, scene.checkpoint, ending.error)
    # What the person has already read stays.
    text, sources = scene.answer_so_far() if scene.answer_so_far else ("", [])
    return Ending(ending.status, f"{text.strip()}\n\n{ending.error.message}".strip(), ending.error, sources)
