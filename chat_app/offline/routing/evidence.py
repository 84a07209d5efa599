"""How strongly a text points to each option: by the workspace's examples, its documents and its values."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from chat_app.abilities.knowledge.embedding import Embedder, EmbeddingError, Vectors
from chat_app.abilities.knowledge.ranking import Hit
from chat_app.offline.routing.intents import ACTING, Intent, intent_of, intents_by_meaning, openings
from chat_app.offline.routing.matcher import Matcher, fit_by_meaning
from chat_app.offline.routing.options import Option
from chat_app.offline.routing.words import is_enquiry, is_negated, is_question, terms

Search = Callable[[Sequence[str], str], Awaitable[list[Hit]]]
"""Searches the named knowledge bases."""
Fits = Callable[[Option, str], float]
"""The share of a tool's required arguments that a text gives."""

DOCUMENTS_FOR_ENQUIRY, DOCUMENTS_FOR_QUESTION, DOCUMENTS_FOR_STATEMENT = 0.45, 0.25, 0.15
BEST_HIT = 0.7
VALUES = 0.12
VERB = 0.15
NO_SHARED_WORD = 0.5
"""What is left of a match by words that rests on grammar and spelling alone."""
WRITE_NOT_ASKED_FOR = 0.4
"""What a writing tool keeps of its score, when the message only asks about it or refuses it."""
BY_MEANING = 1.2
"""Squared cosines are small, so this puts scores by meaning on the scale of those by words."""
MANY_EXAMPLES = 25
"""With fewer to an option, a message lies further from the nearest, so scores are scaled up."""
OWN_EXAMPLE = 0.6
"""The score at which a message is so like the workspace's examples that it is no general intent."""
_MAX_EXAMPLES = 2000
"""Shared among the options. Fitting takes time by the cube of their number."""


@dataclass(frozen=True)
class Reading:
    text: str
    scores: dict[Option, float]
    intent: Intent | None
    may_write: bool
    """It is neither an enquiry nor a refusal."""
    names_write: bool
    """It has the verb of a writing tool."""

    @cached_property
    def ranked(self) -> list[Option]:
        return sorted(self.scores, key=self.scores.__getitem__, reverse=True)

    @property
    def refuses(self) -> bool:
        return self.names_write and is_negated(self.text)


class Evidence:
    def __init__(
        self,
        options: Sequence[Option],
        embedder: Embedder | None,
        search: Search | None,
        language: str,
        fits: Fits | None,
    ) -> None:
        self._options, self._embedder, self._search, self._fits = options, embedder, search, fits
        self._language = language[:2].lower()
        self._described = [each for option in options for each in (option, *option.inner)]
        self._owner: dict[Option | None, Option] = {tool: one for one in options for tool in one.inner}
        most = max(_MAX_EXAMPLES // (len(self._described) or 1), 3)
        self._examples = [
            (text, one) for one in self._described for text in [*dict.fromkeys(one.texts)][:most]
        ]
        self._scale = max(MANY_EXAMPLES * len(options) / (len(self._examples) or 1), 1) ** 0.35
        self._by_meaning: tuple[Matcher[Option], Matcher[Intent]] | None = None

    async def read(self, texts: Sequence[str]) -> list[Reading]:
        vectors: Sequence[Vectors | None] = [None] * len(texts)
        if self._embedder:
            with suppress(EmbeddingError):  # Words still route, and `check` reports the fault.
                self._by_meaning = self._by_meaning or (
                    await fit_by_meaning(self._embedder, self._examples, _background(), self._owner),
                    await intents_by_meaning(self._embedder, self._language),
                )
                vectors = list(await self._embedder.embed(texts))
        documents = [await self._in_documents(text) for text in texts]
        return await asyncio.to_thread(lambda: list(map(self._reading, texts, vectors, documents)))

    def _reading(self, text: str, vector: "Vectors | None", documents: Mapping[Option, float]) -> Reading:
        if self._by_meaning and vector is not None:
            matched = self._by_meaning[0].scores(text, vector)
            intent, strength = intent_of(text, self._by_meaning[1].scores(text, vector))
        else:
            matched = self._by_words.scores(text)
            intent, strength = intent_of(text)
        may_write = not is_enquiry(text) and not is_negated(text)
        scores, rival = {}, 0.0
        for option in self._options:
            # The scores are linear, so a specialist's is the sum of its own and its tools'.
            score = sum(
                matched.get(each, 0) * (WRITE_NOT_ASKED_FOR if each.writes and not may_write else 1)
                for each in (option, *option.inner)
            )
            rival = max(rival, score)
            if vector is None and terms(text) and terms(text).isdisjoint(option.vocabulary):
                score *= NO_SHARED_WORD
            score = max(score, 0) * self._scale * (1 if vector is None else BY_MEANING)
            scores[option] = score + self._as_tool(option, text, score, may_write) + documents.get(option, 0)
        outweighed = rival > (OWN_EXAMPLE + strength / 2 if intent in ACTING else 1.5 * strength)
        is_taken = intent not in ACTING and any(scores[one] >= max(rival, 0.1) for one in self._small_talkers)
        if outweighed or is_taken:
            intent = None
        names_write = any(one.writes and one.is_named_in(text) for one in self._described)
        return Reading(text, scores, intent, may_write, names_write)

    def _as_tool(self, option: Option, text: str, score: float, may_write: bool) -> float:
        """A date or a number fits many tools, so values alone never choose a specialist or a write."""
        tools = [option] if option.kind == "tool" else option.inner
        fit = max((self._fits(tool, text) for tool in tools), default=0) if self._fits else 0
        most = VALUES if option.kind == "tool" and not option.writes else score
        return min(most, VALUES * fit) + VERB * (may_write and option.writes and option.is_named_in(text))

    async def _in_documents(self, text: str) -> dict[Option, float]:
        if not self._search:
            return {}
        weight = DOCUMENTS_FOR_QUESTION if is_question(text) else DOCUMENTS_FOR_STATEMENT
        weight = DOCUMENTS_FOR_ENQUIRY if is_enquiry(text) else weight
        best = {}
        for bases in dict.fromkeys(option.bases for option in self._options if option.bases):
            best[bases] = min(
                max((hit.score for hit in await self._search(bases, text)), default=0), BEST_HIT
            )
        return {option: weight * best[option.bases] for option in self._options if option.bases}

    @cached_property
    def _by_words(self) -> Matcher[Option]:
        return Matcher([*self._examples, *_background()], self._owner)

    @cached_property
    def _small_talkers(self) -> set[Option]:
        """An author may have a specialist for small talk, with examples of it."""
        idle = ((text, one) for text, one in self._examples if one.agent and not one.inner and not one.bases)
        return {one for text, one in idle if intent_of(text)[0] not in (None, *ACTING)}


def _background() -> list[tuple[str, None]]:
    return [(text, None) for text in openings()]
