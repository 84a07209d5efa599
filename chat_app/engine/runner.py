"""Runs a whole turn: checks the message, runs the entry agent, and sets the Turn's result. Never raises."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from chat_app.engine import interruption
from chat_app.engine.dispatch import request_calls
from chat_app.engine.earlier_messages import history_to_check
from chat_app.engine.forms import settle_forms
from chat_app.engine.guardrail import Matcher
from chat_app.engine.guardrail_checks import guard
from chat_app.engine.host import NotSaved
from chat_app.engine.long_results import as_text
from chat_app.engine.loop import run_agent
from chat_app.engine.redaction import Redactor
from chat_app.engine.remote_consultation import answer_in_person
from chat_app.engine.run import AgentRun, RunResult, TurnContext
from chat_app.engine.steps import Failure, Step, new_id
from chat_app.engine.transcript import not_a_note, note
from chat_app.engine.worker_threads import off_loop
from chat_app.models.protocol import Image, Message, Reply, ToolCall
from chat_app.text.normalize import fold
from chat_app.workspace.tools.names import HAND_OFF

# A letter of a script that puts spaces between its words: all that come before Thai.
_LETTER = "[0-9a-z\u00df-\u0dff]"


@dataclass(frozen=True)
class Incoming:
    text: str
    attachments: Sequence[str] = ()
    """The names of files that came with it, already in the conversation's folder."""
    images: Sequence[Image] = ()
    earlier: Sequence[Message] = ()
    """History sent by an API client that keeps its own. It is checked like the message."""
    turn_id: str | None = None
    """Set by a sender that may repeat the message: no two turns can have one id."""
    shows_forms: bool = False
    """Whether the sender's client can show a form, so that a model may be offered `show_form`."""
    chain: Sequence[str] = ()
    """If another Frontdesk sent it, the consultations that led here. They are passed on, to stop a circle."""


async def run_turn(
    context: TurnContext, incoming: Incoming, asks_for_a_person: Callable[[str], bool] = lambda _: False
) -> None:
    """`asks_for_a_person` detects a request for a human at a spending cap, when no model may be called."""

    async def act(run: AgentRun) -> RunResult:
        first = not run.transcript.messages and not incoming.earlier
        if ended := await _accept_message(run, incoming):
            return ended
        if specialist := context.config.specialists.get(run.agent.id):
            return await answer_in_person(run, specialist)
        if first and not incoming.attachments:
            await consult_by_keyword(run, context.turn.message)
        return await run_agent(run)

    await _run_to_the_end(context, act)
    turn = context.turn
    if turn.error and turn.error.code == "spending_cap" and _entry_run(context).may_hand_off:
        if asks_for_a_person(incoming.text):
            await _run_to_the_end(context, _hand_off)
        else:
            turn.shown.append({"choices": [context.say("turn.ask_for_a_person")]})


async def _hand_off(run: AgentRun) -> RunResult:
    reason = run.context.say("turn.person_at_cap")
    run.transcript.begin(note(reason))
    call = ToolCall(new_id()[:9], HAND_OFF, as_text({"reason": reason}))
    request_calls(run, Reply(calls=(call,)), None)
    return await run_agent(run)


async def record_for_operator(context: TurnContext, incoming: Incoming) -> None:
    """Takes a message for the operator: it is checked and remembered, and the assistant stays silent."""

    async def act(run: AgentRun) -> RunResult:
        return await _accept_message(run, incoming) or RunResult("handed_off")

    await _run_to_the_end(context, act)


async def resume_turn(context: TurnContext) -> None:
    """Continues a waiting turn, after one of its approvals has been decided."""
    await _run_to_the_end(context, run_agent)


async def _accept_message(run: AgentRun, incoming: Incoming) -> RunResult | None:
    context, turn = run.context, run.context.turn
    context.checkpoint.writes, context.checkpoint.remote_questions = [], {}
    context.checkpoint.chain = list(incoming.chain)
    context.checkpoint.shows_forms = incoming.shows_forms
    verdict = await guard(run, "input", await Redactor(context.secrets).off_loop(incoming.text))
    if verdict.refusal and not verdict.is_reply:
        turn.message = context.say("turn.message_withheld")
        return RunResult("blocked", verdict.refusal)
    turn.message, turn.attachments = verdict.value, run.redactor(list(incoming.attachments))
    context.host.accept()
    run.transcript.messages += await checked_history(run, incoming.earlier)
    files = f"\n\n(Attached files: {', '.join(turn.attachments)})" if turn.attachments else ""
    run.transcript.begin(Message("user", not_a_note(turn.message) + files, images=tuple(incoming.images)))
    if verdict.refusal:
        run.transcript.messages.append(Message("assistant", verdict.refusal))
        return RunResult("completed", verdict.refusal)
    return None


