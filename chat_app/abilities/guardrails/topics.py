"""Allowed and refused topics, by the words that a text shares with examples of them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from chat_app.abilities.guardrails.reading import plain
from chat_app.abilities.guardrails.words import subject_words
from chat_app.engine.checks import Evidence, Finding, RuleCheck
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import GuardrailSpec

_CLOSE_ENOUGH = 0.3
_LONGEST_REPLY = 8
"""In subject words: a name, an address or a choice, given because the agent asked for it."""
_LONG_SENTENCE = 6
"""More subject words than this no longer water a refused topic down."""

_SENTENCE_END = re.compile(r"[.!?;]\s|[\n。]")
_REQUEST = re.compile(
    r"[?¿]|[吗呢写讲]|什么|怎么|如何|多少|帮我|告诉|推荐"
    r"|^\W*+(?:please |por favor,? )?(?:what|whats|who|how|why|when|where|which|can|could|should|is|are|do"
    r"|does|tell|write|give|explain|recommend|translate|i (?:want|need)|que|quien|como|cual|cuanto|cuando"
    r"|donde|dime|decime|dame|cuenta\w*|contame|escrib\w+|explica\w*|quiero|necesito)\b"
)
_CONTINUES = re.compile(r"\W*+(?:(?:and|or|what about|how about|y|o)\b|那)")


class Topics(RuleCheck):
    def __init__(self, spec: GuardrailSpec, own_examples: Sequence[str] = ()) -> None:
        """`own_examples` are the agent's: what it is there to answer is always allowed."""
        super().__init__(spec)
        allowed = [subject_words(plain(example)) for example in (*spec.allowed, *own_examples)]
        examples = allowed + [subject_words(plain(example)) for example in spec.refused]
        self._first_refused = len(allowed)
        self._allowed_words = set().union(*allowed)
        self._refused_whole = {_bare(plain(example)) for example in spec.refused}
        # A word counts for the side that uses it, and less the more the other side uses it too.
        sides = [
            Counter(word for words in side for word in words) for side in (allowed, examples[len(allowed) :])
        ]
        self._uses: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
        for index, words in enumerate(examples):
            for word in words:
                rates = sides[0][word] / max(1, len(allowed)), sides[1][word] / max(1, len(spec.refused))
                share = rates[index >= len(allowed)] / sum(rates)
                self._uses[word].append((index, share / math.sqrt(len(words))))

    def find(self, text: str, evidence: Evidence) -> Finding | None:
        folded = plain(text)
        sentences = [subject_words(sentence) for sentence in _SENTENCE_END.split(folded)]
        if _bare(folded) in self._refused_whole or any(map(self._is_refused, sentences)):
            key, topic = "guardrails.topic_refused", "refused"
        elif self.spec.allowed and self._strays(set().union(*sentences), folded, text, evidence):
            key, topic = "guardrails.topic_not_allowed", "not_allowed"
        else:
            return None
        return Finding(
            t(key, evidence.ctx.language),
            advice="Your answer went into a topic that you must leave alone. Keep to your own subject, "
            "or say briefly that you cannot help with this.",
            details={"topic": topic},
        )

    def _is_refused(self, words: set[str]) -> bool:
        scores: defaultdict[int, float] = defaultdict(float)
        for word in sorted(words & self._uses.keys()):
            for index, weight in self._uses[word]:
                scores[index] += weight
        refused = max((score for index, score in scores.items() if index >= self._first_refused), default=0)
        allowed = max((score for index, score in scores.items() if index < self._first_refused), default=0)
        return refused > allowed and refused >= _CLOSE_ENOUGH * math.sqrt(min(len(words), _LONG_SENTENCE))

    def _strays(self, words: set[str], folded: str, text: str, evidence: Evidence) -> bool:
        if not words or words & self._allowed_words:
            return False
        if evidence.at != "input":
            return len(words) > _LONGEST_REPLY // 2
        follows_up = any(said != text for said in evidence.said)
        if _REQUEST.search(folded):
            return not (follows_up and len(words) <= 2 and _CONTINUES.match(folded))
        return len(words) > (_LONGEST_REPLY if follows_up else 2)


def _bare(folded: str) -> str:
    return "".join(filter(str.isalnum, folded))
