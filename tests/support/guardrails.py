"""One guardrail by itself, with no engine around it."""

from datetime import UTC, datetime
from pathlib import Path

from chat_app.abilities.guardrails.build import build_guardrails
from chat_app.engine.guardrail import Evidence
from chat_app.engine.steps import Source
from chat_app.workspace.definitions import Agent, Person, WorkspaceSettings
from chat_app.workspace.tools.context import Context
from chat_app.workspace.workspace import Workspace


def guardrail(kind, action="block", functions=None, examples=(), language="en", embedder=None, **fields):
    spec = {"kind": kind, "at": ["output"], "action": action, **fields}
    agent = Agent(id="desk", name="Desk", description="Helps.", guardrails=[spec], examples=list(examples))
    settings = WorkspaceSettings(entry="desk", language=language)
    workspace = Workspace("shop", Path("shop"), settings, {"desk": agent}, functions=functions or {})
    return build_guardrails(workspace, agent, lambda: embedder)[0]


def evidence(at="output", said=(), results=None, passages=(), language="en", ask_model=None, **more):
    ctx = Context(Person(id="noor", name="Noor"), "thread", "step", datetime.now(UTC), {}, {}, str, language)
    sources = {number: Source("terms.md", "Fees", quote) for number, quote in enumerate(passages, 1)}
    return Evidence(at, ctx, said, results or {}, sources, bool(sources), ask_model, **more)


def masked_in_pieces(matcher, text):
    """Cut wherever the matcher allows, knowing nothing of what follows, and mask each piece alone."""
    pieces, start = [], 0
    for at in range(1, len(text)):
        if matcher.can_cut(text[:at], at):
            pieces.append(text[start:at])
            start = at
    return "".join(matcher.mask(piece) for piece in [*pieces, text[start:]])
