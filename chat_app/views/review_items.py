"""The review queue's items in words, for the pages and the command."""

from chat_app.desk.review.queue.entries import culprit
from chat_app.desk.review.queue.items import Example, Item
from chat_app.engine.steps import walk
from chat_app.views.reader import Reader
from chat_app.views.sentences import name_of
from chat_app.views.steps import is_shown
from chat_app.views.tables import shortened

_TITLE_LENGTH = 160


def kind_label(kind: str, reader: Reader) -> str:
    return reader.t("queue.rated_down" if kind == "rated_down" else f"outcome.{kind}")


def cause_label(example: Example, reader: Reader) -> str:
    """It names the tool or guardrail that stopped the turn, if the reader may see that step."""
    outcome = example.outcome
    if not outcome.cause:
        return ""
    cause = reader.t(f"outcome.cause_{outcome.cause}")
    step = culprit(example.turn, outcome)
    return reader.t("queue.cause_at", cause=cause, step=name_of(step, reader)) if step else cause


def step_to_mark(example: Example, reader: Reader) -> str | None:
    """The step where it went wrong, or the nearest above it that this view draws."""
    steps = {step.id: step for step in walk(example.turn.steps)}
    step = steps.get(example.outcome.step_id or "")
    while step and not is_shown(step, example.turn, reader):
        step = steps.get(step.parent_id or "")
    return step.id if step else None


def one_line(text: str) -> str:
    return shortened(" ".join(text.split()), _TITLE_LENGTH)


def headline(item: Item, reader: Reader) -> str:
    """Its first question, or its cause if that is what its examples share."""
    if item.grouped_by == "cause" and item.cause:
        return cause_label(item.first, reader)
    return one_line(item.title) or reader.t(
        "queue.operators_reply" if item.first.turn.operator else "queue.no_words"
    )
