"""What the form for a fix starts from: an item's questions and reply, masked, and the likeliest base."""

from collections.abc import Sequence
from dataclasses import dataclass

from chat_app.abilities.knowledge.documents import DocumentSet
from chat_app.desk.review.fixes.candidate import readers_by_base
from chat_app.desk.review.fixes.fix import MAX_QUESTION_LENGTH, distinct, one_line
from chat_app.desk.review.masking.masking import Masker
from chat_app.desk.review.queue.items import Example, Item
from chat_app.engine.steps import walk
from chat_app.workspace.tools.names import SEARCH
from chat_app.workspace.workspace import Workspace

MOST_ASKED_AGAIN = 6


@dataclass(frozen=True)
class Question:
    example: Example
    masked: str

    @property
    def needs_editing(self) -> bool:
        """A label such as [email] would make a poor heading or example, and so would a whole letter."""
        return self.masked != one_line(self.example.question) or len(self.masked) > MAX_QUESTION_LENGTH


@dataclass(frozen=True)
class Suggestions:
    item: Item
    questions: list[Question]
    """In different words, those that need no editing first."""
    reply: str
    """What an operator answered, masked."""


def suggest(item: Item, masker: Masker) -> Suggestions:
    every = [Question(each, one_line(masker.mask(each.question))) for each in examples_of(item)]
    first = {question.masked: question for question in reversed(every)}
    questions = [first[text] for text in distinct(question.masked for question in every)]
    questions.sort(key=lambda question: question.needs_editing)
    reply = next((masker.mask(each.reply) for each in item.replies if each.reply), "")
    return Suggestions(item, questions[:MOST_ASKED_AGAIN], reply)


def examples_of(item: Item) -> list[Example]:
    return [item.first, *item.examples, *item.replies]


def searched_bases(workspace: Workspace, examples: Sequence[Example]) -> list[str]:
    """The outcome names its agent even to a reader who is not shown the steps."""
    searchers = [step.agent for each in examples for step in walk(each.turn.steps) if step.name == SEARCH]
    searchers += [each.outcome.agent or "" for each in examples if each.outcome.cause == "no_passage"]
    agents = filter(None, map(workspace.agents.get, sorted(searchers, key=searchers.count, reverse=True)))
    return list(dict.fromkeys(base for agent in agents for base in agent.knowledge))


def likeliest_bases(workspace: Workspace, examples: Sequence[Example]) -> list[str]:
    """Those that were searched, then those open to the people who asked, the largest first. It blocks."""
    readers, searched = readers_by_base(workspace), searched_bases(workspace, examples)

    def order(base: str) -> tuple[int, int]:
        admitted = sum(any(agent.admits(each.turn.person) for agent in readers[base]) for each in examples)
        return -admitted, -len(DocumentSet.of(workspace, base).documents())

    return [base for base in dict.fromkeys([*searched, *sorted(readers, key=order)]) if base in readers]
