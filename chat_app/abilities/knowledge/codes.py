"""Product codes and hyphenated words written solid, so that AB-12 C, ab12c and AB 12-C find each other."""

import re
from collections.abc import Callable, Iterator, Sequence

_MOST_PARTS, _LONGEST_PART = 6, 14
_SHORTEST_NUMBER = 6
"""Fewer digits are likelier a price or a time: 12.50 is not 1250."""
_HYPHEN = re.compile("[-‐‑‒–]")
_SEPARATOR = re.compile(f"{_HYPHEN.pattern}|[_./ ]")


def has_digit(word: str) -> bool:
    return not word.isalpha() and any(map(str.isdigit, word))


def is_code(term: str) -> bool:
    """Whether a term is unlikely to be a quantity, an ordinal or a year, such as 100kg, 21st or 1990s."""
    if term.isdigit():
        return len(term) >= _SHORTEST_NUMBER - 1 and not term.endswith("000")
    return len(term) >= 4 and has_digit(term) and not re.fullmatch(r"\d{1,4}\D+", term)


def solid_forms(
    words: Sequence[re.Match[str]], is_part: Callable[[str], bool]
) -> Iterator[tuple[range, str]]:
    """Each run of words that may be one code, as their places and their solid form.

    Words with spaces between them count only if `is_part` holds for both.
    """
    for start in range(len(words) - 1):
        solid, is_hyphenated = words[start][0], True
        for end in range(start + 1, min(start + _MOST_PARTS, len(words))):
            before, after = words[end - 1], words[end]
            gap = after.string[before.end() : after.start()]
            if gap == " " and not (is_part(before[0]) and is_part(after[0])):
                break
            if not _SEPARATOR.fullmatch(gap) or max(len(before[0]), len(after[0])) > _LONGEST_PART:
                break
            solid += after[0]
            is_hyphenated = is_hyphenated and bool(_HYPHEN.match(gap))
            if len(solid) >= _SHORTEST_NUMBER if solid.isdigit() else is_hyphenated or has_digit(solid):
                yield range(start, end + 1), solid.lower()


def parts_of(word: str) -> list[str]:
    """Its runs of digits and of letters."""
    return re.findall(r"\d+|\D+", word)
