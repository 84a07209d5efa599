"""How strongly a text points to each option, by the workspace's examples and by its documents."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from chat_app.abilities.knowledge.embedding import Embedder, EmbeddingError, Vectors
from chat_app.abilities.knowledge.ranking import Hit
from chat_app.offline.routing.intents import (
    ACTING,
    SMALL_TALK,
    Intent,
    intent_of,
    intents_by_meaning,
    likely_small_talk,
    openings,
)
from chat_app.offline.routing.matcher import Matcher, fit_by_meaning
from chat_app.offline.routing.options import MANY_EXAMPLES, Option
from chat_app.offline.routing.words import (
    is_enquiry,
    is_negated,
    is_question,
    is_value,
    subjects,
    terms,
    words_of,
)

Search = Callable[[Sequence[str], str], Awaitable[list[Hit]]]
"""Searches the named knowledge bases."""

_HIT_FOR_ENQUIRY, _HIT_FOR_QUESTION, _HIT_FOR_STATEMENT = 0.45, 0.22, 0.15
_BEST_HIT = 0.7
_VERB = 0.15
_ONLY_A_BUTTON = 0.08
_NO_SUBJECT = 0.7
"""What is left of a match by words, where the option knows none of the message's subjects."""
_OWN_SUBJECTS = 0.12
"""For the share of a message's subjects that one option alone uses, however long the text that has them."""
_WRITE_NOT_ASKED_FOR = 0.4
"""What a writing tool keeps of its score, when the message only asks about it or refuses it."""
_BY_MEANING = 1.2
"""Squared cosines are small, so this puts scores by meaning on the scale of those by words."""
_FEW_EXAMPLES, _RELATED = 15, 0.08
"""With fewer, there may be only a description. It is never close to a message, so being related counts."""
_BETTER_THAN_NOTHING = 0.2
"""The score at which an option is better than an intent that the agent cannot act on."""
_MAX_EXAMPLES = 2000
"""Shared among the options. Fitting takes time by the cube of their number."""


@dataclass(frozen=True)
class Reading:
    text: str
    scores: dict[Option, float]
    intent: Intent | None
    may_write: bool
    """It is neither an enquiry nor a refusal."""
    verb: str
    """Its word for what one of the writing tools does, if it has one."""
    intents_by_meaning: dict[Intent, float] | None = None

    @property
    def small_talk(self) -> Intent | None:
        return likely_small_talk(self.text, self.intents_by_meaning)

    @property
    def ranked(self) -> list[Option]:
        return sorted(self.scores, key=self.scores.__getitem__, reverse=True)

    @property
    def refuses(self) -> bool:
        return bool(self.verb) and is_negated(self.text)


