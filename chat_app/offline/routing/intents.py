"""What people say to any assistant, whatever its business. intents.toml holds the examples."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal, cast
from weakref import WeakKeyDictionary

from chat_app.abilities.knowledge.embedding import Embedder
from chat_app.offline.routing.hand_off import is_request_for_a_person
from chat_app.offline.routing.matcher import Matcher, fit_by_meaning
from chat_app.offline.routing.words import (
    is_han,
    is_negated,
    is_question,
    is_request,
    subjects,
    words_of,
)
from chat_app.text.numbers import fold_in_place

Intent = Literal[
    "person", "identity", "abilities", "greeting", "thanks", "farewell", "yes", "no", "drop",
    "remember", "forget", "recall",
]  # fmt: skip
Example = tuple[str, Intent | None]

ACTING = ("person", "remember", "forget")
"""Taking thanks for a farewell does no harm, but handing off or deleting a note by mistake does."""
SMALL_TALK = ("greeting", "thanks", "farewell", "identity", "yes", "no")
_LEAST_SCORE, _SURE_SCORE = 0.2, 0.5
_MOST_UNKNOWN = 0.4
_CHAT: tuple[Intent, ...] = ("greeting", "thanks", "farewell", "yes", "no", "drop")
_CHAT_BY_MEANING, _CHAT_BY_WORDS = 0.3, 0.35
# A note may be about anything, so examples cannot show it. What tells is that the verb is an order.
_ORDER_ON_MEMORY = re.compile(
    r"(?:^|[,.!;])\W*(?:(?:and|also|oh|ok|please|just|now|you can|(?:can|could|will|would) you"
    r"|i (?:want|need) you to|y|por favor)\W+|请|帮我|你)*"
    r"(?P<no>don.?t |do not |never |no (?:te |se )?|别|不要)?"
    r"(?:(?P<forget>(?:forget|olvid(?:a|e|es|ate))\b|忘[了记掉])|记住|记一下"
    r"|(?:remember|(?:keep|bear) in mind|make a note|from now on|for future reference"
    r"|recuerd[ae]|recorda|acuerdate|ten(?:e|ga)? en cuenta|anota|de ahora en adelante)\b"
    r"(?! (?:why|when|where|what|who|how|if|whether)\b))(?! (?:to|it)\b)(?: (?:that|about|de que|que|de)\b)?"
)

_NEVER_MIND = re.compile(r"\W*(?:never ?mind|no importa)\b")
_by_meaning: WeakKeyDictionary[Embedder, dict[str, Matcher[Intent]]] = WeakKeyDictionary()


def openings(language: str, *, foreign: bool = False) -> list[tuple[str, None]]:
    """Words that begin a request on any subject, in a language or else in all the others."""
    tables = (table for code, table in _tables().items() if (code != language) == foreign)
    return [(sentence, None) for table in tables for sentence in _sentences(table["openings"])]


async def intents_by_meaning(embedder: Embedder, language: str) -> Matcher[Intent]:
    """The model may not read other languages, so their examples are matched by words alone."""
    fitted = _by_meaning.setdefault(embedder, {})
    if language not in fitted:
        foreign = [one for code, listed in _examples().items() if code != language for one in listed]
        fitted[language] = await fit_by_meaning(embedder, _examples().get(language, []), foreign)
    return fitted[language]


def intent_of(text: str, by_meaning: Mapping[Intent, float] | None = None) -> tuple[Intent | None, float]:
    """The intent that a clause plainly has, if any, and its score."""
    if order := _order_on_memory(text):
        return order, 1
    if is_request_for_a_person(text):
        return "person", 1
    if _NEVER_MIND.match(fold_in_place(text)):
        return "drop", 1
    scores = _by_words().scores(text)
    if by_meaning:  # Meaning alone blurs opposites, so the words keep a say.
        scores = {intent: (score + by_meaning[intent]) / 2 for intent, score in scores.items()}
    for intent in sorted(scores, key=scores.__getitem__, reverse=True)[:2]:
        score = scores[intent]
        is_sure = score >= _SURE_SCORE and (is_question(text) if intent == "recall" else bool(by_meaning))
        if score < max(_LEAST_SCORE, max(scores.values()) / 1.5) or (intent in ACTING and is_negated(text)):
            break
        if intent == "identity" and len(_words(text)) < 3 and not is_question(text):
            break  # "A person" may say for how many.
        if intent in ACTING:
            is_plain = intent == "forget" and score >= _SURE_SCORE and _is_all_in_its_words(text, intent)
        else:  # "Thanks" is not what a message is for, if it has a subject or a number too.
            is_plain = (is_sure or _is_all_in_its_words(text, intent)) and not re.search(r"\d", text)
        if is_plain:
            return intent, score
    return None, 0


def likely_small_talk(text: str, by_meaning: Mapping[Intent, float] | None = None) -> Intent | None:
    """For a message that fits nothing else: the small talk that it most resembles, if it asks for nothing."""
    if is_request(text) or re.search(r"\d", text):
        return None
    # The scores are linear, so their sum is that of small talk as a whole.
    if by_meaning and sum(by_meaning[intent] for intent in _CHAT) >= _CHAT_BY_MEANING:
        return max(_CHAT, key=by_meaning.__getitem__)
    scores = _by_words().scores(text)
    best = max(_CHAT, key=scores.__getitem__)
    unknown = subjects(" ".join(_words(text).difference(*map(_vocabulary, _CHAT))))
    # "Thanks anyway" is thanks, but "fine dining" is no yes.
    spare = 1 if best in ("thanks", "farewell") and scores[best] >= _CHAT_BY_WORDS else 0
    return best if scores[best] >= _LEAST_SCORE and len(unknown) <= spare else None


def _order_on_memory(text: str) -> Intent | None:
    """`remember` for "Don't forget that…". None for "I don't remember why…", and for "Forget it"."""
    order = _ORDER_ON_MEMORY.search(fold_in_place(text))
    if not order or not words_of(text[order.end() :]):
        return None
    if order["no"]:
        return "remember" if order["forget"] else None
    return "forget" if order["forget"] else "remember"


def note_in(text: str) -> str:
    """What follows "remember that" or "forget", or else the whole text."""
    match = _ORDER_ON_MEMORY.search(fold_in_place(text))
    return (text[match.end() :].strip(" ,:，：?") if match else "") or text


def _is_all_in_its_words(text: str, intent: Intent) -> bool:
    said = _words(text) - _words(" ".join(table["filler"] for table in _tables().values()))
    unknown = said - _vocabulary(intent)
    if intent in ("yes", "no", "drop"):  # These answer for the person, so every small word matters.
        return not unknown and not is_question(text)
    is_known = len(unknown) <= _MOST_UNKNOWN * len(said) and not subjects(" ".join(unknown))
    return is_known and (intent != "recall" or is_request(text))


def _words(text: str) -> set[str]:
    return {part for word in words_of(text) for part in (word if is_han(word) else [word])}


@cache
def _tables() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("intents.toml").read_text(encoding="utf-8"))


def _sentences(listed: str) -> list[str]:
    return [sentence.strip() for sentence in re.split(r"[|\n]", listed.strip())]


@cache
def _examples() -> dict[str, list[Example]]:
    return {
        language: [
            (sentence, None if name in ("openings", "near_misses") else cast(Intent, name))
            for name, listed in table.items()
            if name != "filler"
            for sentence in _sentences(listed)
        ]
        for language, table in _tables().items()
    }


@cache
def _by_words() -> Matcher[Intent]:
    return Matcher([one for listed in _examples().values() for one in listed])


@cache
def _vocabulary(intent: Intent) -> set[str]:
    """The words of its examples, and thanks, which may stand beside any."""
    said = [text for listed in _examples().values() for text, label in listed if label in (intent, "thanks")]
    return _words(" ".join(said))
