"""How often the sentences that the offline stand-in quotes from the right paragraph hold the answer.

    uv run python -m benchmarks.quoting RETRIEVAL.json…

Each file is a list of articles, with `paragraphs` of `text` and `questions` (`text` and `answer`).
"""

import json
import sys
from pathlib import Path

from chat_app.offline.quotes import quote


def main() -> None:
    for path in map(Path, sys.argv[1:]):
        holds, declined, share = [], 0, 0.0
        for article in json.loads(path.read_text(encoding="utf-8")):
            for paragraph in article["paragraphs"]:
                for question in paragraph["questions"]:
                    found = quote(question["text"], [{"text": paragraph["text"]}])
                    text = found.text if found else ""
                    holds.append(question["answer"] in text)
                    declined += not found
                    share += len(text) / len(paragraph["text"])
        count = len(holds)
        print(
            f"{path.name}: holds the answer {sum(holds) / count:.1%}, declined {declined / count:.1%}, "
            f"quotes {share / count:.0%} of the paragraph ({count} questions)"
        )


if __name__ == "__main__":
    main()
