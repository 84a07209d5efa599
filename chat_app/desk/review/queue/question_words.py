"""The words that say what a customer asks about, weighted, without courtesies or grammar."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, zip_longest
from typing import NamedTuple

from chat_app.abilities.knowledge import search_terms
from chat_app.abilities.knowledge.stop_words import CHINESE_EVERYDAY, CHINESE_GRAMMAR
from chat_app.offline.routing.words import is_value
from chat_app.text.normalize import fold
from chat_app.text.numbers import fold_in_place

WEAK = 0.3
"""The weight of an everyday word, such as "need". A word that may be the subject weighs 1."""
_INCIDENTAL = 0.1
"""A date, a number, or a word of the business's name."""
_CHARACTER = 0.34
"""A Chinese word is about two characters and their pair."""
_MOST_TERMS = 40
_OPPOSED = [("in", "out"), ("on", "off"), ("up", "down")]
OPPOSITE = dict(_OPPOSED) | {second: first for first, second in _OPPOSED}
"""The particles that reverse the word before them. Search takes them for stop words."""

_NAME = r"(?-i:[A-ZÀ-Ý][^\W\d_]+(?: [A-ZÀ-Ý][^\W\d_]+)?)"
_COURTESY = re.compile(
    rf"\b(?:my name is|me llamo) {_NAME}|\b(?:this is|i.?m|i am|soy) {_NAME}(?=[,.!])|{_NAME} here(?=[,.!])"
    r"|\b(?:(?:many |muchas |mil )?(?:thanks?(?: you)?|thx|gracias)"
    r"(?: (?:so|very) much| a lot| in advance| de antemano| for (?:your|the) help)*"
    r"|cheers|(?:kind |best |warm )?regards|best wishes|(?:un )?saludos?|atentamente)\b"
    rf"(?:[\s,.!-]+{_NAME}\W*$)?"
    r"|\b(?:(?:hi|hello|hey|hiya|dear|hola)(?: there| team| all| sir| madam)?"
    r"|good (?:morning|afternoon|evening|day)|buen[oa]s (?:d[ií]as|tardes|noches)|buen d[ií]a"
    r"|(?:sorry|excuse me|disculp[ae]n?|perd[oó]n[ae]?)(?: (?:to|for) \w+ you| la molestia)?"
    r"|(?:one|a|quick|a quick|one more|another) question|una (?:pregunta|consulta|duda)"
    r"|please|pl[sz]|kindly|by any chance|por ?favor|porfa)\b"
    r"|[你您]好|早上好|[下中]午好|晚上好|请问|不好意思|打扰(?:一下|了)?|麻烦[你您问]?|谢谢|多谢|感谢",
    re.IGNORECASE,
)
PRICE = "?price"
ASPECTS = {
    PRICE: r"how much|costs?|prices?|pricing|fees?|cuanto (?:cuestan?|valen?|salen?|es)|precios?|tarifas?"
    "|多少钱|价格|费用|收费",
    "?time": r"^when|(?:what|which) time|(?<!few )(?<!\d )hours|times$|que hora|horarios?|^cuando"
    "|几点|什么时候|(?<!多长)时间",
    "?length": r"how long|cuanto (?:tiempo|tardan?|duran?)|多久|多长时间",
    "?place": r"where(?: is| are| s|s)|donde (?:estan?|quedan?)|在哪[里儿]?$",
}
"""What is asked about a subject. Its price and its hours need two answers, but differ in stop words only."""
_ASPECT = 0.6
_ASKS = {name: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])") for name, words in ASPECTS.items()}
_WORD = re.compile(r"\w+")
_ADDRESS = re.compile(r"[\w.+-]+@[\w.-]+|https?://[!-~]+", re.ASCII)
_CONTRACTION = re.compile(r"(?:do|does|did|is|are|was|ca|wo|could|have|has)nt|i(?:m|ve)|theres|u|ur")
_CODE = re.compile(r"[a-z]+\d{1,3}[a-z]*|\d(?:g|k|d|fa)")
"""Short enough to name a product or an error, not an order."""
_CHINESE_GRAMMAR = re.compile("|".join(CHINESE_GRAMMAR))


