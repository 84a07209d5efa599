"""Allowed and refused topics, by how like their examples a text is: in meaning, or else in words."""

import asyncio
import re
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Literal

from pydantic import Field

from chat_app.abilities.guardrails.common_words import is_english
from chat_app.abilities.guardrails.kinds.topics.general_requests import GENERAL_WORDS
from chat_app.abilities.guardrails.kinds.topics.meaning import MeaningMatcher, Scores, reads
from chat_app.abilities.guardrails.kinds.topics.words import WordMatcher, subject_words, word_count
from chat_app.abilities.guardrails.meaning_check import MeaningCheck
from chat_app.abilities.guardrails.normalized_text import plain
from chat_app.abilities.knowledge.embedding import EmbeddingError
from chat_app.engine.guardrail import Evidence, Finding
from chat_app.engine.worker_threads import off_loop
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Agent, GuardrailSpec, at_every_point
from chat_app.workspace.workspace import Workspace

_LONGEST_REPLY = 8
"""In subject words: a name, an address or a choice, given because the agent asked for it."""
_MOST_EMBEDDED, _LONGEST_EMBEDDED = 4, 400
"""Sentences, and characters in each. Words judge the rest, since each costs milliseconds."""
_REASONS = {"refused": "guardrails.topic_refused", "not_allowed": "guardrails.topic_not_allowed"}

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s|[\n。]")
_REQUEST = re.compile(
    r"[?¿]|[吗呢写讲]|什么|怎么|如何|多少|帮我|告诉|推荐"
    r"|^\W*+(?:please |por favor,? )?(?:what|whats|who|how|why|when|where|which|can|could|should|is|are|do"
    r"|does|tell|write|give|explain|recommend|translate|i (?:want|need)|que|quien|como|cual|cuanto|cuando"
    r"|donde|dime|decime|dame|cuenta\w*|contame|escrib\w+|explica\w*|quiero|necesito)\b"
)
_CONTINUES = re.compile(r"\W*+(?:(?:and|or|what about|how about|y|o)\b|那)")


class Settings(GuardrailSpec):
    actions = at_every_point("block", "warn", default="input")
    needs = ("allowed", "refused")
    phrases = ("allowed", "refused")

    allowed: list[str] = Field(default=[])
    refused: list[str] = Field(default=[])


class Topics(MeaningCheck):
    spec: Settings

    def __init__(self, spec: Settings, workspace: Workspace, agent: Agent) -> None:
        super().__init__(spec, workspace, agent)
        # What the agent's own examples ask is always allowed.
        self._allowed = [*spec.allowed, *agent.examples]
        self._words = WordMatcher(self._allowed, spec.refused)

    @cached_property
    def _meaning(self) -> MeaningMatcher | None:
        return MeaningMatcher(self.embedder, self._allowed, self.spec.refused) if self.embedder else None

    async def check(self, text: str, evidence: Evidence) -> Finding | None:
        scores = await self._scores(await off_loop(text, self._worth_embedding, text))
        topic = await off_loop(text, self._objection, text, scores, evidence)
        if not topic:
            return None
        return Finding(
            t(_REASONS[topic], evidence.ctx.language),
            advice="Your answer went into a topic that you must leave alone. Keep to your own subject, "
            "or say briefly that you cannot help with this.",
            details={"topic": topic},
        )

    def _worth_embedding(self, text: str) -> list[str]:
        """The first sentences that have a subject, if the model reads their language."""
        if not self.embedder:
            return []
        embedder = self.embedder
        short = (sentence for sentence in _SENTENCE_END.split(text) if len(sentence) <= _LONGEST_EMBEDDED)
        readable = (each for each in short if subject_words(plain(each)) and reads(embedder, each))
        return list(islice(readable, _MOST_EMBEDDED))

    async def _scores(self, sentences: list[str]) -> dict[str, Scores]:
        """Empty while the model is missing, failing or slow."""
        if sentences and self._meaning:
            with suppress(EmbeddingError, TimeoutError):
                async with asyncio.timeout(self.spec.timeout / 2):
                    return dict(zip(sentences, await self._meaning.scores(sentences), strict=True))
        return {}

    def _objection(
        self, text: str, scores: dict[str, Scores], evidence: Evidence
    ) -> Literal["refused", "not_allowed"] | None:
        folded = plain(text)
        sentences = dict.fromkeys(_SENTENCE_END.split(text))
        if self._words.repeats_refused(folded) or any(
            self._is_refused(each, scores.get(each)) for each in sentences
        ):
            return "refused"
        if not self.spec.allowed or not _raises_a_subject(text, folded, evidence):
            return None
        if not (scores and self._meaning and self._meaning.has_allowed):
            return "not_allowed" if self._words.is_off_topic(folded) else None
        # The sentences that the model has not read may be what the text is about.
        unread = subject_words(plain(" ".join(each for each in sentences if each not in scores)))
        if all(map(self._meaning.is_off_topic, scores.values())) and not self._words.knows_any(unread):
            return "not_allowed"
        # Outside English, meaning alone stops fewer than words do.
        return "not_allowed" if not is_english(text) and self._words.is_off_topic(folded) else None

    def _is_refused(self, sentence: str, scores: Scores | None) -> bool:
        if scores and self._meaning:
            return self._meaning.is_refused(scores) or (
                self._meaning.may_be_refused(scores)
                and self._words.is_refused(plain(sentence), by_one_name=False)
            )
        return bool(self.spec.refused) and self._words.is_refused(plain(sentence))


def _raises_a_subject(text: str, folded: str, evidence: Evidence) -> bool:
    """Unlike a greeting, a short reply, or the details that the agent asked for."""
    words = word_count(subject_words(folded))
    if evidence.at != "input":
        return words > _LONGEST_REPLY // 2
    follows_up = any(said != text for said in evidence.said)
    if _REQUEST.search(folded) or (words > 1 and GENERAL_WORDS.search(folded)):
        return words > (2 if follows_up and _CONTINUES.match(folded) else 0)
    return words > (_LONGEST_REPLY if follows_up else 2)
