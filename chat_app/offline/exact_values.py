"""Reads values that have a recognizable format: choices, codes, emails, phones, dates and times."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby

from chat_app.offline.dates import read_days, read_times
from chat_app.offline.mentions import Mention, MessageScan
from chat_app.offline.slots import Slot
from chat_app.offline.words import WORD, has_cue, pattern, spaced, stem, stems, unit_at
from chat_app.text.normalize import fold
from chat_app.text.numbers import read_numbers

CODE = re.compile(
    r"(?<![\w#-])#?(?:[a-z]+[-_]?\d[a-z\d_-]*|\d+[a-z]+\d[a-z\d]*|\d+[-_][a-z\d-]*[a-z\d])(?<![-_])",
    re.ASCII | re.IGNORECASE,
)
_CONTACT_PATTERNS = {
    "email": re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+", re.ASCII),
    "phone": re.compile(r"\+?\(?\d[\d ().-]{6,18}\d"),
}


def read_exact_values(scan: MessageScan, slots: Sequence[Slot], today: date, language: str) -> None:
    for kind, shape in _CONTACT_PATTERNS.items():
        if candidates := [slot for slot in slots if slot.kind == kind]:
            found = [_as_written(scan, match) for match in shape.finditer(scan.free)]
            scan.share(candidates, [one for one in found if not read_days(one.value, today)])
    named = sorted((slot for slot in slots if slot.names), key=_allowed)
    for _, alike in groupby(named, _allowed):
        group = list(alike)
        scan.share(group, _named(scan, group[0]))
    codes = [slot for slot in slots if slot.kind == "code" and not slot.is_numeric]
    for slot in codes:
        for mention in _patterned(scan, slot):
            scan.give(slot, mention)
    _read_calendar(scan, slots, today, language)
    # A code that fits no pattern is passed on all the same, for the tool to say what is wrong with it.
    if unfilled := [slot for slot in codes if slot not in scan.found]:
        scan.share(unfilled, [_as_written(scan, match) for match in CODE.finditer(scan.free)])


def read_booleans(scan: MessageScan, slots: Sequence[Slot]) -> None:
    for slot in (slot for slot in slots if slot.kind == "boolean"):
        own = stems(spaced(slot.name))
        if word := next((word for word in WORD.finditer(scan.free) if stem(word[0]) in own), None):
            denied = has_cue("no", " ".join(scan.words_before(word.start(), 3)))
            scan.give(slot, Mention(not denied, *word.span()))
        elif slot in scan.asked:
            for cue in ("no", "yes"):
                if slot not in scan.found and (said := pattern("cues", cue).search(scan.free)):
                    scan.give(slot, Mention(cue == "yes", *said.span()))


def _allowed(slot: Slot) -> list[str]:
    return sorted(name for name, _ in slot.names)


def _as_written(scan: MessageScan, match: re.Match[str]) -> Mention:
    return Mention(scan.text[match.start() : match.end()], *match.span())


def _named(scan: MessageScan, slot: Slot) -> list[Mention]:
    found: list[Mention] = []
    for name, value in sorted(slot.names, key=lambda pair: -len(pair[0])):
        letters = "".join(WORD.findall(fold(name)))
        if not letters:
            continue
        gap = r"[\s_.'-]?" if len(letters) > 3 else ""
        expression = gap.join(map(re.escape, letters)) + "(?:e?s)?" * (len(letters) > 2)
        before = r"(?<![a-z\d])" * letters[0].isascii()
        after = r"(?![a-z])" * letters[-1].isascii()
        for match in re.finditer(before + expression + after, scan.free):
            # A size "S" or a grade "A" is also a word, so a single letter must be a capital or a reply.
            meant = len(letters) > 1 or slot in scan.asked or scan.text[match.start()] == name
            if meant and not any(match.start() < one.end and one.start < match.end() for one in found):
                found.append(Mention(value, *match.span()))
    return found


def _patterned(scan: MessageScan, slot: Slot) -> Iterator[Mention]:
    try:
        shape = re.compile(slot.schema["pattern"])
    except (KeyError, re.error):
        return
    prefix = re.match(r"\^?([A-Za-z#_-]*)", shape.pattern.replace("\\-", "-"))[1]  # type: ignore[index]
    for token in re.finditer(r"#?[a-z\d]+(?:[-_./][a-z\d]+)*", scan.free):
        written = scan.text[token.start() : token.end()]
        spellings = [written]
        if digits := re.search(r"\d.*", written):
            spellings += [written.upper(), written.lower(), written.lstrip("#")]
            if token[0][: digits.start()].strip("#-_") in ("", prefix.lower().strip("#-_")):
                spellings.append(prefix + digits[0])
        elif not written.isupper() and slot not in scan.asked:
            continue
        if value := next(filter(shape.fullmatch, spellings), None):
            yield Mention(value, *token.span())


def _read_calendar(scan: MessageScan, slots: Sequence[Slot], today: date, language: str) -> None:
    dated = [slot for slot in slots if slot.kind in ("date", "datetime")]
    past = any(has_cue("past", f"{spaced(slot.name)} {slot.about}") for slot in dated)
    read = read_days(scan.free, today, past=past, language=language)
    days = [Mention(day.iso, day.start, day.end) for day in read]
    scan.take(days)
    times = [Mention(time.iso, time.start, time.end) for time in read_times(scan.free)]
    if any(slot.kind in ("time", "datetime") for slot in slots):
        scan.share([slot for slot in slots if slot.kind == "time"], times)
        scan.take(times)
    else:
        scan.take(time for time in times if re.search(r"[:点]|m$|las? ", scan.folded[time.start : time.end]))
    if times and any(slot.kind == "datetime" for slot in dated):
        days = days or [Mention("", times[0].start, times[0].end)]
        days = [
            Mention(f"{days[min(index, len(days) - 1)].value}T{time.value}:00", time.start, time.end)
            for index, time in enumerate(times)
        ]
    length = next((slot for slot in slots if slot.unit == "days"), None)
    if len(dated) == 1 and len(days) == 2 and length and (between := _days_between(*days)):
        scan.give(length, Mention(between, days[1].start, days[1].end))
        days = days[:1]
    elif len(dated) == 2 and len(days) == 1 and not length:
        days += _ends(scan, days[0])
    scan.share(dated, days)
    if any(day.otherwise for day in read):
        ways = [[day.iso for day in read], [day.otherwise or day.iso for day in read]]
        scan.ambiguous = {slot: ways for slot in dated if slot in scan.found}


def _days_between(first: Mention, last: Mention) -> int | None:
    try:
        return (date.fromisoformat(last.value) - date.fromisoformat(first.value)).days
    except ValueError:
        return None


def _ends(scan: MessageScan, first: Mention) -> list[Mention]:
    """The last day, where a message gives the first and a length."""
    for number in read_numbers(scan.free):
        unit, end = unit_at(scan.free, number.end) or ("", 0)
        if unit in ("days", "weeks"):
            try:
                last = date.fromisoformat(first.value) + timedelta(
                    number.value * (7 if unit == "weeks" else 1)
                )
            except (ValueError, OverflowError):
                break
            scan.take([Mention(None, number.start, end)])
            return [Mention(last.isoformat(), first.end, first.end)]
    return []