class Evidence:
    def __init__(
        self,
        options: Sequence[Option],
        embedder: Embedder | None,
        search: Search | None,
        language: str,
        unable: Collection[Intent],
    ) -> None:
        self._options, self._embedder, self._search = options, embedder, search
        self._language, self._unable = language[:2].lower(), unable
        self._owner: dict[Option | None, Option] = {
            each: option for option in options for each in (option, *option.inner)
        }
        self._described = list(filter(None, self._owner))
        most = max(_MAX_EXAMPLES // (len(self._described) or 1), 3)
        self._examples = [(text, one) for one in self._described for text in one.texts[:most]]
        counts = Counter(self._owner[one] for _, one in self._examples)
        # With few examples, a message lies further from the nearest, so the score is scaled up.
        self._scale: dict[Option, float] = {
            one: max(MANY_EXAMPLES / max(counts[one], 2), 1) ** 0.35 for one in options
        }
        self._described_only = {one: max(1 - counts[one] / _FEW_EXAMPLES, 0) for one in options}
        self._users = Counter(term for option in options for term in option.vocabulary)
        self._by_meaning: tuple[Matcher[Option], Matcher[Intent]] | None = None

    async def read(self, texts: Sequence[str]) -> list[Reading]:
        vectors: Sequence[Vectors | None] = [None] * len(texts)
        if self._embedder:
            with suppress(EmbeddingError):  # Words still route, and `check` reports the fault.
                self._by_meaning = self._by_meaning or await self._fit(self._embedder)
                vectors = list(await self._embedder.embed(texts))
        readings = await asyncio.to_thread(lambda: list(map(self._reading, texts, vectors)))
        for reading in readings:
            if self._search and not reading.intent:
                await _add_documents(reading, self._search)
        return readings

    def _reading(self, text: str, vector: "Vectors | None") -> Reading:
        nearest: dict[Option | None, float] = {}
        if self._by_meaning and vector is not None:
            nearest = self._by_meaning[0].nearest(vector)
            matched = self._by_meaning[0].scores(text, vector)
            meant = self._by_meaning[1].scores(text, vector)
        else:
            matched, meant = self._by_words.scores(text), None
        intent, strength = intent_of(text, meant)
        may_write = not is_enquiry(text) and not is_negated(text)
        scores, rival = {}, 0.0
        for option in self._options:
            # The scores are linear, so a specialist's is the sum of its own and its tools'.
            score = sum(
                matched.get(each, 0) * (_WRITE_NOT_ASKED_FOR if each.writes and not may_write else 1)
                for each in (option, *option.inner)
            )
            rival = max(rival, score)
            if vector is not None:
                score *= _BY_MEANING
            else:
                score = self._by_subject(option, score, text)
            related = max(nearest.get(each, 0) for each in (option, *option.inner)) - _RELATED
            scores[option] = max(score * self._scale[option], related * self._described_only[option], 0)
            scores[option] += _VERB if may_write and option.writes and option.verb_in(text) else 0
            if option.kind == "tool" and not _can_use(option, text):
                scores[option] = min(scores[option], _ONLY_A_BUTTON)
        if intent in self._unable:
            gives_way = rival > _BETTER_THAN_NOTHING
        elif intent in ACTING:  # Whatever its subject, unless the author gave these very words to an option.
            gives_way = any(words_of(text) == words_of(example) for example, _ in self._examples)
        elif intent and (talker := max(self._small_talkers, key=scores.__getitem__, default=None)):
            scores[talker] += strength
            gives_way = True
        else:
            gives_way = rival > 1.5 * strength
        verb = max((one.verb_in(text) for one in self._described if one.writes), default="")
        return Reading(text, scores, None if gives_way else intent, may_write, verb, meant)

    def _by_subject(self, option: Option, score: float, text: str) -> float:
        """Corrects a score by words for how many of the message's subjects the option knows."""
        said = subjects(text)
        known = said & option.vocabulary
        if not terms(text):
            return min(score, _ONLY_A_BUTTON / self._scale[option])
        if not said:
            return score
        own = sum(self._users[term] == 1 for term in known)
        return score * (1 if known else _NO_SUBJECT) + _OWN_SUBJECTS * own / len(said) / self._scale[option]

    async def _fit(self, embedder: Embedder) -> tuple[Matcher[Option], Matcher[Intent]]:
        own, foreign = openings(self._language), openings(self._language, foreign=True)
        options = await fit_by_meaning(embedder, [*self._examples, *own], foreign, self._owner)
        return options, await intents_by_meaning(embedder, self._language)

    @cached_property
    def _by_words(self) -> Matcher[Option]:
        background = [*openings(self._language), *openings(self._language, foreign=True)]
        return Matcher([*self._examples, *background], self._owner)

    @cached_property
    def _small_talkers(self) -> list[Option]:
        """An author may have a specialist for small talk, with examples of it."""
        idle = ((text, one) for text, one in self._examples if one.agent and not one.inner and not one.bases)
        return [*dict.fromkeys(one for text, one in idle if intent_of(text)[0] in SMALL_TALK)]


def _can_use(tool: Option, text: str) -> bool:
    """Whether a tool can be what the message asks for, however alike they sound."""
    said, values = subjects(text), [word for word in words_of(text) if is_value(word)]
    if not tool.runs_at_once:  # "Book a flight" shares only its verb with booking anything else.
        said -= terms(tool.verb_in(text))
        return bool(values or tool.takes_free_text or not said or said & tool.vocabulary)
    # Its result is the answer at once, so the message must hold nothing that it would ignore.
    if not tool.parameters.get("properties") and any(w[0].isdigit() or not is_question(text) for w in values):
        return False
    return not said or 2 * len(said & tool.vocabulary) > len(said)


async def _add_documents(reading: Reading, search: Search) -> None:
    """Adds to each option's score for its best passage. Those too far behind to win are not searched."""
    weight = _HIT_FOR_QUESTION if is_question(reading.text) else _HIT_FOR_STATEMENT
    weight = _HIT_FOR_ENQUIRY if is_enquiry(reading.text) else weight
    best: dict[tuple[str, ...], float] = {}
    for option in reading.ranked:
        leading = max((score for one, score in reading.scores.items() if not one.writes), default=0)
        if option.bases and reading.scores[option] + weight * _BEST_HIT >= leading:
            if option.bases not in best:
                hits = await search(option.bases, reading.text)
                best[option.bases] = min(hits[0].score, _BEST_HIT) if hits else 0
            reading.scores[option] += weight * best[option.bases]
