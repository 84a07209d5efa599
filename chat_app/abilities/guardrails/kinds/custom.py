"""An author's own check: a function in tools.py."""

import inspect
from collections.abc import Iterator
from typing import Annotated

from chat_app.abilities.guardrails.normalized_text import MASK
from chat_app.engine.guardrail import Evidence, Finding, Guardrail
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Agent, Control, GuardrailSpec, at_every_point
from chat_app.workspace.mistakes import lines, suggest
from chat_app.workspace.team_checks import SettingProblem
from chat_app.workspace.tools.calls import call_read_only
from chat_app.workspace.workspace import Workspace


class Settings(GuardrailSpec):
    actions = at_every_point("block", "mask", "warn", default="output") | {
        "input": ("block", "mask", "warn", "reply")
    }
    needs = ("function",)

    function: Annotated[str | None, Control("function")] = None


def mistakes(spec: Settings, workspace: Workspace, agent: Agent) -> Iterator[SettingProblem]:
    if spec.function and spec.function not in workspace.functions:
        own = [name for name in workspace.functions if name != "tool"]
        fix = lines(suggest(spec.function, own, "Its functions are"), "Define it there, without @tool.")
        problem = f'tools.py has no plain function "{spec.function}".'
        yield SettingProblem(("function",), problem, fix, "unknown_function", spec.function)
    if spec.action == "reply" and not spec.message:
        fix = 'Give it "message": the answer that the person gets.'
        yield SettingProblem(("message",), "custom has nothing to reply with.", fix, "required", spec.kind)


class Custom(Guardrail):
    """The function returns True or None to pass, False to object, or a string.

    The string is the text to use instead where the action is `mask`, and otherwise the reason.
    """

    reads_data = True
    spec: Settings

    def __init__(self, spec: Settings, workspace: Workspace, agent: Agent) -> None:
        super().__init__(spec, workspace, agent)
        self._function = workspace.functions[spec.function or ""]
        self._parameters = inspect.signature(self._function).parameters

    async def check(self, text: str, evidence: Evidence) -> Finding | None:
        verdict = await self._call(text, evidence)
        if verdict is None or verdict is True:
            return None
        if verdict is not False and not isinstance(verdict, str):
            raise TypeError(
                f"{self.spec.function} returned a {type(verdict).__name__}. "
                "Return True or None to pass, and False or a string to object."
            )
        key = "guardrails.custom_reply" if self.spec.action == "reply" else "guardrails.custom"
        reason = t(key, evidence.ctx.language, function=self.spec.function)
        details = {"function": self.spec.function}
        if self.spec.action == "mask":
            masked = MASK if verdict is False else verdict
            return None if masked == text else Finding(reason, masked=masked, details=details)
        # The author's reason may quote the refused text, so only the model that wrote that text reads it.
        advice = verdict or f"Your answer failed the check {self.spec.function}. Answer in another way."
        return Finding(reason, advice=advice, details=details)

    async def _call(self, text: str, evidence: Evidence) -> object:
        arguments: list[object] = [text]
        names = list(self._parameters)
        if "ctx" in names:
            arguments.insert(names.index("ctx"), evidence.ctx)
        return await call_read_only(evidence.ctx, self._function, *arguments)
