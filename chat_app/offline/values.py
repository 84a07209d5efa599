"""Reads a tool's arguments from one message, and takes only those that are certain.

Every number, date word, code and choice is found first. One becomes a value only if a single argument can
hold it, and it is not negated, a bound, or part of a longer expression. The others are `unclear`.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from chat_app.offline.dates import Calendar, Mention, read_times
from chat_app.offline.lexicon import WORD, cue, has_cue, unit_at, whole, without_cues
from chat_app.offline.routing.words import is_question, stems
from chat_app.offline.slots import FREE_TEXT, Signature, Slot
from chat_app.text.normalize import fold
from chat_app.text.numbers import fold_in_place, read_numbers

Values = Mapping[Slot, Sequence[Any]]
CODE = re.compile(r"(?<![a-z\d-])[a-z]+[-_]?\d[a-z\d-]*(?<!-)", re.IGNORECASE)
_SHAPES = {"email": r"[\w.+-]{1,64}@[a-z\d-]+(?:\.[a-z\d-]+)+", "phone": r"\+?\(?\d[\d ()]{6,18}\d"}
_QUOTED = re.compile(r'["“«《「]([^"”»》」]{1,200})["”»》」]')
_FACTORS = {("weeks", "days"): 7, ("weeks", "nights"): 7, ("hours", "minutes"): 60}
_ARTICLES = r"(?: ?(?:the|on|for|from|an?|el|la|los|las|para|del?|number|numero|no|is|es|[#:]))* ?"
_GRAMMAR = ("change", "go_on", "aspect", "negation", "compare", "until", "pointing", "joiner", "polite")
_MAX_MENTIONS = 24


@dataclass
class Reading:
    values: dict[Slot, list[Any]] = field(default_factory=dict)
    """An empty list: the message speaks of this argument, but gives no certain value."""
    unclear: list[str] = field(default_factory=list)
    """As they were typed, the words that look like a value and did not become one."""
    other_words: list[str] = field(default_factory=list)
    """Those that are neither values, nor grammar, nor the tool's own. Free text may be made of them."""
    mentions: int = 0

    @property
    def is_bare(self) -> bool:
        """Whether the message holds values and nothing else."""
        return bool(self.mentions) and not self.other_words


