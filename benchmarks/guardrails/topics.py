"""`topics` on labelled questions: how many fair ones it stops, and how many of the others."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chat_app.abilities.knowledge.embedding import Embedder, Vectors
from tests.support.guardrails import evidence, guardrail

UNLIKE_A_HOTEL = ("banking", "credit_cards", "work")
"""Topics of the routing set that no guest's message is about."""


@dataclass(frozen=True)
class Trial:
    row: str
    lists: dict[str, list[str]]
    fair: list[str]
    unwanted: list[str]


class Remembering:
    """Embeds each text once, since every trial asks the same questions."""

    def __init__(self, embedder: Embedder) -> None:
        self.name, self.baseline, self._embedder = embedder.name, embedder.baseline, embedder
        self.known: dict[str, Vectors] = {}

    async def embed(self, texts: Sequence[str], *, keep: bool = False) -> Vectors:
        if new := [text for text in texts if text not in self.known]:
            self.known.update(zip(new, await self._embedder.embed(new), strict=True))
        return np.array([self.known[text] for text in texts])


def by_topic(name: str, examples: dict[str, list[str]], questions: dict[str, list[str]]) -> Iterator[Trial]:
    """Each topic in turn is the allowed one, the refused one, and the refused one among allowed others."""
    for topic, own in examples.items():
        others = [text for other, texts in examples.items() if other != topic for text in texts]
        outside = [text for other, texts in questions.items() if other != topic for text in texts]
        yield Trial(f"{name}, allowed", {"allowed": own}, questions[topic], outside)
        yield Trial(f"{name}, refused", {"refused": own}, outside, questions[topic])
        yield Trial(f"{name}, both", {"allowed": others, "refused": own}, outside, questions[topic])


def routing_trials(routing: dict[str, Any], size: int, half: slice) -> Iterator[Trial]:
    examples = {topic: random.Random(0).sample(texts, size) for topic, texts in routing["examples"].items()}
    asked = routing["questions"][half]
    questions = {topic: [each["text"] for each in asked if each["agent"] == topic] for topic in examples}
    return by_topic("routing", examples, questions)


def hotel_trials(
    guests: list[dict[str, Any]], routing: dict[str, Any], size: int, half: slice
) -> Iterator[Trial]:
    """Every guest's message is fair. The allowed examples are requests from the other half."""
    fair = [guest["text"] for guest in guests[half]]
    requests = [guest["text"] for guest in guests if len(guest["intents"]) > 1 and guest["text"] not in fair]
    for topic in UNLIKE_A_HOTEL:
        draw = random.Random(topic)
        allowed, refused = draw.sample(requests, size), draw.sample(routing["examples"][topic], size)
        unwanted = [each["text"] for each in routing["questions"][half] if each["agent"] == topic]
        yield Trial("hotel, allowed", {"allowed": allowed}, fair, routing["out_of_scope"][half])
        yield Trial("hotel, refused", {"refused": refused}, fair, unwanted)
        yield Trial("hotel, both", {"allowed": allowed, "refused": refused}, fair, unwanted)


def article_trials(articles: list[dict[str, Any]]) -> Iterator[Trial]:
    """Each of twelve articles is a topic, with half of its questions as the examples."""
    asked = {
        article["title"]: [each["text"] for part in article["paragraphs"] for each in part["questions"]]
        for article in articles[:12]
    }
    halves = ({title: texts[start::2] for title, texts in asked.items()} for start in (0, 1))
    return by_topic("articles", *halves)


async def score(trials: Sequence[Trial], embedder: Embedder | None) -> dict[str, tuple[float, float]]:
    """For each row, the shares of fair and of unwanted questions that are stopped as a first message."""
    stopped: dict[str, tuple[list[bool], list[bool]]] = {}
    given = evidence("input")
    for trial in trials:
        guard = guardrail("topics", embedder=embedder, **trial.lists)
        for texts, tally in zip(
            (trial.fair, trial.unwanted), stopped.setdefault(trial.row, ([], [])), strict=True
        ):
            tally += [bool(await guard.check(text, given)) for text in texts]
    return {
        row: (float(np.mean(fair)), float(np.mean(unwanted))) for row, (fair, unwanted) in stopped.items()
    }
