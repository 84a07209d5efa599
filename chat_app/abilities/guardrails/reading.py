"""Text as a reader sees it, with the way back to the text as it was typed."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from chat_app.text.folding import fold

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
    if text.isascii():
        return text.translate(_PLAIN)
    # Looking up only the unusual characters is several times quicker for Spanish.
    return _UNUSUAL.sub(lambda match: match[0].translate(_PLAIN), text).lower()


def replace_spans(text: str, spans: Iterable[tuple[int, int, str]]) -> str:
    """`text` with a replacement for each span of `plain(text)`. The spans are in order."""
    spans = list(spans)
    if not spans:
        return text
    ends = list(accumulate(len(_PLAIN[ord(char)]) for char in text))
    pieces, kept_from = [], 0
    for start, end, replacement in spans:
        pieces += [text[kept_from : bisect_right(ends, start)], replacement]
        kept_from = bisect_right(ends, end - 1) + 1
        while kept_from < len(text) and unicodedata.combining(text[kept_from]):
            kept_from += 1
    return "".join(pieces) + text[kept_from:]
