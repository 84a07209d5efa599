"""How much of a web page's content is kept, and how much of the site around it.

    python benchmarks/web_pages.py path/to/trafilatura/tests [FIRST]

Reads every eighth page of trafilatura's evaluation set, from FIRST: 0 was tuned on, and 4 is the default.
Its authors list phrases that each page's article holds, and phrases from outside it.
"""

import json
import re
import sys
import unicodedata
from collections import Counter
from pathlib import Path

from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.knowledge.readers import as_text, read_document


def squeezed(text: str) -> str:
    return re.sub(r"[\s\xad\u200b]", "", unicodedata.normalize("NFKC", text))


def main(folder: str, first: str = "4") -> None:
    files = {path.name: path for part in ("cache", "eval") for path in Path(folder, part).iterdir()}
    labels = list(json.loads(Path(folder, "evaldata.json").read_bytes()).values())
    pages = [page for page in labels[int(first) :: 8] if page["file"] in files]
    kept: Counter[str] = Counter()
    for page in pages:
        try:
            text = squeezed(as_text(read_document("page.html", files[page["file"]].read_bytes())))
        except Unreadable:
            text = ""
        for kind in ("with", "without"):
            kept[kind] += sum(squeezed(phrase) in text for phrase in page[kind])
    for kind, name in (("with", "Content"), ("without", "Outside the article")):
        listed = sum(len(page[kind]) for page in pages)
        print(f"{name}: {kept[kind]} of {listed} phrases kept, on {len(pages)} pages")


if __name__ == "__main__":
    main(*sys.argv[1:])
