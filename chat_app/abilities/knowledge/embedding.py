"""The protocol for embedding models, and the names of the two that Frontdesk knows."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Otherwise onnxruntime reports its use to Microsoft. It is set on import, before a desk's threads start,
# since setting a variable can crash one that is connecting to PostgreSQL.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

Vectors: TypeAlias = "NDArray[np.float32]"
OFF = "off"
DEFAULT_MODEL = "local:Xenova/all-MiniLM-L6-v2"
"""It reads English alone."""
MULTILINGUAL_MODEL = "local:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
UNRELATED = (
    "Knead the dough until it is smooth.",
    "The striker scored twice before half time.",
    "Why do comets have tails?",
    "Interest on the loan is charged monthly.",
    "A sonnet has fourteen lines.",
    "Replace the brake pads when they squeal.",
    "Which bees make no honey?",
    "The compiler reported a missing bracket.",
)


class EmbeddingError(Exception):
    """Says what went wrong and how to fix it, for the workspace's author."""


class Embedder(Protocol):
    name: str

    async def embed(self, texts: Sequence[str], *, keep: bool = False) -> Vectors:
        """A unit vector for each text, so that `a @ b.T` gives cosines. Raises EmbeddingError.

        `keep` caches the vectors on disk: use it for what authors wrote, never for users' messages.
        """

    async def baseline(self) -> float:
        """The cosine that this model gives to unrelated texts: near 0 for some, 0.7 for others."""


def baseline_of(unrelated: Vectors) -> float:
    """The mean cosine between the unit vectors of UNRELATED."""
    cosines, count = unrelated @ unrelated.T, len(unrelated)
    return min(float(cosines.sum() - cosines.trace()) / (count * (count - 1)), 0.95)
