"""Why a scenario failed, for a builder: in their language, with titles in place of ids."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from chat_app.engine.steps import AgentStep, Step, ToolStep
from chat_app.engine.turn import Turn
from chat_app.scenarios.matchers import ExpectedScalar
from chat_app.scenarios.phrases import Phrase
from chat_app.scenarios.results import Departure, Played, Result
from chat_app.scenarios.scenario import CallPattern, GuardrailPattern
from chat_app.text.catalogue import messages
from chat_app.views import sentences, tables
from chat_app.views.outcomes import outcome_sentence
from chat_app.views.reader import Reader
from chat_app.workspace.mistakes import Mistake
from chat_app.workspace.tools.names import ASK_PREFIX
from chat_app.workspace.workspace import Workspace

_LONGEST_QUOTE = 300
# What to look at when no cause has a fix of its own. Any other expectation is about the answer.
_SUBJECTS = {
    "routing": ("consults", "never_consults"),
    "guardrails": ("guardrails", "never_guardrails"),
    "documents": ("cites", "cites_text", "has_source", "never_cites"),
    "limits": ("max_cost_usd", "max_model_calls", "max_seconds"),
    "recording": ("replay",),
    "script": ("script",),
}


@dataclass(frozen=True)
class Reason:
    rows: list[tuple[str, str]]
    """Labels and sentences: what was said, expected and done, why, and what to do."""
    details: str = ""
    """What `frontdesk test` would print, in English."""

    def __str__(self) -> str:
        return "\n".join(f"{label}: {text}" for label, text in self.rows)


def reasons_for(result: Result, workspace: Workspace, reader: Reader) -> list[Reason]:
    """Empty if it passed. A run that a spending cap stopped has already said so in the reader's language."""
    if result.stopped:
        rows = {"happened": result.stopped, "next": reader.t("failure.next_cap")}
        return [Reason(_labelled(rows, reader))]
    return [reason_for_move(result, each, workspace, reader) for each in result.played if each.departures]


def reason_for_move(result: Result, played: Played, workspace: Workspace, reader: Reader) -> Reason:
    """One for all the checks that the move failed, since they usually share a cause."""
    names = {agent.id: agent.name for agent in workspace.agents.values()}
    reader = replace(reader, depth="simple", names={**reader.names, **names})
    wording, failed = _Wording(workspace, reader, played.turn), played.departures
    rows = {
        "said": wording.said(result, played),
        "expected": wording.lines(each.expected for each in failed),
        "happened": wording.lines(each.actual for each in failed),
        "why": wording.lines(each.cause for each in failed),
        "next": wording.advice(result, failed),
    }
    details = "\n\n".join(f"{result.heading(each)}\n{each}" for each in failed)
    return Reason(_labelled(rows, reader), details)


def reason_for_mistake(mistake: Mistake, reader: Reader) -> Reason:
    """For a scenario file that cannot be run."""
    kind = mistake.code if f"file_{mistake.code}" in messages("failure") else "other"
    place = reader.t("failure.place", file=mistake.file, line=mistake.line) if mistake.line else mistake.file
    fix = f"file_{kind}_fix" if f"file_{kind}_fix" in messages("failure") else "file_other_fix"
    rows = {
        "scenario": place,
        "happened": reader.t(f"failure.file_{kind}", name=mistake.subject),
        "next": reader.t(f"failure.{fix}"),
    }
    return Reason(_labelled(rows, reader), str(mistake))


