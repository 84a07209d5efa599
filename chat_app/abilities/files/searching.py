"""Finding lines in a conversation's files, which are too few and too passing to index."""

import heapq
from collections.abc import Iterator, Mapping
from typing import Any

from chat_app.abilities.knowledge import analysis
from chat_app.abilities.knowledge.relevance import relevance
from chat_app.abilities.paging import paginate
from chat_app.text.folding import fold

_MOST_MATCHES = 10
_MATCH_TOKENS = 100


def find_lines(texts: Mapping[str, str], query: str, page_tokens: int) -> list[dict[str, Any]]:
    """The best first: those with the query as it was typed, then those with most of its words."""
    words, exact = analysis.question_words(query, analysis.UNKNOWN), fold(query.strip())

    def matches() -> Iterator[tuple[float, dict[str, Any]]]:
        for name, text in texts.items():
            for number, page in enumerate(paginate(text, page_tokens), 1):
                for line in (part for whole in page.split("\n") for part in paginate(whole, _MATCH_TOKENS)):
                    terms = set(analysis.terms(analysis.words_of(line), analysis.UNKNOWN))
                    score = relevance(words, terms, set(), 1) + 10 * bool(exact and exact in fold(line))
                    if score >= 1:
                        yield score, {"name": name, "page": number, "text": line.strip()}

    return [match for _, match in heapq.nlargest(_MOST_MATCHES, matches(), key=lambda pair: pair[0])]
