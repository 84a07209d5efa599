"""Each amount in an answer must come from a result, a cited passage, the person or the instructions."""

import re
from decimal import Decimal
from typing import Any, ClassVar

from chat_app.abilities.guardrails.kinds.grounded_figures.arithmetic import Terms, Trace
from chat_app.abilities.guardrails.kinds.grounded_figures.given import Given
from chat_app.abilities.guardrails.kinds.grounded_figures.tracer import Tracer
from chat_app.abilities.guardrails.normalized_text import MASK
from chat_app.engine.guardrail import Evidence, Finding, RuleCheck
from chat_app.text.catalogue import t
from chat_app.text.figures import Figure, read_figures
from chat_app.workspace.definitions import GuardrailSpec

_EARLIER_ANSWERS = 6
"""How many are read for the totals that an answer may repeat or build on."""
_LIST_ITEM = re.compile(r"^ {0,3}(?:[-*•]|\d{1,3}[.)]) ", re.MULTILINE)
_EXPLANATIONS = {
    "result": "guardrails.from_result",
    "passage": "guardrails.from_passage",
    "person": "guardrails.from_person",
    "instructions": "guardrails.from_instructions",
    "earlier": "guardrails.from_earlier",
    "duration": "guardrails.from_dates",
    "unit": "guardrails.from_unit",
    "rounded": "guardrails.rounded",
}
_SIGNS = {"sum": " + ", "difference": " − ", "product": " × ", "quotient": " ÷ "}
_WITH_A_RATE = {"share": "{} × {}%", "added": "{} + {}%", "taken_off": "{} − {}%", "ratio": "{} ÷ {}"}


class Settings(GuardrailSpec):
    actions: ClassVar = {"output": ("retry", "block", "mask", "warn"), "tool_input": ("block", "warn")}


class GroundedFigures(RuleCheck):
    def reads(self, text: str, evidence: Evidence) -> object:
        quotes = [each.quote for each in evidence.sources.values()]
        return [text, evidence.said, evidence.results, quotes, evidence.answered[-_EARLIER_ANSWERS:]]

    def find(self, text: str, evidence: Evidence) -> Finding | None:
        figures = read_figures(text)
        if not figures:
            return None
        traces = list(zip(figures, _trace(text, figures, evidence), strict=True))
        # "Here are 3 options" counts the answer's own list, and 0 and 1 are said of anything.
        harmless = {(Decimal(count),) for count in (0, 1, len(_LIST_ITEM.findall(text)))}
        unfounded = [
            figure for figure, trace in traces if not trace and (figure.unit or figure.values not in harmless)
        ]
        language = evidence.ctx.language
        if unfounded:
            names = list(dict.fromkeys(figure.text for figure in unfounded))
            return Finding(
                t("guardrails.unfounded", language, count=len(names)),
                masked=_masked(text, unfounded),
                advice=f"These amounts are in no tool result, cited passage, instruction or message: "
                f"{'; '.join(names[:10])}. Answer again. Look each up, cite its passage, show the amounts "
                "and rates that it is worked out from, or leave it out.",
                details={"unfounded": len(names)},
            )
        by_text = {figure.text: trace for figure, trace in traces if trace}
        traced = [_described(written, trace, language) for written, trace in by_text.items()]
        if not traced:
            return None
        reason = t("guardrails.grounded", language, count=len(traced))
        return Finding(reason, details={"figures": traced}, passed=True)


def _trace(text: str, figures: list[Figure], evidence: Evidence) -> list[Trace | None]:
    given = Given(text, evidence)
    tracer = Tracer(text, figures, given)
    tracer.work_out({})
    if not all(tracer.traces) and evidence.answered:
        # Traced afresh, so that an amount does not become true by being said twice.
        earlier: Terms = {}
        for answer in evidence.answered[-_EARLIER_ANSWERS:]:
            before = Tracer(answer, read_figures(answer), given)
            before.work_out(earlier)
            earlier = earlier | before.amounts()
        tracer.work_out(earlier)
    return tracer.traces


def _masked(text: str, figures: list[Figure]) -> str:
    starts, ends = (
        [0, *(figure.end for figure in figures)],
        [*(figure.start for figure in figures), len(text)],
    )
    return MASK.join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _described(written: str, trace: Trace, language: str) -> dict[str, Any]:
    lead = next((fact for fact in trace.parts if fact.step), trace.parts[0])
    if trace.operands:
        operands = [_in_words(operand, language) for operand in trace.operands]
        sign = _SIGNS.get(trace.how)
        working = sign.join(operands) if sign else _WITH_A_RATE[trace.how].format(*operands)
        explanation = t("guardrails.worked_out", language, working=working)
    else:
        explanation = t(_EXPLANATIONS[trace.how], language, value=_in_words(lead.value, language))
    return {
        "text": written,
        "value": f"{trace.size:f}",
        "how": trace.how,
        "step": lead.step,
        "source": lead.source,
        "explanation": explanation,
        "parts": [
            {"value": f"{fact.value:f}", "step": fact.step, "source": fact.source} for fact in trace.parts
        ],
    }


def _in_words(value: Decimal, language: str) -> str:
    return f"{value.normalize():f}".replace(".", t("guardrails.decimal_mark", language))
