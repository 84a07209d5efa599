"""Builds an agent's guardrails from its definition."""

from chat_app.engine.guardrail import Guardrail, Matcher
from chat_app.workspace.definitions import Agent
from chat_app.workspace.guardrail_kinds import kind_class
from chat_app.workspace.workspace import Workspace


def build_guardrails(workspace: Workspace, agent: Agent) -> list[Guardrail]:
    """In the order that they run."""
    built = []
    for spec in agent.guardrails:
        check: type[Guardrail] = kind_class(spec.kind, Guardrail)
        built.append(check(spec, workspace, agent))
    return sorted(built, key=_run_order)


def _run_order(guardrail: Guardrail) -> tuple[bool, bool, bool]:
    """Masking comes before any check that reads the text, and what costs money comes last."""
    spec = guardrail.spec
    return not isinstance(guardrail, Matcher), spec.action != "mask", spec.calls_model
