"""What a tool call and a consultation have in common: checked arguments in, a checked result out."""

from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Generic, TypeVar

from chat_app.engine.guardrail_checks import guard
from chat_app.engine.long_results import as_text
from chat_app.engine.redaction import Redactor
from chat_app.engine.run import AgentRun
from chat_app.engine.steps import CallStep, Failure, Status
from chat_app.engine.transcript import CallResult, PendingCall
from chat_app.workspace.tools.context import ToolError

C = TypeVar("C", bound=CallStep, covariant=True)

_STATUS_OF: dict[str, Status] = {
    "blocked": "blocked",
    "budget_exhausted": "budget_exhausted",
    "spending_cap": "budget_exhausted",
    "withdrawn": "cancelled",
    "superseded": "cancelled",
}


@dataclass(frozen=True)
class ToolInvocation(Generic[C]):
    run: AgentRun
    pending: PendingCall
    step: C

    @property
    def name(self) -> str:
        return self.pending.call.name

    @property
    def earlier(self) -> list[PendingCall]:
        """The calls before it in the same reply."""
        return list(takewhile(lambda each: each is not self.pending, self.run.transcript.pending))

    @property
    def signature(self) -> str:
        """Equal for calls with the same name and arguments."""
        sent = self.pending.call.parsed()
        return self.name + as_text(sorted(sent.items()) if sent else self.pending.call.arguments)

    async def checked_arguments(self) -> dict[str, Any]:
        call = self.pending.call
        if (sent := call.parsed()) is None:
            self.step.input = (await self.run.redactor.off_loop(call.arguments))[:2000]
            problem = "were cut off at the output limit" if call.cut_off else "are not a JSON object"
            raise ToolError(f"The arguments {problem}.", "invalid_fields", "Send one whole JSON object.")
        verdict = await guard(self.run, "tool_input", sent, self.step)
        if verdict.refusal:
            raise ToolError(verdict.refusal, "blocked", verdict.advice)
        return dict(verdict.value)

    def show_arguments(self, shown: Any) -> None:
        """Records the checked arguments in this step, and in the model step that made the call."""
        context, step = self.run.context, self.step
        step.input = shown
        context.host.report(step)
        if asked := context.steps.get(step.batch or ""):
            calls = list(asked.output["tool_calls"])
            index = len(self.earlier)
            calls[index] = {"name": calls[index]["name"], "arguments": shown}
            asked.output = asked.output | {"tool_calls": calls}
            context.host.report(asked)

    async def checked_result(self, outcome: CallResult) -> CallResult:
        """The result as the `tool_output` guardrails leave it."""
        if not self.run.checks("tool_output"):
            return outcome
        # The model never reads a link, so it is checked only when it is shown.
        passages = [replace(source, link=None).texts() for source in outcome.sources]
        subject = (
            outcome.error["message"]
            if outcome.error
            else passages
            if outcome.kind == "passages"
            else outcome.data
        )
        verdict = await guard(self.run, "tool_output", subject, self.step)
        if verdict.refusal:
            return CallResult.failure("blocked", verdict.refusal, "The call ran, but its result is withheld.")
        if outcome.error:
            return replace(outcome, error=outcome.error | {"message": verdict.value})
        if outcome.kind == "passages":
            masked = zip(outcome.sources, verdict.value, strict=True)
            sources = [replace(source.with_texts(texts), link=source.link) for source, texts in masked]
            return replace(outcome, sources=sources)
        return replace(outcome, data=verdict.value)

    def succeed(self, outcome: CallResult) -> None:
        self.pending.outcome = outcome
        if self.name not in self.run.transcript.succeeded:
            self.run.transcript.succeeded.append(self.name)
        self.run.context.end(self.step, "completed")

    async def fail(self, code: str, message: str, hint: str | None = None) -> None:
        run = self.run
        message, hint = await Redactor(run.context.secrets).off_loop([message, hint])
        if self.signature in run.transcript.failures and code != "duplicate_call":
            again = "You already made this exact call, and it failed. Change it, or tell the person."
            hint = f"{hint} {again}" if hint else again
        run.transcript.failures[self.signature] = code
        failure = Failure(code, await run.redactor.off_loop(message))
        self.pending.outcome = CallResult.failure(code, message, hint)
        run.context.end(self.step, _STATUS_OF.get(code, "failed"), failure)
