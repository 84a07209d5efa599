"""From a draft to an answer: the output checks, then the citations."""

from dataclasses import dataclass, replace

from chat_app.engine.citations import drop_unknown, in_order
from chat_app.engine.guarding import guard
from chat_app.engine.run import Ending, Run
from chat_app.engine.steps import Failure, Step, walk
from chat_app.engine.transcript import note
from chat_app.engine.turn import Source
from chat_app.models.protocol import Message, Reply


@dataclass(frozen=True)
class Draft:
    reply: Reply
    step: Step
    """The model call that wrote it, or the consultation that it is relayed from."""


async def deliver(run: Run, draft: Draft, *, may_retry: bool) -> Ending | list[Message]:
    """The run's ending, or the correction with which its model should try again."""
    scene, reply, step = run.scene, draft.reply, draft.step
    if not reply.text.strip():
        return _unfinished(run, draft, "")
    known = run.transcript.sources
    written, dropped = drop_unknown(reply.text, known) if run.may_cite else (reply.text, [])
    if dropped:
        run.flag("citations", scene.say("turn.citation_dropped"), at="output", dropped=dropped)
    verdict = await guard(run, "output", written, may_retry=may_retry)
    if verdict.refusal:
        scene.host.stream(run.step.id if run.step else None, None)
        withhold_answer(run, step)
        if verdict.advice:
            advice = f"That answer was withheld. {verdict.advice} Answer again."
            return [Message("assistant", reply.text), note(advice)]
        return Ending("blocked", verdict.refusal)

    text = verdict.value
    answer, cited = in_order(text, known)
    if step.kind == "model":
        step.output = {"text": run.veil(answer), "tool_calls": []}
        scene.host.report(step)
    if reply.cut_off:
        return _unfinished(run, draft, answer)
    run.transcript.messages.append(
        Message("assistant", text, echo=reply.echo if text == reply.text else None)
    )
    if reply.choices:
        scene.turn.shown.append({"choices": run.answer_veil(reply.choices)})
    # A model that rewords a specialist's answer may lose its marks, but the answer still rests on them.
    sources = cited or list(dict.fromkeys(run.transcript.cited_below))
    return Ending("completed", answer.strip(), sources=[_veiled(run, source) for source in sources])


def withhold_answer(run: Run, step: Step) -> None:
    """Takes a refused answer out of the consultation that gave it, and those it was relayed through."""
    if step.kind != "agent":
        return
    for each in walk([step]):
        if each.kind == "agent" and (each is step or each.details.get("relayed")):
            each.output = None
            each.details.pop("sources", None)
        elif each.kind == "model" and each.output:
            each.output = each.output | {"text": ""}
        else:
            continue
        run.scene.host.report(each)


def _unfinished(run: Run, draft: Draft, text: str) -> Ending:
    code = "cut_off" if draft.reply.cut_off else "empty_reply"
    failure = Failure(code, run.scene.say(f"turn.{code}"))
    run.scene.end(draft.step, "failed", failure)
    return Ending("failed", f"{text.strip()}\n\n{failure.message}".strip(), failure)


def _veiled(run: Run, source: Source) -> Source:
    document, section, quote = run.answer_veil([source.document, source.section, source.quote])
    return replace(source, document=document, section=section, quote=quote)