async def _run_to_the_end(context: TurnContext, act: Callable[[AgentRun], Awaitable[RunResult]]) -> None:
    turn, limit = context.turn, context.workspace.settings.limits.seconds
    began = time.perf_counter()
    deadline = asyncio.timeout(limit - turn.seconds)
    try:
        async with deadline:
            result = await act(_entry_run(context))
        if context.budget.exhausted and result.status in ("waiting", "blocked"):
            result = _end_early(
                context, RunResult("budget_exhausted", error=context.budget.exhausted.failure)
            )
    except asyncio.CancelledError:
        result = _end_early(
            context, RunResult("cancelled", error=Failure("stopped", context.say("turn.stopped")))
        )
    except Exception as error:
        if deadline.expired():
            failure = Failure("budget_exhausted", context.say("turn.out_of_time", seconds=f"{limit:g}"))
            result = _end_early(context, RunResult("budget_exhausted", error=failure))
        else:
            code = "not_saved" if ExceptionGroup("", [error]).subgroup(NotSaved) else "internal"
            if code == "internal":
                context.log_crash("The turn")
            result = _end_early(
                context, RunResult("failed", error=Failure(code, context.say(f"turn.{code}")))
            )
    context.answer_so_far = None  # It refers back to the context, which only the collector could then free.
    turn.seconds += time.perf_counter() - began
    turn.status, turn.answer, turn.error = result.status, result.answer, result.error
    turn.sources = result.sources
    settle_forms(context)
    if result.status == "blocked":
        turn.shown = []
    if result.error or result.status == "blocked":
        sees_steps = context.workspace.settings.sight_of(turn.person) != "agents"
        interruption.add_writes_to_answer(turn, with_results=sees_steps and result.status != "blocked")


def _entry_run(context: TurnContext) -> AgentRun:
    agent = context.turn.agent
    return AgentRun(context, context.workspace.agents[agent], context.checkpoint.transcript(agent))


def _end_early(context: TurnContext, result: RunResult) -> RunResult:
    def end(step: Step, failure: Failure) -> None:
        interruption.mark_ended(step, failure)
        context.end(step, step.status, step.error)

    assert result.error
    interruption.close_steps(context.turn, result.error, end)
    interruption.close_transcripts(context.turn, context.checkpoint, result.error)
    # What the person has already read stays.
    text, sources = context.answer_so_far() if context.answer_so_far else ("", [])
    return RunResult(
        result.status, f"{text.strip()}\n\n{result.error.message}".strip(), result.error, sources
    )


async def checked_history(run: AgentRun, earlier: Sequence[Message]) -> list[Message]:
    """Leaves out refused messages. A client resends its history, so a block would fail every turn."""
    matchers = [check for check in run.checks("input") if isinstance(check, Matcher)]
    # A fixed reply was given when the message was new.
    judges = [c for c in run.checks("input") if c not in matchers and c.spec.action != "reply"]
    texts = await Redactor(run.context.secrets).off_loop([message.text for message in earlier])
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
    kept = history_to_check(run, kept, judges)
    # Judged as a whole, since a judge may be a model call.
    whole = "\n\n".join(message.text for message in kept)
    verdict = await guard(run, "input", whole, checks=judges if kept else ())
    if verdict.refusal:
        return []
    return kept if verdict.value == whole else [Message("user", verdict.value)]


def _without_matches(messages: list[Message], matcher: Matcher) -> list[Message]:
    return [message for message in messages if matcher.mask(message.text) == message.text]


async def consult_by_keyword(run: AgentRun, message: str) -> None:
    """If exactly one specialist's keywords match, asks it without a model call."""
    keywords = [(name, keyword) for name, link in run.links.items() for keyword in link.keywords]
    matches = await off_loop(message, _matches, message, keywords) if keywords else {}
    if len(matches) == 1:
        [(name, keyword)] = matches.items()
        call = ToolCall("keyword01", name, as_text({"question": message}))
        request_calls(run, Reply(calls=(call,)), None, keyword=keyword)


def _matches(message: str, keywords: list[tuple[str, str]]) -> dict[str, str]:
    folded = fold(message)
    return {name: keyword for name, keyword in keywords if _has_keyword(folded, fold(keyword).strip())}


def _has_keyword(text: str, keyword: str) -> bool:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, keyword) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, keyword[-1:]) else ""
    return bool(keyword and re.search(before + r"\s+".join(map(re.escape, keyword.split())) + after, text))