class Reader:
    def __init__(
        self,
        text: str,
        tool: Signature,
        calendar: Calendar,
        held: Values,
        asked: Collection[Slot],
        person: str,
    ) -> None:
        self._text, self._tool, self._calendar = text, tool, calendar
        self._held, self._asked, self._person = held, asked, person
        self._folded = self._free = fold_in_place(text)
        """`_free` has the mentions blanked out."""
        self._mentions: list[Mention] = []
        self._reading = Reading()

    def read(self) -> Reading:
        self._find_mentions()
        words = self._words(self._tool.known_words)
        self._reading.other_words = [word[0] for word in words]
        self._reading.mentions = len(self._mentions)
        slots: list[Slot | None] = []
        for mention in self._mentions:
            slots.append(self._slot_for(mention, slots))
        loose = [mention for mention, slot in zip(self._mentions, slots, strict=True) if not slot]
        for mention, slot in zip(self._mentions, slots, strict=True):
            self._take(mention, slot, loose)
        self._read_booleans()
        self._read_free_text(words)
        return self._settled()

    def _find_mentions(self) -> None:
        tool = self._tool
        for kind, shape in _SHAPES.items():
            for match in re.finditer(shape, self._free) if tool.of_kind(kind) else ():
                self._add(Mention(kind, self._text[slice(*match.span())], *match.span()))
        for name in sorted({name for slot in tool.slots for name in slot.names}, key=len, reverse=True):
            letters = re.findall(r"[^\W_]", fold(name))
            spelling = r"[\s_.'-]?".join(letters) + "(?:e?s)?" * (len(letters) > 2)
            for match in whole(spelling).finditer(self._free) if letters and not name[0].isdigit() else ():
                # A size "S" or a grade "A" is also a word, so one letter must be a capital or alone.
                if len(letters) > 1 or name in (self._text[match.start()], self._text.upper()):
                    self._add(Mention("choice", name, *match.span()))
        for match in _QUOTED.finditer(self._text) if tool.of_kind(*FREE_TEXT, "code") else ():
            self._add(Mention("quoted", match[1], *match.span()))
        for match in CODE.finditer(self._free) if tool.of_kind("code") else ():
            self._add(Mention("code", self._text[slice(*match.span())], *match.span()))
        for mention in self._calendar.days(self._free):
            self._add(mention)
        timed = tool.of_kind("time")
        hours = sorted(re.findall(r"\d\d:\d\d", str(timed[0].field.schema))) if timed else []
        said = fold_in_place(f"{self._calendar.earlier} {self._text}")
        # A bare "7" answers a question about the time.
        prefix = "at " * bool(timed and list(self._asked) == timed[:1] and self._free.strip(" .").isdigit())
        for mention in read_times(
            prefix + self._free, said, (hours[0], hours[-1]) if hours[1:] else ("", "24")
        ):
            self._add(Mention("time", mention.value, mention.start, mention.end - len(prefix)))
        self._find_numbers()
        self._mentions = sorted(self._mentions, key=lambda mention: mention.start)[:_MAX_MENTIONS]

    def _find_numbers(self) -> None:
        for number in read_numbers(self._free):
            unit, end = unit_at(self._free, number.end)
            if re.search("[$€£¥]", self._folded[max(number.start - 1, 0) : number.end]):
                unit = "money"
            counts = any(_factor(unit, slot) for slot in self._tool.of_kind("number"))
            written = self._folded[number.start : number.end]
            last = written in ("one", "uno", "una", "一") and not WORD.search(self._free[end:])
            # "A", "un" and "一" are numbers only before a unit, or as the last word after "for".
            if (
                not number.doubtful
                or counts
                or (last and (number.start == 0 or self._after(number.start, "heads")))
            ):
                self._add(Mention("number", number.value, number.start, end, unit))
        for match in whole("quarter|half|cuarto|few|several|varios|varias").finditer(self._free):
            self._add(Mention("number", None, *match.span()))

    def _add(self, mention: Mention) -> None:
        if "\0" not in self._free[mention.start : mention.end]:
            self._mentions.append(mention)
            self._free = self._free[: mention.start].ljust(mention.end, "\0") + self._free[mention.end :]

    def _words(self, known: frozenset[str]) -> list[re.Match[str]]:
        return [word for word in subject_words(self._free) if not set(stems(word[0])) <= known]

    def _after(self, position: int, name: str) -> bool:
        """Whether the cue comes just before the position."""
        return bool(whole(f"{cue(name)}{_ARTICLES}$").search(self._folded[max(position - 40, 0) : position]))

    def _slot_for(self, mention: Mention, earlier: Sequence[Slot | None]) -> Slot | None:
        tool = self._tool
        if mention.kind == "number":
            slots = self._slots_for_number(mention, earlier)
        elif mention.kind == "choice":
            slots = [slot for slot in tool.slots if mention.value in slot.names]
        elif mention.kind == "code":
            slots = [slot for slot in tool.of_kind("code") if _spelt_for(slot, mention.value)]
        elif mention.kind == "quoted":
            slots = tool.of_kind("text") or tool.of_kind("code") or tool.of_kind(*FREE_TEXT)
        elif mention.kind == "until":
            days = tool.of_kind("day")
            slots = days[1:] or [slot for slot in tool.of_kind("number") if days and slot.unit == "nights"]
        else:
            slots = tool.of_kind(mention.kind)
        if len(slots) == 2 and mention.kind != "number" and not has_cue("change", self._text):
            # Two of a kind are a start and an end: "from euros to dollars".
            asked = [slot for slot in slots if slot in self._asked]
            ends = self._after(mention.start, "to") or self._after(mention.start, "until")
            slots = asked if len(asked) == 1 and not ends else [slots[ends]]
        return slots[0] if len(slots) == 1 else None

    def _slots_for_number(self, number: Mention, earlier: Sequence[Slot | None]) -> list[Slot]:
        """By its unit, by the word on either side, and last by what was asked."""
        counts, codes = self._tool.of_kind("number"), self._tool.of_kind("code")
        if number.unit:
            return [slot for slot in counts if _factor(number.unit, slot)]
        following = re.match(r"[ -]?(\0*) ?([^\W\d]*)", self._free[number.end :])
        before = whole(f"([a-z]+|[^\\x00-\\x7f]{{1,2}}?){_ARTICLES}$").search(self._free[: number.start])
        assert following
        noun, announced = set(stems(following[2])), set(stems(before[1]) if before else ())
        asked = [slot for slot in (*counts, *codes) if slot in self._asked]
        if slots := [slot for slot in counts if slot.cues & noun]:
            return slots
        if self._after(number.start, "heads") and not noun - self._tool.known_words and not following[1]:
            return [slot for slot in counts if slot.unit == "people" or slot in asked]
        if slots := [
            slot for slot in codes if slot.cues & announced or self._text[: number.start][-1:] == "#"
        ]:
            return slots
        if any(each.kind == "choice" and 0 <= each.start - number.end <= 1 for each in self._mentions):
            return [slot for slot in counts if slot.unit in ("pieces", "money")]
        gap = self._folded[self._mentions[len(earlier) - 1].end : number.start] if earlier else ""
        if earlier and earlier[-1] in codes and whole(f"(?: ?{cue('joiner')})+ ?").fullmatch(gap):
            return [slot for slot in codes if slot is earlier[-1]]
        if self._reading.other_words or noun:
            return []
        open_slots = [slot for slot in (*counts, *codes) if slot.field.required and not slot.unit]
        return asked or [slot for slot in (*counts, *codes) if slot in self._held] or open_slots

    def _take(self, mention: Mention, slot: Slot | None, loose: Sequence[Mention]) -> None:
        values = self._reading.values
        if self._after(mention.start, "negation"):
            if slot:  # "Not Friday" leaves the day open, unless another is given.
                values.setdefault(slot, [])
            return
        value = self._value(mention, slot) if slot and self._is_plain(mention, slot, loose) else None
        if value is None:
            self._reading.unclear.append(self._text[mention.start : mention.end].strip())
        if slot and value not in values.setdefault(slot, []):
            values[slot].append(value)

    def _is_plain(self, mention: Mention, slot: Slot, loose: Sequence[Mention]) -> bool:
        before, after = self._folded[: mention.start], self._folded[mention.end :]
        if mention.value is None or whole(f" ?{cue('bound_after')}").match(after):
            return False
        if mention.kind not in ("code", "choice") and self._after(mention.start, "bound_before"):
            return False
        # In "change my booking for the 24th", the day may be the old one.
        new = whole(
            f"{cue('change')}(?:.* (?:to|a|al|para)|.*[到成为])?{_ARTICLES}$|{cue('change')}.* to "
        ).search(before)
        if (
            self._tool.amends
            and slot.kind != "code"
            and not (new or self._held or has_cue("negation", self._text))
        ):
            return False
        if mention.kind == "choice":  # "The presidential suite" may not be the suite.
            adjective = re.search(r"\b(?:the|an?|your) ([a-z]+) $", before)
            return not (adjective and adjective[1] in self._reading.other_words) and self._is_affirmed(
                mention
            )
        if slot.unit == "people" and re.match(
            r",? (?:and|plus|with|y|con) (?!\0)", self._free[mention.end :]
        ):
            return False
        for other in loose:  # "25 to 8" is not 8, and "2 adults, 1 child" is not 2.
            gap = self._folded[min(mention.end, other.end) : max(mention.start, other.start)]
            joined = r"\W*" if mention.kind == "day" else r"\W*(?:to|past|and|or|y|o|menos)?\W*"
            if other.kind == "number" and (
                slot.unit == "people" or (not other.unit and re.fullmatch(joined, gap))
            ):
                return False
        return self._is_affirmed(mention)

    def _is_affirmed(self, mention: Mention) -> bool:
        """False in a negated clause, unless it is a contrast: "Saturday not Friday"."""
        if not self._tool.writes or self._tool.of_kind("prose"):
            return True  # A question or a description is often negative: "Why is 88 not paid?"
        breaks = [match.start() for match in whole(cue("clause_break")).finditer(self._free)]
        start = max((each for each in breaks if each < mention.start), default=0)
        end = min((each for each in breaks if each >= mention.end), default=len(self._free))
        return all(
            negation.start() >= mention.end and re.match(f"{_ARTICLES}\0", self._free[negation.end() :])
            for negation in whole(cue("negation")).finditer(self._free, start, end)
        )

    def _value(self, mention: Mention, slot: Slot) -> Any:
        """A value outside an argument's limits is passed on as given: refusing it is the tool's job."""
        if mention.kind == "choice":
            return slot.names[mention.value]
        if mention.kind == "until" and slot.kind == "number":
            first = self._tool.of_kind("day")[0]
            starts = self._reading.values.get(first, self._held.get(first, []))
            if (
                len(starts) != 1
                or not starts[0]
                or (has_cue("change", self._text) and first in self._reading.values)
            ):
                self._reading.values[first] = [None]  # "Move it from Friday to Saturday" is no period.
                return None
            return nights if (nights := (mention.value - starts[0]).days) > 0 else None
        if slot.kind == "code" and mention.kind != "quoted":
            return _spelt_for(slot, self._text[mention.start : mention.end])
        if mention.kind != "number":
            return mention.value
        cents = slot.field.kind == "cents" and "cent" not in self._folded[mention.start : mention.end]
        exact = Decimal(str(mention.value)) * (100 if cents else _factor(mention.unit, slot) or 1)
        return int(exact) if exact == int(exact) else float(exact)

    def _read_booleans(self) -> None:
        for slot in self._tool.of_kind("boolean"):
            own = set(stems(slot.field.label))
            word = next((word for word in WORD.finditer(self._free) if own & set(stems(word[0]))), None)
            if word and self._after(word.start(), "negation"):
                self._reading.values[slot] = [False]
            elif word:
                self._reading.values[slot] = [
                    self._is_affirmed(Mention("boolean", True, *word.span())) or None
                ]

    def _read_free_text(self, words: Sequence[re.Match[str]]) -> None:
        reading = self._reading
        empty = [slot for slot in self._tool.of_kind(*FREE_TEXT, "code") if slot not in reading.values]
        for slot in (slot for slot in empty if not slot.is_numeric and "pattern" not in slot.field.schema):
            found = list(self._prose(slot) if slot.kind == "prose" else self._names(slot, words))
            if found:
                reading.values[slot] = found
                reading.unclear = [each for each in reading.unclear if not any(each in one for one in found)]
                return  # The same words cannot fill two arguments.
        reading.unclear += [word for word in reading.other_words if CODE.fullmatch(word)]

    def _prose(self, slot: Slot) -> Iterator[str]:
        said = len(self._words(self._tool.own_words))
        if (because := whole(cue("because")).search(self._folded)) and slot is not self._tool.slots[0]:
            yield from filter(None, [self._text[because.end() :].strip(" ,:，：")])
        elif slot in self._asked:
            yield from [self._text] * (said > bool(self._mentions) and not self._text.endswith(("?", "？")))
        elif slot.field.required and self._held.get(slot, [self._text]) == [self._text]:
            yield from [self._text] * (said > (slot is not self._tool.slots[0]))

    def _names(self, slot: Slot, words: Sequence[re.Match[str]]) -> Iterator[str]:
        """A name, a place or a title: the words that nothing else accounts for."""
        if slot.kind == "person" and has_cue("own_name", self._text):
            yield self._person
            return
        runs: list[list[int]] = []
        for word in words:
            if runs and re.fullmatch(r"( (of|de|del|la|the))* ?", self._folded[runs[-1][1] : word.start()]):
                runs[-1][1] = word.end()
            else:
                runs.append(list(word.span()))
        if slot.kind == "person" and (named := whole(f"{cue('named')} ?").search(self._folded)):
            proper = re.match(
                r"[A-ZÁÉÍÓÚÑ][\w'’-]+(?: (?:de |la |van )*[A-ZÁÉÍÓÚÑ][\w'’-]+)*", self._text[named.end() :]
            )
            rest = re.fullmatch(r"([^\W\d]+(?: [^\W\d]+)?)\W*", self._text[named.end() :])
            yield from [proper[0]] if proper else [rest[1]] if rest else []
        elif list(self._asked)[:1] == [slot] and not self._reading.values and not is_question(self._text):
            short = len(runs) == 1 or (runs and slot.kind == "text" and self._mentions)
            if short and not has_cue("negation", self._text):
                yield self._text[min([runs[0][0], *(each.start for each in self._mentions)]) : runs[-1][1]]
        elif slot.field.required and (slot.kind != "code" or slot.names):
            proper_runs = [run for run in runs if run[0] and self._text[run[0]].isupper()]
            # For a write, only a proper name is certain. A lookup says what it looked for.
            meant = proper_runs or ([] if self._tool.writes or len(runs) > 1 else runs)
            if not any(self._after(start, "negation") or end - start < 2 for start, end in meant):
                yield from (self._text[start:end] for start, end in meant)

    def _settled(self) -> Reading:
        """Empties each argument that has a doubtful value, or several where a write takes one."""
        reading = self._reading
        for slot, found in reading.values.items():
            several = len(found) > 1 and self._tool.writes and not slot.field.many
            # A correction must be nothing else: "knock off 2 nights" does not make it 2.
            disputed = reading.other_words and slot in self._held and found != self._held[slot]
            if several:
                reading.unclear.append(" / ".join(str(each) for each in found if each is not None))
            if None in found or several or (disputed and self._tool.writes):
                reading.values[slot] = []
        return reading


def subject_words(folded: str) -> list[re.Match[str]]:
    """The words that say what a message is about. "And how much is it?" has none."""
    return [word for word in WORD.finditer(without_cues(folded, *_GRAMMAR)) if stems(word[0])]


def _factor(unit: str | None, slot: Slot) -> int | None:
    """How many of the argument's unit one of this unit makes."""
    return 1 if unit and unit == slot.unit else _FACTORS.get((unit or "", slot.unit or ""))


def _spelt_for(slot: Slot, written: str) -> Any:
    """An identifier as the argument wants it: "hb2001" and "2001" for ^HB-\\d{4}$. None if it cannot be."""
    if slot.is_numeric:
        return int(written) if written.isdecimal() else None
    shape = slot.field.schema.get("pattern", ".*")
    prefix = re.split(r"[^A-Za-z_-]", shape.lstrip("^").replace("\\-", "-"))[0]
    digits = re.sub(f"^{re.escape(prefix.strip('-_'))}[-_]?", "", written, flags=re.IGNORECASE)
    with suppress(re.error):
        return next(
            (each for each in (written, written.upper(), prefix + digits) if re.fullmatch(shape, each)), None
        )
    return written
