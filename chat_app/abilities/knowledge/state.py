"""Whether a knowledge base searches by meaning, and if not, why."""

from dataclasses import dataclass
from typing import Literal

from chat_app.abilities.knowledge.embedding import MULTILINGUAL_MODEL
from chat_app.text.catalogue import t

Stage = Literal["off", "other_language", "starting", "downloading", "embedding", "failed", "ready"]


@dataclass(frozen=True)
class BaseState:
    stage: Stage
    done: int = 0
    total: int = 0
    """Megabytes while downloading, and passages while embedding. 0 until it is known."""
    problem: str = ""
    """The cause and the fix, once it has failed."""

    @property
    def meaning(self) -> bool:
        return self.stage == "ready"

    @property
    def is_busy(self) -> bool:
        return self.stage in ("starting", "downloading", "embedding")

    @property
    def is_fault(self) -> bool:
        return self.stage == "failed"

    def sentence(self, language: str = "en") -> str:
        values = {
            "done": self.done,
            "total": self.total,
            "problem": self.problem,
            "model": MULTILINGUAL_MODEL,
        }
        return t(f"knowledge.state_{self.stage}", language, **values)
