"""Which guardrail may run where, and do what."""

from dataclasses import dataclass
from typing import Literal, get_args

Point = Literal["input", "output", "tool_input", "tool_output"]
Action = Literal["block", "mask", "retry", "warn"]
GuardrailKind = Literal[
    "personal_data", "blocked_terms", "topics", "grounded_figures", "cite_sources", "model_check", "custom"
]

NATIONAL_IDS = ("ar_dni", "ar_cuit", "es_dni", "es_nie", "mx_curp", "mx_rfc", "us_ssn", "cn_id")
PERSONAL_DATA = ("card", "iban", "email", "phone", "national_id", *NATIONAL_IDS)
"""What `only` may name. `national_id` stands for all that follow it."""


@dataclass(frozen=True)
class KindRules:
    actions: dict[Point, tuple[Action, ...]]
    """By the points where the kind runs. The first point, and a point's first action, are the defaults."""
    needs: tuple[str, ...] = ()
    """At least one of these keys must be given."""
    may_have: tuple[str, ...] = ()

    def default_point(self, action: object) -> Point:
        suited = (point for point, actions in self.actions.items() if action in actions)
        return next(suited, next(iter(self.actions)))


def _everywhere(first: Point, *actions: Action) -> dict[Point, tuple[Action, ...]]:
    points: tuple[Point, ...] = (first, *get_args(Point))
    return {point: (*actions, "retry") if point == "output" else actions for point in points}


KINDS: dict[GuardrailKind, KindRules] = {
    "personal_data": KindRules(_everywhere("input", "mask", "block", "warn"), may_have=("only",)),
    "blocked_terms": KindRules(_everywhere("output", "block", "mask", "warn"), needs=("terms",)),
    "topics": KindRules(_everywhere("input", "block", "warn"), needs=("allowed", "refused")),
    "grounded_figures": KindRules(
        {"output": ("retry", "block", "mask", "warn"), "tool_input": ("block", "warn")}
    ),
    "cite_sources": KindRules({"output": ("retry", "block", "warn")}),
    "model_check": KindRules(_everywhere("input", "block", "warn"), needs=("rule",), may_have=("model",)),
    "custom": KindRules(_everywhere("output", "block", "mask", "warn"), needs=("function",)),
}
