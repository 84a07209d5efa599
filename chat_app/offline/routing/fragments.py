"""Whether a short message makes sense only after the one before it."""

import re

from chat_app.offline.routing.words import is_enquiry, is_han, subjects, words_of
from chat_app.text.normalize import fold

_SHORT_WORDS = 8
_FRAGMENT_WORDS = 4
_CARRIES_ON = re.compile(
    r"^\W*(?:(?:ok|okay|so|vale)\W+)?"
    r"(?:(?:and |but )?(?:what|how) about|(?:y )?que tal|and|but|or|y|pero|o)\b"
    r"|^那么?|^(?=.*呢\W*$)"
)
_POINTS_BACK = re.compile(
    r"\b(?:it|them|they|that|those)\b(?! (?:be )?(?:possible|true|ok|okay|allowed to|safe to))"
    r"|\b(?:eso|esos?|esas?)\b|它|[这那]个"
)
_NAMES_A_THING = re.compile(r"\b(?:the|an?|my|your|el|la|una?)\b")
_OPENS_A_REQUEST = re.compile(r"\W*(?:can|could|may|puedo|tienen)\b")


def is_short(text: str) -> bool:
    return _length(text[:500]) <= _SHORT_WORDS


def needs_context(text: str) -> bool:
    """As in "how much?", "is it heated?" and "and for children?", but not "and is there a pool?"."""
    if not is_short(text):
        return False
    said, named = fold(text), subjects(text)
    if not named or (_POINTS_BACK.search(said) and len(named) <= 2 and not _NAMES_A_THING.search(said)):
        return True
    if not (opening := _CARRIES_ON.match(said)):
        return False
    rest = said[opening.end() :]
    return _length(rest) <= _FRAGMENT_WORDS and not (is_enquiry(rest) or _OPENS_A_REQUEST.match(rest))


def _length(text: str) -> float:
    return sum(len(word) / 2 if is_han(word) else 1 for word in words_of(text))
