"""Estimates the tokens that one agent and a team would use for a task, and recommends one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from babel import Locale

from chat_app.desk.errors import Refused
from chat_app.views.reader import Reader
from chat_app.views.typed_numbers import parse_count, parse_counts

WINDOW = 8000
BRIEF = 200
"""The tokens in each brief to a worker, and in each result."""
ANSWER_ALONE = 400
ANSWER_FROM_RESULTS = 300
WORTH_UP_TO = 2
"""If one agent could do the work, a team is recommended up to this multiple of its tokens."""
MAX_PARTS = 1000

Reason = Literal["coupled", "one_part", "overflow", "affordable", "too_dear"]


@dataclass(frozen=True)
class Estimate:
    shared: int
    parts: Sequence[int]
    coupled: bool = False
    window: int = WINDOW

    @property
    def single_pieces(self) -> dict[str, int]:
        return {"shared": self.shared, "work": sum(self.parts), "messages": ANSWER_ALONE}

    @property
    def team_pieces(self) -> list[dict[str, int]]:
        """The tokens in each member's context, the orchestrator first."""
        orchestrator = {"shared": self.shared, "messages": BRIEF * len(self.parts) + ANSWER_FROM_RESULTS}
        return [
            orchestrator,
            *({"shared": self.shared, "work": part, "messages": BRIEF} for part in self.parts),
        ]

    @property
    def single(self) -> int:
        return sum(self.single_pieces.values())

    @property
    def orchestrator(self) -> int:
        return sum(self.team_pieces[0].values())

    @property
    def team(self) -> int:
        return sum(self._member_totals)

    @property
    def largest_member(self) -> int:
        return max(self._member_totals)

    @property
    def reason(self) -> Reason:
        if self.coupled:
            return "coupled"
        if len(self.parts) < 2:
            return "one_part"
        if self.single > self.window:
            return "overflow"
        return "affordable" if self.team <= WORTH_UP_TO * self.single else "too_dear"

    @property
    def choice(self) -> Literal["one", "several"]:
        return "several" if self.reason in ("overflow", "affordable") else "one"

    def reasons(self, reader: Reader) -> list[str]:
        window, ratio = reader.number(self.window), reader.number(self.team / self.single, 1)
        sentences = [reader.t(f"estimate.because_{self.reason}", ratio=ratio, window=window)]
        largest = self.single if self.choice == "one" else self.largest_member
        if largest > self.window:
            sentences.append(
                reader.t("estimate.still_overflows", tokens=reader.number(largest), window=window)
            )
        return sentences

    def arithmetic(self, reader: Reader) -> list[str]:
        numbers = {
            "shared": self.shared,
            "work": sum(self.parts),
            "parts": len(self.parts),
            "brief": BRIEF,
            "alone": ANSWER_ALONE,
            "gathered": ANSWER_FROM_RESULTS,
            "single": self.single,
            "orchestrator": self.orchestrator,
            "workers": self.team - self.orchestrator,
            "team": self.team,
        }
        formatted = {name: reader.number(number) for name, number in numbers.items()}
        return [
            reader.t(f"estimate.sum_{line}", **formatted)
            for line in ("single", "orchestrator", "workers", "team")
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "single": self.single,
            "team": self.team,
            "orchestrator": self.orchestrator,
            "workers": self.team - self.orchestrator,
            "ratio": round(self.team / self.single, 4),
            "choice": self.choice,
            "reason": " ".join(self.reasons(Reader())),
        }

    @property
    def _member_totals(self) -> list[int]:
        return [sum(pieces.values()) for pieces in self.team_pieces]


def _parse_parts(typed: str, locale: Locale) -> list[int]:
    parts = parse_counts(typed, locale)
    if not 1 <= len(parts) <= MAX_PARTS:
        raise Refused("invalid", "estimate.how_many_parts", most=MAX_PARTS)
    return parts


PARSERS: Mapping[str, Callable[[str, Locale], Any]] = {
    "shared": parse_count,
    "parts": _parse_parts,
    "window": partial(parse_count, least=1),
}
"""The parser of typed text for each numeric field of an Estimate."""
