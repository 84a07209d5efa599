"""Versions, Studio edits and waiting turns may hold every kind's settings in each guardrail."""

import json

import pytest

from chat_app.workspace.changes import content
from chat_app.workspace.definitions import Agent

EVERY_KEY = {"message": None, "timeout": 30.0, "rule": None, "model": None, "function": None} | {
    key: [] for key in ("terms", "only", "allowed", "refused")
}


def agent(guardrail):
    return Agent.model_validate_json(json.dumps({"name": "A", "description": "D", "guardrails": [guardrail]}))


@pytest.mark.parametrize(
    "guardrail",
    [
        {"kind": "personal_data", "at": ["input"], "action": "mask", "only": ["card"]},
        {"kind": "blocked_terms", "at": ["output"], "action": "block", "terms": ["Heron"]},
        {"kind": "topics", "at": ["input"], "action": "warn", "refused": ["Stocks"]},
        {"kind": "grounded_figures", "at": ["output"], "action": "retry"},
        {"kind": "cite_sources", "at": ["output"], "action": "retry"},
        {"kind": "model_check", "at": ["input"], "action": "block", "rule": "Polite.", "model": "offline"},
        {"kind": "custom", "at": ["output"], "action": "mask", "function": "no_herons"},
        # An archived agent is not checked, so it may hold a setting of another kind.
        {"kind": "cite_sources", "at": ["output"], "action": "retry", "terms": ["Heron"]},
    ],
    ids=lambda guardrail: guardrail["kind"],
)
def test_a_guardrail_stored_with_every_key_is_the_one_that_was_written(guardrail):
    stored = agent(EVERY_KEY | guardrail)

    assert stored == agent(guardrail) == Agent.model_validate_json(stored.model_dump_json())
    assert list(content(stored)["guardrails"][0].items()) == list(guardrail.items())
