"""Answering from text by quoting it: the stand-in cannot reword."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from chat_app.offline.similarity import covered, match
from chat_app.offline.words import ideas, sentences, stems, terms, vague

MIN_COVERAGE = 0.34
"""The share of a question's ideas that a passage must hold to be quoted as its answer."""
_QUOTE_WHOLE_UP_TO = 260
_MAX_QUOTE_CHARACTERS = 600


@dataclass(frozen=True)
class Quote:
    text: str
    cite: str


def quote(question: str, passages: Sequence[Mapping[str, str]], subject: str = "") -> Quote | None:
    """The sentences that best answer, from passages given best first. `subject` is what "it" means."""
    wanted, around = ideas(question), ideas(subject)
    held = [terms(f"{passage.get('section', '')}\n{passage['text']}") for passage in passages]

    weights = _rarity(wanted, held)

    def score(index: int) -> float:
        heading = covered(wanted, terms(passages[index].get("section", "")))
        weighted = sum(
            weight * match(idea, held[index]) for idea, weight in zip(wanted, weights, strict=True)
        )
        return (
            weighted / (sum(weights) or 1) + 1.2 * covered(around, held[index]) + 0.1 * heading - 0.08 * index
        )

    for index in sorted(range(len(passages)), key=score, reverse=True)[:1]:
        if not wanted or _is_about(wanted, held[index]) or _is_about((*wanted, *around), held[index]):
            return Quote(
                _excerpt(passages[index]["text"], (*wanted, *around)), passages[index].get("cite", "")
            )
    return None


def gist(text: str, count: int = 3) -> list[str]:
    """The sentences that say most: the first, and those with figures and the text's commonest words."""
    prose = [line for line in text.splitlines() if not line.lstrip().startswith(("#", ">", "|"))]
    candidates = [sentence.lstrip("-* ")[:_MAX_QUOTE_CHARACTERS] for sentence in sentences("\n".join(prose))][
        :200
    ]
    everywhere = Counter(stem for sentence in candidates for stem in set(stems(sentence)))

    def score(index: int) -> float:
        own = set(stems(candidates[index]))
        common = sum(min(everywhere[stem], 4) for stem in own) / (len(own) + 4)
        return common + bool(re.search(r"\d", candidates[index])) + (index == 0)

    return [
        candidates[index] for index in sorted(sorted(range(len(candidates)), key=score, reverse=True)[:count])
    ]


def _is_about(wanted: Sequence[frozenset[str]], held: frozenset[str]) -> bool:
    shared = [idea for idea in wanted if idea & held]
    by_chance = len(shared) < len(wanted) and all(idea <= vague() for idea in shared)
    return covered(wanted, held) >= MIN_COVERAGE and not by_chance


def _rarity(wanted: Sequence[frozenset[str]], held: Sequence[frozenset[str]]) -> list[float]:
    """An idea that every text has does not tell them apart."""
    return [1 / (sum(bool(idea & one) for one in held) or 1) for idea in wanted]


def _excerpt(text: str, wanted: Sequence[frozenset[str]]) -> str:
    parts = sentences(text)
    if len(text) <= _QUOTE_WHOLE_UP_TO or len(parts) < 2:
        return text[:_MAX_QUOTE_CHARACTERS].strip()
    held = [terms(part) for part in parts]
    weights = _rarity(wanted, held)
    score = [
        sum(weight * match(idea, one) for idea, weight in zip(wanted, weights, strict=True)) for one in held
    ]
    best, second = sorted(range(len(parts)), key=lambda index: -score[index])[:2]
    chosen = {best, second} if score[second] >= 0.5 * score[best] > 0 else {best}
    if parts[best].endswith((":", "：")):
        chosen |= set(range(best, min(best + 6, len(parts))))
    pieces = (parts[index][:_MAX_QUOTE_CHARACTERS] for index in sorted(chosen))
    return "".join(("\n" if piece.startswith("- ") else " ") + piece for piece in pieces).strip()


def paragraphs_of(markdown: str) -> list[dict[str, str]]:
    """A file's text as passages, each under its heading."""
    passages, section = [], ""
    for block in re.split(r"\n\s*\n", markdown):
        if block.startswith("#"):
            section, _, block = block.partition("\n")
        if block.strip():
            passages.append({"section": section, "text": block.strip()})
    return passages
