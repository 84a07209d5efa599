"""A turn's steps as one reader sees them. Every string here is plain text: each surface escapes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from chat_app.engine.steps import AgentStep, GuardrailStep, Kind, ModelStep, Status, Step, card_of, walk
from chat_app.engine.turn import Turn
from chat_app.views import sentences
from chat_app.views.citations import as_turn_citations, passage_label, turn_number
from chat_app.views.context_bar import ContextBar, context_bar
from chat_app.views.guests import with_guest_labels
from chat_app.views.reader import Reader
from chat_app.views.tables import MAX_CELL, Table, as_table, cell, raw, shortened

_ICONS = {"agent": "bot", "tool": "wrench", "model": "sparkles", "guardrail": "shield-check"}
_MAX_TEXT = 4000


@dataclass(frozen=True)
class Part:
    """One thing that an opened step shows: a text or a table."""

    label: str
    text: str = ""
    table: Table | None = None
    raw: str | None = None
    """The value as JSON, shown on a further click and only in the Detailed view."""
    prose: bool = False
    """The text is an agent's, and so may be Markdown."""


@dataclass(frozen=True)
class StepView:
    id: str
    kind: Kind
    status: Status
    status_label: str
    icon: str
    title: str
    sentence: str
    meta: str
    """Its time and cost."""
    notes: list[str]
    parts: list[Part]
    context: ContextBar | None
    steps: list["StepView"]

    def heading(self, reader: Reader) -> str:
        """Its title as a chat shows it, after "Using" or "Used"."""
        if self.status == "running":
            return reader.t("chat.using", title=self.title)
        never_ran = self.status == "waiting" or (self.kind == "tool" and self.status != "completed")
        return self.title if never_ran else reader.t("chat.used", title=self.title)


def outline(turn: Turn, reader: Reader) -> list[StepView]:
    return _views(turn.steps, turn, reader)


def describe(step: Step, turn: Turn, reader: Reader, inside: list[StepView] | None = None) -> StepView:
    """The view of one step. `inside` are its children's views, if the caller has them already."""
    return StepView(
        id=step.id,
        kind=step.kind,
        status=step.status,
        status_label=sentences.status_label(step, reader),
        icon=step.icon if isinstance(step, AgentStep) and step.icon else _ICONS[step.kind],
        title=sentences.title(step, reader),
        sentence=sentences.sentence(step, turn, reader),
        meta=_meta(step, turn, reader),
        notes=list(sentences.notes(step, reader)),
        parts=list(_parts(step, turn, reader)),
        context=context_bar(step, reader)
        if isinstance(step, ModelStep) and _shows_everything(turn, reader)
        else None,
        steps=_views(step.steps, turn, reader) if inside is None else inside,
    )


def is_shown(step: Step, turn: Turn, reader: Reader) -> bool:
    if turn.sight == "agents":
        return step.kind == "agent" or card_of(step) is not None
    # The Simple view hides model calls, except failures and fallbacks.
    return (
        not isinstance(step, ModelStep)
        or reader.detailed
        or step.status == "failed"
        or bool(step.fallback_for)
    )


def _views(steps: list[Step], turn: Turn, reader: Reader) -> list[StepView]:
    return [describe(step, turn, reader) for step in steps if is_shown(step, turn, reader)]


def _shows_everything(turn: Turn, reader: Reader) -> bool:
    return reader.detailed and turn.sight == "details"


def _meta(step: Step, turn: Turn, reader: Reader) -> str:
    facts = [] if step.status in ("running", "waiting") else [reader.seconds(step.seconds)]
    totals = step.totals
    if turn.sight == "details" and (totals.input_tokens or totals.cost_usd != 0):
        if reader.detailed:
            tokens = reader.number(totals.input_tokens + totals.output_tokens)
            facts.append(reader.t("step.tokens", tokens=tokens))
        facts.append(reader.money(totals.cost_usd))
    return " · ".join(facts)


