"""Projects the monthly cost of many conversations like this one, on several models."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from chat_app.engine.steps import ModelStep, total
from chat_app.engine.turn import Turn
from chat_app.models import prices
from chat_app.models.money import Charge, Usage, charge_for
from chat_app.views.costs import charged_calls, exchange_note
from chat_app.views.reader import Reader
from chat_app.workspace.workspace import Workspace

CONVERSATIONS = 10_000


@dataclass(frozen=True)
class ModelCost:
    model: str
    used: bool
    """The conversation ran on it, or was simulated at its prices."""
    each: str
    monthly: str
    share: float
    """A fraction of the highest cost."""


@dataclass(frozen=True)
class Projection:
    question: str
    warning: str
    """Set when the counts were simulated."""
    offers: list[ModelCost]
    assumptions: list[str]


def projection(
    turns: Sequence[Turn], workspace: Workspace, reader: Reader, conversations: int = CONVERSATIONS
) -> Projection | None:
    """None if the reader may not see costs, or no model was called."""
    paid = [(step, charge) for step, charge in charged_calls(turns) if not step.is_embedding]
    # Another model here would not change what a remote specialist costs.
    calls = [(step, charge) for step, charge in paid if not (isinstance(step, ModelStep) and step.remote)]
    if not calls:
        return None
    charges = [charge for _, charge in calls]
    used = dict.fromkeys(charge.simulated_as or step.name for step, charge in calls)
    models = dict.fromkeys([*used, *workspace.settings.prices, *prices.COMPARED_MODELS])
    models.pop(workspace.settings.embeddings or "", None)
    priced = {model: usd for model in models if (usd := _repriced(charges, model, workspace)) is not None}
    actual = total(step for step, _ in calls).cost_usd
    # A mix of models, or a cost that the provider stated, matches no list price and gets its own row.
    matching = next((model for model in used if model in priced and priced[model] == actual), None)
    costs: list[tuple[str, bool, Decimal | None]] = [
        (reader.model(model), model == matching, usd) for model, usd in priced.items()
    ]
    if matching is None:
        costs.append((reader.listed([reader.model(model) for model in used]), True, actual))
    highest = max((usd for *_, usd in costs if usd), default=Decimal(1))
    offers = [
        ModelCost(
            model=name,
            used=is_used,
            each=reader.money(usd),
            monthly=reader.money(None if usd is None else usd * conversations),
            share=float((usd or 0) / highest),
        )
        for name, is_used, usd in sorted(costs, key=lambda cost: (cost[2] is None, cost[2] or 0))
    ]
    simulated = any(charge.basis == "simulated" for charge in charges)
    return Projection(
        question=reader.t("cost.projection", count=conversations, conversations=reader.number(conversations)),
        warning=reader.t("cost.illustration") if simulated else "",
        offers=offers,
        assumptions=_assumptions(len(turns), charges, workspace, reader)
        + [reader.t("cost.assume_no_remote")] * (len(paid) > len(calls)),
    )


def prices_note(workspace: Workspace, reader: Reader) -> str:
    key = "cost.prices_with_own" if workspace.settings.prices else "cost.prices_date"
    return reader.t(key, day=reader.day(prices.prices_date()))


def _repriced(charges: Sequence[Charge], model: str, workspace: Workspace) -> Decimal | None:
    """The calls' cost on another model, priced one by one since some charge more for long prompts."""
    whole = Decimal(0)
    for charge in charges:
        tokens = {line.kind: line.tokens for line in charge.lines}
        written_1h = tokens.get("cache_write_1h", 0)
        written = tokens.get("cache_write", 0) + written_1h
        usage = Usage(charge.input_tokens, charge.output_tokens, charge.cached_tokens, written, written_1h)
        usd = charge_for(usage, prices.rates_for(model, workspace, charge.input_tokens)).usd
        if usd is None:
            return None
        whole += usd
    return whole


def _assumptions(messages: int, charges: Sequence[Charge], workspace: Workspace, reader: Reader) -> list[str]:
    tokens = reader.t(
        "cost.assume_tokens",
        calls=reader.number(len(charges)),
        input=reader.number(sum(charge.input_tokens for charge in charges)),
        cached=reader.number(sum(charge.cached_tokens for charge in charges)),
        output=reader.number(sum(charge.output_tokens for charge in charges)),
    )
    lines = [
        reader.t("cost.assume_length", count=messages),
        tokens if reader.detailed else "",
        reader.t("cost.assume_estimated") if any(charge.basis == "estimated" for charge in charges) else "",
        reader.t("cost.assume_same_work"),
        reader.t("cost.assume_models_only"),
        prices_note(workspace, reader),
        exchange_note(reader),
    ]
    return [line for line in lines if line]
