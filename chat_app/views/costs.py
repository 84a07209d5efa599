"""What a turn cost, in parts that add up exactly as they are displayed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_FLOOR, Decimal

from chat_app.engine.steps import Step, Totals, walk
from chat_app.engine.turn import Turn
from chat_app.models.money import Charge, Line
from chat_app.views.reader import Reader, exact_places, rounded
from chat_app.views.tables import Table

_MAX_PLACES = 8
_CURRENCIES_WITH_CENTS = ("USD", "EUR", "CAD", "AUD", "NZD")


@dataclass(frozen=True)
class Breakdown:
    title: str
    amount: str
    table: Table
    notes: list[str]


@dataclass
class _Item:
    cells: list[str]
    usd: Decimal | None
    parts: list["_Item"] = field(default_factory=list)


def breakdown(turn: Turn, reader: Reader, earlier: Totals | None = None) -> Breakdown | None:
    """None if the reader may not see costs, or no model was called. `earlier` sums the turns before."""
    found = breakdown_of([turn], reader)
    if found and earlier is not None:
        before, now = earlier.cost_usd, turn.totals.cost_usd
        so_far = None if before is None or now is None else before + now
        found.notes.append(reader.t("cost.running_total", amount=reader.money(so_far)))
    return found


def breakdown_of(turns: Sequence[Turn], reader: Reader) -> Breakdown | None:
    """The cost of several turns together."""
    calls = charged_calls(turns)
    if not calls:
        return None
    by_agent: dict[str, list[tuple[Step, Charge]]] = {}
    for step, charge in calls:
        by_agent.setdefault(step.agent, []).append((step, charge))
    agents = [_group_item(reader.agent(agent), own, reader) for agent, own in by_agent.items()]
    whole = _Item(_group_item(reader.t("cost.total"), calls, reader).cells, _sum(agents), agents)

    places = _decimal_places(whole, reader)
    total_row, *rows = _rows(whole, None, places, -1, reader)
    columns = ["cost.who", "cost.tokens", "cost.rate"] if reader.detailed else ["cost.who", "cost.calls"]
    table = Table(
        header=[reader.t(key) for key in (*columns, "cost.heading")],
        rows=[cells for _, cells in (*rows, total_row)],
        levels=[*(level for level, _ in rows), 0],
    )
    amount = reader.money(whole.usd)
    things = reader.t("cost.answers" if len(turns) == 1 else "cost.conversations")
    notes = [
        in_perspective(whole.usd, things, reader),
        *basis_notes(calls, reader),
        _cache_saving_note(calls, reader),
    ]
    notes += [
        exchange_note(reader),
        "" if _rounded_parts_add_up(whole, places, reader) else reader.t("cost.rounded"),
    ]
    return Breakdown(
        f"{reader.t('cost.heading')} · {amount}", amount, table, [note for note in notes if note]
    )


def charged_calls(turns: Iterable[Turn]) -> list[tuple[Step, Charge]]:
    visible = (step for turn in turns if turn.sight == "details" for step in walk(turn.steps))
    return [(step, step.charge) for step in visible if step.charge]


def apportion(amounts: Sequence[Decimal], whole: Decimal, places: int) -> list[Decimal]:
    """Round each amount up or down so that together they make `whole`: the largest remainders go up."""
    unit = Decimal(1).scaleb(-places)
    shares = [amount.quantize(unit, ROUND_FLOOR) for amount in amounts]
    by_remainder = sorted(range(len(amounts)), key=lambda index: shares[index] - amounts[index])
    for index in by_remainder[: int((whole - sum(shares)) / unit)]:
        shares[index] += unit
    return shares


def in_perspective(usd: Decimal | None, things: str, reader: Reader) -> str:
    """Restates a tiny cost as how many such answers one unit of currency buys."""
    if not usd or (amount := reader.converted(usd)) > Decimal("0.5"):
        return ""
    times = 1 / amount
    values = {
        "times": reader.number(rounded(times, min(0, 1 - times.adjusted())), 0),
        "things": things,
        "unit": reader.amount(Decimal(1), 0),
    }
    if amount < Decimal("0.01") and reader.currency.code in _CURRENCIES_WITH_CENTS:
        return reader.t("cost.under_a_cent", **values)
    return reader.t("cost.per_unit", **values)


def basis_label(totals: Totals, reader: Reader) -> str:
    return reader.t(f"chat.basis_{'partly_simulated' if totals.partly_simulated else totals.cost_basis}")


def basis_notes(calls: Sequence[tuple[Step, Charge]], reader: Reader) -> list[str]:
    notes = []
    for basis in dict.fromkeys(charge.basis for _, charge in calls):
        models = {charge.simulated_as or step.name: None for step, charge in calls if charge.basis == basis}
        names = [reader.model(model) for model in models]
        notes.append(reader.t(f"cost.basis_{basis}", models=reader.listed(names)))
    return notes


def exchange_note(reader: Reader) -> str:
    if reader.currency.code == "USD":
        return ""
    return reader.t("cost.exchange", rate=reader.number(reader.currency.per_usd), code=reader.currency.code)


def cache_saving(charge: Charge) -> Decimal:
    """What the cached tokens would have cost at the full rate, less any premium paid to store them."""
    full = next((line.rate for line in charge.lines if line.kind == "input"), None)
    if full is None:
        return Decimal(0)
    sent = [line for line in charge.lines if line.kind != "output"]
    paid = sum((line.usd for line in sent if line.usd), Decimal(0))
    return (Line("input", charge.input_tokens, full).usd or Decimal(0)) - paid


def _cache_saving_note(calls: Sequence[tuple[Step, Charge]], reader: Reader) -> str:
    saved = sum((cache_saving(charge) for _, charge in calls), Decimal(0))
    if saved <= 0:
        return ""
    return reader.t("cost.saving_detailed" if reader.detailed else "cost.saving", amount=reader.money(saved))


def _group_item(name: str, calls: Sequence[tuple[Step, Charge]], reader: Reader) -> _Item:
    items = [_call_item(number, step, charge, reader) for number, (step, charge) in enumerate(calls, 1)]
    if not reader.detailed:
        return _Item([name, reader.number(len(calls))], _sum(items))
    tokens = sum(charge.input_tokens + charge.output_tokens for _, charge in calls)
    return _Item([name, reader.number(tokens), ""], _sum(items), items)


def _call_item(number: int, step: Step, charge: Charge, reader: Reader) -> _Item:
    lines = [
        _Item([reader.t(f"cost.line_{line.kind}"), reader.number(line.tokens), _rate(line, reader)], line.usd)
        for line in charge.lines
    ]
    name = reader.t("cost.call", number=number, model=step.name)
    return _Item([name, reader.number(charge.input_tokens + charge.output_tokens), ""], charge.usd, lines)


def _rate(line: Line, reader: Reader) -> str:
    if line.rate is None:
        return "—"
    rate = reader.converted(line.rate)
    return reader.amount(rate, max(reader.usual_places, min(exact_places(rate), 4)))


def _sum(items: Sequence[_Item]) -> Decimal | None:
    known = [item.usd for item in items if item.usd is not None]
    return sum(known, Decimal(0)) if len(known) == len(items) else None


def _amounts(item: _Item, reader: Reader) -> Iterator[Decimal]:
    if item.usd is not None:
        yield reader.converted(item.usd)
    for part in item.parts:
        yield from _amounts(part, reader)


def _decimal_places(whole: _Item, reader: Reader) -> int:
    """Detailed shows amounts unrounded where it can; Simple shows as many digits as the heading does."""
    amounts = list(_amounts(whole, reader)) or [Decimal(0)]
    brief = reader.places_for(max(amounts))
    exact = max(reader.usual_places, *map(exact_places, amounts))
    return min(exact, max(brief, _MAX_PLACES) if reader.detailed else brief)


def _rounded_parts_add_up(item: _Item, places: int, reader: Reader) -> bool:
    """False if `apportion` must adjust a part, whose last digit then differs from its step's."""
    amounts = [each.usd for each in (item, *item.parts)]
    shown = [rounded(reader.converted(usd), places) for usd in amounts if usd is not None]
    if item.parts and len(shown) == len(amounts) and shown[0] != sum(shown[1:]):
        return False
    return all(_rounded_parts_add_up(part, places, reader) for part in item.parts)


def _rows(
    item: _Item, share: Decimal | None, places: int, level: int, reader: Reader
) -> Iterator[tuple[int, list[str]]]:
    if share is None and item.usd is not None:
        share = rounded(reader.converted(item.usd), places)
    unknown = reader.t("cost.unknown") if item.parts or level <= 0 else "—"
    yield level, [*item.cells, unknown if share is None else reader.amount(share, places)]
    shares: Sequence[Decimal | None] = [None] * len(item.parts)
    if share is not None and item.parts and _sum(item.parts) is not None:
        shares = apportion([reader.converted(part.usd or Decimal(0)) for part in item.parts], share, places)
    for part, its_share in zip(item.parts, shares, strict=True):
        yield from _rows(part, its_share, places, level + 1, reader)
