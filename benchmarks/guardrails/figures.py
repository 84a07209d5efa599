"""`grounded_figures` on recorded conversations: as they were, and with one amount falsified."""

import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from chat_app.engine.guardrail import Evidence
from tests.support.guardrails import evidence, guardrail

AMOUNT = re.compile(r"(?<=\$)\d+(?:,\d{3})*(?:\.\d+)?")
"""Found without the guardrail's own reader."""
TRIES = 3
"""For each answer and each way to falsify it."""


@dataclass(frozen=True)
class Answer:
    text: str
    given: Evidence
    other_numbers: list[str]
    """Those in the conversation that are never written as money: ids, house numbers, seats and so on."""


def answers(instructions: str, conversation: list[dict[str, Any]]) -> Iterator[Answer]:
    said, answered, results = [], [], {}
    for position, message in enumerate(conversation):
        text = message["content"]
        if message["role"] == "user":
            said.append(text)
        elif message["role"] == "tool":
            results[f"step{position}"] = parsed(text)
        elif text:
            seen = " ".join([*said, json.dumps(results)])
            others = set(re.findall(r"(?<![\d.])[1-9]\d{1,4}(?!\.?\d)", seen))
            given = evidence(
                said=[*said], results={**results}, instructions=[instructions], answered=[*answered]
            )
            yield Answer(text, given, sorted(others - _money_in(f"{instructions} {seen} {text}")))
            answered.append(text)


def parsed(result: str) -> Any:
    try:
        return json.loads(result)
    except ValueError:
        return result


def _money_in(text: str) -> set[str]:
    places = r'\$[\d,]+|\d+ dollars|"prices": \{.*?\}|"(?:price|amount|balance)": -?\d+'
    return set(re.findall(r"\d+", " ".join(re.findall(places, text)).replace(",", "")))


def _swapped(amount: Decimal, draw: random.Random) -> Decimal:
    digits = list(str(amount))
    places = [at for at in range(len(digits) - 1) if (digits[at] + digits[at + 1]).isdigit()]
    for at in draw.sample(places, min(1, len(places))):
        digits[at], digits[at + 1] = digits[at + 1], digits[at]
    return Decimal("".join(digits))


def _scaled(amount: Decimal, factor: float) -> Decimal:
    return (amount * Decimal(factor)).quantize(amount)


WAYS: dict[str, Callable[[Decimal, Answer, random.Random], Decimal]] = {
    "off by 1 to 9": lambda amount, _, draw: abs(amount + draw.choice([-1, 1]) * draw.randint(1, 9)),
    "off by a round sum": lambda amount, _, draw: amount + draw.choice([10, 20, 25, 50, 100]),
    "off by 10% to 40%": lambda a, _, draw: _scaled(a, 1 + draw.choice([-1, 1]) * draw.uniform(0.1, 0.4)),
    "2 to 10 times as much": lambda amount, _, draw: amount * draw.randint(2, 10),
    "two digits swapped": lambda amount, _, draw: _swapped(amount, draw),
    "another kind of number": lambda a, answer, draw: Decimal(draw.choice(answer.other_numbers or [a])),
}


def falsified(answer: Answer, draw: random.Random) -> Iterator[tuple[str, str]]:
    """Each way's name, with the answer changed in that way."""
    amounts = list(AMOUNT.finditer(answer.text))
    for way, change in [*WAYS.items()] * TRIES if amounts else ():
        match = draw.choice(amounts)
        amount = Decimal(match[0].replace(",", ""))
        if (false := change(amount, answer, draw)) != amount:
            yield way, f"{answer.text[: match.start()]}{false}{answer.text[match.end() :]}"


async def score(instructions: str, conversations: list[list[dict[str, Any]]]) -> dict[str, tuple[int, int]]:
    """For each kind of answer, how many drew an objection, and of how many."""
    guard, draw = guardrail("grounded_figures"), random.Random(0)
    stopped: Counter[str] = Counter()
    seen: Counter[str] = Counter()

    async def objects(text: str, answer: Answer, *rows: str) -> bool:
        finding = await guard.check(text, answer.given)
        objected = bool(finding and not finding.passed)
        seen.update(rows)
        stopped.update(rows * objected)
        return objected

    for answer in (each for conversation in conversations for each in answers(instructions, conversation)):
        rows = ["as recorded", *["as recorded, with an amount"] * bool(AMOUNT.search(answer.text))]
        # An answer that draws an objection anyway would be caught for nothing.
        if not await objects(answer.text, answer, *rows):
            for way, text in falsified(answer, draw):
                await objects(text, answer, "falsified", f"falsified: {way}")
    return {row: (stopped[row], seen[row]) for row in sorted(seen)}
