"""Normalizes text for matching, and maps the matches back to the text as it was typed."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from chat_app.text.normalize import fold

MASK = "███"
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
"""Scripts that do not put spaces around a word: Thai, Lao, Burmese, Khmer, Chinese, Japanese, Korean."""
WORD = rf"[^\W_{UNSPACED}]"
"""A letter or digit that makes one word with its neighbour."""

_BLANKS = "\u200b\u2800\u3164\uffa0\u115f\u1160"
_LOOKALIKES = str.maketrans("аеорсухіјѕοıøłđ‘’ʼ“”−", "aeopcyxijsoiold'''\"\"-")
_UNUSUAL = re.compile(r"[^\n -~]+")
_MOST_REMEMBERED = 50_000
_BLOCK = 50_000
"""Characters read in one call. No other thread runs during a call, not even the event loop's."""
_MORE_THAN_A_MATCH = re.compile(r"(?:[\W_]*+\w){0,1000}+")


class _Plain(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        self[code] = seen = _as_seen(chr(code))
        return seen


def _as_seen(char: str) -> str:
    category = unicodedata.category(char)
    if char in _BLANKS:
        return " "
    if category == "Cc" and not char.isspace():
        return ""
    if category == "Pd":
        return "-"
    if category == "Nd":
        return str(unicodedata.decimal(char))
    folded = fold(char).translate(_LOOKALIKES)
    # ™ and ² fold to letters and digits, but are no part of the word before them.
    return f" {folded}" if category == "No" or (category == "So" and len(folded) > 1) else folded


_PLAIN = _Plain()


def plain(text: str) -> str:
    """Without case, accents, width or invisible characters, one character at a time."""
    if len(text) > _BLOCK:
        return "".join(plain(text[at : at + _BLOCK]) for at in range(0, len(text), _BLOCK))
    if text.isascii():
        return text.translate(_PLAIN)
    # Looking up only the unusual characters is several times quicker for Spanish.
    return _UNUSUAL.sub(lambda match: match[0].translate(_PLAIN), text).lower()


def scan(pattern: re.Pattern[str], text: str, at: int = 0) -> Iterator[re.Match[str]]:
    """As `finditer`, a block at a time."""
    while len(text) - at > _BLOCK:
        edge = at + _BLOCK
        beyond = _MORE_THAN_A_MATCH.match(text, edge)
        assert beyond  # It can be empty.
        while (near := pattern.search(text, at, beyond.end())) and near.start() < edge:
            match = near if near.end() < edge else pattern.match(text, near.start())
            at = match.end() if match else near.start() + 1
            if match:
                yield match
        at = max(at, edge)
    yield from pattern.finditer(text, at)


def substitute(pattern: re.Pattern[str], change: Callable[[str], str], text: str) -> str:
    """As `sub`, a block at a time."""
    pieces, kept_from = [], 0
    for match in scan(pattern, text):
        pieces += [text[kept_from : match.start()], change(match[0])]
        kept_from = match.end()
    return "".join(pieces) + text[kept_from:]


def replace_spans(text: str, spans: Iterable[tuple[int, int, str]]) -> str:
    """`text` with a replacement for each span of `plain(text)`. The spans are in order."""
    block_start, block_end, ends = 0, 0, [0]

    def typed_at(place: int) -> int:
        """The character that gave this one of the plain text. Places only go forward."""
        nonlocal block_start, block_end, ends
        while place >= ends[-1] and block_end < len(text):
            block_start, block_end = block_end, block_end + _BLOCK
            sizes = (len(_PLAIN[ord(char)]) for char in text[block_start:block_end])
            ends = list(accumulate(sizes, initial=ends[-1]))
        return block_start + bisect_right(ends, place) - 1

    pieces, kept_from = [], 0
    for start, end, replacement in spans:
        pieces += [text[kept_from : typed_at(start)], replacement]
        kept_from = typed_at(end - 1) + 1
        while kept_from < len(text) and unicodedata.combining(text[kept_from]):
            kept_from += 1
    return "".join(pieces) + text[kept_from:]
