"""Chooses the option or the intent that a message is for, and only when the evidence is plain."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from chat_app.abilities.knowledge.embedding import Embedder
from chat_app.offline.routing.evidence import Evidence, Reading, Search
from chat_app.offline.routing.intents import Intent
from chat_app.offline.routing.options import SEARCH, Option
from chat_app.offline.routing.words import (
    clause_spans,
    is_detail,
    is_enquiry,
    is_han,
    is_negated,
    is_question,
    is_remark,
    is_request,
    stems,
)
from chat_app.workspace.definitions import Agent

_CANDIDATE, _LEAST, _PLAIN, _CLEAR = 0.05, 0.11, 0.165, 0.35
"""The scores at which an option is a button, a specialist is asked, a tool is chosen, a task yields."""
_RUNS_AT_ONCE = 0.24
_WRITE_LEAD, _LEAD_AMONG_WRITERS = 1.3, 1.2
"""How many times the next best's score a writing tool needs, and a specialist where both can write."""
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
    small_talk: Intent | None = None
    """What a message that fits nothing and asks for nothing resembles. It is too unsure to act on."""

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
        agent: Agent | None = None,
    ) -> None:
        """If `agent` cannot hand off or remember, a request to do so gives way to any option that fits."""
        unable: list[Intent] = ["person"] if agent and not agent.hand_off else []
        self._remembers = not agent or agent.memory
        if not self._remembers:
            may_drop = any(each.writes for option in options for each in (option, *option.inner))
            unable += ["remember", "recall"] if may_drop else ["remember", "recall", "forget"]
        self.options = {option.name: option for option in options}
        self._evidence = Evidence(options, embedder, search, language, unable)

    def of_kind(self, kind: str) -> list[Option]:
        return [option for option in self.options.values() if option.kind == kind]

    async def route(self, text: str, consulted: bool = False) -> Route:
        """`consulted` says that another agent has already judged the message to be for this one."""
        spans = clause_spans(text[:_LONGEST_MESSAGE])
        if not spans:
            return Route(small_talk=None if consulted or is_question(text) else "yes")  # An emoji.
        pieces = [text[start:end] for start, end in spans] if len(spans) > 1 else []
        whole, *clauses = await self._evidence.read([text[:_LONGEST_MESSAGE], *pieces])
        if intent := _intent(whole, clauses or [whole]):
            # With no notes to forget, "Forget the order" drops the request.
            drops = intent == "forget" and (consulted or not self._remembers)
            return Route(intent="drop" if drops else intent, clear=True)
        requests = _requests(clauses, [text[end:start] for (_, end), (start, _) in pairwise(spans)])
        if len(requests) > 1 and all(one.bases or whole.scores[one] >= _LEAST for _, one in requests):
            return Route(_parts(text, spans, clauses, requests), clear=True)
        option = _chosen(whole)
        if requests and _outweighs(requests[0][1], option, whole):
            index, option = requests[0]
            whole = clauses[index]
        if not option and not consulted and (small_talk := whole.small_talk):
            return Route(candidates=_candidates(whole), small_talk=small_talk)
        if not option and (consulted or not self.of_kind("specialist")):
            option = self._fallback(whole, consulted)
        if not option:
            return Route(candidates=_candidates(whole))
        if option.kind == "search" and any(clause.intent for clause in clauses):
            # A greeting would be searched for too.
            text = ", ".join(clause.text for clause in clauses if not clause.intent) or text
        return Route((Part(option, text),), clear=whole.scores[option] >= _CLEAR)

    def _fallback(self, reading: Reading, consulted: bool) -> Option | None:
        """With nobody else to ask, weaker evidence will do. Search is safe, since it can decline."""
        if SEARCH in self.options and max(reading.scores.values()) < _RUNS_AT_ONCE:
            return self.options[SEARCH]
        if consulted and len(self.options) == 1:
            [only] = self.options.values()
            if not only.writes or (reading.may_write and reading.scores[only] >= _CANDIDATE):
                return only
        return None


def _chosen(reading: Reading) -> Option | None:
    scores = reading.scores
    enough = [option for option in reading.ranked if scores[option] >= _needed(option)]
    if not enough or enough[0] is not reading.ranked[0]:
        return None
    best, *others = reading.ranked
    if (
        reading.may_write
        and others
        and all(any(tool.writes for tool in one.inner) for one in (best, others[0]))
    ):
        return best if scores[best] >= _LEAD_AMONG_WRITERS * scores[others[0]] else None
    if not best.writes or (
        reading.may_write and all(scores[best] >= _WRITE_LEAD * scores[o] for o in others)
    ):
        return best
    # In doubt, what only reads is chosen if it answers an enquiry, or is the write's own first step.
    reads = next((option for option in enough if not option.writes), None)
    if reads and scores[reads] >= scores[best] / 2:
        is_first_step = reads is others[0] and best.tool and best.tool.after == reads.name
        return reads if is_enquiry(reading.text) or is_first_step else None
    return None


