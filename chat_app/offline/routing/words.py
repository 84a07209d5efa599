"""The words of a text in English, Spanish or Chinese, and the form of its sentences. None is a business's."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from chat_app.abilities.knowledge import search_terms
from chat_app.abilities.knowledge.stop_words import CHINESE_EVERYDAY, CHINESE_GRAMMAR, EVERYDAY, GRAMMAR
from chat_app.text.figures import MONTH
from chat_app.text.normalize import fold
from chat_app.text.numbers import fold_in_place, read_numbers

_HAN = "\u3400-\u9fff"
_WORD = re.compile(rf"[{_HAN}]+|[^\W_{_HAN}]+")
_GRAMMAR = frozenset(" ".join(GRAMMAR.values()).split())
_CHINESE_GRAMMAR = re.compile("|".join(CHINESE_GRAMMAR))
_CALENDAR = re.compile(
    rf"{MONTH}|(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|tomorrow|tonight|morning|afternoon|evening"
    "|night|[ap]m|st|nd|rd|th|past|quarter|half|lunes|martes|miercoles|jueves|viernes|sabado|domingo"
    "|hoy|ayer|manana|tarde|noche"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z\d])|(?<=[。！？])|\n+")
_CLAUSE_END = re.compile(
    r"(?:(?<=[.!?;]) |(?<=[。?!;,])(?=[^\x00-\x7f])|\n|, (?=[¿a-z])| (?=(?:and|but|y|pero) \D))"
    r"(?:(?:and|but|also|then|plus|y|pero|ademas|tambien),? |(?:另外|还有(?=,)|顺便|以及|并且),?)*"
)
_MAX_CLAUSES = 8
_OPENING = r"^\W*(?:(?:and|but|so|also|please|actually|no|ok|y|pero|mejor|por favor)\W+)*"
_ENQUIRY = re.compile(
    r"\b(?:what|whats|when|where|why|which|who|how|whether|cual(?:es)?|cuant[oa]s?|por que)\b(?<!\w when)"
    rf"|{_OPENING}(?:is|are|was|were|has|does|did|do(?! it| not| that| so)|have (?:i|we|you)|will (?:i|we|it)"
    r"|que|como|cuando|donde|quien|hay|se puede)\b(?! it (?:be )?possible| about)"
    r"|什么|怎么|如何|多少|多久|哪|几|是否|是不是|有没有"
)
_REFUSAL = re.compile(
    rf"{_OPENING}(?:don.?t|do not|never(?! ?mind)|no need"
    r"|no (?:me )?l[oa]s? \w+[ae]s?\b|no me \w+[ae]s\b|no \w+[ae]s (?:nada|el|la|mi)\b)"
    r"|\b(?:don.?t|do not|no longer|didn.?t|did not) (?:\w+ly )?(?:want|need|wish|ask|mean)|\brather not\b"
    r"|\bno (?:lo |la )?(?:quiero|queremos|necesito|necesitamos|hace falta|deseo)\b"
    r"|不要|不用|不想|不需要|不必|无需|(?:^|[请先,])别(?![的人])"
)
_STATEMENT = re.compile(r"(?:i|we|my|our|the|it|there|yo|mis?|me|se)\b|我")
_WISH = re.compile(
    r"\b(?:want|need|like|please|(?:tell|give|show) me|dime|dame"
    r"|quiero|quisiera|necesito|gustaria)\b|想|要|请"
)
_DEPENDENT = re.compile(
    r"^(?:if|because|since|as|si|porque)\b|^如果|^因为|\b(?:it(?! possible)|them|that|those|eso)\b|它"
)
_LEAST_SHARED = 0.34


def is_han(word: str) -> bool:
    return "\u3400" <= word[:1] <= "\u9fff"


def words_of(text: str) -> list[str]:
    """Folded. A run of Chinese characters is one word."""
    return _WORD.findall(fold(text))


@lru_cache(maxsize=4096)
def stems(text: str) -> tuple[str, ...]:
    """Of the words that carry meaning. Chinese gives its characters and their pairs."""
    words = (run for word in words_of(text) for run in _CHINESE_GRAMMAR.split(word))
    meaningful = [word for word in words if word and word not in _GRAMMAR and not word[0].isdigit()]
    return tuple(stem for word in meaningful for stem in _stems(word))


def _stems(word: str) -> Sequence[str]:
    # A workspace often mixes English and Spanish, so a word gets the shorter of its two stems.
    found = search_terms.terms([word], search_terms.UNKNOWN)
    return found if is_han(word) else [min(found, key=len)]


def terms(text: str) -> frozenset[str]:
    return frozenset(stems(text))


def is_value(word: str) -> bool:
    """Whether it is a number, or part of a date or a time. Requests on any subject have them."""
    return word[0].isdigit() or bool(_CALENDAR.fullmatch(word) or (len(word) > 2 and read_numbers(word)))


def subjects(text: str) -> frozenset[str]:
    """The terms that may say what it is about: no values, and no everyday words such as "need"."""
    return (
        terms(" ".join(word for word in words_of(text) if is_han(word) or not is_value(word))) - _everyday()
    )


@cache
def _everyday() -> frozenset[str]:
    return terms(" ".join(EVERYDAY.values())) | CHINESE_EVERYDAY


def closest(text: str, texts: Sequence[str]) -> list[str]:
    """The texts that hold most of its words, if they hold a third or more."""
    wanted = terms(text)
    shares = [len(wanted & terms(one)) / (len(wanted) or 1) for one in texts]
    return [one for one, share in zip(texts, shares, strict=True) if share == max(*shares, _LEAST_SHARED)]


def spaced(name: str) -> str:
    """An identifier as words: `unit_price` and `unitPrice` give "unit price"."""
    return re.sub(r"[_\-.]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().strip()


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def clause_spans(text: str) -> list[tuple[int, int]]:
    """Cut at punctuation and at "and" or "but", which are left out."""
    edges = [edge for match in _CLAUSE_END.finditer(fold_in_place(text)) for edge in match.span()]
    bounds = [0, *edges[: 2 * (_MAX_CLAUSES - 1)], len(text)]
    spans = zip(bounds[::2], bounds[1::2], strict=True)
    return [(start, end) for start, end in spans if _WORD.search(text[start:end])]


def is_enquiry(text: str) -> bool:
    """Whether it asks how things are. "Can I…?" and "Could you…?" may ask for something to be done."""
    return bool(_ENQUIRY.search(fold(text)))


def is_question(text: str) -> bool:
    return "?" in fold(text) or "吗" in text or is_enquiry(text)


def is_request(text: str) -> bool:
    return is_question(text) or bool(_WISH.search(fold(text)))


def is_remark(text: str) -> bool:
    """Whether a clause only gives background, or goes on about the one before."""
    states = _STATEMENT.match(fold(text)) and not _WISH.search(fold(text)) and "?" not in fold(text)
    return bool(states or _DEPENDENT.search(fold(text)))


def is_detail(text: str) -> bool:
    """Whether a clause opens with a number or a date, and asks for nothing."""
    return not is_request(text) and any(map(is_value, words_of(text)[:2]))


def is_negated(text: str) -> bool:
    """Whether it says not to do something. "It does not work" and "I can't log in" do not."""
    return bool(_REFUSAL.search(fold(text)))
