"""The ways that models write a citation mark. Whether a mark cites anything is the engine's question."""

import re
from dataclasses import dataclass
from typing import Self

import regex  # Unlike `re`, it can say that the end of a stream may be the start of a mark.

SOURCE_WORDS = (
    r"sources?|cit(?:e|ation|a)s?|passages?|doc(?:umento?)?s?|ref(?:erence|erencia)?s?|fuentes?|pasajes?"
    r"|fontes?|quellen?|来源|文档|资料|引用|参考|段落|出典"
)
_LABEL = rf"(?i:{SOURCE_WORDS})[ :：_.#]{{0,3}}"
_NUMBER = r"(?!0\d)(?P<number>\d{1,3})"
_TO = r"(?P<to> ?[-‐‑–—~～－] ?|\] ?[-‐‑–] ?\[)"
_ITEM = rf"(?:(?P<label>{_LABEL}|\^)|#)?{_NUMBER}(?:{_TO}{_NUMBER})?\^?"
_ITEMS = rf"{_ITEM}(?:(?:,? (?:and|y|&) | ?[,，、;；] ?){_ITEM}){{0,20}}"
_DETAIL = r"(?P<detail>†[^\]】\n]{0,100}|[,:] ?(?:pp?\.|page|pág\.|página) ?\d[\d\-–]{0,8})"
_INSIDE = rf"(?:\d{{1,3}}:(?P<position>\d{{1,2}})(?=†)|{_ITEMS}|(?P<label>{_LABEL})?\[{_ITEMS}\]){_DETAIL}?"
MARK = regex.compile(
    rf"(?:(?P<raised><sup>|\^)?\\?[\[［【〔〖] ?{_INSIDE} ?\\?[\]］】〕〗](?(raised)\^?)(?:</sup>)?"
    rf"|[(（](?=(?i:source|passage|fuente|pasaje|来源)){_ITEMS}[)）])"
)
"""[1], [1, 2], [2-3], [1]-[3], ［１］, [[1]], [^1], <sup>[1]</sup>, [Source 1], [cite: 1], [doc1],
(Source 1), [1, p. 4], 【1†L2-L5】 and 【4:0†source】."""
OPENING = re.compile(r"[\[［【〔〖(（<^\\]")
"""The first character of any mark."""
_PLAIN = regex.compile(r"[\[【][0-9]+(?: ?[,，] ?[0-9]+)*[\]】]")
_LONGEST_RANGE = 20


@dataclass(frozen=True)
class Mark:
    start: int
    text: str
    numbers: tuple[int, ...]
    """With ranges spelt out. Empty if a range runs backwards or is too long to be a citation."""
    digits: tuple[tuple[int, int], ...]
    """Where each number is written, in the whole text."""
    is_explicit: bool
    """Its form says that it is a citation, as that of [^1] does and that of [1] does not."""

    @classmethod
    def of(cls, match: regex.Match[str], latest: tuple[int, ...] = ()) -> Self:
        """`latest` are the numbers of the last search's passages: 【4:0†source】 is the first of them."""
        if match["position"]:
            position = int(match["position"])
            numbers = latest[position : position + 1] if latest else (position + 1,)
        else:
            numbers = _numbers_in(match)
        is_explicit = bool(match["label"] or match["detail"] or match["raised"])
        return cls(match.start(), match[0], numbers, tuple(match.spans("number")), is_explicit)

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_plain(self) -> bool:
        """Brackets around numbers and commas, which any reader or program understands."""
        return bool(_PLAIN.fullmatch(self.text))


def _numbers_in(match: regex.Match[str]) -> tuple[int, ...]:
    numbers: list[int] = []
    range_ends = match.ends("to")
    for start, number in zip(match.starts("number"), map(int, match.captures("number")), strict=True):
        if start not in range_ends:
            numbers.append(number)
        elif 0 < number - numbers[-1] <= _LONGEST_RANGE:
            numbers += range(numbers[-1] + 1, number + 1)
        else:
            return ()
    return tuple(numbers)