class Term(NamedTuple):
    word: str
    weight: float
    particle: str = ""
    """The "out" of "check out"."""


@dataclass(frozen=True, slots=True)
class Wording:
    text: str
    """Without courtesies, addresses and the business's name."""
    subject: str
    """The words of it that matter."""
    terms: tuple[Term, ...]
    frame: str
    """Its stop words, in order: "is there a"."""
    language: str
    """By its stop words. English if it has none."""


def wording_of(text: str, business: str = "") -> Wording:
    """The `business`'s name counts for little: at a hotel, any question may add "at the hotel"."""
    asked = _COURTESY.sub(" ", _ADDRESS.sub(" ", text))
    asked = " ".join(asked.split()).lstrip(",.!;:- ")
    words = search_terms.words_of(asked)
    votes = search_terms.language_votes(words)
    language = max(search_terms.LANGUAGES, key=votes.__getitem__)
    setting = {
        stem
        for word in search_terms.words_of(business)
        if not search_terms.stop_word_languages(word)
        for stem in stems(fold(word))
    }
    subject = [term.word for term in _terms(words, language, setting) if term.weight >= WEAK]
    if setting and not subject:
        return wording_of(text)
    terms: dict[str, Term] = {}
    rest = " ".join(words)
    for aspect, pattern in _ASKS.items():
        if found := [*pattern.finditer(fold_in_place(rest))]:
            terms[aspect] = Term(aspect, _ASPECT)
            rest = rest[: found[0].start()] + " " + rest[found[0].end() :]
    for term in _terms(rest.split(), language, setting):
        terms.setdefault(term.word, term)
    frame = " ".join(word for word in words if language in search_terms.stop_word_languages(word))
    asked = _WORD.sub(lambda word: "" if stems(fold(word[0])) & setting else word[0], asked)
    return Wording(asked, " ".join(subject), tuple(terms.values())[:_MOST_TERMS], frame, language)


@lru_cache(maxsize=20_000)
def stems(word: str) -> frozenset[str]:
    """A question is too short to show its language for certain, so it is stemmed in two."""
    if not word.isalnum() or (search_terms.is_unspaced(word) and len(word) <= 2):
        return frozenset([word])
    return frozenset([word, *search_terms.terms([word], search_terms.UNKNOWN)])


def _terms(words: Sequence[str], language: str, setting: set[str]) -> Iterator[Term]:
    for word, following in zip_longest(words, words[1:], fillvalue=""):
        if search_terms.is_unspaced(word):
            for run in _CHINESE_GRAMMAR.split(word):
                yield from _characters(run, setting)
        elif language not in search_terms.stop_word_languages(word) and not _CONTRACTION.fullmatch(word):
            folded = fold(word)[:40] or word
            particle = following if following in OPPOSITE else ""
            yield Term(folded, _weight(folded, language, setting), particle)


def _weight(word: str, language: str, setting: set[str]) -> float:
    if _CODE.fullmatch(word):
        return 1
    if is_value(word) or any(map(str.isdigit, word)) or stems(word) & setting:
        return _INCIDENTAL
    return WEAK if len(word) == 1 or search_terms.is_everyday(word, language) else 1


def _characters(run: str, setting: set[str]) -> Iterator[Term]:
    def is_weak(character: str) -> bool:
        return character in CHINESE_EVERYDAY or character in setting or "ぁ" <= character <= "ゟ"

    yield from (Term(character, _INCIDENTAL / 2 if is_weak(character) else _CHARACTER) for character in run)
    yield from (Term("".join(pair), _CHARACTER) for pair in pairwise(run) if not any(map(is_weak, pair)))