def _outweighs(of_clause: Option, of_whole: Option | None, whole: Reading) -> bool:
    """A clause that asks for a tool outweighs the remarks, questions and refusals around it."""
    if not of_whole or (of_clause.writes and not whole.may_write):
        return True
    return of_clause.kind == "tool" and not of_clause.writes and of_whole.kind == "search"


def _needed(option: Option) -> float:
    if option.kind != "tool":
        return _LEAST
    return _RUNS_AT_ONCE if option.runs_at_once else _PLAIN


def _candidates(reading: Reading) -> tuple[Option, ...]:
    least = max(_CANDIDATE, max(reading.scores.values(), default=0) / 3)
    return tuple(option for option in reading.ranked[:_MAX_CANDIDATES] if reading.scores[option] >= least)


def _intent(whole: Reading, clauses: Sequence[Reading]) -> Intent | None:
    intents = [clause.intent for clause in clauses]
    if whole.intent == "remember":
        return "remember"
    if "person" in intents:
        return "person"
    # The other intents count only when the message asks for nothing else.
    rest = [clause for clause in clauses if not clause.intent and not clause.refuses]
    if len(clauses) > 1 and any(map(_chosen, rest)):
        return None
    if any(clause.refuses for clause in clauses):
        return "drop"
    if dropping := [clause for clause in clauses if clause.intent == "drop"]:
        # "I need to cancel it" asks for something to be done.
        return None if any(one.verb and is_request(one.text) for one in dropping) else "drop"
    if rest:
        return whole.intent if whole.intent != "person" else None
    return next((one for one in intents if one not in _COURTESIES), None) or whole.intent or intents[-1]


def _requests(clauses: Sequence[Reading], gaps: Sequence[str]) -> list[tuple[int, Option]]:
    """The clauses that each begin a request of their own. `gaps` are what stands between the clauses."""
    found: list[tuple[int, Option]] = []
    for index, clause in enumerate(clauses):
        option = (
            None if clause.intent or is_negated(clause.text) or not stems(clause.text) else _chosen(clause)
        )
        is_listed = gaps[max(index - 1, 0)].strip() in (",", "，")
        if not option or not _stands_alone(clause, option, is_listed):
            continue
        overlap = 0.65 if is_question(clause.text) else 0.4
        if not found or clause.scores[found[-1][1]] < overlap * clause.scores[option]:
            found.append((index, option))
    # One thing is changed at a time: "not this one, that one" is a single request.
    return found if sum(option.writes for _, option in found) < 2 else []


def _stands_alone(clause: Reading, option: Option, is_listed: bool) -> bool:
    """Between bare commas, words that ask for nothing are details of their neighbour."""
    score, is_specialist = clause.scores[option], option.kind == "specialist"
    if is_detail(clause.text):
        return False
    if is_remark(clause.text):
        return score >= _CLEAR if clause.verb else is_specialist and score >= 2 * _CLEAR
    if is_request(clause.text) or clause.verb:
        return score >= _PLAIN and bool(clause.verb or " " in clause.text or is_han(clause.text))
    return is_specialist and not is_listed and score >= _CLEAR and len(stems(clause.text)) > 1


def _parts(
    text: str,
    spans: Sequence[tuple[int, int]],
    clauses: Sequence[Reading],
    requests: Sequence[tuple[int, Option]],
) -> tuple[Part, ...]:
    """A clause that asks for nothing stays with the request before it."""
    starts = [0, *(spans[index][0] for index, _ in requests[1:])]
    ends = [*(spans[index - 1][1] for index, _ in requests[1:]), len(text)]
    joined: dict[Option, str] = {}
    first = clauses[requests[0][0]]
    for (index, option), start, end in zip(requests, starts, ends, strict=True):
        piece, clause = text[start:end].strip(" ,，;"), clauses[index]
        if first.may_write and not (clause.verb or is_request(piece) or is_remark(piece)):
            piece = f"{first.verb} {piece}".strip()  # "Book this, and that" books both.
        asks = is_question(piece) and piece[-1].isascii() and piece[-1].isalnum()
        joined[option] = f"{joined.get(option, '')} {piece[:1].upper()}{piece[1:]}{'?' * asks}".strip()
    return tuple(Part(option, piece) for option, piece in joined.items())
