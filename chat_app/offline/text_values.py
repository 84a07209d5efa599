"""Values that are just words: a name, a place, a title, a reason."""

import re
from collections.abc import Collection, Iterator, Sequence

from chat_app.offline.exact_values import CODE
from chat_app.offline.mentions import LISTING, Mention, MessageScan
from chat_app.offline.slots import Slot
from chat_app.offline.words import (
    WORD,
    entries,
    filler,
    han_filler,
    is_han,
    is_question,
    pattern,
    stem,
    stems,
    unit_at,
)
from chat_app.text.numbers import read_numbers

_QUOTED = re.compile(r'["“«《「]([^"”»》」]{1,200})["”»》」]|(?<!\w)\'([^\']{1,200})\'(?!\w)')
_NAMED = re.compile(
    r"(?:name is|name of|name:|named|called|under|nombre de|nombre es|me llamo|我叫|名字是) ?"
)
_OWN_NAME = re.compile(r"\b(?:(?:in|under) my (?:own )?name|for me|a mi nombre|para mi)(?=\W*$| [a-z]{1,4} )")
_STREET = re.compile(r"(?:\b(?:to|at|is|es|en|a)|:|到|是) ?([^.;?!\0]*\d[^.;?!\0]*)")
_JOINERS = ("of", "the", "de", "del", "la")
_INTENT_CONCEPTS = (
    *("price", "book", "buy", "order", "cancel", "change", "remove", "report", "refund", "pay", "status"),
    *("stock", "balance", "list", "find", "hours", "place", "weather"),
)
"""Concepts that say what is wanted, and so are no part of a name."""
_CONVERSATIONAL = ("greeting", "thanks", "compare", "yes", "pointing")


def read_text_values(
    scan: MessageScan, slots: Sequence[Slot], filled: Collection[Slot], known: frozenset[str], asker: str
) -> None:
    """`known` holds the tool's own words, which say what to do and so are not its values."""
    for kind in ("address", "person", "place", "text", "code"):
        unfilled = [
            slot
            for slot in slots
            if slot.kind == kind and slot not in scan.found and not slot.is_numeric
            if "pattern" not in slot.schema
        ]
        if unfilled:
            open_slots = [slot for slot in unfilled if slot.required and slot not in filled]
            scan.share(unfilled, _candidates(scan, kind, unfilled, bool(open_slots), known, asker))
    for slot in slots:
        if slot.kind == "question" and not (slot in filled and scan.found):
            scan.found[slot] = [Mention(scan.text, 0, 0)]
    waiting = [slot for slot in slots if slot.kind == "prose" and slot not in filled]
    for slot in sorted(waiting, key=lambda slot: not slot.required):
        if prose := _prose(scan, slot, known):
            scan.found[slot] = [Mention(prose, 0, 0)]
            if scan.asked:
                break


def _candidates(
    scan: MessageScan, kind: str, slots: Sequence[Slot], needed: bool, known: frozenset[str], asker: str
) -> list[Mention]:
    asked = any(slot in scan.asked for slot in slots) and not is_question(scan.text)
    if kind == "address":
        if street := _STREET.search(scan.free):
            return [Mention(scan.text[slice(*street.span(1))].strip(), *street.span(1))]
        return [Mention(scan.text, 0, len(scan.text))] if asked else []
    if quoted := [match for match in _QUOTED.finditer(scan.text) if scan.is_free(*match.span())]:
        return [Mention(match[1] or match[2], *match.span()) for match in quoted]
    if kind == "text" and (figures := _announced_figures(scan, slots, asked)):
        return figures
    runs = list(_runs(scan, known))
    if kind == "text" and (codes := _codes(scan, slots, runs, needed)):
        return codes
    proper = _proper_names(scan, runs)
    if kind == "person":
        if own := _OWN_NAME.search(scan.free):
            return [Mention(asker, *own.span())]
        introduced = {match.end() for match in _NAMED.finditer(scan.free)}
        return [run for run in runs if run.start in introduced] or _listed(scan, proper or runs * asked)
    if kind == "code" and not any(slot.names for slot in slots):
        return [
            run for run in runs if re.fullmatch(r"\w+[-_][\w-]+", run.value) or (asked and len(runs) == 1)
        ]
    if len(slots) > 1:
        return proper or runs * needed
    # Any stray word could be taken for a title, so a value already given yields only to a short follow-up.
    follow_up = len(runs) == 1 and len(WORD.findall(scan.text)) <= 5 and not scan.found
    return _listed(scan, proper or runs * (needed or (follow_up and slots[0].required)))


