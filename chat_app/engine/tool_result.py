"""What a tool returned, as JSON that a model may read and a step may show."""

from dataclasses import replace
from typing import Any

from pydantic_core import to_jsonable_python

from chat_app.engine.long_results import as_text
from chat_app.engine.masking import Veil
from chat_app.engine.transcript import Outcome
from chat_app.engine.turn import Passages
from chat_app.engine.use import Use
from chat_app.models.protocol import NESTING_LIMIT, is_plain_json

RESULT_LIMIT = 2_000_000
"""Characters of JSON in one tool result."""


async def outcome_of(use: Use, result: Any) -> Outcome:
    secrets = use.run.scene.secrets
    if isinstance(result, Passages):
        found = [replace(s, agent=use.run.agent.id, quote=secrets.mask(s.quote)) for s in result.found]
        return Outcome(kind="passages", sources=found)
    data = jsonable(result)
    if len(text := as_text(data)) > RESULT_LIMIT:
        data = f"{text[:RESULT_LIMIT]}… (the rest is lost: a result holds {RESULT_LIMIT:,} characters)"
    return Outcome(Veil(secrets)(data))


async def shown_result(use: Use, outcome: Outcome) -> Any:
    if outcome.kind != "passages":
        return use.run.veil(outcome.data)
    found = [{"document": s.document, "section": s.section, "text": s.quote} for s in outcome.sources]
    return use.run.veil({"passages": found})


def jsonable(value: Any) -> Any:
    plain = to_jsonable_python(value, inf_nan_mode="null")
    if not is_plain_json(plain):
        raise ValueError(f"The result is nested more than {NESTING_LIMIT} levels deep.")
    return plain
