"""An author's mistakes: where, what, and how to fix it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Mistake:
    file: str
    line: int | None
    problem: str
    fix: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line or 1}: {self.problem}\n{self.fix}"


class WorkspaceError(Exception):
    def __init__(self, mistakes: Sequence[Mistake]) -> None:
        super().__init__("\n\n".join(map(str, mistakes)))
        self.mistakes = list(mistakes)
