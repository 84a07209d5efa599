"""Reads a tool's arguments from one message, and takes only those that are certain.

A mention becomes a value only if a single argument can hold it, and it is not negated, a bound, or part of
a longer expression. Any other is `unclear`, and nothing is called until the person has been asked.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from chat_app.offline.dates import Calendar
from chat_app.offline.free_text import read_names, read_person, read_prose
from chat_app.offline.lexicon import ARTICLES, HAN, WORD, cue, follows, has_cue, subject_words, whole
from chat_app.offline.mentions import CODE, find_mentions
from chat_app.offline.routing.words import is_question, terms
from chat_app.offline.slots import FREE_TEXT, Mention, Signature, Slot
from chat_app.text.numbers import fold_in_place

Values = Mapping[Slot, Sequence[Any]]
_NEW = whole(rf"{cue('change')}(?:{ARTICLES}$|.* {cue('to')} |.*[到成为])")
_WORD_BEFORE = whole(rf"([a-z]+|[{HAN}]{{1,2}}?){ARTICLES}(?:\0+(?: ?{cue('joiner')})+ ?#?)*$")
_JOINED = re.compile(rf"\W*(?:{cue('joiner')}|to|past|a|menos|[到至])?\W*")


@dataclass
class Reading:
    mentions: list[Mention]
    other_words: list[str]
    """Those that are neither values, nor grammar, nor the tool's own. Free text may be made of them."""
    values: dict[Slot, list[Any]] = field(default_factory=dict)
    """An empty list: the message speaks of this argument, but gives no certain value."""
    unclear: list[str] = field(default_factory=list)
    """As they were typed, the words that look like a value and did not become one."""
    stray_words: list[str] = field(default_factory=list)
    """The other words that are in no value, and in none of the tool's examples."""

    @property
    def is_bare(self) -> bool:
        """Whether the message holds values and nothing else."""
        return bool(self.mentions) and not self.other_words


