"""Which number in a message belongs to which argument."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

from chat_app.offline.mentions import LISTING, Mention, MessageScan
from chat_app.offline.slots import Slot
from chat_app.offline.words import WORD, is_han, stem, unit_at
from chat_app.text.numbers import Number, read_numbers

_MAX_NUMBERS = 24
_CONVERSIONS = {("weeks", "days"): 7, ("hours", "minutes"): 60, ("years", "months"): 12}


def read_number_values(
    scan: MessageScan, slots: Sequence[Slot], filled: Collection[Slot], *, guess: bool
) -> None:
    """A value outside an argument's limits is passed on as given: refusing it is the tool's job."""
    candidates = [
        slot
        for slot in slots
        if slot not in scan.found and (slot.kind == "number" or (slot.kind == "code" and not slot.names))
    ]
    unclaimed: list[tuple[Number, str | None]] = []
    last: tuple[Slot, int] | None = None
    for number in read_numbers(scan.free)[:_MAX_NUMBERS] if candidates else ():
        unit, end = _unit(scan, number)
        slot = max(candidates, key=lambda slot: _affinity(scan, slot, number, unit))
        if not _affinity(scan, slot, number, unit):
            listed = last and not unit and LISTING.fullmatch(scan.folded[last[1] : number.start])
            if not last or not listed or number.doubtful:
                unclaimed.append((number, unit))
                continue
            slot = last[0]
        scan.give(slot, Mention(_value(scan, slot, number, unit), number.start, end))
        last = slot, end
    for number, unit in unclaimed if guess else ():
        able = [slot for slot in candidates if _could_be(scan, slot, number, unit)]
        empty = [slot for slot in able if slot not in scan.found]
        if empty:
            slot = min(empty, key=lambda slot: _slot_rank(scan, slot, number, filled))
        elif last and last[0] in able and LISTING.fullmatch(scan.folded[last[1] : number.start]):
            slot = last[0]
        elif able and _counts_a_choice(scan, number):
            slot = able[0]
        else:
            continue
        scan.give(slot, Mention(_value(scan, slot, number, unit), number.start, number.end))
        last = slot, number.end
    for slot in candidates:
        literal = re.search(r"(?<![a-z])(true|false)(?![a-z])", scan.free)
        if literal and slot.kind == "number" and slot.required and slot not in scan.found:
            scan.give(slot, Mention(literal[0] == "true", *literal.span()))


def _unit(scan: MessageScan, number: Number) -> tuple[str | None, int]:
    if re.search("[$€£¥]", scan.folded[max(number.start - 1, 0) : number.end]):
        return "money", number.end
    return unit_at(scan.free, number.end) or (None, number.end)


def _affinity(scan: MessageScan, slot: Slot, number: Number, unit: str | None) -> int:
    if unit and (unit == slot.unit or (unit, slot.unit) in _CONVERSIONS):
        # "How much a night?" and "dos a la semana" give a rate, not a count.
        return 0 if number.doubtful and slot in scan.found else 4
    if number.doubtful or (unit and (slot.unit or slot.kind == "code")):
        return 0
    following = WORD.search(scan.free[number.end : number.end + 20])
    if slot.kind == "number" and following and following.start() < 2 and stem(following[0]) in slot.cues:
        return 3
    before = scan.words_before(number.start, 2)
    if any(stem(word) in slot.cues or (is_han(word) and word[-2:] in slot.cues) for word in before[-1:]):
        return 2
    return int(any(stem(word) in slot.cues for word in before))


def _could_be(scan: MessageScan, slot: Slot, number: Number, unit: str | None) -> bool:
    written = scan.folded[number.start : number.end]
    if slot.kind == "code":
        return not unit and written.lstrip("-").isdigit()
    if unit and slot.unit and unit != "pieces":
        return False
    if number.doubtful or (is_han(written) and not unit):
        alone = len(WORD.findall(scan.folded)) <= 2 and len(scan.text) < 12 and written not in ("a", "an")
        return (alone and slot in scan.asked) or (slot.unit == "pieces" and _counts_a_choice(scan, number))
    return slot.required or slot.unit == "pieces" or slot in scan.asked or "enum" in slot.schema


def _counts_a_choice(scan: MessageScan, number: Number) -> bool:
    mentions = (one for slot, found in scan.found.items() if slot.names for one in found)
    return any(0 <= mention.start - number.end <= 3 for mention in mentions)


def _slot_rank(scan: MessageScan, slot: Slot, number: Number, filled: Collection[Slot]) -> tuple[bool, ...]:
    looks_like_code = abs(number.value) >= 100 or scan.text[number.start - 1 : number.start] == "#"
    return slot not in scan.asked, slot in filled, (slot.kind == "code") != looks_like_code


def _value(scan: MessageScan, slot: Slot, number: Number, unit: str | None) -> Any:
    if not slot.is_numeric:
        return scan.text[number.start : number.end]
    factor = _CONVERSIONS.get((unit or "", slot.unit or ""), 1)
    if slot.name.lower().endswith("cents") and not re.match(" ?(cent|分)", scan.folded[number.end :]):
        factor = 100
    exact = Decimal(str(number.value)) * factor
    return int(exact) if exact == int(exact) else float(exact)
