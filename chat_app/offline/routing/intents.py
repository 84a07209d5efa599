"""What people say to any assistant, whatever its business. intents.toml holds the examples."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal, cast

from chat_app.offline.routing.matcher import Matcher
from chat_app.offline.routing.words import clause_spans, is_negated
from chat_app.text.numbers import fold_in_place

Intent = Literal[
    "person", "identity", "abilities", "greeting", "thanks", "farewell", "yes", "no", "drop",
    "remember", "forget", "recall",
]  # fmt: skip

ACTING = ("person", "remember", "forget")
LEAST_SCORE = 0.3
LEAD = 1.5
"""How many times the score of the next best an intent needs."""
_BEFORE_NOTE = re.compile(
    r"\b(?:remember(?:ing)?|forget|(?:keep|bear) in mind|note|from now on|for future reference"
    r"|recuerda|recorda|acuerdate|olvid\w+|en cuenta|anota|en adelante)\b(?: (?:that|about|de que|que|de)\b)?"
    r"|记住|记一下|忘了|忘记|忘掉"
)


@cache
def examples_by_language() -> dict[str, list[tuple[str, Intent | None]]]:
    """Near misses are labelled None."""
    tables = tomllib.loads(Path(__file__).with_name("intents.toml").read_text(encoding="utf-8"))
    return {
        language: [
            (sentence.strip(), None if name == "other" else cast(Intent, name))
            for name, listed in table.items()
            for sentence in re.split(r"[|\n]", listed.strip())
        ]
        for language, table in tables.items()
    }


def intent_of(text: str, scores: Mapping[Intent, float], rival: float = 0) -> Intent | None:
    """The intent that clearly leads, if one does. `rival` is the best score among the workspace's options."""
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    # Taking thanks for a farewell does no harm, but handing off or deleting a note by mistake does.
    acts = best in ACTING
    if scores[best] < max(LEAST_SCORE, LEAD * rival, LEAD * scores[second] * acts):
        return None
    if is_negated(text) and acts:  # "Don't forget…" asks to remember. Any other refusal asks for nothing.
        return "remember" if best != "person" and _forgets(text) else None
    return best


def intent_by_words(text: str) -> Intent | None:
    return intent_of(text, _matcher().scores(text))


def asks_for_a_person(text: str) -> bool:
    """By words alone, for when no model may be called."""
    return any(intent_by_words(text[start:end]) == "person" for start, end in clause_spans(text))


def note_in(text: str) -> str:
    """What follows "remember that" or "forget", or else the whole text."""
    match = _BEFORE_NOTE.search(fold_in_place(text))
    return (text[match.end() :].strip(" ,:，：?") if match else "") or text


def _forgets(text: str) -> bool:
    return bool(re.search("forget|olvid|忘", text.lower()))


@cache
def _matcher() -> Matcher[Intent]:
    return Matcher([example for examples in examples_by_language().values() for example in examples])
