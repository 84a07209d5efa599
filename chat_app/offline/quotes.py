"""Answering from text by quoting it: the stand-in cannot reword."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from chat_app.abilities.knowledge.embedding import Embedder, EmbeddingError
from chat_app.abilities.knowledge.relevance import interpolate
from chat_app.abilities.knowledge.search_terms import UNKNOWN, Word, question_words, text_terms
from chat_app.offline.routing.words import is_question, is_request, is_value, sentences, stems, words_of

Passages = Sequence[Mapping[str, str]]
"""Each has `text`, and may have `title`, `section` and `cite`. The best match comes first."""

ENOUGH_WORDS = (0.6, 0.34)
"""The share of a question's words that its answer holds: of two words, and of six."""
CLOSE_ENOUGH = (0.36, 0.48)
"""Or else how close it must be: in meaning, from 0 to 1, plus something for the words that it shares."""
WORDS_BESIDE_MEANING = 0.3
_FIGURES = {
    r"(?i)how much|price|cost|precio|cuesta|多少钱|价": r"[$€£¥] ?\d|\d ?[€元]|free|gratis|免费",
    r"(?i)what time|^\W*(?:until )?when\b|qu[eé] hora|几点": r"\d[:.]\d\d|\d ?(?:[ap]m|[hd点天])",
}
"""A question of price or of time, and what its answer holds."""
_QUOTE_WHOLE_UP_TO = 260
_MAX_QUOTE_CHARACTERS = 600
_MAX_SENTENCES_EMBEDDED = 60


@dataclass(frozen=True)
class Quote:
    text: str
    cite: str
    is_sure: bool
    """It names every subject of the question. Otherwise it is only the closest passage."""


def quote(
    question: str, passages: Passages, subject: str = "", closeness: Mapping[str, float] | None = None
) -> Quote | None:
    """The sentences that answer, if any do. `subject` is what "it" means.

    `closeness` is how near in meaning the passages and their sentences are to the question.
    """
    passages = [passage for passage in passages if not _is_preamble(passage, question)]
    if not passages:
        return None
    near = closeness or {}
    held = [_terms(_with_heading(passage)) for passage in passages]
    occurs = frozenset[str]().union(*held).__contains__
    wanted, around = question_words(question, UNKNOWN, occurs), question_words(subject, UNKNOWN, occurs)
    rarity = _rarity(wanted, held)
    figures = [answer for asks, answer in _FIGURES.items() if re.search(asks, question)]

    def meaning(passage: Mapping[str, str]) -> float:
        whole = near.get(_with_heading(passage), 0)
        return (whole + max(whole, *(near.get(part, 0) for part in sentences(passage["text"])), 0)) / 2

    def score(index: int) -> float:
        heading = _share(wanted, _terms(passages[index].get("section", "")))
        by_words = _share(wanted, held[index], rarity) + 1.2 * _share(around, held[index]) + 0.3 * heading
        by_words += _for_figures(figures, passages[index]["text"])
        return by_words + 2 * meaning(passages[index]) - 0.12 * index

    best = max(range(len(passages)), key=score)
    passage, words = passages[best], [*wanted, *around]
    shared = max(_share(wanted, held[best]), _share(words, held[best]))
    asked = round(sum(word.weight for word in wanted))
    if closeness:
        answers = meaning(passage) + WORDS_BESIDE_MEANING * shared >= interpolate(CLOSE_ENOUGH, asked, 2, 6)
    else:
        # A question's subject tends to come last. Found in few passages, or in a heading, it is enough.
        full = [word for word in wanted if word.weight == 1]
        last = [*full[-1:], *[word for word in full if not any(map(is_value, word.forms))][-1:]]
        has_subject = any(_holds(held[best], word) and rarity[word] > 0.7 for word in last)
        is_headed = not _by_chance(words, _terms(passage.get("section", "")))
        asked = 6 if has_subject or is_headed else asked
        answers = shared >= interpolate(ENOUGH_WORDS, asked, 2, 6) and not _by_chance(words, held[best])
    if not answers:
        return None
    text = _excerpt(passage["text"], words, near, figures)
    is_sure = _covers(question, wanted, held[best] | _terms(passage.get("title", "")))
    return Quote(text, passage.get("cite", ""), is_sure and all(re.search(one, text) for one in figures))


async def quote_by_meaning(
    question: str, passages: Passages, embedder: Embedder | None, subject: str = ""
) -> Quote | None:
    """As `quote`. With a search model, an answer need share no word with its question."""
    if not embedder or not passages:
        return quote(question, passages, subject)
    parts = [sentence for passage in passages for sentence in sentences(passage["text"])]
    texts = [*map(_with_heading, passages), *parts[:_MAX_SENTENCES_EMBEDDED]]
    try:
        [asked] = await embedder.embed([f"{subject} {question}".strip()])
        cosines = ((await embedder.embed(texts, keep=True)) * asked).sum(axis=1)
        unrelated = await embedder.baseline()
    except EmbeddingError:
        return quote(question, passages, subject)
    closeness = ((cosines - unrelated) / (1 - unrelated)).tolist()
    return quote(question, passages, subject, dict(zip(texts, closeness, strict=True)))