@dataclass
class Reader:
    text: str
    tool: Signature
    calendar: Calendar
    held: Values
    """What earlier messages gave."""
    asked: Sequence[Slot]
    person: str

    def read(self) -> Reading:
        self._folded = fold_in_place(self.text)
        mentions, self._rest = find_mentions(self.text, self.tool, self.calendar, self.asked)
        words = [word for word in subject_words(self._rest) if not terms(word[0]) <= self.tool.known_words]
        self._stray = [word for word in words if not terms(word[0]) <= self.tool.option.vocabulary]
        reading = self._reading = Reading(mentions, [word[0] for word in words])
        for mention in mentions:
            slots = self._slots_for(mention)
            mention.slot = slots[0] if len(slots) == 1 else None
        # "Not Friday" leaves the day open, unless another is given.
        wanted = [each for each in mentions if not follows(self._folded, each.start, "negation")]
        for slot in dict.fromkeys(mention.slot for mention in mentions):
            self._settle(slot, [each for each in wanted if each.slot is slot])
        self._read_booleans()
        taken = " ".join(self._read_free_text(words))
        reading.unclear += [word for word in reading.other_words if CODE.fullmatch(word)]
        reading.unclear = [
            each for each in reading.unclear if fold_in_place(each) not in fold_in_place(taken)
        ]
        reading.stray_words = [word[0] for word in self._stray if word[0] not in fold_in_place(taken)]
        return reading

    def _slots_for(self, mention: Mention) -> list[Slot]:
        tool = self.tool
        match mention.kind:
            case "number":
                return self._slots_for_number(mention)
            case "quoted":
                return tool.of_kind("text") or tool.of_kind("code") or tool.of_kind(*FREE_TEXT)
            case "until":
                return tool.of_kind("day")[1:]
            case "choice":
                slots = [slot for slot in tool.slots if mention.value in slot.names]
            case "code":
                slots = [slot for slot in tool.of_kind("code") if _spelt_for(slot, mention.value)]
            case _:
                slots = tool.of_kind(mention.kind)
        if len(slots) != 2 or has_cue("amend", self.text):
            return slots
        # Two of a kind are a start and an end: "from euros to dollars".
        asked = [slot for slot in slots if slot in self.asked]
        ends = any(follows(self._folded, mention.start, name) for name in ("to", "until"))
        return asked if len(asked) == 1 and not ends else [slots[ends]]

    def _slots_for_number(self, number: Mention) -> list[Slot]:
        """By its unit, or else by the word on either side."""
        counts, codes = self.tool.of_kind("number"), self.tool.of_kind("code")
        if number.unit:
            return [slot for slot in counts if slot.factor(number.unit)]
        choices = (each for each in self._reading.mentions if each.kind == "choice")
        choice = next((each for each in choices if 0 <= each.start - number.end <= 1), None)
        noun = terms(re.split(r"(?<=\w)\W|[,.;\0]", self._rest[(choice or number).end :])[0][:20])
        if slots := [slot for slot in counts if slot.cues & noun]:  # "2 rooms"
            return slots
        if choice:  # "2 pizzas"
            return [slot for slot in counts if slot.unit in ("pieces", "money")]
        if follows(self._folded, number.start, "heads") and not noun:  # "For 2"
            answers = self.asked if len(self.text.split()) < 3 else []
            return [slot for slot in counts if slot.unit == "people" or slot in answers]
        before = _WORD_BEFORE.search(self._rest[max(number.start - 40, 0) : number.start])
        if slots := [slot for slot in codes if before and slot.cues & terms(before[1])]:  # "Invoice 88"
            return slots
        is_bare = not (self._reading.other_words or noun or has_cue("until", self.text))
        return self._slots_for_bare_number() if is_bare else []

    def _slots_for_bare_number(self) -> list[Slot]:
        """Those that were asked for, or else those that it may correct."""
        slots = self.tool.of_kind("number", "code", "time")
        asked = [slot for slot in slots if slot in self.asked]
        given = [slot for slot in slots if slot in self.held]
        fitting = asked or given or [slot for slot in slots if slot.field.required and not slot.unit]
        return [] if any(slot.kind == "time" for slot in fitting) else fitting

    def _settle(self, slot: Slot | None, mentions: Sequence[Mention]) -> None:
        values = self._certain_values(slot, mentions) if slot else []
        if slot:
            self._reading.values[slot] = values
        if not values:
            self._reading.unclear += [self.text[each.start : each.end].strip() for each in mentions]

    def _certain_values(self, slot: Slot, mentions: Sequence[Mention]) -> list[Any]:
        doubts = (self._is_bound, self._is_denied, self._is_qualified, self._is_partial, self._may_be_old)
        if any(each.value is None or doubt(each, slot) for each in mentions for doubt in doubts):
            return []
        values = list(dict.fromkeys(self._value(each, slot) for each in mentions))
        several = len(values) > 1 and not slot.field.many
        # A correction must be nothing else: "knock off 2 nights" does not make it 2.
        disputed = self._reading.other_words and values != self.held.get(slot, values)
        return [] if None in values or (self.tool.writes and (several or disputed)) else values

    def _is_bound(self, mention: Mention, slot: Slot) -> bool:
        """As in "after Friday", "2 nights more" and, of a card, "the suite too"."""
        if self.tool.writes and slot in self.held and has_cue("addition", self.text):
            return True
        before = slot.kind != "code" and follows(self._folded, mention.start, "bound_before")
        return before or bool(whole(f" ?{cue('bound_after')}").match(self._rest, mention.end))

    def _is_denied(self, mention: Mention, slot: Slot) -> bool:
        """Its clause is negated, and not by a contrast such as "Saturday not Friday"."""
        if not self.tool.writes or self.tool.of_kind("prose"):
            return False  # A question or a description is often negative: "Why is 88 not paid?"
        clause_break, negation = whole(cue("clause_break")), cue("negation")
        before = clause_break.split(self._rest[: mention.start])[-1]
        after = clause_break.split(self._rest[mention.end :])[0]
        return has_cue("negation", before) or bool(whole(f"{negation}(?!{ARTICLES}\0)").search(after))

    def _is_qualified(self, mention: Mention, slot: Slot) -> bool:
        """A word that is not understood touches it: "the presidential suite", "the 3rd of Agust"."""
        if slot.kind == "code" or self.tool.of_kind(*FREE_TEXT):
            return False
        gaps = [self._folded[word.end() : mention.start] for word in self._stray if word[0].isascii()]
        if slot.kind == "day" or self.tool.writes:
            gaps += [self._folded[mention.end : word.start()] for word in self._stray if word[0].isascii()]
        return any(gap in (" ", " of ", " de ") for gap in gaps)

    def _is_partial(self, mention: Mention, slot: Slot) -> bool:
        """It is part of a longer expression: "2 or 3 nights", "25 to 8", "me and 3 guests"."""
        if slot.kind not in ("number", "time"):
            return False
        loose = [each for each in self._reading.mentions if each.kind == "number" and not each.slot]
        if slot.unit == "people":
            goes_on = whole(f",? ?{cue('more_people')}").match(self._rest, mention.end)
            joins = follows(self._folded, mention.start, "more_people") or has_cue("addition", self.text)
            return bool(loose or goes_on or joins)
        gaps = (self._folded[min(mention.end, each.end) : max(mention.start, each.start)] for each in loose)
        return any(_JOINED.fullmatch(gap) for gap in gaps)

    def _may_be_old(self, mention: Mention, slot: Slot) -> bool:
        """In "change my booking for the 24th", the day may be the one that it has now."""
        is_new = self.held or has_cue("negation", self.text) or _NEW.search(self._folded[: mention.start])
        return self.tool.amends and slot.kind != "code" and not is_new

    def _value(self, mention: Mention, slot: Slot) -> Any:
        """A value outside an argument's limits is passed on as given: refusing it is the tool's job."""
        written = self.text[mention.start : mention.end]
        if mention.kind == "choice":
            return slot.names[mention.value]
        if slot.kind == "code" and mention.kind != "quoted":
            return _spelt_for(slot, written)
        if mention.kind != "number":
            return mention.value
        exact = Decimal(str(mention.value)) * (slot.factor(mention.unit) or 1)
        exact *= 100 if slot.field.kind == "cents" and "cent" not in written else 1
        return int(exact) if exact == int(exact) else float(exact)

    def _read_booleans(self) -> None:
        for slot in self.tool.of_kind("boolean"):
            words = [word for word in WORD.finditer(self._rest) if terms(slot.field.label) & terms(word[0])]
            if words and follows(self._folded, words[0].start(), "negation"):
                self._reading.values[slot] = [False]
            elif words:
                self._reading.values[slot] = [] if has_cue("negation", self.text) else [True]

    def _read_free_text(self, words: Sequence[re.Match[str]]) -> list[str]:
        """Fills one argument at most, since the same words cannot fill two."""
        for slot in self.tool.of_kind(*FREE_TEXT, "code"):
            if slot not in self._reading.values and (found := self._free_text(slot, words)):
                self._reading.values[slot] = found
                return found
        return []

    def _free_text(self, slot: Slot, words: Sequence[re.Match[str]]) -> list[str]:
        text, writes = self.text, self.tool.writes
        answers = slot in self.asked and not is_question(text)
        if slot.is_numeric or "pattern" in slot.field.schema:
            return []
        if slot.kind == "prose":
            is_wanted = answers or not (self.asked or slot in self.held)
            is_restated = has_cue("because", text) or self.tool.is_commanded(text)
            return read_prose(text, self._rest, slot, self.tool, answers) if is_wanted or is_restated else []
        if slot.kind == "person" and has_cue("own_name", text):
            return [self.person]
        if slot.kind == "person" and (name := read_person(text, answers and not self._reading.mentions)):
            return name if words else []
        answers = answers and slot is self.asked[0] and slot.kind != "person" and not self._reading.values
        if answers and words and slot.kind == "text" and self._reading.mentions:  # Such as an address.
            return [text.rstrip(".")]
        if not answers and (not slot.field.required or (slot.kind == "code" and not slot.names)):
            return []
        # For a write, only a proper name is certain. A lookup says what it looked for.
        names = read_names(text, words, proper_only=writes and not answers)
        return [] if writes and len(names) > 1 else names


def _spelt_for(slot: Slot, written: str) -> Any:
    """An identifier as the argument wants it: "hb2001" and "2001" for ^HB-\\d{4}$. None if it cannot be."""
    if slot.is_numeric:
        return int(written) if written.isdecimal() else None
    shape = slot.field.schema.get("pattern", ".*")
    prefix = re.split(r"[^A-Za-z_-]", shape.lstrip("^").replace("\\-", "-"))[0]
    digits = re.sub(f"^{re.escape(prefix.strip('-_'))}[-_]?", "", written, flags=re.IGNORECASE)
    spellings = (written, written.upper(), prefix + digits)
    with suppress(re.error):
        return next((each for each in spellings if re.fullmatch(shape, each)), None)
    return written
