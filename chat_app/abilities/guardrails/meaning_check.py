"""A kind of guardrail that can use the workspace's embedding model."""

from chat_app.abilities.knowledge.embedding import Embedder
from chat_app.engine.guardrail import Guardrail


class MeaningCheck(Guardrail):
    embedder: Embedder | None = None
    """Set when it is built. It may be absent or fail, so the check must work without it too."""
