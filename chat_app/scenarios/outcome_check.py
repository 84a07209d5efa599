"""The `outcome` expectation."""

from chat_app.engine.outcome import outcome_of
from chat_app.scenarios.call_checks import Found, departure
from chat_app.scenarios.observed_turn import ObservedTurn
from chat_app.scenarios.phrases import joined, phrase
from chat_app.scenarios.scenario import Expectation
from chat_app.views.outcomes import outcome_sentence
from chat_app.views.reader import Reader


def outcome(wanted: Expectation, seen: ObservedTurn) -> Found:
    """Its value is a list, of which any one will do."""
    found = outcome_of(seen.turn)
    if found and found.kind in wanted.value:
        return
    kind = found.kind if found else "waiting"
    expected = phrase(f"the outcome {' or '.join(wanted.value)}", "outcome", outcomes=wanted.value)
    actual = phrase(
        f"{kind} ({found.cause})" if found and found.cause else kind, "had_outcome", outcomes=[kind]
    )
    cause = None
    if found and found.cause:
        english = outcome_sentence(seen.turn, Reader.of(seen.workspace, "en"))
        cause = phrase(english, "outcome_cause", ending=seen.turn)
    step = (found and found.step_id) or seen.deciding_step()
    yield departure(wanted, expected, joined(": ", [actual, seen.answer]), step, cause)
