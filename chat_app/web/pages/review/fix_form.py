"""The form for a fix: as it is first filled in, as it was posted, and the questions to ask again."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from chat_app.desk.review.fixes.fix import (
    MAX_QUESTIONS,
    BadField,
    Fix,
    Place,
    distinct,
    one_line,
    question_key,
)
from chat_app.desk.review.fixes.suggestions import Suggestions
from chat_app.desk.review.fixes.written_answer import WrittenAnswer
from chat_app.scenarios.fix_trial import Asked
from chat_app.web.pages.layout import Page

NEW_BASE = "/new"
"""No base has this name, since a base is a folder."""
_MOST_ONLY_TRIED = 8


@dataclass
class Row:
    text: str
    keep: bool = True
    thread: str = ""
    """The conversation that it came from."""


@dataclass
class FixForm:
    kind: str = "answer"
    heading: str = ""
    answer: str = ""
    base: str = ""
    reader: str = ""
    """The agent for a new base."""
    specialist: str = ""
    also: str = ""
    """The specialist whose examples get the questions of an answer."""
    document: str = ""
    digest: str = ""
    rows: list[Row] = field(default_factory=list)

    @classmethod
    def posted(cls, page: Page) -> "FixForm":
        texts = {name: page.typed(name) for name in vars(cls()) if name != "rows"}
        kept = page.form.getlist("keep")
        rows = [
            Row(text, str(number) in kept, page.typed(f"thread-{number}"))
            for number, text in enumerate(page.form.getlist("question"))
            if isinstance(text, str) and text.strip()
        ]
        return cls(**texts, rows=rows)

    @classmethod
    def suggested(cls, found: Suggestions, base: str) -> "FixForm":
        rows = [Row(each.masked, not each.needs_editing, each.example.thread) for each in found.questions]
        heading = next((row.text for row in rows if row.keep), "")
        return cls(heading=heading, answer=found.reply, base=base, rows=rows)

    def correcting(self, base: str, name: str, answer: WrittenAnswer, digest: str) -> "FixForm":
        """With that answer, and after its questions any further ones of this form."""
        own = [Row(question) for question in distinct([answer.heading, *answer.questions])[-MAX_QUESTIONS:]]
        rows = [*own, *(row for row in self.rows if row.text not in [each.text for each in own])]
        rows[MAX_QUESTIONS:] = [replace(row, keep=False) for row in rows[MAX_QUESTIONS:]]
        return FixForm("answer", answer.heading, answer.text, base, document=name, digest=digest, rows=rows)

    def leave_out(self, threads: Collection[str]) -> None:
        self.rows = [Row(row.text, keep=False) if row.thread in threads else row for row in self.rows]

    def fix(self, found: Suggestions | None) -> Fix:
        """Raises BadField."""
        questions = [row.text for row in self.rows if row.keep]
        if self.kind == "examples":
            return Fix.of_examples(questions, self.specialist)
        is_new = self.base == NEW_BASE
        place = (
            Place(new_base_for=self.reader) if is_new else Place(self.base, "", self.document, self.digest)
        )
        fix = Fix.of_answer(self.heading, self.answer, questions, place, self.also)
        # The heading starts as a customer's question, and must not outlast its being unticked or reworded.
        offered = [row.text for row in self.rows] + (
            [each.masked for each in found.questions] if found else []
        )
        left_out = set(map(question_key, offered)) - set(map(question_key, questions))
        if question_key(self.heading) in left_out and not self.document:
            raise BadField("heading", "fix.heading_left_out")
        return fix

    def to_ask(self, fix: Fix, found: Suggestions | None) -> list[Asked]:
        """The customers' own words, whether or not they are kept, and then the builder's."""
        asked: dict[str, Asked] = {}
        for each in self._questions(fix, found):
            asked.setdefault(each.question, each)
        return list(asked.values())

    def _questions(self, fix: Fix, found: Suggestions | None) -> Iterator[Asked]:
        real = found.questions if found else []
        for each in real:
            yield Asked(one_line(each.example.question), each.masked, each.example.turn)
        turns = {each.example.thread: each.example.turn for each in real}
        like = {one_line(row.text): turns.get(row.thread) for row in self.rows}
        others = [text for text in like if text not in (*fix.questions, *(each.masked for each in real))]
        for text in filter(None, (*fix.questions, *others[:_MOST_ONLY_TRIED])):
            yield Asked(text, text, like.get(text) or next(iter(turns.values()), None))
