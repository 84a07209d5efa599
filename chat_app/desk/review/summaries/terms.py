"""The search terms of what was said and of who said it, and those that a search asks for."""

import re
from collections.abc import Iterable
from itertools import product

from chat_app.abilities.knowledge.codes import has_digit, parts_of
from chat_app.abilities.knowledge.search_terms import (
    LANGUAGES,
    language_votes,
    languages_of,
    terms,
    text_terms,
    words_of,
)
from chat_app.desk.accounts.names import GUEST, VISITOR, code
from chat_app.desk.conversations.visibility import with_plain_failures
from chat_app.engine.turn import Turn
from chat_app.store.search_index import term
from chat_app.text.catalogue import LANGUAGES as CATALOGUES
from chat_app.text.catalogue import t
from chat_app.text.normalize import fold
from chat_app.workspace.definitions import Person

Wanted = list[set[tuple[str, str]]]
"""For each word of a search, the languages and stems that would match it."""
_DETAIL = "detail:"
"""Marks the words that only those who see details are shown, such as a failure that names a model."""
APOSTROPHES = "'’‘´ʼ"
_APOSTROPHE = re.compile(f"[{APOSTROPHES}]")
_WITH_APOSTROPHE = re.compile(r"(?<![a-zà-ÿ])[a-zà-ÿ]+'(?!(?:d|ll|re)\b)[a-zà-ÿ]+", re.IGNORECASE)
"""Not I'd, I'll or we're, which are other words without it."""
_CITATION = re.compile(r"\[\d{1,3}\]")


def of_turn(turn: Turn, comment: str | None) -> set[str]:
    plain = with_plain_failures(turn).answer
    text = "\n".join([turn.message, *turn.attachments, without_citations(plain), comment or ""])
    language = language_of(turn)
    found = {term(turn.workspace, language, stem) for stem in stems(text, language)}
    if plain != turn.answer:
        found |= {term(turn.workspace, _DETAIL + language, stem) for stem in stems(turn.answer, language)}
    return found


def of_person(workspace: str, person: Person) -> set[str]:
    ids = filter(None, (person.id, person.external_id, person.email))
    found = {term(workspace, "person", fold(id)) for id in ids}
    names = [person.name]
    if person.id.startswith(GUEST):  # Staff know a guest by their label, in any language.
        names += [t("accounts.guest_label", language, code=code(person.id)) for language in CATALOGUES]
    elif person.id.startswith(VISITOR):
        names += [t("visitors.label", language, code=code(person.id)) for language in CATALOGUES]
    return found | {term(workspace, "name", part) for part in _name_parts(" ".join(names))}


def language_of(turn: Turn) -> str:
    """Each text has one, since another language's stems would confuse words such as "car" and "care"."""
    votes = language_votes(words_of(f"{turn.message[:2000]}\n{turn.answer[:2000]}"))
    return languages_of(votes, ("spanish" if turn.language == "es" else "english",))[0]


def without_citations(answer: str) -> str:
    return _CITATION.sub("", answer)


def stems(text: str, language: str) -> set[str]:
    """Of its words, whole and in parts: INV2041 is also found by 2041, and can't by cant."""
    text = _APOSTROPHE.sub("'", text)
    parts = [part for word in words_of(text) if has_digit(word) for part in parts_of(word)]
    solid = ["".join(words_of(word)) for word in _WITH_APOSTROPHE.findall(text)]
    return {*text_terms(text, (language,)), *terms([*parts, *solid], (language,))}


def wanted_stems(text: str) -> Wanted:
    wanted = []
    for chunk in _APOSTROPHE.sub("'", text).split():
        words = words_of(chunk)
        # "wi-fi" also finds "wifi". Numbers are left apart, or 12.50 would find 1250.
        solid = (
            ["".join(words)] if len(words) > 1 and chunk.isascii() and any(map(str.isalpha, chunk)) else []
        )
        for word in words:
            if pairs := _chinese_pairs(word):
                # Words are typed with no space between, so each character needs only one of its two pairs.
                around = (pairs[max(at - 1, 0) : at + 1] for at in range(len(pairs) + 1))
                wanted += [set(product(LANGUAGES, either)) for either in around]
            else:
                wanted.append({(each, stem) for each in LANGUAGES for stem in terms([word, *solid], (each,))})
    return wanted


def for_text(workspace: str, words: Wanted, sees_details: bool) -> list[set[str]]:
    """A match has a term of each set. Text with no word in it matches nothing."""
    kinds = ("", _DETAIL) if sees_details else ("",)
    return [
        {term(workspace, kind + language, stem) for language, stem in word for kind in kinds}
        for word in words
    ] or [set()]


def for_person(workspace: str, text: str) -> list[set[str]]:
    """A match has that very id or email address, or every word in their name."""
    exact = term(workspace, "person", fold(text))
    return [{exact, term(workspace, "name", part)} for part in _name_parts(text)] or [{exact}]


def _name_parts(name: str) -> Iterable[str]:
    for word in words_of(name):
        yield from word if _chinese_pairs(word) else [fold(word)]


def _chinese_pairs(word: str) -> list[str]:
    """Empty for any other word, and for a single character, which have one term."""
    return terms([word], ("english",))[len(word) :]