def _parts(step: Step, turn: Turn, reader: Reader) -> Iterator[Part]:
    shows_everything = _shows_everything(turn, reader)
    # The arguments to approve are shown at every level of detail.
    if (card := card_of(step)) and not shows_everything:
        yield from _value_parts("step.part_request", card.arguments, reader.for_tool(step.name))
    if step.kind == "agent":
        yield from _consultation_parts(step, turn, reader)
    elif step.kind == "tool" and turn.sight == "details":
        yield from _tool_parts(step, turn, reader)
    elif isinstance(step, ModelStep) and shows_everything:
        yield from _model_parts(step, turn, reader)
    elif isinstance(step, GuardrailStep) and turn.sight == "details":
        yield from _guardrail_parts(step, turn, reader)
    if step.error and shows_everything and not sentences.closed_undecided(step):
        yield Part(reader.t("step.part_error"), f"{step.error.code}: {step.error.message}")


def _consultation_parts(step: Step, turn: Turn, reader: Reader) -> Iterator[Part]:
    yield Part(reader.t("step.part_collaborator"), sentences.name_of(step, reader))
    if turn.sight == "agents":
        return
    if isinstance(step.input, dict) and (question := step.input.get("question")):
        yield Part(reader.t("step.part_question"), str(question))
    if step.output:
        answer = with_guest_labels(as_turn_citations(str(step.output), step, turn), reader)
        yield Part(reader.t("step.part_answer"), answer, prose=True)


def _tool_parts(step: Step, turn: Turn, reader: Reader) -> Iterator[Part]:
    if reader.detailed:
        yield from _value_parts("step.part_arguments", step.input, reader)
    if passages := sentences.passages_of(step):
        rows = [_passage_row(passage, turn) for passage in passages]
        table = Table([], rows)
        yield Part(
            reader.t("step.part_result"), table=table, raw=raw(step.output) if reader.detailed else None
        )
    elif passages is None:
        yield from _value_parts("step.part_result", step.output, reader)


def _passage_row(passage: dict[str, Any], turn: Turn) -> list[str]:
    number = turn_number(passage, turn)
    place = passage_label(passage)
    return [f"[{number}] {place}" if number else place, shortened(str(passage.get("text", "")), MAX_CELL)]


def _guardrail_parts(step: GuardrailStep, turn: Turn, reader: Reader) -> Iterator[Part]:
    if figures := step.findings.get("figures"):
        table = Table([], [[figure["text"], _figure_origin(figure, turn, reader)] for figure in figures])
        yield Part(reader.t("step.part_figures"), table=table, raw=raw(figures) if reader.detailed else None)
    elif reader.detailed:
        yield from _value_parts("step.part_findings", step.details_json(), reader)


def _figure_origin(figure: dict[str, Any], turn: Turn, reader: Reader) -> str:
    source = next((step for step in walk(turn.steps) if step.id == figure.get("step")), None)
    pointer = reader.t("step.see_step", name=sentences.name_of(source, reader)) if source else ""
    return f"{figure['explanation']} {pointer}".strip()


def _model_parts(step: ModelStep, turn: Turn, reader: Reader) -> Iterator[Part]:
    if step.charge:
        lines = (
            f"{reader.t(f'cost.line_{line.kind}')} {reader.number(line.tokens)}" for line in step.charge.lines
        )
        yield Part(reader.t("cost.tokens"), " · ".join(lines))
    output = step.output or {}
    if output.get("text"):
        yield Part(
            reader.t("step.part_wrote"), shortened(as_turn_citations(output["text"], step, turn), _MAX_TEXT)
        )
    if calls := output.get("tool_calls"):
        rows = [[call["name"], cell(call.get("arguments"), reader)] for call in calls]
        yield Part(reader.t("step.part_calls"), table=Table([], rows), raw=raw(calls))
    if step.prompt and reader.prompts:
        yield Part(reader.t("step.part_instructions"), step.prompt)


def _value_parts(key: str, value: Any, reader: Reader) -> Iterator[Part]:
    if value is None or value in ("", {}):
        return
    if isinstance(value, str):
        whole = value if reader.detailed and len(value) > _MAX_TEXT else None
        yield Part(reader.t(key), shortened(value, _MAX_TEXT), raw=whole)
        return
    table = as_table(value, reader)
    text = "" if table else cell(value, reader)
    yield Part(reader.t(key), text, table, raw(value) if reader.detailed else None)
