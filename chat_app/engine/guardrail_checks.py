"""Running an agent's guardrails at one point, and doing what each one's action says."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from chat_app.engine.data import Data
from chat_app.engine.guardrail import Evidence, Finding, Guardrail, Matcher
from chat_app.engine.long_results import as_text
from chat_app.engine.model_call import ModelCall, ModelFailed
from chat_app.engine.prompt import instruction_parts
from chat_app.engine.redaction import map_text, masked_by
from chat_app.engine.run import AgentRun
from chat_app.engine.spending import OverBudget
from chat_app.engine.steps import Failure, GuardrailStep, Step, new_id
from chat_app.engine.transcript import NOTE
from chat_app.engine.worker_threads import off_loop
from chat_app.models.protocol import Message, Request
from chat_app.workspace.definitions import Point

_VERDICT_TOKENS = 1024  # Reasoning models think before they give their one word.


@dataclass(frozen=True)
class Verdict:
    value: Any = None
    """What may go on, masked where a guardrail said so."""
    refusal: str | None = None
    """Set if nothing may go on: the sentence to show in its place."""
    advice: str | None = None
    """Set with a refusal if the model may try again: what to tell it."""
    is_reply: bool = False
    """The refusal is a fixed answer to a text that is itself acceptable, and is kept as `value`."""


async def guard(
    run: AgentRun,
    at: Point,
    value: Any,
    parent: Step | None = None,
    *,
    may_retry: bool = True,
    checks: Sequence[Guardrail] | None = None,
) -> Verdict:
    """`value` is text at `input` and `output`, and any JSON value around a tool."""
    reply = None
    for guardrail in run.checks(at) if checks is None else checks:
        check = _Check(run, guardrail, at, parent)
        failure = None
        action: str = "pass"
        try:
            async with asyncio.timeout(guardrail.spec.timeout):
                finding, masked = await check.examine(value)
            if finding and not finding.passed:
                action = guardrail.action_on_objection(has_mask=masked is not None, may_retry=may_retry)
        except Exception as error:
            if not isinstance(error, TimeoutError | ModelFailed | OverBudget):
                run.context.log_crash(f"The guardrail {guardrail.spec.kind}")
            failure = Failure("check_failed", run.context.say("turn.check_failed"))
            finding, masked, action = Finding(failure.message), None, "block"
        await check.record(finding, action, failure)
        if action == "mask":
            value = masked
        elif action == "reply":  # The text will be stored, so the remaining checks still apply.
            reply = reply or guardrail.spec.message
        elif finding and action in ("block", "retry"):
            refusal = failure.message if failure else run.context.say(f"turn.refused_{at}")
            advice = (finding.advice or finding.reason) if action == "retry" else None
            # A fixed reply is for what its check found, and is still due if a later check refuses the text.
            own = guardrail.spec.message if guardrail.spec.action != "reply" else None
            return Verdict(refusal=reply or own or refusal, advice=advice)
    return Verdict(value, refusal=reply, is_reply=reply is not None)


def _mask_all(matcher: Matcher, value: Any) -> tuple[str | None, Any]:
    """The first text in the value that holds a match, and the value masked."""
    found: list[str] = []

    @cache  # A table's keys, and many of its values, come again in each row.
    def mask(key: str, text: str) -> str:
        if (hidden := masked_by(matcher, key, text)) != text and not found:
            found.append(f"{key}: {text}" if key else text)
        return hidden

    masked = map_text(value, mask)
    return next(iter(found), None), masked


@dataclass
class _Check:
    run: AgentRun
    guardrail: Guardrail
    at: Point
    parent: Step | None
    step: GuardrailStep | None = None

    async def examine(self, value: Any) -> tuple[Finding | None, Any]:
        """The finding, and the value masked, if the guardrail can mask it."""
        guardrail = self.guardrail
        if isinstance(guardrail, Matcher):
            first, masked = await off_loop(value, _mask_all, guardrail, value)
            return (await guardrail.check(first, await self._evidence()) if first else None), masked
        is_text = isinstance(value, str)
        text = value if is_text else await off_loop(value, as_text, value)
        finding = await guardrail.check(text, await self._evidence())
        if finding is None or finding.masked is None:
            return finding, None
        return finding, finding.masked if is_text else json.loads(finding.masked)

    async def record(self, finding: Finding | None, action: str, failure: Failure | None) -> None:
        if finding is None and self.step is None:
            return
        run, step = self.run, self._step()
        finding = finding or Finding(run.context.say("turn.check_passed"))
        step.output = run.redactor(finding.reason)
        step.action, step.findings = action, await run.redactor.off_loop(finding.details)
        for interrupted in (call for call in step.steps if call.status == "running"):
            run.context.end(interrupted, "cancelled")
        run.context.end(step, "blocked" if action == "block" else "completed", failure)

    def _step(self) -> GuardrailStep:
        if self.step is None:
            step = GuardrailStep(self.guardrail.spec.kind, self.run.agent.id, at=self.at)
            self.step = self.run.add_step(step, self.parent)
        return self.step

    async def _evidence(self) -> Evidence:
        context, transcript = self.run.context, self.run.transcript
        data = Data({})
        if self.guardrail.reads_data:
            async with context.host.data() as data:
                pass
        evidence = Evidence(self.at, context.tool_context(new_id(), data), (), {}, {}, False, self._ask_model)
        if isinstance(self.guardrail, Matcher):
            return evidence
        return replace(
            evidence,
            said=transcript.said(),
            results=transcript.results(),
            sources=dict(enumerate(transcript.sources, 1)),
            retrieved=transcript.retrieved,
            latest=transcript.latest,
            instructions=[
                *(text for _, text in instruction_parts(self.run)),
                *(tool.description for tool in self.run.tools.values()),
                *(m.text for m in transcript.messages if m.role == "user" and m.text.startswith(NOTE)),
            ],
            answered=[m.text for m in transcript.messages if m.role == "assistant" and m.text],
        )

    async def _ask_model(self, instructions: str, text: str) -> str:
        run, step = self.run, self._step()
        run.context.host.report(step)
        request = Request(run.agent.id, instructions, [Message("user", text)], (), _VERDICT_TOKENS, "check")
        # The reply stays out of its step: a judge often quotes what it refuses.
        reply, _ = await ModelCall(run, request, step, self.guardrail.spec.model).make()
        return reply.text
