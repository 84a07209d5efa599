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
from chat_app.offline.lexicon import (
    ARTICLES,
    HAN,
    WORD,
    cue,
    follows,
    has_cue,
    subject_words,
    whole,
    without_cues,
)
from chat_app.offline.mentions import CODE, find_mentions
from chat_app.offline.routing.words import is_enquiry, is_question, terms
from chat_app.offline.slots import FREE_TEXT, Mention, Signature, Slot
from chat_app.text.numbers import fold_in_place

Values = Mapping[Slot, Sequence[Any]]
_NEW = whole(rf"{cue('change')}(?:{ARTICLES}$|.* {cue('to')} |.*[到成为])")
_LISTED = re.compile(rf"(?: ?{cue('joiner')})+ ?#?")
_WORD_BEFORE = whole(rf"([a-z]+|[{HAN}]{{1,2}}?){ARTICLES}$")
_TOUCHING = re.compile(r"\W*")
_JOINED = re.compile(rf"\W*(?:{cue('joiner')}|to|past|a|menos|[到至])?\W*")
_NAME = re.compile(r"[A-ZÀ-Ý][\w'’-]+(?: (?:de |la |van )*[A-ZÀ-Ý][\w'’-]+)*|[^\W\d]+(?: [^\W\d]+)?(?=\W*$)")


