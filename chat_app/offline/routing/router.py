"""Chooses the option or the intent that a message is for, and only when the evidence is plain."""

from collections.abc import Sequence
from dataclasses import dataclass

from chat_app.abilities.knowledge.embedding import Embedder
from chat_app.offline.routing.evidence import Evidence, Fits, Reading, Search
from chat_app.offline.routing.intents import Intent
from chat_app.offline.routing.options import SEARCH, Option
from chat_app.offline.routing.words import clause_spans, is_enquiry, is_question, is_remark, is_request, stems

LEAST = 0.11
"""The score at which an option is chosen, if it leads."""
LEAST_FOR_TOOL = 0.2
"""A tool that needs no argument runs at once, and its result is then the answer."""
LEAST_CONSULTED = 0.06
LEAST_CANDIDATE = 0.05
CLEAR = 0.35
WRITE_LEAD = 1.3
"""How many times the score of the next best a writing tool needs."""
_MAX_CANDIDATES = 3
_COURTESIES = ("greeting", "thanks", "yes", "no")
_LONGEST_MESSAGE = 2000


@dataclass(frozen=True)
class Part:
    option: Option
    text: str


@dataclass(frozen=True)
class Route:
    parts: tuple[Part, ...] = ()
    """One for each request that is certain."""
    intent: Intent | None = None
    candidates: tuple[Option, ...] = ()
    """Where there is doubt, the likeliest first."""
    clear: bool = False
    """Whether it is plain enough to interrupt a task."""

    @property
    def option(self) -> Option | None:
        return self.parts[0].option if len(self.parts) == 1 else None


class Router:
    def __init__(
        self,
        options: Sequence[Option],
        embedder: Embedder | None = None,
        search: Search | None = None,
        language: str = "en",
        fits: Fits | None = None,
    ) -> None:
        self.options = {option.name: option for option in options}
        self._fits = fits
        self._evidence = Evidence(options, embedder, search, language, fits)

    def of_kind(self, kind: str) -> list[Option]:
        return [option for option in self.options.values() if option.kind == kind]

    async def route(self, text: str, consulted: bool = False) -> Route:
        """`consulted` says that another agent has already judged the message to be for this one."""
        spans = clause_spans(text[:_LONGEST_MESSAGE])
        if not spans:
            return Route()
        pieces = [text[start:end] for start, end in spans] if len(spans) > 1 else []
        whole, *clauses = await self._evidence.read([text[:_LONGEST_MESSAGE], *pieces])
        if intent := _intent(whole, clauses or [whole]):
            # With no task to drop, "Cancel it" may be for a tool.
            is_for_tool = intent == "drop" and whole.names_write and whole.may_write
            return Route(intent=intent, candidates=_candidates(whole) if is_for_tool else (), clear=True)
        requests = _requests(clauses)
        if len(requests) > 1:
            return Route(_parts(text, spans, requests), clear=True)
        option = _chosen(whole, LEAST)
        # A clause that asks for a change outweighs the questions and refusals around it.
        if requests and (not option or (requests[0][1].writes and not whole.may_write)):
            [(index, option)] = requests
            whole = clauses[index]
        if not option and (consulted or not self.of_kind("specialist")):
            option = self._fallback(whole, consulted)
        if not option:
            return Route(candidates=_candidates(whole))
        if option.kind == "search" and any(clause.intent for clause in clauses):
            # A greeting would be searched for too.
            text = ", ".join(clause.text for clause in clauses if not clause.intent) or text
        return Route((Part(self._furthest(option, text), text),), clear=whole.scores[option] >= CLEAR)

    def _furthest(self, option: Option, text: str) -> Option:
        """A reading tool that comes `after` this one is meant instead, if all its values are given."""
        for later in self.options.values():
            follows = later.tool and later.tool.after == option.name and not later.writes
            if follows and self._fits and self._fits(later, text) == 1:
                return later
        return option

    def _fallback(self, reading: Reading, consulted: bool) -> Option | None:
        """With nobody else to ask, weaker evidence will do. Search is safe, since it can decline."""
        search = self.options.get(SEARCH)
        if search and max(reading.scores.values()) < LEAST_FOR_TOOL:
            return search
        if consulted and len(self.options) == 1:
            [only] = self.options.values()
            return only if not only.writes else _chosen(reading, LEAST_CONSULTED)
        return _chosen(reading, LEAST_CONSULTED) if consulted else None


