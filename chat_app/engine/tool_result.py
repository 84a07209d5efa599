"""What a tool returned, as JSON that a model may read and a step may show."""

from dataclasses import replace
from typing import Any

from pydantic_core import to_jsonable_python

from chat_app.engine.long_results import as_text
from chat_app.engine.masking import Veil
from chat_app.engine.steps import (
    ToolStep,
)
from chat_app.engine.threads import off_loop
from chat_app.engine.transcript import Outcome
from chat_app.engine.turn import Passages
from chat_app.engine.use import Use
from chat_app.models.protocol import NESTING_LIMIT, is_plain_json

RESULT_LIMIT = 2_000_000
"""Characters of JSON in one tool result."""


async def outcome_of(use: Use[ToolStep], result: Any) -> Outcome:
    veil = Veil(use.run.scene.secrets)
    if not isinstance(result, Passages):
        return Outcome(await off_loop(result, _as_data, result, veil))
    texts = await veil.off_loop([[s.document, s.section, s.quote] for s in result.found])
    found = [
        replace(source, agent=use.run.agent.id, document=document, section=section, quote=quote)
        for source, (document, section, quote) in zip(result.found, texts, strict=True)
    ]
    return Outcome(kind="passages", sources=found)


async def shown_result(use: Use[ToolStep], outcome: Outcome) -> Any:
    if outcome.kind != "passages":
        return await use.run.veil.off_loop(outcome.data)
    found = [{"document": s.document, "section": s.section, "text": s.quote} for s in outcome.sources]
    return await use.run.veil.off_loop({"passages": found})


def _as_data(result: Any, veil: Veil) -> Any:
    data = veil(jsonable(result))  # Before it is cut, as the cut may fall inside a secret.
    if len(text := as_text(data)) > RESULT_LIMIT:
        return f"{text[:RESULT_LIMIT]}… (the rest is lost: a result holds {RESULT_LIMIT:,} characters)"
    return data


def jsonable(value: Any) -> Any:
    plain = to_jsonable_python(value, inf_nan_mode="null")
    if not is_plain_json(plain):
        raise ValueError(f"The result is nested more than {NESTING_LIMIT} levels deep.")
    return plain
