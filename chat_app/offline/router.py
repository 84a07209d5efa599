"""Which specialist, tool or search a message is for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from chat_app.abilities.knowledge.embedding import Embedder, EmbeddingError
from chat_app.offline.arguments import Form, PromptFacts
from chat_app.offline.options import Option
from chat_app.offline.similarity import Matcher, best_covered
from chat_app.offline.words import has_cue, ideas, is_question, spaced, terms

_MIN_SCORE_FEW_EXAMPLES, _MIN_SCORE_MANY_EXAMPLES = 0.075, 0.107
"""The least score at which the stand-in acts rather than asks. Many examples match more by chance."""
CLEAR_MATCH = 0.25
"""The least score at which a message may interrupt a task."""
_SUBJECTS = frozenset(("#leave", "#salary", "#weather", "#access", "#shipping", "#invoice"))
_SPECIALISTS_INSPECTED = 4
LOOKUPS = frozenset(("#price", "#stock", "#status", "#balance", "#weather"))
_EMBEDDING_FLOOR_FEW_EXAMPLES, _EMBEDDING_FLOOR_MANY_EXAMPLES = 0.18, 0.113

Meanings = Mapping[str, Mapping[str, float]]


def _own_tools(specialist: Option, options: Sequence[Option]) -> list[Option]:
    """A specialist's tools, except prerequisites that another specialist also offers."""
    prerequisites = {tool.tool.after for tool in specialist.inner if tool.tool}
    shared = {
        tool.name
        for other in options
        if other is not specialist
        for tool in other.inner
        if tool.name in prerequisites
    }
    return [tool for tool in specialist.inner if tool.name not in shared]


class Menu:
    """The options of one request, prepared once for all requests that offer the same."""

    def __init__(self, options: Sequence[Option]) -> None:
        self.options = {option.name: option for option in options}
        self.matcher = Matcher({option.name: option.texts for option in options})
        known = [each for option in options for each in (option.vocabulary, *option.passages)]
        self.concepts = frozenset[str]().union(*known) & _SUBJECTS
        self.own_tools = {option: _own_tools(option, options) for option in options}
        self.min_score = (
            _MIN_SCORE_MANY_EXAMPLES if self.matcher.has_many_examples else _MIN_SCORE_FEW_EXAMPLES
        )

    @property
    def min_clause_score(self) -> float:
        """The least score at which a clause is a request by itself."""
        return CLEAR_MATCH if self.matcher.has_many_examples else 1.2 * self.min_score

    def prerequisite(self, option: Option) -> Option | None:
        """The tool that must have succeeded first."""
        return self.options.get((option.tool and option.tool.after) or "")

    def of_kind(self, kind: str) -> list[Option]:
        return [option for option in self.options.values() if option.kind == kind]

    async def meanings(self, embedder: Embedder | None, texts: Sequence[str]) -> Meanings:
        """For each text, its embedding similarity to each option's closest descriptions."""
        described = [option for option in self.options.values() if option.texts]
        if not embedder or len(self.options) < 2 or not texts:
            return {}
        try:
            known = await embedder.embed([text for option in described for text in option.texts], keep=True)
            unrelated = await embedder.baseline()
            cosines = ((await embedder.embed(texts)) @ known.T - unrelated) / (1 - unrelated)
        except EmbeddingError:
            return {}  # The words alone still route, and `check` reports the fault.
        found: dict[str, dict[str, float]] = {text: {} for text in texts}
        start = 0
        for option in described:
            for text, row in zip(texts, cosines[:, start : start + len(option.texts)].tolist(), strict=True):
                nearest = sorted(row, reverse=True)[:3]
                found[text][option.name] = fmean(
                    nearest if self.matcher.has_many_examples else [nearest[0], *nearest]
                )
            start += len(option.texts)
        return found


