"""From an agent's definition to its guardrails."""

from chat_app.abilities.guardrails.blocked_terms import BlockedTerms
from chat_app.abilities.guardrails.cite_sources import CiteSources
from chat_app.abilities.guardrails.custom import Custom
from chat_app.abilities.guardrails.grounding.guardrail import GroundedFigures
from chat_app.abilities.guardrails.model_check import ModelCheck
from chat_app.abilities.guardrails.personal_data.matcher import PersonalData
from chat_app.abilities.guardrails.topics import Topics
from chat_app.engine.guardrail import Guardrail, Matcher
from chat_app.workspace.definitions import Agent, GuardrailSpec
from chat_app.workspace.workspace import Workspace


def build_guardrails(workspace: Workspace, agent: Agent) -> list[Guardrail]:
    """In the order that they run."""
    return sorted((_build(spec, workspace, agent) for spec in agent.guardrails), key=_rank)


def _rank(guardrail: Guardrail) -> tuple[bool, bool, bool]:
    """Masking comes before any check that reads the text, and what costs money comes last."""
    spec = guardrail.spec
    return not isinstance(guardrail, Matcher), spec.action != "mask", spec.kind == "model_check"


def _build(spec: GuardrailSpec, workspace: Workspace, agent: Agent) -> Guardrail:
    match spec.kind:
        case "blocked_terms":
            return BlockedTerms(spec)
        case "personal_data":
            return PersonalData(spec, workspace.settings.language)
        case "topics":
            return Topics(spec, agent.examples)
        case "grounded_figures":
            return GroundedFigures(spec)
        case "cite_sources":
            return CiteSources(spec)
        case "model_check":
            return ModelCheck(spec)
        case "custom":
            return Custom(spec, workspace.functions[spec.function or ""])
