"""Finds everything in a message that looks like a value: choices, codes, days, times and numbers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from chat_app.offline.dates import Calendar, read_times
from chat_app.offline.lexicon import cue, follows, has_cue, unit_at, whole
from chat_app.offline.slots import FREE_TEXT, Mention, Signature, Slot
from chat_app.text.normalize import fold
from chat_app.text.numbers import fold_in_place, read_numbers

CODE = re.compile(r"(?<![a-z\d-])[a-z]+[-_]?\d[a-z\d-]*(?<!-)", re.IGNORECASE)
_SHAPES = {"email": r"[\w.+-]{1,64}@[a-z\d-]+(?:\.[a-z\d-]+)+", "phone": r"\+?\(?\d[\d ()]{6,18}\d"}
_QUOTED = re.compile(r'["“«《「]([^"”»》」]{1,200})["”»》」]')
_BEFORE_A_THING = whole(r"(?:the(?: [a-z]+)?|that|this|which|an?other|an? [a-z]+) $")
_MAX_MENTIONS = 24
"""Of each kind. So many leave a message unclear, whatever the others are."""


def find_mentions(
    text: str, tool: Signature, calendar: Calendar, asked: Sequence[Slot]
) -> tuple[list[Mention], str]:
    """In order, and the folded text with them blanked out. Each finder sees what the others have left."""
    rest, found = fold_in_place(text), []

    def take(mentions: Iterable[Mention]) -> None:
        nonlocal rest
        for mention in islice(mentions, _MAX_MENTIONS):
            if "\0" not in rest[mention.start : mention.end]:
                found.append(mention)
                rest = rest[: mention.start].ljust(mention.end, "\0") + rest[mention.end :]

    take(_written_out(text, rest, tool))
    take(_days(rest, tool, calendar))
    take(_times(rest, tool, f"{calendar.earlier} {text}", asked))
    take(_numbers(rest, tool))
    return sorted(found, key=lambda mention: mention.start), rest


def _written_out(text: str, folded: str, tool: Signature) -> Iterator[Mention]:
    for kind, shape in _SHAPES.items():
        for match in re.finditer(shape, text, re.ASCII | re.IGNORECASE) if tool.of_kind(kind) else ():
            yield Mention(kind, match[0], *match.span())
    for name in sorted({name for slot in tool.slots for name in slot.names}, key=len, reverse=True):
        letters = re.findall(r"[^\W_]", fold(name))
        spelling = r"[\s_.'-]?".join(letters) + "(?:e?s)?" * (len(letters) > 2)
        for match in whole(spelling).finditer(folded) if any(map(str.isalpha, letters)) else ():
            # A size "S" or a grade "A" is also a word, so one letter must be a capital or alone.
            if len(letters) > 1 or name in (text[match.start()], text.upper()):
                yield Mention("choice", name, *match.span())
    for match in _QUOTED.finditer(text) if tool.of_kind(*FREE_TEXT, "code") else ():
        yield Mention("quoted", match[1], *match.span())
    for match in CODE.finditer(text) if tool.of_kind("code") else ():
        yield Mention("code", match[0], *match.span())


def _days(folded: str, tool: Signature, calendar: Calendar) -> Iterator[Mention]:
    """Where a tool takes a first day and a number of nights, a last day gives that number."""
    days = calendar.days(folded)
    starts = [each.value for each in days if each.kind == "day"] or [calendar.held]
    counts_nights = len(tool.of_kind("day")) == 1 and any(slot.unit == "nights" for slot in tool.slots)
    for day in days:
        follows_to = follows(folded, day.start, "to")
        if day.kind == "day" and follows_to and counts_nights and not has_cue("change", folded):
            day.value = None  # In "2 nights to Friday", it may be the last day.
        elif day.kind == "until" and follows_to and len(days) > 1 and has_cue("amend", folded):
            day.kind = "day"  # "Move it from Friday to Saturday" is no period.
        elif day.kind == "until" and counts_nights:
            nights = (day.value - starts[0]).days if day.value and len(starts) == 1 and starts[0] else 0
            day.value, day.kind, day.unit = nights if nights > 0 else None, "number", "nights"
            day.ends_period = True
        yield day


def _times(folded: str, tool: Signature, said: str, asked: Sequence[Slot]) -> Iterator[Mention]:
    timed = tool.of_kind("time")
    hours = re.findall(r"\d\d:\d\d", str(timed[0].field.schema)) if timed else []
    # A bare "7" answers a question about the time alone.
    lead = "at " if timed and list(asked) == timed[:1] and folded.strip(" .").isdigit() else ""
    for time in read_times(lead + folded, fold(said), hours):
        yield Mention("time", time.value, time.start, time.end - len(lead))


def _numbers(folded: str, tool: Signature) -> Iterator[Mention]:
    for match in whole(cue("rough_number")).finditer(folded):
        yield Mention("number", None, *match.span())
    for number in read_numbers(folded):
        unit, end = unit_at(folded, number.end)
        if re.search("[$€£¥]", folded[max(number.start - 1, 0) : number.end]):
            unit = "money"
        # "A", "una" and "一" are numbers only before a unit. So is "one", unless it stands for a thing.
        counts = unit and (unit != "pieces" or any(slot.factor(unit) for slot in tool.slots))
        if folded[number.start : number.end] in ("one", "uno") and not counts:
            counts = not _BEFORE_A_THING.search(folded[: number.start])
        if counts or not number.doubtful:
            yield Mention("number", number.value, number.start, end, unit)
