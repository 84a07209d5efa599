"""Which language a document is in, from its script and its commonest words."""

import re
from collections.abc import Sequence

from chat_app.abilities.knowledge import search_terms
from chat_app.abilities.knowledge.passages import Passage

OTHER = "other"
"""Prose, or a script, that is none of the languages known here."""
_SAMPLE = 20_000
_HAN, _KANA = re.compile("[\u3400-\u9fff]"), re.compile("[\u3040-\u30ff]")
_LATIN, _LETTER = re.compile("[a-zA-Z\xc0-\u024f]"), re.compile(r"[^\W\d_]")
_LEAST_STOP_WORDS = 0.12
"""Their share of the words. One language has a few of another's by chance."""
_MOST_ACCENTS_IN_ENGLISH = 0.01


def language_of(passages: Sequence[Passage]) -> str:
    """Its name in English, OTHER, or nothing if the text does not show it, as a price list may not."""
    text = "\n".join(passage.text for passage in passages[:200])[:_SAMPLE]
    letters, latin = len(_LETTER.findall(text)), _LATIN.findall(text)
    han, kana = len(_HAN.findall(text)), len(_KANA.findall(text))
    if 3 * (han + kana) > len(latin):  # A character says as much as several letters.
        return "Japanese" if 5 * kana > han else "Chinese"
    if 2 * len(latin) < letters:
        return OTHER
    words = search_terms.words_of(text)
    votes = search_terms.language_votes(words)
    for language in search_terms.languages_of(votes, ()):
        if votes[language] >= _LEAST_STOP_WORDS * len(words):
            return language.capitalize()
    accents = sum(not letter.isascii() for letter in latin)
    return OTHER if accents > max(2, _MOST_ACCENTS_IN_ENGLISH * letters) else ""
