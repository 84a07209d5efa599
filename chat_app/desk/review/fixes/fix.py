"""A fix as its builder typed it: an answer for a knowledge base, examples for a specialist, or both."""

from collections.abc import Iterable
from dataclasses import dataclass

from chat_app.abilities.knowledge.blocks import tidy
from chat_app.desk.errors import Refused
from chat_app.desk.review.fixes.written_answer import WrittenAnswer
from chat_app.desk.review.masking.masking import labels_in
from chat_app.store.base import storable
from chat_app.text.normalize import fold

MAX_QUESTIONS = 12
MAX_QUESTION_LENGTH = 300
MAX_ANSWER_LENGTH = 4000


class BadField(Refused):
    """A refusal that the form shows beside one of its fields."""

    def __init__(self, field: str, key: str, /, **values: object) -> None:
        super().__init__("invalid", key, **values)
        self.field = field


@dataclass(frozen=True)
class Place:
    """Where an answer goes. Either `base` or `new_base_for` is given."""

    base: str = ""
    new_base_for: str = ""
    """The agent that is to read a new base."""
    document: str = ""
    """The written answer that it replaces, whose digest was `digest` when the builder read it."""
    digest: str = ""


@dataclass(frozen=True)
class Fix:
    """All of it has been shown to the builder, and nothing else of a customer's is stored."""

    questions: tuple[str, ...]
    answer: WrittenAnswer | None = None
    place: Place = Place()
    specialist: str = ""
    """The agent whose examples get the questions."""

    @classmethod
    def of_answer(
        cls, heading: str, text: str, questions: Iterable[str], place: Place, specialist: str = ""
    ) -> "Fix":
        """Raises BadField. With no question, the heading stands for one."""
        heading, text = one_line(heading), "\n".join(map(one_line, text.splitlines())).strip()
        _check_text("heading", heading, MAX_QUESTION_LENGTH)
        _check_text("answer", text, MAX_ANSWER_LENGTH)
        kept = _questions(questions)
        _check_labels("questions", " ".join(kept))  # A citation shows them.
        return cls(kept or (heading,), WrittenAnswer(heading, text, kept), place, specialist)

    @classmethod
    def of_examples(cls, questions: Iterable[str], specialist: str) -> "Fix":
        """Raises BadField."""
        if not (kept := _questions(questions)):
            raise BadField("questions", "fix.needs_question")
        if not specialist:
            raise BadField("specialist", "fix.needs_specialist")
        return cls(kept, specialist=specialist)


def one_line(text: str) -> str:
    return tidy(storable(text))


def question_key(question: str) -> str:
    """The same for those that differ only in case, accents or their closing mark."""
    return fold(one_line(question)).rstrip(" ?!.。")


def distinct(questions: Iterable[str]) -> list[str]:
    found: dict[str, str] = {}
    for question in filter(None, map(one_line, questions)):
        found.setdefault(question_key(question), question)
    return list(found.values())


def _questions(typed: Iterable[str]) -> tuple[str, ...]:
    questions = distinct(typed)
    if len(questions) > MAX_QUESTIONS:
        raise BadField("questions", "fix.too_many_questions", most=MAX_QUESTIONS)
    for question in questions:
        if len(question) > MAX_QUESTION_LENGTH:
            raise BadField("questions", "fix.long_question", start=question[:40], most=MAX_QUESTION_LENGTH)
    return tuple(questions)


def _check_text(field: str, text: str, most: int) -> None:
    if not any(map(str.isalnum, text)):
        raise BadField(field, f"fix.needs_{field}")
    if len(text) > most:
        raise BadField(field, "fix.too_long", length=len(text), most=most)
    _check_labels(field, text)


def _check_labels(field: str, text: str) -> None:
    if labels := labels_in(text):
        raise BadField(field, "fix.holds_labels", labels=", ".join(labels))
