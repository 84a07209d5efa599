"""Builds an agent's guardrails from its definition."""

from collections.abc import Callable

from chat_app.abilities.guardrails.meaning_check import MeaningCheck
from chat_app.abilities.knowledge.embedding import Embedder
from chat_app.engine.guardrail import Guardrail, Matcher
from chat_app.workspace.definitions import Agent
from chat_app.workspace.guardrail_kinds import kind_class
from chat_app.workspace.workspace import Workspace


def build_guardrails(
    workspace: Workspace, agent: Agent, embedder: Callable[[], Embedder | None] = lambda: None
) -> list[Guardrail]:
    """In the order that they run. `embedder` is called only if one of them can use it."""
    built = [
        # mypy takes the subclass that is found for the abstract class itself.
        kind_class(spec.kind, Guardrail)(spec, workspace, agent)  # type: ignore[abstract]
        for spec in agent.guardrails
    ]
    for guardrail in built:
        if isinstance(guardrail, MeaningCheck):
            guardrail.embedder = embedder()
    return sorted(built, key=_run_order)


def _run_order(guardrail: Guardrail) -> tuple[bool, bool, bool]:
    """Masking comes before any check that reads the text, and what costs money comes last."""
    spec = guardrail.spec
    return not isinstance(guardrail, Matcher), spec.action != "mask", spec.calls_model