def gist(text: str, count: int = 3) -> list[str]:
    """The sentences that say most: the first, and those with figures and the text's commonest words."""
    prose = [line for line in text.splitlines() if not line.lstrip().startswith(("#", ">", "|"))]
    candidates = [one.lstrip("-* ")[:_MAX_QUOTE_CHARACTERS] for one in sentences("\n".join(prose))[:200]]
    everywhere = Counter(stem for sentence in candidates for stem in set(stems(sentence)))

    def score(index: int) -> float:
        own = set(stems(candidates[index]))
        common = sum(min(everywhere[stem], 4) for stem in own) / (len(own) + 4)
        return common + bool(re.search(r"\d", candidates[index])) + (index == 0)

    best = sorted(range(len(candidates)), key=score, reverse=True)[:count]
    return [candidates[index] for index in sorted(best)]


def paragraphs_of(markdown: str) -> list[dict[str, str]]:
    """A file's text as passages, each under its heading."""
    passages, section = [], ""
    for block in re.split(r"\n\s*\n", markdown):
        if block.startswith("#"):
            section, _, block = block.partition("\n")
        if block.strip():
            passages.append({"section": section, "text": block.strip()})
    return passages


def _with_heading(passage: Mapping[str, str]) -> str:
    return f"{passage.get('section', '')}\n{passage['text']}".strip()


def _is_preamble(passage: Mapping[str, str], question: str) -> bool:
    """A lone sentence under a document's title is found by that title, though it may say nothing."""
    if is_question(passage.get("title", "")):  # Then the sentence is its answer.
        return False
    is_lone = passage.get("section", "") == passage.get("title") and len(sentences(passage["text"])) == 1
    return is_lone and set(stems(question)).isdisjoint(stems(passage["text"]))


def _covers(question: str, words: Sequence[Word], terms: frozenset[str]) -> bool:
    """Whether a passage has all the question's subjects. A quote never carries out an order."""
    if not is_request(question) and len(words) < len(words_of(question)):
        return False
    subjects = [word for word in words if word.weight >= 0.5 and not any(map(is_value, word.forms))]
    return all(_holds(terms, word) for word in subjects or words)


def _for_figures(figures: Sequence[str], text: str) -> float:
    return 0.4 * any(re.search(figure, text) for figure in figures)


def _terms(text: str) -> frozenset[str]:
    return frozenset(text_terms(text, UNKNOWN))


def _holds(terms: frozenset[str], word: Word) -> float:
    """A Chinese character without its neighbour may belong to another word."""
    if word.forms.isdisjoint(terms):
        return 0
    return 0.5 if word.pairs and word.pairs.isdisjoint(terms) else 1


def _share(words: Sequence[Word], terms: frozenset[str], rarity: Mapping[Word, float] | None = None) -> float:
    weights = [word.weight * (rarity[word] if rarity else 1) for word in words]
    found = sum(weight * _holds(terms, word) for word, weight in zip(words, weights, strict=True))
    return found / (sum(weights) or 1)


def _rarity(words: Sequence[Word], held: Sequence[frozenset[str]]) -> dict[Word, float]:
    """A word that every text has does not tell them apart."""
    return {word: max(sum(_holds(terms, word) for terms in held), 1) ** -0.5 for word in words}


def _by_chance(words: Sequence[Word], terms: frozenset[str]) -> bool:
    """Whether it lacks some of the words, and holds only those that any text may, such as "day"."""
    shared = [word for word in words if _holds(terms, word)]
    return len(shared) < len(words) and all(word.weight < 0.5 for word in shared)


def _excerpt(text: str, words: Sequence[Word], near: Mapping[str, float], figures: Sequence[str]) -> str:
    parts = sentences(text)
    if len(text) <= _QUOTE_WHOLE_UP_TO or len(parts) < 2:
        return text[:_MAX_QUOTE_CHARACTERS].strip()
    held = list(map(_terms, parts))
    rarity = _rarity(words, held)
    score = [
        _share(words, terms, rarity) + near.get(part, 0) + _for_figures(figures, part)
        for part, terms in zip(parts, held, strict=True)
    ]
    best, second = sorted(range(len(parts)), key=lambda index: -score[index])[:2]
    chosen = {best, second} if score[second] >= 0.5 * score[best] > 0 else {best}
    if parts[best].endswith((":", "：")):
        chosen |= set(range(best, min(best + 6, len(parts))))
    pieces = (parts[index][:_MAX_QUOTE_CHARACTERS] for index in sorted(chosen))
    return "".join(("\n" if piece.startswith("- ") else " ") + piece for piece in pieces).strip()
