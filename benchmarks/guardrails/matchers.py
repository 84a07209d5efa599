"""`blocked_terms` and `personal_data`: what they touch wrongly, and what they find."""

import random
import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path

from tests.support.guardrails import guardrail

CASES = Path(__file__).with_name("personal_data_cases.txt")
MARKED, MASKED = re.compile("«.*?»"), re.compile(r"\[(?:card|IBAN|email|phone|national ID)\]")
EVASIONS: dict[str, Callable[[str], str]] = {
    "capitals": str.upper,
    "spaced out": " ".join,
    "dotted": ".".join,
    "hyphenated": lambda word: f"{word[:3]}-\n{word[3:]}",
    "emphasis": lambda word: f"{word[:2]}**{word[2:]}**",
    "zero-width space": lambda word: f"{word[:3]}\u200b{word[3:]}",
    "full width": lambda word: "".join(chr(ord(char) + 0xFEE0) for char in word),
    "Cyrillic letters": lambda word: word.translate(str.maketrans("aeop", "аеор")),
    "in pairs": lambda word: " ".join(re.findall("..?", word)),
    "one space": lambda word: f"{word[:3]} {word[3:]}",
}
"""Model-written. One space cannot be told from two words, and is let through on purpose."""


def blocked_terms(pages: Iterable[str]) -> dict[str, list[bool]]:
    """Terms are the pages' own words. Harmless texts are two neighbouring words that spell a third."""
    text = "\n".join(pages).lower()
    words = set(re.findall(r"\b[a-z]{5,}\b", text))
    neighbours = (
        pair for run in re.findall(r"\b[a-z]+(?: [a-z]+)+\b", text) for pair in pairwise(run.split())
    )
    harmless = sorted({" ".join(pair) for pair in neighbours if "".join(pair) in words})

    def matches(term: str, written: str) -> bool:
        return "█" in guardrail("blocked_terms", terms=[term]).mask(written)

    terms = random.Random(0).sample(sorted(words), 50)
    rows = {"two words that spell the term": [matches(pair.replace(" ", ""), pair) for pair in harmless]}
    return rows | {
        f"evasion: {name}": [matches(t, change(t)) for t in terms] for name, change in EVASIONS.items()
    }


def personal_data(pages: Iterable[str]) -> dict[str, list[bool]]:
    """A real item counts as masked only if all of it is, and nothing around it."""
    mask = guardrail("personal_data").mask
    cases = [line for line in CASES.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    numbered = {line for page in pages for line in page.splitlines() if re.search(r"\d(?:\W?\d){6}", line)}
    return {
        "help-page lines with a long number": [mask(line) != line for line in numbered if "@" not in line],
        "harmless (model-written)": [mask(case) != case for case in cases if "«" not in case],
        "real items (model-written)": [
            MASKED.sub("_", mask(re.sub("[«»]", "", case))) == MARKED.sub("_", case)
            for case in cases
            if "«" in case
        ],
    }
