"""Identifiers in earlier results, and which of them a message means."""

import re
from collections.abc import Iterator
from typing import Any

from chat_app.offline.slots import Slot
from chat_app.offline.words import has_cue, spaced, stems, terms
from chat_app.text.normalize import fold

_ORDINALS = {"first|primer[oa]?|第一": 0, "second|segund[oa]|第二": 1, "third|tercer[oa]?|第三": 2}
_ORDINALS["last|latest|ultim[oa]|最后"] = -1


def identifiers_in(slot: Slot, data: Any, owner: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each value that could be this identifier, with the record that holds it."""
    if isinstance(data, list):
        for item in data:
            yield from identifiers_in(slot, item, owner)
    if not isinstance(data, dict):
        return
    for key, value in data.items():
        named = set(stems(spaced(key))) == set(stems(spaced(slot.name)))
        implied = key == "id" and slot.cues & (set(stems(owner)) - {"id"})
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield from identifiers_in(slot, item, f"{owner} {spaced(key)}")
            elif (named or implied) and isinstance(item, str | int):
                yield item, data


def choose(held: dict[Any, dict[str, Any]], text: str) -> list[Any]:
    values = list(held)
    for words, index in _ORDINALS.items():
        if re.search(rf"(?<![a-z])(?:{words})(?![a-z])", fold(text)) and index < len(values) and values:
            return [values[index]]
    prices = {
        value: amount
        for value, record in held.items()
        for key, amount in record.items()
        if "#price" in terms(spaced(key)) and isinstance(amount, int | float)
    }
    if prices and has_cue("compare", text):
        return [min(prices, key=prices.__getitem__)]
    shared = {
        value: len(set(stems(text)) & set(stems(str([*record.values()])))) for value, record in held.items()
    }
    return [value for value in values if shared[value] == max(shared.values())]
