"""How well the review queue groups like questions, by meaning and by words.

    uv run python -m benchmarks.grouping HOTEL-GUESTS.json [ROUTING.json] [--half tuned] [--show]

Questions arrive one at a time, in several orders, and each joins an item or starts one. B-cubed precision is
the share of a question's item that is like it, and recall the share of those like it that are in its item.
Both count the question itself, which flatters small items, so pairs are scored too: the share of pairs in one
item that are alike, and of like pairs that are in one item. Only the even rows were used for tuning.

- Guests (NLU++) have several intents each. Two are alike if they have the same ones, leaving out courtesies.
  One with no other intent ("3 nights", "yes") asks nothing, and is left out. Intents are not answers: a
  broken shower and a broken television have the same ones.
- "Guests, subject" scores the same items by whether they mix subjects such as the pool and parking. Routing
  (CLINC150) labels only a domain. Both labels are wider than an answer, so only precision means anything.
- The paraphrases are in like_questions.txt.
"""

import argparse
import asyncio
import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, partial
from math import comb, nan
from pathlib import Path
from statistics import mean

from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL
from chat_app.abilities.knowledge.local_model import LocalModel
from chat_app.abilities.knowledge.search_terms import words_of
from chat_app.desk.review.queue.grouping import Groups
from chat_app.desk.review.queue.questions import Question, SearchModel, read_question

Labelled = list[tuple[str, Hashable]]
Method = Callable[[Sequence[str]], Sequence[Hashable]]
"""Gives each text's item."""
ORDERS = 5
BUSINESS = "Hotel 酒店"
"""As a workspace's title."""
HALVES = {"tuned": 0, "held-out": 1}
COURTESIES = {"greet", "thank", "acknowledge", "affirm", "deny", "end_call", "dont_know"}
SUBJECTS = {
    *("restaurant", "spa", "room_service", "room_ammenities", "swimming_pool", "parking", "wifi", "gym"),
    *("pets", "check_in", "check_out", "housekeeping", "accesibility", "lost_stolen", "refund", "booking"),
}


def guests(file: Path, half: int) -> Iterator[tuple[str, Labelled]]:
    rows = [(row["text"], frozenset(row["intents"]) - COURTESIES) for row in json.loads(file.read_text())]
    asking = [(text, intents) for text, intents in rows[half::2] if intents]
    yield "Guests", [*asking]
    yield "Guests, subject", [(text, intents & SUBJECTS) for text, intents in asking]


def routing(file: Path, half: int) -> Iterator[tuple[str, Labelled]]:
    domains = json.loads(file.read_text())["examples"]
    yield "Routing", [(text, name) for name in list(domains)[half::2] for text in domains[name]]


def paraphrases(half: int) -> Iterator[tuple[str, Labelled]]:
    for section in Path(__file__).with_name("like_questions.txt").read_text("utf-8").split("\n[")[1:]:
        language, _, body = section.partition("]\n")
        lines = [line for paragraph in body.split("\n\n")[half::2] for line in paragraph.splitlines()]
        yield f"Paraphrases, {language}", [(text, line) for line in lines for text in line.split(" | ")]


def grouped(read: Callable[[str], Question], texts: Sequence[str]) -> list[int]:
    groups, items = Groups[int](), []
    for place, question in enumerate(map(read, texts)):
        found = groups.find(question)
        items.append(place if found is None else found)
        groups.add(items[-1], question)
    return items


def b_cubed(items: Sequence[Hashable], labels: Sequence[Hashable]) -> tuple[float, float, float]:
    pairs = list(zip(items, labels, strict=True))
    both, in_item, with_label = Counter(pairs), Counter(items), Counter(labels)
    precision = mean(both[item, label] / in_item[item] for item, label in pairs)
    recall = mean(both[item, label] / with_label[label] for item, label in pairs)
    return precision, recall, 2 * precision * recall / (precision + recall)


def pairwise(items: Sequence[Hashable], labels: Sequence[Hashable]) -> tuple[float, float]:
    both, together, alike = (
        sum(comb(count, 2) for count in Counter(keys).values())
        for keys in (zip(items, labels, strict=True), items, labels)
    )
    return both / together if together else nan, both / alike


def scores(method: Method, rows: Labelled) -> Iterator[tuple[float, ...]]:
    for seed in range(ORDERS):
        texts, labels = zip(*random.Random(seed).sample(rows, len(rows)), strict=True)
        items = method(texts)
        yield *b_cubed(items, labels), *pairwise(items, labels)


def methods(model: str) -> dict[str, Method]:
    name = model.removeprefix("local:")
    encoder = asyncio.run(LocalModel(name, Path(name)).load())
    by_words = partial(read_question, business=BUSINESS)
    by_meaning = partial(by_words, model=SearchModel(name, encoder))
    return {
        "meaning": partial(grouped, cache(by_meaning)),
        "words": partial(grouped, cache(by_words)),
        "same text": lambda texts: [tuple(words_of(text)) for text in texts],
        "one item": lambda texts: [0] * len(texts),
    }


def show(method: Method, rows: Labelled) -> None:
    items = defaultdict(list)
    for item, row in zip(method([text for text, _ in rows]), rows, strict=True):
        items[item].append(row)
    for members in items.values():
        mixed = len({label for _, label in members}) > 1
        print("   ", "mixed" if mixed else "     ", " | ".join(text for text, _ in members))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("guests", type=Path)
    parser.add_argument("routing", type=Path, nargs="?")
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--show", action="store_true", help="print the items")
    options = parser.parse_args()
    half, compared = HALVES[options.half], methods(options.model)
    sets = [*guests(options.guests, half), *paraphrases(half)]
    for title, rows in [*sets, *(routing(options.routing, half) if options.routing else ())]:
        print(f"{title}: {len(rows)} questions, {len({label for _, label in rows})} labels")
        for name, method in compared.items():
            precision, recall, f1, *pairs = zip(*scores(method, rows), strict=True)
            print(
                f"  {name:<10} B-cubed precision {mean(precision):.2f}  recall {mean(recall):.2f}"
                f"  F1 {mean(f1):.2f} ({min(f1):.2f} to {max(f1):.2f})"
                f"   pairs precision {mean(pairs[0]):.2f}  recall {mean(pairs[1]):.2f}"
            )
            if options.show and name in ("meaning", "words"):
                show(method, rows)


if __name__ == "__main__":
    main()