def _runs(scan: MessageScan, known: frozenset[str]) -> Iterator[Mention]:
    """Runs of words that the stand-in does not know, which may be names or titles."""
    rest = scan.free
    meaningful = [pattern("concepts", name) for name in entries("concepts", rest) if name in _INTENT_CONCEPTS]
    meaningful += [pattern("cues", name) for name in _CONVERSATIONAL]
    han_known = sorted((term for term in known if is_han(term) and len(term) > 1), key=len)
    for expression in (*meaningful, han_filler(), re.compile("|".join(han_known) or "$^")):
        rest = expression.sub(lambda match: "\0" * len(match[0]), rest)
    for number in read_numbers(scan.free):
        if unit := unit_at(scan.free, number.end):
            rest = rest[: number.start].ljust(unit[1], "\0") + rest[unit[1] :]
    start: int | None = None
    end: int | None = None
    for word in WORD.finditer(rest):
        capital = word.start() > 0 and scan.text[word.start()].isupper() and len(word[0]) > 1
        if word[0].isdigit() or (not capital and (word[0] in filler() or stem(word[0]) in known)):
            continue
        if is_han(word[0]) and word[0] in known:
            continue
        gap = scan.folded[end : word.start()] if end is not None else None
        if start is not None and (gap in ("", " ", "-", "_", "'", ". ") or (capital and _joins(gap))):
            end = word.end()
            continue
        if start is not None and end is not None:
            yield Mention(scan.text[start:end], start, end)
        start, end = word.span()
    if start is not None and end is not None:
        yield Mention(scan.text[start:end], start, end)


def _announced_figures(scan: MessageScan, slots: Sequence[Slot], asked: bool) -> list[Mention]:
    """An argument named only "invoice" may hold a number."""
    return [
        Mention(figure[0], *figure.span())
        for figure in re.finditer(r"(?<![\w-])\d+(?![\w-])", scan.free)
        if (asked and not stems(scan.free))
        or any(stem(word) in slot.cues for word in scan.words_before(figure.start(), 1) for slot in slots)
    ]


def _codes(scan: MessageScan, slots: Sequence[Slot], runs: Sequence[Mention], needed: bool) -> list[Mention]:
    """Codes such as "T-17", where one follows the argument's name or is no part of a longer name."""
    found = []
    for code in CODE.finditer(scan.free):
        start, end = code.span()
        before = scan.words_before(start, 1)
        within = any(run.start < end and start < run.end and len(run.value) > end - start for run in runs)
        if any(stem(word) in slot.cues for word in before for slot in slots) or (needed and not within):
            found.append(Mention(scan.text[start:end], start, end))
    return found


def _joins(gap: str | None) -> bool:
    return bool(gap and gap.split() and all(word in _JOINERS for word in gap.split()))


def _proper_names(scan: MessageScan, runs: Sequence[Mention]) -> list[Mention]:
    """Each run from its first capitalized word on. A capital that only starts a sentence is ignored."""
    names = []
    for run in runs:
        for word in WORD.finditer(run.value):
            start = run.start + word.start()
            if word[0][0].isupper() and (scan.asked or re.search(r"[^.!?¿¡\s]\s*$", scan.text[:start])):
                names.append(Mention(scan.text[start : run.end], start, run.end))
                break
    return names


def _listed(scan: MessageScan, runs: Sequence[Mention]) -> list[Mention]:
    """The longest run, with any that are listed beside it: "Lima, Quito and Bogotá"."""
    groups: list[list[Mention]] = []
    for run in runs:
        if groups and LISTING.fullmatch(scan.folded[groups[-1][-1].end : run.start]):
            groups[-1].append(run)
        else:
            groups.append([run])
    return max(reversed(groups), key=lambda group: sum(len(run.value) for run in group), default=[])


def _prose(scan: MessageScan, slot: Slot, known: frozenset[str]) -> str | None:
    if quoted := _QUOTED.search(scan.text):
        return quoted[1] or quoted[2]
    introduced = pattern("cues", "because").search(scan.folded) or re.search(r"(?<!\d):", scan.folded)
    if introduced and (rest := scan.text[introduced.end() :].strip(" ,:")):
        return rest
    if slot in scan.asked:
        enough = len(stems(scan.free)) > bool(scan.found) and not scan.text.endswith(("?", "？"))
    else:
        enough = slot.required and len(set(stems(scan.free)) - known) >= 2
    return scan.text if enough else None