@dataclass
class Router:
    menu: Menu
    facts: PromptFacts
    meanings: Meanings = field(default_factory=dict)
    _scores: dict[str, dict[Option, float]] = field(default_factory=dict)

    def form(self, option: Option) -> Form:
        return Form(option.slots, option.known, self.facts)

    def best(self, text: str, threshold: float | None = None) -> Option | None:
        scores = self.scores(text)
        option = max(scores, key=scores.__getitem__, default=None)
        return option if option and scores[option] >= (threshold or self.menu.min_score) else None

    def scores(self, text: str) -> dict[Option, float]:
        if text not in self._scores:
            self._scores[text] = self._score(text)
        return self._scores[text]

    def carries_values(self, option: Option, text: str) -> bool:
        return any(self.form(tool).read(text, "glance") for tool in option.tools)

    def _score(self, text: str) -> dict[Option, float]:
        similarity, coverage = self.menu.matcher.similarity(text), self.menu.matcher.coverage(text)
        meanings, many_examples = self.meanings.get(text, {}), self.menu.matcher.has_many_examples
        scores = {}
        for name, option in self.menu.options.items():
            # Among few examples, sharing only small words, as any two questions do, is not a match.
            alike = similarity[name] * (1 if many_examples or coverage[name] or not ideas(text) else 0.4)
            scores[option] = alike + (0.1 if many_examples else 0.2) * coverage[name]
            if name in meanings:
                if many_examples:
                    scores[option] = 0.7 * scores[option] + meanings[name] - _EMBEDDING_FLOOR_MANY_EXAMPLES
                else:  # A short description may be far in meaning from a request that is for it.
                    scores[option] += max(meanings[name] - _EMBEDDING_FLOOR_FEW_EXAMPLES, 0)
        for rank, option in enumerate(sorted(scores, key=scores.__getitem__, reverse=True)):
            documented = self._document_score(option, text)
            if option.kind == "tool":
                scores[option] += self._tool_score(option, text)
            elif option.kind == "search":
                scores[option] += documented * (0.6 if option.texts else 1)
            else:
                fits = [
                    self._tool_score(tool, text)
                    for tool in self.menu.own_tools[option]
                    if rank < _SPECIALISTS_INSPECTED
                ]
                scores[option] += 0.6 * max([documented, *fits])
        # The message names a subject that no option covers.
        if not many_examples and (terms(text) & _SUBJECTS) - self.menu.concepts:
            return {
                option: score if score > 2 * CLEAR_MATCH else score / 3 for option, score in scores.items()
            }
        return scores

    def _document_score(self, option: Option, text: str) -> float:
        share = best_covered(text, option.passages, synonym=0.45)  # A search finds only the word itself.
        return share**2 * (0.65 if is_question(text) else 0.4)

    def _tool_score(self, tool: Option, text: str) -> float:
        """The score on top of text similarity: for the tool's verb, and for values that fit its arguments."""
        found = self.form(tool).read(text, "glance")
        required = [slot for slot in tool.slots if slot.required]
        # A bare number or date fits many tools; a name or a code fits few.
        unmistakable = found and self.form(tool).read(text, "background")
        distinctive = any(slot.names or slot.kind in ("code", "email") for slot in unmistakable)
        given = len(found) / max(len(required), len(found), 1)
        fit = (0.3 if distinctive else 0.12) * given + 0.04 * len(found)
        fit += 0.3 * best_covered(text, [tool.vocabulary]) ** 2
        if required and not found:
            fit -= 0.05
        elif (
            not required
            and has_cue("own", text)
            and tool.vocabulary & terms(text)
            and not re.search(r"\d", text)
        ):
            fit += 0.15  # With no arguments, it can only be about the person asking.
        if not tool.writes:
            sought = LOOKUPS & terms(text) & terms(spaced(tool.name)) and "#rules" not in terms(text)
            return fit + (0.2 if sought else 0)
        commands_write = tool.has_write_verb(text)
        if has_cue("enquiry", text) and not (commands_write and found and not has_cue("open_question", text)):
            return fit - 0.35
        return fit + (0.25 if commands_write else -0.08)
