"""How many citations are missed, and how many other brackets are taken for citations, on outside text.

    uv run python -m benchmarks.citations ANSWERS.jsonl TEXT…

ANSWERS is a file of ExpertQA (github.com/chaitanyamalaviya/ExpertQA, `data/lfqa/rand_test.jsonl`), whose
retrieve-and-read answers GPT-4 wrote from numbered passages: every mark in them is a citation. Each TEXT is a
file that cites nothing (of JSON, its strings). It is judged as a model's own words, then as a quotation.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from chat_app.engine.citations import Numbering, find_marks
from chat_app.engine.steps import Source
from chat_app.text.citation_marks import MARK

SPANISH = "El desayuno se sirve en la terraza, y la piscina abre a las siete."


def answers(path: Path) -> Iterator[tuple[str, list[Source]]]:
    for line in path.read_text(encoding="utf-8").splitlines():
        for system, answer in json.loads(line)["answers"].items():
            if system.startswith("rr_"):
                given = (each for claim in answer["claims"] for each in claim["evidence"] or ())
                quotes = {each.partition(" ")[0]: each.partition("\n\n")[2] for each in given}
                sources = [Source(f"{n}.md", "", quotes.get(f"[{n}]", "")) for n in range(1, 10)]
                yield answer["answer_string"], sources


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)


def missed(cases: list[tuple[str, list[Source]]]) -> str:
    written = found = lost = 0
    for text, sources in cases:
        written += len(MARK.findall(text))
        found += (count := len(find_marks(text, sources)))
        numbering = Numbering(sources)
        lost += max(0, count - len(find_marks(numbering.apply(text), numbering.cited)))
    return f"{written - found} of {written} missed, {lost} more lose their link when renumbered"


def main(answers_file: str, *text_files: str) -> None:
    cases = list(answers(Path(answers_file)))
    print("Citations:", missed(cases))
    foreign = [(text, [replace(each, quote=SPANISH) for each in sources]) for text, sources in cases]
    print("With passages in another language:", missed(foreign))
    print("Joined to the word before:", missed([(text.replace(" [", "["), each) for text, each in cases]))

    written = taken = quoted = 0
    for place, path in enumerate(map(Path, text_files)):
        content = path.read_text(encoding="utf-8", errors="replace")
        for text in strings(json.loads(content)) if path.suffix == ".json" else [content]:
            sources = cases[place % len(cases)][1]
            written += len(MARK.findall(text))
            taken += len(find_marks(text, sources))
            quoted += len(find_marks(text, [replace(each, quote=text) for each in sources]))
    print(f"Other brackets: {taken} of {written} taken for citations; {quoted} when quoted from the passage")


if __name__ == "__main__":
    main(*sys.argv[1:])
