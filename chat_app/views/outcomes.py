"""A turn's outcome in words: its name, and one sentence on its cause that names the step."""

from dataclasses import replace
from typing import get_args

from chat_app.engine.failed_calls import code_of
from chat_app.engine.outcome import Outcome, outcome_of
from chat_app.engine.steps import AgentStep, GuardrailStep, Step, walk
from chat_app.engine.turn import Turn
from chat_app.views.reader import Reader
from chat_app.views.sentences import name_of, passages_of
from chat_app.workspace.definitions import Point
from chat_app.workspace.tools.form_fields import in_words

_NOTHING_WRONG = {
    "answered": "answered",
    "waiting": "waiting",
    "handed_off": "with_person",
    "unanswered": "stopped",
}
_UNDECIDED = {"withdrawn": "withdrawn", "taken_back": "withdrawn", "expired": "lapsed"}
_POINTS = get_args(Point)


def outcome_sentence(turn: Turn, reader: Reader) -> str:
    """Empty while it runs. Given a filtered copy, it names nothing that the copy hides."""
    outcome = outcome_of(turn)
    if outcome is None:
        return ""
    if outcome.cause is None:
        ending = _UNDECIDED.get(turn.error.code if turn.error else "") or _NOTHING_WRONG[outcome.kind]
        return _say("notice" if turn.is_notice else ending, reader, agent=reader.agent(turn.agent))
    reason = _cause(replace(outcome, agent=outcome.agent or turn.agent), turn, reader)
    if outcome.kind == "handed_off" and outcome.cause != "person_asked":
        return _say("then_handed_off", reader, reason=reason)
    return reason


def what_went_wrong(turn: Turn, reader: Reader) -> str:
    """The outcome's name and sentence, or nothing if there is nothing to mend."""
    outcome = outcome_of(turn)
    if outcome is None or outcome.cause in (None, "person_asked"):
        return ""
    return f"{reader.t(f'outcome.{outcome.kind}')} · {outcome_sentence(turn, reader)}"


def _cause(outcome: Outcome, turn: Turn, reader: Reader) -> str:
    step = next((each for each in walk(turn.steps) if each.id == outcome.step_id), None)
    agent_id, key = str(outcome.agent), str(outcome.cause)
    values = {"agent": reader.agent(agent_id), "name": name_of(step, reader) if step else ""}
    match outcome.cause:
        case "no_passage":
            values["documents"] = _documents(agent_id, reader) if step else reader.t("outcome.its_documents")
            key = "no_useful_passage" if step and passages_of(step) else key
        case "no_specialist" if agent_id != turn.agent:
            key = "specialist_declined"
        case "tool_failed" if isinstance(step, AgentStep):
            key = "consultation_failed"
        case "tool_failed" if step is None:
            key = "some_tool_failed"
        case "guardrail" if isinstance(step, GuardrailStep) and step.at in _POINTS:
            key = "check_failed" if step.error else f"guardrail_{step.at}"
        case "limit" if _met_a_cap(turn, step):
            key = "spending_cap"
    return _say(key, reader, **values)


def _documents(agent_id: str, reader: Reader) -> str:
    """The agent's knowledge bases as they are now: a step does not record which it searched."""
    agent = reader.workspace and reader.workspace.agents.get(agent_id)
    bases = [reader.t("outcome.base", name=in_words(base)) for base in (agent.knowledge if agent else ())]
    return reader.listed(bases) if bases else reader.t("outcome.its_documents")


def _met_a_cap(turn: Turn, step: Step | None) -> bool:
    return "spending_cap" in (turn.error and turn.error.code, step and code_of(step))


def _say(key: str, reader: Reader, /, **values: str) -> str:
    return reader.t(f"outcome.why_{key}", **values)
