"""Chooses the option or the intent that a message is for, and only when the evidence is plain."""

from collections.abc import Sequence
from dataclasses import dataclass

from chat_app.abilities.knowledge.embedding import Embedder
from chat_app.offline.routing.evidence import Evidence, Fits, Reading, Search
from chat_app.offline.routing.intents import Intent
from chat_app.offline.routing.options import SEARCH, Option
from chat_app.offline.routing.words import clause_spans, is_enquiry, is_question, stems

LEAST = 0.14
"""The score at which an option is chosen, if it leads."""
LEAST_CONSULTED = 0.06
LEAST_CANDIDATE = 0.07
CLEAR = 0.35
LEAD = {"specialist": 1.05, "search": 1.0, "tool": 1.15}
WRITE_LEAD = 1.4
"""How many times the score of the next best an option needs. A specialist can still decline."""
_MAX_CANDIDATES = 3
_MAX_REMEMBERED = 256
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
            return Route(intent=intent, clear=True)
        requests = _requests(clauses)
        if len(requests) > 1:
            return Route(_parts(text, spans, requests), clear=True)
        # A clause that asks outweighs the remarks around it.
        if not (option := _chosen(whole, LEAST)) and requests:
            [(index, option)] = requests
            whole = clauses[index]
        if not option and (consulted or not self.of_kind("specialist")):
            option = self._fallback(whole, consulted)
        if option:
            return Route((Part(option, text),), clear=whole.scores[option] >= CLEAR)
        likely = [one for one in whole.ranked if whole.scores[one] >= LEAST_CANDIDATE]
        return Route(candidates=tuple(likely[:_MAX_CANDIDATES]))

    def _fallback(self, reading: Reading, consulted: bool) -> Option | None:
        """With nobody else to ask, weak evidence will do for what only reads."""
        search = self.options.get(SEARCH)
        in_doubt = bool(reading.ranked) and reading.scores[reading.ranked[0]] >= LEAST
        if search and (is_enquiry(reading.text) or not in_doubt):
            return search
        if not consulted:
            return None
        if len(self.options) == 1 and not any(option.writes for option in self.options.values()):
            return reading.ranked[0]
        return _chosen(reading, LEAST_CONSULTED)


def _chosen(reading: Reading, least: float) -> Option | None:
    if not reading.ranked:
        return None
    best, *others = reading.ranked
    score, second = reading.scores[best], reading.scores[others[0]] if others else 0
    if score < least:
        return None
    if score >= (WRITE_LEAD if best.writes else LEAD[best.kind]) * second:
        return best
    # Between a tool and its prerequisite, the one that only reads is right either way.
    pair = {best.name: best, others[0].name: others[0]}
    return next((pair[one.tool.after] for one in pair.values() if one.tool and one.tool.after in pair), None)


def _intent(whole: Reading, clauses: Sequence[Reading]) -> Intent | None:
    intents = [clause.intent for clause in clauses]
    if "person" in intents:
        return "person"
    opening = next((one for one in intents if one not in ("greeting", "thanks", "yes", "no")), None)
    if opening in ("remember", "forget"):
        return opening
    # Courtesies and refusals count only when the message asks for nothing else.
    rest = [clause for clause in clauses if not clause.intent and not clause.refuses]
    if any(_chosen(clause, LEAST) for clause in rest) and len(clauses) > 1:
        return None
    if "drop" in intents or any(clause.refuses for clause in clauses):
        return "drop"
    if rest:
        return whole.intent if whole.intent != "person" else None
    return opening or whole.intent or intents[-1]


def _requests(clauses: Sequence[Reading]) -> list[tuple[int, Option]]:
    """The clauses that each begin a request of their own."""
    found: list[tuple[int, Option]] = []
    for index, clause in enumerate(clauses):
        option = None if clause.intent or clause.refuses else _chosen(clause, 2 * LEAST)
        if not option or not (is_question(clause.text) or len(stems(clause.text)) > 1):
            continue
        if not found or clause.scores[found[-1][1]] < 0.5 * clause.scores[option]:
            found.append((index, option))
    # Only one thing is changed at a time: "not this one, that one" is a single request.
    return found if sum(option.writes for _, option in found) < 2 else []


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
