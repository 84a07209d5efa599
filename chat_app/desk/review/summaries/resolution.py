"""How a conversation ended, judged by what its turns show. Silence is evidence of nothing."""

from collections.abc import Iterable
from typing import Literal, get_args

Evidence = Literal[
    "nothing",  # Small talk.
    "answer",
    "result",  # An answer from a tool.
    "action",  # A finished write.
    "offer",  # An answer that ends by asking how to go on.
    "remark",  # The customer stated something, and the reply looked nothing up.
    "question",
    "begun",  # A form, or a card that the customer did not approve.
    "undecided",
    "miss",
    "person",
]
Resolution = Literal["confirmed", "answered", "person", "unresolved", "unfinished", "no_request"]
RESOLUTIONS: tuple[Resolution, ...] = get_args(Resolution)
RESOLVED: tuple[Resolution, ...] = ("confirmed", "answered")
"""Resolved without a person."""
_ANSWERS = ("answer", "result", "action", "offer", "remark")


def resolution_of(turns: Iterable[tuple[str, int | None]], handed_off: bool) -> Resolution:
    """From each turn's evidence and rating, in order. `handed_off` is whether it ever had a hand-off."""
    shown = list(turns)
    if handed_off or any(evidence == "person" for evidence, _ in shown):
        return "person"
    missed = begun = answered = liked = False
    for evidence, rating in shown:
        # A later answer may be about something else, so only the customer can say that it made up for a miss.
        missed = evidence == "miss" or (missed and not (rating == 1 and evidence in _ANSWERS))
        begun = evidence == "begun" or (begun and evidence not in ("result", "action", "offer"))
        answered |= evidence in _ANSWERS
        liked |= answered and rating == 1
    if missed or any(rating == 0 for _, rating in shown):
        return "unresolved"
    requests = [evidence for evidence, _ in shown if evidence != "nothing"]
    if not requests:
        return "no_request"
    # A remark on an answer, unless it is thanks, may well be an objection.
    objects = requests[-1] == "remark" and any(each in _ANSWERS for each in requests[:-1])
    left_open = (objects or shown[-1][0] == "offer") and shown[-1][1] != 1
    if begun or left_open or "undecided" in requests or requests[-1] == "question":
        return "unfinished"
    return "confirmed" if liked or "action" in requests else "answered"
