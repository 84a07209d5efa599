"""Discounts and taxes: an amount from a rate, and a rate from two amounts."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import permutations

from chat_app.abilities.guardrails.grounding.facts import Fact
from chat_app.abilities.guardrails.grounding.traces import CENT, Terms, Trace
from chat_app.text.figures import UNITS

MOST_AMOUNTS, MOST_RATES = 4, 3
"""With more of either, too many figures would be explained by chance."""
_MOST_AMOUNTS_ROUNDED = 3
_RATE_KEYS = re.compile("rate|tax|vat|discount|iva|descuento|tasa|率|折扣", re.IGNORECASE)


def rates_in(facts: Sequence[Fact]) -> Terms:
    """By their size in per cent: `vat_percent: 21`, "21%" and `tax_rate: 0.21` alike."""
    rates: Terms = {}
    for fact in facts:
        if fact.unit == UNITS["%"]:
            rates[fact.value] = (fact,)
        elif not fact.unit and 0 < fact.value < 1 and _RATE_KEYS.search(fact.field):
            rates[fact.value * 100] = (fact,)
    return rates


def amounts_at(size: Decimal, amounts: Terms, rates: Terms) -> Iterator[Trace]:
    """A rate's share of an amount, or the amount with that share added or taken off, to the cent."""
    for amount, parts in amounts.items():
        for rate, behind in rates.items():
            share = amount * rate / 100
            for how, result in (("share", share), ("added", amount + share), ("taken_off", amount - share)):
                if abs(result - size) < CENT:
                    yield Trace(how, size, parts + behind, (amount, rate))


def rates_between(size: Decimal, amounts: Terms) -> Iterator[Trace]:
    """One amount, or its distance from another, as a share of that other."""
    written = Decimal(1).scaleb(min(int(size.as_tuple().exponent), 0))
    leeway = written / 2 if len(amounts) <= _MOST_AMOUNTS_ROUNDED else 0
    for part, whole in permutations(filter(None, amounts), 2):
        for share in (abs(whole - part), part):
            if abs(share * 100 / whole - size) <= leeway:
                yield Trace("ratio", size, amounts[part] + amounts[whole], (share, whole))