@dataclass
class _Wording:
    workspace: Workspace
    reader: Reader
    turn: Turn | None

    def said(self, result: Result, played: Played) -> str:
        """The person's last message, and any other move that followed it."""
        if (move := played.move) is None:
            return ""
        earlier = [each.user for each in result.scenario.turns if each.user and each.line <= move.line]
        message = self._quote(earlier[-1])
        if move.user:
            return message
        action = move.decide or ("reply" if move.operator else "hand_back" if move.hand_back else "edit")
        return _distinct(" ", [message, self.reader.t(f"failure.then_{action}")])

    def lines(self, phrases: Iterable[Phrase]) -> str:
        return _distinct("\n", (self._message(*message) for each in phrases for message in each.messages))

    def advice(self, result: Result, failed: list[Departure]) -> str:
        """The fixes of the known causes, or else where to look."""
        t, first = self.reader.t, failed[0]
        causes = (message for each in failed for message in each.cause.messages)
        fixes = [
            self._message(f"{name}_fix", values)
            for name, values in causes
            if f"{name}_fix" in messages("failure")
        ]
        subjects = (name for each in failed for name, keys in _SUBJECTS.items() if each.key in keys)
        subject = next(subjects, "answer")
        place = t(
            "failure.place",
            file=f"scenarios/{result.scenario.id}{result.scenario.file.suffix}",
            line=first.line,
        )
        otherwise = t("failure.or_delete") if result.scenario.stored else t("failure.or_update", place=place)
        return _distinct("\n", [*(fixes or [t(f"failure.next_{subject}")]), otherwise])

    def _message(self, name: str, values: dict[str, Any]) -> str:
        worded = {
            key: self._formats[key](value) if key in self._formats else value for key, value in values.items()
        }
        # How a value reads depends on its field, as with amounts in cents.
        field = values.get("field", "")
        worded |= {key: self._value(values[key], field) for key in ("value", "wanted") if key in values}
        return self.reader.t(f"failure.{name}", **worded)

    @cached_property
    def _formats(self) -> dict[str, Callable[[Any], str]]:
        """By a placeholder's name, how its value is worded."""
        reader = self.reader

        def listed(word: Callable[[Any], str]) -> Callable[[Any], str]:
            return lambda items: reader.listed(list(dict.fromkeys(map(word, items))))

        return {
            "agent": reader.agent,
            "agents": listed(reader.agent),
            "tool": self._tool,
            "tools": listed(self._tool),
            "order": self._order,
            "call": self._call,
            "calls": lambda calls: reader.listed(list(map(self._call, calls))),
            "guardrail": self._guardrail,
            "text": self._quote,
            "texts": listed(self._quote),
            "field": self._field,
            "step": self._step,
            "title": lambda step: self._quote(sentences.title(step, reader)),
            "error": self._model_error,
            "refusal": lambda refusal: refusal.sentence(reader.language),
            "outcomes": lambda kinds: " / ".join(self._quote(reader.t(f"outcome.{kind}")) for kind in kinds),
            "ending": lambda turn: outcome_sentence(turn, reader),
            "usd": reader.money,
            "seconds": reader.seconds,
        }

    def _quote(self, text: str) -> str:
        plain = " ".join(text.replace("**", "").split())
        return self.reader.t("failure.quote", text=tables.shortened(plain, _LONGEST_QUOTE))

    def _tool(self, name: str) -> str:
        """A tool's title, or the name of the agent that it consults."""
        tool, agent = self.workspace.tools_by_name.get(name), name.removeprefix(ASK_PREFIX)
        if tool is None and agent in self.reader.names:
            return self.reader.agent(agent)
        return self._quote(
            sentences.name_of(ToolStep(name, "", title=tool.title if tool else None), self.reader)
        )

    def _order(self, order: list[str | list[str]]) -> str:
        batches = ([each] if isinstance(each, str) else each for each in order)
        return " → ".join(" + ".join(map(self._tool, batch)) for batch in batches)

    def _call(self, call: CallPattern) -> str:
        t = self.reader.t
        details = [
            self._arguments(call),
            t("failure.call_by", agent=self.reader.agent(call.by)) if call.by else "",
            t("failure.call_returns", value=self._value(call.returns)) if call.returns is not None else "",
            t("failure.call_fails", name=call.error) if call.error else "",
        ]
        return _with_details(self._tool(call.tool), details)

    def _arguments(self, call: CallPattern) -> str:
        """Labelled as on the tool's form. A built-in tool's one argument has only an English name."""
        if not call.arguments:
            return ""
        if call.tool not in self.workspace.tools_by_name and len(call.arguments) == 1:
            return self._value(*call.arguments.values())
        return tables.cell(_plain(call.arguments), replace(self.reader.for_tool(call.tool), weekdays=False))

    def _guardrail(self, guardrail: GuardrailPattern) -> str:
        t = self.reader.t
        details = [
            self.reader.agent(guardrail.by) if guardrail.by else "",
            t(f"studio.at_{guardrail.at}") if guardrail.at else "",
            t(f"studio.action_{guardrail.action}")
            if f"action_{guardrail.action}" in messages("studio")
            else "",
        ]
        return _with_details(self._quote(t(f"step.guardrail_name_{guardrail.kind}")), details)

    def _field(self, path: str) -> str:
        if not path:
            return self.reader.t("step.part_result")
        return " › ".join(tables.label(key, self.reader) for key in path.split("."))

    def _value(self, value: Any, field: str = "") -> str:
        return tables.cell(_plain(value), self.reader, field)

    def _step(self, step: Step) -> str:
        assert self.turn
        t, agent = self.reader.t, self.reader.agent(step.agent)
        given = step.input if isinstance(step.input, dict) else {}
        if isinstance(step, AgentStep):
            question = self._quote(str(given.get("question", step.input)))
            done = t("failure.asked", asker=agent, agent=self.reader.agent(step.name), text=question)
        else:
            done = t("failure.used", agent=agent, call=self._call(CallPattern(step.name, 0, given)))
        has_more = step.status != "completed" or (isinstance(step, ToolStep) and step.says)
        return _distinct(" ", [done, sentences.sentence(step, self.turn, self.reader) if has_more else ""])

    def _model_error(self, step: Step) -> str:
        """The step's own message is the provider's, or is in the scenario's language."""
        name = f"model_{step.error and step.error.code}"
        return self.reader.t(f"turn.{name}", model=step.name) if name in messages("turn") else ""


def _distinct(separator: str, parts: Iterable[str]) -> str:
    return separator.join(dict.fromkeys(filter(None, parts)))


def _labelled(rows: dict[str, str], reader: Reader) -> list[tuple[str, str]]:
    return [(reader.t(f"failure.label_{name}"), text) for name, text in rows.items() if text]


def _with_details(name: str, details: list[str]) -> str:
    return f"{name} ({'; '.join(filter(None, details))})" if any(details) else name


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, ExpectedScalar):
        # 02134 is shown as it was written.
        is_padded = isinstance(value.value, int) and value.text.isdecimal() and value.text != str(value.value)
        return value.text if is_padded else value.value
    return value
