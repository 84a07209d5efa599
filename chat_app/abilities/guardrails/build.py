"""Builds an agent's guardrails from its definition."""

from chat_app.engine.guardrail import Guardrail, Matcher
from chat_app.workspace.definitions import Agent
from chat_app.workspace.guardrail_kinds import kind_class
from chat_app.workspace.workspace import Workspace


def build_guardrails(workspace: Workspace, agent: Agent) -> list[Guardrail]:
    """In the order that they run."""
    built = [
        # mypy takes the subclass that is found for the abstract class itself.
        kind_class(spec.kind, Guardrail)(spec, workspace, agent)  # type: ignore[abstract]
        for spec in agent.guardrails
    ]
    return sorted(built, key=_run_order)


def _run_order(guardrail: Guardrail) -> tuple[bool, bool, bool]:
    """Masking comes before any check that reads the text, and what costs money comes last."""
    spec = guardrail.spec
    return not isinstance(guardrail, Matcher), spec.action != "mask", spec.calls_model