def _chosen(reading: Reading, least: float) -> Option | None:
    scores = reading.scores
    if not reading.ranked or scores[reading.ranked[0]] < least:
        return None
    best, *others = reading.ranked
    if best.kind == "tool" and not best.parameters.get("required") and scores[best] < LEAST_FOR_TOOL:
        return None
    if not best.writes:
        return best
    if reading.may_write and all(scores[best] >= WRITE_LEAD * scores[other] for other in others):
        return best
    # In doubt, what only reads is chosen if it is the write's own first step, or answers an enquiry.
    for other in others:
        is_first_step = best.tool and best.tool.after == other.name
        if not other.writes and scores[other] >= least and (is_first_step or is_enquiry(reading.text)):
            return other if scores[other] >= scores[best] / 2 else None
        if reading.may_write:
            break
    return None


def _candidates(reading: Reading) -> tuple[Option, ...]:
    least = max(LEAST_CANDIDATE, max(reading.scores.values(), default=0) / 3)
    return tuple(option for option in reading.ranked[:_MAX_CANDIDATES] if reading.scores[option] >= least)


def _intent(whole: Reading, clauses: Sequence[Reading]) -> Intent | None:
    intents = [clause.intent for clause in clauses]
    if whole.intent == "remember":
        return "remember"
    if "person" in intents:
        return "person"
    leading = next((one for one in intents if one not in _COURTESIES), None)
    # The other intents count only when the message asks for nothing else.
    rest = [clause for clause in clauses if not clause.intent and not clause.refuses]
    if len(clauses) > 1 and any(_chosen(clause, LEAST) for clause in rest):
        return None
    if any(clause.refuses for clause in clauses):
        return "drop"
    if dropping := [clause for clause in clauses if clause.intent == "drop"]:
        # "I need to cancel it" asks for something to be done.
        return None if any(one.names_write and is_request(one.text) for one in dropping) else "drop"
    if rest:
        return whole.intent if whole.intent != "person" else None
    return leading or whole.intent or intents[-1]


def _requests(clauses: Sequence[Reading]) -> list[tuple[int, Option]]:
    """The clauses that each begin a request of their own."""
    found: list[tuple[int, Option]] = []
    for index, clause in enumerate(clauses):
        option = None if clause.intent or clause.refuses else _chosen(clause, LEAST)
        if not option or not _stands_alone(clause, option):
            continue
        if not found or clause.scores[found[-1][1]] < 0.4 * clause.scores[option]:
            found.append((index, option))
    # One thing is changed at a time: "not this one, that one" is a single request.
    return found if sum(option.writes for _, option in found) < 2 else []


def _stands_alone(clause: Reading, option: Option) -> bool:
    score = clause.scores[option]
    if not stems(clause.text):
        return False
    if is_remark(clause.text):
        return (option.kind == "specialist" and score >= 2 * CLEAR) or (clause.names_write and score >= CLEAR)
    if is_request(clause.text) or clause.names_write:
        return score >= 1.5 * LEAST
    return option.kind == "specialist" and score >= CLEAR and len(stems(clause.text)) > 1


def _parts(
    text: str, spans: Sequence[tuple[int, int]], requests: Sequence[tuple[int, Option]]
) -> tuple[Part, ...]:
    """A clause that asks for nothing stays with the request before it."""
    starts = [0, *(spans[index][0] for index, _ in requests[1:])]
    ends = [*(spans[index - 1][1] for index, _ in requests[1:]), len(text)]
    joined: dict[Option, str] = {}
    for (_, option), start, end in zip(requests, starts, ends, strict=True):
        piece = text[start:end].strip(" ,，;")
        asks = is_question(piece) and piece[-1].isascii() and piece[-1].isalnum()
        joined[option] = f"{joined.get(option, '')} {piece[:1].upper()}{piece[1:]}{'?' * asks}".strip()
    return tuple(Part(option, piece) for option, piece in joined.items())