@dataclass
class Reading:
    mentions: list[Mention]
    other_words: list[str]
    """Those that are neither values, nor grammar, nor the tool's own. Free text may be made of them."""
    values: dict[Slot, list[Any]] = field(default_factory=dict)
    """An empty list: the message speaks of this argument, but gives no certain value."""
    unclear: list[str] = field(default_factory=list)
    """As they were typed, the words that look like a value and did not become one."""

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
        reading = self._reading = Reading(mentions, [word[0] for word in words])
        for index, mention in enumerate(mentions):
            slots = self._slots_for(mention, mentions[index - 1] if index else None)
            mention.slot = slots[0] if len(slots) == 1 else None
        for mention in mentions:
            # "Not Friday" leaves the day open, unless another is given.
            mention.refused = follows(self._folded, mention.start, "negation")
        for slot in dict.fromkeys(mention.slot for mention in mentions):
            self._settle(slot, [each for each in mentions if each.slot is slot and not each.refused])
        self._read_booleans()
        self._read_free_text(words)
        return reading

    def _slots_for(self, mention: Mention, previous: Mention | None) -> list[Slot]:
        tool = self.tool
        match mention.kind:
            case "number":
                return self._slots_for_number(mention, previous)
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

    def _slots_for_number(self, number: Mention, previous: Mention | None) -> list[Slot]:
        """By its unit, by the word on either side, and last by what was asked."""
        counts, codes = self.tool.of_kind("number"), self.tool.of_kind("code")
        if number.unit:
            return [slot for slot in counts if slot.factor(number.unit)]
        choices = (each for each in self._reading.mentions if each.kind == "choice")
        choice = next((each for each in choices if 0 <= each.start - number.end <= 1), None)
        noun = terms(re.split(r"(?<=\w)\W|[,.;\0]", self._rest[(choice or number).end :])[0][:20])
        asked = [slot for slot in (*counts, *codes) if slot in self.asked]
        if slots := [slot for slot in counts if slot.cues & noun]:  # "2 rooms"
            return slots
        if choice:  # "2 pizzas"
            return [slot for slot in counts if slot.unit in ("pieces", "money")]
        opens_range = re.match(r" ?(?:or|to|o|a|-) ?\d", self._folded[number.end :])
        if follows(self._folded, number.start, "heads") and noun <= self.tool.known_words and not opens_range:
            answered = asked if len(self.text.split()) < 3 else []  # "For 2"
            return [slot for slot in counts if slot.unit == "people" or slot in answered]
        before = _WORD_BEFORE.search(self._rest[max(number.start - 40, 0) : number.start])
        if slots := [slot for slot in codes if before and slot.cues & terms(before[1])]:  # "Invoice 88"
            return slots
        if (
            previous
            and previous.slot in codes
            and _LISTED.fullmatch(self._folded, previous.end, number.start)
        ):
            return [slot for slot in codes if slot is previous.slot]
        if self._reading.other_words or noun or any(slot.kind == "time" for slot in self.asked):
            return []
        alone = not WORD.search(
            without_cues(self._rest, "change", "negation", "go_on", "pointing", "polite", "to")
        )
        given = [slot for slot in (*counts, *codes) if slot in self.held and (alone or slot in codes)]
        given = [slot for slot in given if slot.field.schema.get("minimum", 0) <= (number.value or 0)]
        return asked or given or [slot for slot in (*counts, *codes) if slot.field.required and not slot.unit]

    def _settle(self, slot: Slot | None, mentions: Sequence[Mention]) -> None:
        found = [
            self._value(each, slot) if slot and self._is_plain(each, slot) else None for each in mentions
        ]
        values = list(dict.fromkeys(found))
        if slot and None not in values:
            several = len(values) > 1 and not slot.field.many
            # A correction must be nothing else: "knock off 2 nights" does not make it 2.
            disputed = self._reading.other_words and values != self.held.get(slot, values)
            if not (self.tool.writes and (several or disputed)):
                self._reading.values[slot] = values
                return
        if slot:
            self._reading.values[slot] = []
        self._reading.unclear += [self.text[each.start : each.end].strip() for each in mentions]

    def _is_plain(self, mention: Mention, slot: Slot) -> bool:
        """Whether the words around it leave its meaning as it is."""
        before, after = self._folded[: mention.start], self._rest[mention.end :]
        if mention.value is None or whole(f" ?{cue('bound_after')}").match(after) or self._is_denied(mention):
            return False
        if slot.kind == "code":
            return True
        # In "change my booking for the 24th", the day may be the old one.
        if self.tool.amends and not (self.held or has_cue("negation", self.text) or _NEW.search(before)):
            return False
        if slot.kind == "choice":  # "The presidential suite" may not be the suite.
            adjective = re.search(r"\b(?:the|an?|your) ([a-z]+) $", before)
            return not (adjective and adjective[1] in self._reading.other_words)
        if follows(self._folded, mention.start, "bound_before"):
            return False
        loose = [each for each in self._reading.mentions if each.kind == "number" and not each.slot]
        if slot.unit == "people":  # "2 adults and the children" is not 2.
            return not loose and not re.match(r",? (?:and|plus|with|y|con|or|to) ", after)
        gaps = (
            self._folded[min(mention.end, each.end) : max(mention.start, each.start)]
            for each in loose
            if not each.unit
        )
        return not any((_TOUCHING if slot.kind == "day" else _JOINED).fullmatch(gap) for gap in gaps)

    def _is_denied(self, mention: Mention) -> bool:
        """Whether its clause is negated, except by a contrast: "Saturday not Friday"."""
        if not self.tool.writes or self.tool.of_kind("prose"):
            return False  # A question or a description is often negative: "Why is 88 not paid?"
        breaks = [match.start() for match in whole(cue("clause_break")).finditer(self._rest)]
        start = max((each for each in breaks if each < mention.start), default=0)
        end = min((each for each in breaks if each >= mention.end), default=len(self._rest))
        return any(
            negation.start() < mention.end or not re.match(f"{ARTICLES}\0", self._rest[negation.end() :])
            for negation in whole(cue("negation")).finditer(self._rest, start, end)
        )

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

    def _read_free_text(self, words: Sequence[re.Match[str]]) -> None:
        reading = self._reading
        for slot in self.tool.of_kind(*FREE_TEXT, "code"):
            if slot in reading.values or slot.is_numeric or "pattern" in slot.field.schema:
                continue
            if found := self._prose(slot) if slot.kind == "prose" else self._names(slot, words):
                reading.values[slot] = found
                reading.unclear = [each for each in reading.unclear if not any(each in one for one in found)]
                return  # The same words cannot fill two arguments.
        reading.unclear += [word for word in reading.other_words if CODE.fullmatch(word)]

    def _prose(self, slot: Slot) -> list[str]:
        """The person's own words, if they say more than the request itself does."""
        said = sum(not terms(word[0]) <= self.tool.own_words for word in subject_words(self._rest))
        is_the_subject = slot is self.tool.slots[0]
        if (because := whole(cue("because")).search(self._folded)) and not is_the_subject:
            return [reason] if (reason := self.text[because.end() :].strip(" ,:，：")) else []
        if slot in self.asked:
            enough = said > bool(self._reading.mentions) and not self.text.endswith(("?", "？"))
        else:
            enough = slot.field.required and slot not in self.held and said > (not is_the_subject)
        enquires = self.tool.writes and is_the_subject and is_enquiry(self.text)
        return [self.text] if enough and not enquires else []

    def _names(self, slot: Slot, words: Sequence[re.Match[str]]) -> list[str]:
        """A name, a place or a title: the words that nothing else accounts for."""
        if slot.kind == "person" and has_cue("own_name", self.text):
            return [self.person]
        if slot.kind == "person" and (named := whole(f"{cue('named')} ?").search(self._folded)):
            return [name[0]] if (name := _NAME.match(self.text, named.end())) else []
        runs: list[list[int]] = []
        for word in words:
            if runs and re.fullmatch(r"( (of|de|del|la|the))* ?", self._folded[runs[-1][1] : word.start()]):
                runs[-1][1] = word.end()
            else:
                runs.append(list(word.span()))
        if not runs or any(follows(self._folded, start, "negation") for start, _ in runs):
            return []
        if slot in self.asked[:1] and not self._reading.values and not is_question(self.text):
            if slot.kind == "text" and self._reading.mentions:  # Such as an address.
                return [self.text.rstrip(".")]
            return [self.text[slice(*runs[0])]] if len(runs) == 1 else []
        # For a write, only a proper name is certain. A lookup says what it looked for.
        proper = [run for run in runs if run[0] and self.text[run[0]].isupper()]
        meant = proper or (runs if not self.tool.writes else [])
        if not slot.field.required or (slot.kind == "code" and not slot.names):
            return []
        if len(meant) > 1 and (self.tool.writes or not proper):
            return []
        return [self.text[start:end] for start, end in meant if end - start > 1]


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
