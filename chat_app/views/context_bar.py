"""The bar that shows how a model call's input fills the context window."""

from dataclasses import dataclass

from chat_app.engine.steps import ModelStep
from chat_app.views.reader import Reader

PIECES = ("instructions", "tools", "skills", "memory", "history", "results")


@dataclass(frozen=True)
class Segment:
    name: str
    label: str
    tokens: str
    share: float
    """A fraction of the tokens sent."""


@dataclass(frozen=True)
class ContextBar:
    summary: str
    segments: list[Segment]
    filled: float | None
    """The share of the window that was used, if the window is known."""


def context_bar(step: ModelStep, reader: Reader) -> ContextBar | None:
    context = step.context or {}
    sizes = {piece: context[piece] for piece in PIECES if context.get(piece)}
    if not sizes:
        return None
    sent, window = sum(sizes.values()), context.get("window")
    segments = [
        Segment(piece, reader.t(f"chart.context_{piece}"), reader.number(tokens), tokens / sent)
        for piece, tokens in sizes.items()
    ]
    if not window:
        return ContextBar(reader.t("chart.context_sent", sent=reader.number(sent)), segments, None)
    summary = reader.t(
        "chart.context_of_window",
        sent=reader.number(sent),
        window=reader.number(window),
        share=reader.percent(sent / window),
    )
    return ContextBar(summary, segments, min(1.0, sent / window))
