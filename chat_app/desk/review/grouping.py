"""Which questions are alike: one item is what one written answer would fix."""

from collections.abc import Hashable
from typing import Generic, TypeVar

from chat_app.desk.review.questions import Question

Item = TypeVar("Item", bound=Hashable)
EXAMPLES_COMPARED = 8
"""A question is compared with an item's first examples only, so a large item costs no more, nor drifts."""


class Groups(Generic[Item]):
    """The items of one queue, in memory. Each is known by its examples and nothing else."""

    def __init__(self) -> None:
        self._examples: dict[Item, list[Question]] = {}

    def add(self, item: Item, question: Question) -> None:
        if len(examples := self._examples.setdefault(item, [])) < EXAMPLES_COMPARED:
            examples.append(question)

    def forget(self, item: Item) -> None:
        self._examples.pop(item, None)

    def find(self, question: Question) -> Item | None:
        """The item that it belongs to, or None if it should start one."""
        scores = {
            item: sum(_likeness(question, example) for example in examples) / len(examples)
            for item, examples in self._examples.items()
        }
        return max((item for item in scores if scores[item] >= 0.6), key=scores.__getitem__, default=None)


def _likeness(one: Question, other: Question) -> float:
    if one.vector is not None and other.vector is not None and one.model == other.model:
        return float(one.vector @ other.vector)
    ours, theirs = ({term.stem: term.weight for term in question.terms} for question in (one, other))
    return 2 * sum(ours[stem] for stem in ours if stem in theirs) / sum([*ours.values(), *theirs.values()])
