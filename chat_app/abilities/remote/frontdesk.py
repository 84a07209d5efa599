"""Reads the turn that another Frontdesk sends with its answer. Any field may be missing or wrong."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from itertools import count
from typing import Any, cast, get_args

from chat_app.abilities.remote.call import COST_LIMIT, RemoteCall, RemoteFailure
from chat_app.engine.citations import rewrite_marks
from chat_app.engine.long_results import as_text
from chat_app.engine.redaction import map_text
from chat_app.engine.specialist import NestedStep
from chat_app.engine.steps import STEP_TYPES, Failure, Source, Status
from chat_app.models.money import Charge, Usage, charge_for, cost_of
from chat_app.models.prices import ASSUMED, SIMULATED_AS
from chat_app.models.protocol import is_plain_json
from chat_app.models.wire.events import Event, count_at, object_at, objects_at, text_at
from chat_app.models.wire.output import fix_surrogates

STEP_LIMIT = 200
SOURCE_LIMIT = 50
_DEPTH_LIMIT = 12
_VALUE_LENGTH = 10_000
"""Characters in a step's input or output, or a quote. A longer value is left out whole: a cut could fall
inside something that a guardrail would mask."""
_LABEL_LENGTH = 500
_LONGEST_SECONDS = 3600
_PURPOSES = ("check", "summary", "embedding")


def read_turn(call: RemoteCall, turn: Event) -> str:
    """Puts its steps, sources and cost on the call, and gives its answer or raises RemoteFailure."""
    _read_steps_and_cost(call, turn)
    status, answer = text_at(turn, "status"), text_at(turn, "answer")
    if status == "waiting":
        cards = (text_at(card, "preview") or text_at(card, "tool") for card in objects_at(turn, "approvals"))
        raise RemoteFailure("waiting", "; ".join(cards))
    if status == "handed_off":
        raise RemoteFailure("handed_off")
    if status != "completed":
        raise RemoteFailure("declined" if status == "blocked" else "failed", answer)
    call.sources = [_source(each) for each in objects_at(turn, "sources")[:SOURCE_LIMIT]]
    return answer


def is_turn(value: Event) -> bool:
    return value.get("format") == 1 and isinstance(value.get("status"), str)


def _read_steps_and_cost(call: RemoteCall, turn: Event) -> None:
    """The cost is on its model steps if they add up to its total, and otherwise on the call alone."""
    steps, whole = _steps(turn, 0, count(1)), _charge(object_at(turn, "totals"))
    charges = [step.charge for step in _walk(steps) if step.charge]
    amounts = [charge.usd for charge in charges]
    their_sum = None if None in amounts else sum(filter(None, amounts))
    if whole and charges and their_sum == whole.usd and sum(map(_counted, charges)) <= COST_LIMIT:
        call.steps, call.charge = steps, None
    else:
        call.steps, call.charge = _without_model_calls(steps), whole
    call.usage = None


def _steps(parent: Event, depth: int, numbers: Iterator[int]) -> tuple[NestedStep, ...]:
    steps = []
    for told in objects_at(parent, "steps") if depth < _DEPTH_LIMIT else ():
        if next(numbers) > STEP_LIMIT:
            break
        if text_at(told, "kind") in STEP_TYPES:
            steps.append(_step(told, depth, numbers))
    return tuple(steps)


def _step(told: Event, depth: int, numbers: Iterator[int]) -> NestedStep:
    kind, status, seconds = told["kind"], text_at(told, "status"), told.get("seconds")
    problem = object_at(told, "error")
    error = Failure(_code(problem), _label(problem, "message")) if problem else None
    if status in ("running", "waiting") or status not in get_args(Status):
        status, error = "cancelled", Failure("waiting_elsewhere", "") if status == "waiting" else error
    is_call = kind == "model"
    return NestedStep(
        kind,
        _label(told, "name") or "?",
        cast(Status, status),
        float(seconds) if isinstance(seconds, int | float) and 0 <= seconds <= _LONGEST_SECONDS else 0.0,
        None if is_call else _input(told),
        None if is_call else _output(told),
        error,
        _charge(object_at(told, "totals")) if is_call else None,
        _details(kind, object_at(told, "details")),
        () if is_call else _steps(told, depth + 1, numbers),
    )


def _details(kind: str, told: Event) -> dict[str, Any]:
    """Only these are kept. Above all no card is, so that nobody here can be asked to decide one."""
    if kind == "model":
        purpose = told["purpose"] if told.get("purpose") in _PURPOSES else "answer"
        return {"purpose": purpose, "declined": told.get("declined") is True}
    if kind == "guardrail":
        return {"at": _code(told, "at"), "action": _code(told, "action")}
    kept: dict[str, Any] = {"title": _label(told, "title") or None, "stubbed": told.get("stubbed") is True}
    if kind == "agent":
        return kept | {"outcome_unknown": told.get("outcome_unknown") is True}
    flags = {name: told.get(name) is True for name in ("writes", "done", "outcome_unknown")}
    return kept | flags | {"says": _label(told, "says") or None}


def _input(told: Event) -> Event | None:
    value = _bounded(told.get("input"))
    return value if isinstance(value, dict) else None


def _output(told: Event) -> Any:
    value = _bounded(told.get("output"))
    if not isinstance(value, str):
        return value if told["kind"] == "tool" else None
    # Its citations are numbered in its own way, and would lead to the wrong passages here.
    cited = [_source(each) for each in objects_at(object_at(told, "details"), "sources")[:SOURCE_LIMIT]]
    return rewrite_marks(value, cited, lambda _: None)


def _bounded(value: Any) -> Any:
    if not is_plain_json(value) or len(as_text(value)) > _VALUE_LENGTH:
        return None
    return map_text(value, lambda _, text: fix_surrogates(text))


def _label(told: Event, key: str, length: int = _LABEL_LENGTH) -> str:
    return fix_surrogates(text) if len(text := text_at(told, key)) <= length else ""


def _code(told: Event, key: str = "code") -> str:
    """Codes are shown to every reader and never masked, so only a plain word is taken for one."""
    code = text_at(told, key)
    return code if len(code) <= 40 and code.isascii() and code.replace("_", "").isalpha() else "unknown"


def _source(told: Event) -> Source:
    headings = told.get("headings")
    named = [each for each in headings if isinstance(each, str)] if isinstance(headings, list) else []
    return Source(
        _label(told, "document"),
        _label(told, "section"),
        _label(told, "quote", _VALUE_LENGTH),
        page=count_at(told, "page") or None,
        title=_label(told, "title"),
        headings=tuple(fix_surrogates(each) for each in named[:10] if len(each) <= _LABEL_LENGTH),
        link=_label(told, "link", 2000) or None,
        ocr=told.get("ocr") is True,
    )


def _charge(totals: Event) -> Charge | None:
    """None where it shows no totals to our key, or gives a cost that cannot be."""
    read, written, cached = (count_at(totals, f"{each}_tokens") for each in ("input", "output", "cached"))
    usage, basis = Usage(read, written, min(cached, read)), text_at(totals, "cost_basis")
    if basis == "unpriced":
        charge = charge_for(usage, None)
        return charge if _counted(charge) <= COST_LIMIT else None
    try:
        usd = Decimal(text_at(totals, "cost_usd")[:40])
    except InvalidOperation:
        return None
    if not (usd.is_finite() and 0 <= usd <= COST_LIMIT and usd.adjusted() > -30):
        return None
    charge = charge_for(replace(usage, reported_usd=usd), None)
    if basis == "simulated":
        return replace(charge, basis="simulated", simulated_as=SIMULATED_AS)
    return replace(charge, basis="estimated") if basis == "estimated" else charge


def _counted(charge: Charge) -> Decimal:
    return cost_of(ASSUMED, charge.input_tokens, charge.output_tokens) if charge.usd is None else charge.usd


def _walk(steps: tuple[NestedStep, ...]) -> Iterator[NestedStep]:
    for step in steps:
        yield step
        yield from _walk(step.steps)


def _without_model_calls(steps: tuple[NestedStep, ...]) -> tuple[NestedStep, ...]:
    return tuple(
        replace(each, steps=_without_model_calls(each.steps)) for each in steps if each.kind != "model"
    )
