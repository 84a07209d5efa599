"""Numbers as people write them: in digits, or in English, Spanish or Chinese words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from chat_app.text.normalize import fold


@dataclass(frozen=True, slots=True)
class Number:
    value: int | float
    start: int
    end: int
    doubtful: bool = False
    """The word is as often an article or a pronoun: "a", "una", "一"."""


def _number_words(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * index for index, word in enumerate(words.split())}


_SMALL = {
    **_number_words("zero one two three four five six seven eight nine ten eleven twelve thirteen", 0),
    **_number_words("fourteen fifteen sixteen seventeen eighteen nineteen", 14),
    **_number_words("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10),
    **_number_words("cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce", 0),
    **_number_words("quince dieciseis diecisiete dieciocho diecinueve veinte veintiuno veintidos", 15),
    **_number_words("veintitres veinticuatro veinticinco veintiseis veintisiete veintiocho veintinueve", 23),
    **_number_words("treinta cuarenta cincuenta sesenta setenta ochenta noventa", 30, 10),
    **{
        stem + ending: value
        for stem, value in _number_words(
            "doscient trescient cuatrocient quinient seiscient setecient ochocient novecient", 200, 100
        ).items()
        for ending in ("os", "as")
    },
    **{"un": 1, "una": 1, "veintiun": 21, "veintiuna": 21, "cien": 100, "ciento": 100},
}
_SCALES = {"dozen": 12, "docena": 12, "docenas": 12, "hundred": 100, "thousand": 1000, "mil": 1000}
_SCALES |= dict.fromkeys(("million", "millon", "millones"), 1_000_000)
_PHRASES: dict[str, float] = {
    "a couple of": 2,
    "a couple": 2,
    "a pair of": 2,
    "un par de": 2,
    "half a dozen": 6,
}
_PHRASES |= {"media docena": 6, "half an": 0.5, "half a": 0.5, "a single": 1, "an": 1, "a": 1}
_DOUBTFUL = {"a", "an", "un", "una", "one", "uno", "once", "一"}

_HAN_DIGITS = _number_words("零 一 二 三 四 五 六 七 八 九", 0) | {"〇": 0, "两": 2, "兩": 2, "俩": 2}
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10_000, "萬": 10_000}

_WORD = "|".join(sorted([*_SMALL, *_SCALES], key=len, reverse=True))
_PHRASE = "|".join(map(re.escape, _PHRASES))
_NUMBER = re.compile(
    rf"""(?P<minus>(?<![a-z0-9])[-−–](?=[$€£¥]?\d)[$€£¥]?|\b(?:minus|negative|(?<!al\ )menos)\ |负)?
    (?: (?<![a-z0-9])(?<![a-z]-)
        (?P<digits>\d{{1,3}}(?:[.,]\d{{3}}){{1,5}}(?:[.,]\d{{1,2}})?(?!\d)|\d{{1,18}}(?:[.,]\d{{1,6}})?(?!\d))
      | \b(?P<words>(?:a\ )?(?:{"|".join(_SCALES)})\b(?:(?:[ -]|\ and\ )(?:{_WORD})\b){{0,12}}
          |(?:{_PHRASE})\b|(?:{_WORD})\b(?:(?:[ -]|\ and\ |\ y\ )(?:{_WORD})\b){{0,12}})
      | (?P<half>半(?=年|个?小时|天)|\bmedia(?=\ hora))
      | (?P<han>[{"".join(_HAN_DIGITS)}十][{"".join(_HAN_DIGITS | _HAN_SCALES)}]{{0,15}})
    )""",
    re.VERBOSE | re.ASCII,
)


def fold_in_place(text: str) -> str:
    """Like `fold`, but each character keeps its position."""
    if text.isascii():
        return text.lower()
    return "".join(folded if len(folded := fold(char)) == 1 else char for char in text)


def read_numbers(text: str) -> list[Number]:
    """Every number in the text, in order. One that ends a code, such as "B-12", is left alone."""
    return list(_numbers(fold_in_place(text)))


def _numbers(text: str) -> Iterator[Number]:
    position = 0
    while match := _NUMBER.search(text, position):
        position = match.end()
        if match["digits"]:
            value = _from_digits(match["digits"])
        elif match["half"]:
            value = 0.5
        elif match["han"]:
            value = _from_han(match["han"])
        else:
            value, length = _from_words(match["words"])
            position = match.start("words") + length
        doubtful = text[match.start() : position] in _DOUBTFUL
        yield Number(-value if match["minus"] else value, match.start(), position, doubtful)


def _from_digits(digits: str) -> int | float:
    # A last group of three digits is thousands, in 1,500 and in 1.500 alike.
    *groups, last = re.split(r"[.,]", digits)
    if not groups or (len(last) == 3 and len(groups[0]) <= 3 and int(groups[0])):
        return int("".join(groups) + last)
    exact = Decimal(f"{''.join(groups)}.{last}")
    return int(exact) if exact == int(exact) else float(exact)


def _from_words(words: str) -> tuple[float, int]:
    """The first number in a run of number words, and its length: "two and three" is two numbers."""
    if words in _PHRASES:
        return _PHRASES[words], len(words)
    total = group = length = 0
    room = 1000
    for match in re.finditer(r"[a-z]+", words):
        if scale := _SCALES.get(match[0]):
            group, room = (group or 1) * scale, min(scale, 1000)
            if scale >= 1000:
                total, group = total + group, 0
        elif (small := _SMALL.get(match[0])) is not None:
            if small >= room:
                break
            group += small
            room = 100 if small >= 100 else 10 if small >= 20 and small % 10 == 0 else 0
        else:
            continue
        length = match.end()
    return total + group, length


def _from_han(characters: str) -> int:
    if not any(char in _HAN_SCALES for char in characters):
        return int("".join(str(_HAN_DIGITS[char]) for char in characters))
    total = group = digit = 0
    unit = 1
    for char in characters:
        if char in _HAN_DIGITS:
            digit = _HAN_DIGITS[char]
            unit = unit if digit else 1
            continue
        scale = _HAN_SCALES[char]
        if scale == 10_000:
            total, group = total + (group + digit) * scale, 0
        else:
            group += (digit or 1) * scale
        # A digit straight after a scale takes the next one down: 一百二 is 120.
        digit, unit = 0, scale // 10
    return total + group + digit * unit
