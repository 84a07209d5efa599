"""How strongly a text points to each option: by the workspace's examples, its documents and its values."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from chat_app.abilities.knowledge.embedding import Embedder, EmbeddingError
from chat_app.abilities.knowledge.ranking import Hit
from chat_app.offline.routing.intents import ACTING, Intent, examples_by_language, intent_by_words, intent_of
from chat_app.offline.routing.matcher import Matcher
from chat_app.offline.routing.options import Option
from chat_app.offline.routing.words import is_enquiry, is_negated, is_question, spaced, stems, terms

Search = Callable[[Sequence[str], str], Awaitable[list[Hit]]]
"""Searches the named knowledge bases."""
Fits = Callable[[Option, str], float]
"""The share of a tool's required arguments that a text gives."""
Label = Option | Intent

DOCUMENTS_FOR_QUESTION, DOCUMENTS_FOR_STATEMENT = 0.5, 0.25
BEST_HIT = 0.7
VALUES = 0.12
WRITE_IN_ENQUIRY = 0.4
"""What a specialist keeps of a writing tool's score, when the message only asks about it."""
_MAX_EXAMPLES = 2000
"""Shared among the options. Fitting takes time by the cube of their number."""


@dataclass(frozen=True)
class Reading:
    text: str
    scores: dict[Option, float]
    intent: Intent | None
    refuses: bool
    """It says not to do what one of the writing tools does."""

    @cached_property
    def ranked(self) -> list[Option]:
        return sorted(self.scores, key=self.scores.__getitem__, reverse=True)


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
        self._by_words: Matcher[Label] | None = None
        self._by_meaning: Matcher[Label] | None = None

    async def read(self, texts: Sequence[str]) -> list[Reading]:
        scores = await self._match(texts)
        documents = await asyncio.gather(*map(self._in_documents, texts))
        return await asyncio.to_thread(lambda: list(map(self._reading, texts, scores, documents)))

    def _reading(self, text: str, matched: dict[Label, float], documents: dict[Option, float]) -> Reading:
        enquires, negated = is_enquiry(text), is_negated(text)

        def tool_score(tool: Option, share_of_write: float) -> float:
            return matched.get(tool, 0) * (share_of_write if tool.writes and (enquires or negated) else 1)

        scores = {}
        for option in self._options:
            # The scores are linear, so a specialist's is the sum of its own and its tools'.
            score = tool_score(option, 0) + sum(tool_score(tool, WRITE_IN_ENQUIRY) for tool in option.inner)
            if self._fits and score > 0:
                tools = [option] if option.kind == "tool" else option.inner
                score += min(score, VALUES * max((self._fits(tool, text) for tool in tools), default=0))
            scores[option] = max(score, 0) + documents.get(option, 0)
        intents = {label: score for label, score in matched.items() if isinstance(label, str)}
        rivals = (
            matched.get(one, 0) + sum(matched.get(tool, 0) for tool in one.inner) for one in self._options
        )
        refuses = negated and any(one.writes and _verbs(one) & terms(text) for one in self._described)
        return Reading(text, scores, intent_of(text, intents, max(rivals, default=0)), refuses)

    async def _in_documents(self, text: str) -> dict[Option, float]:
        if not self._search or len(self._options) < 2:
            return {}
        weight = DOCUMENTS_FOR_QUESTION if is_question(text) else DOCUMENTS_FOR_STATEMENT
        best = {}
        for bases in {option.bases for option in self._options if option.bases}:
            best[bases] = max((hit.score for hit in await self._search(bases, text)), default=0)
        return {
            option: weight * min(best[option.bases], BEST_HIT) for option in self._options if option.bases
        }

    async def _match(self, texts: Sequence[str]) -> list[dict[Label, float]]:
        if self._embedder:
            try:
                vectors = await self._embedder.embed(texts)
                self._by_meaning = self._by_meaning or await self._fit_by_meaning(self._embedder)
                return list(map(self._by_meaning.scores, texts, vectors))
            except EmbeddingError:
                pass  # Words still route, and `check` reports the fault.
        if not self._by_words:
            own, foreign = await asyncio.to_thread(self._examples)
            self._by_words = await asyncio.to_thread(Matcher, own + foreign)
        return [self._by_words.scores(text) for text in texts]

    async def _fit_by_meaning(self, embedder: Embedder) -> Matcher[Label]:
        own, foreign = await asyncio.to_thread(self._examples)
        vectors = await embedder.embed([text for text, _ in own], keep=True)
        # The model may not read other languages, so their examples are matched by words alone.
        return await asyncio.to_thread(Matcher, own + foreign, vectors, await embedder.baseline())

    def _examples(self) -> tuple[list[tuple[str, Label | None]], list[tuple[str, Label | None]]]:
        """Those in the workspace's language, and the intents' in other languages."""
        most = max(_MAX_EXAMPLES // (len(self._described) or 1), 3)
        own: list[tuple[str, Label | None]] = [
            (text, option) for option in self._described for text in list(dict.fromkeys(option.texts))[:most]
        ]
        foreign: list[tuple[str, Label | None]] = []
        # An author may have a specialist for small talk. It takes the intents that it has examples of.
        takers: dict[Intent | None, Option] = {
            intent: option
            for option in self._options
            if option.agent and not option.inner and not option.bases
            for example in option.agent.examples[:most]
            if (intent := intent_by_words(example)) and intent not in ACTING
        }
        for language, examples in examples_by_language().items():
            labelled = [(text, takers.get(intent, intent)) for text, intent in examples]
            (own if language == self._language else foreign).extend(labelled)
        return own, foreign


def _verbs(tool: Option) -> set[str]:
    """The words for what a tool does: its name, its title and its description each begin with one."""
    names = (spaced(tool.name), tool.title, tool.about)
    return {stem for name in names for stem in stems(name[:2] if not name[:1].isascii() else name)[:1]}
