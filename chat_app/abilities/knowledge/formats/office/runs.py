"""Runs of formatted text in office files, written as a person sees them."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from chat_app.abilities.knowledge.blocks import tidy
from chat_app.abilities.knowledge.formats.superscripts import lowered, raised

_BREAK_BETWEEN_NUMBERS = re.compile(r"(?<=\d) *[\t\n]\s*(?=\d)")
# These fonts draw symbols for ordinary letters: a tick in a table is stored as "ü".
_SYMBOLS = {
    "wingdings": dict(zip("üûþýx¨oqJLàè(*", "✓✗☑☒☒☐☐☐☺☹→→☎✉", strict=True)),
    "wingdings 2": dict(zip("POQRST£", "✓✗☒☑☒☒☐", strict=True)),
    "webdings": dict(zip("ar", "✓✗", strict=True)),
    "symbol": dict(
        zip(
            "abcdefghiklmnpqrstuwxyzDFGLPQSW£³¹»´¸¥®¬·ÖÒÓÔâãä\xa0",
            "αβχδεφγηικλμνπθρστυωξψζΔΦΓΛΠΘΣΩ≤≥≠≈×÷∞→←•√®©™®©™€",
            strict=True,
        )
    ),
}


class Font(NamedTuple):
    bold: bool = False
    struck: bool = False
    hidden: bool = False
    shift: int = 0
    """Above 0 it is raised, below 0 lowered."""
    name: str = ""
    points: float = 0
    colour: str = ""
    fill: str = ""
    """The colour behind it, where the file leaves no doubt."""

    @property
    def is_seen(self) -> bool:
        return not (self.hidden or self.struck or (self.colour and self.colour == self.fill))


Run = tuple[str, Font]
PLAIN = Font()
WHITE = "FFFFFF"


def shown(runs: Iterable[Run]) -> str:
    """One line, without hidden, unseen and struck-out text."""
    seen = _seen(runs)
    # Text is raised only beside other text that is not.
    has_baseline = any(not font.shift and text.strip() for text, font in seen)
    pieces: list[str] = []
    for shift, group in groupby(seen, lambda run: run[1].shift * has_baseline):
        text = "".join(_in_font(text, font.name) for text, font in group)
        pieces.append(
            raised(text, pieces[-1] if pieces else "") if shift > 0 else lowered(text) if shift else text
        )
    return joined(["".join(pieces)])


def joined(lines: Iterable[str]) -> str:
    """The lines as one, in which a number never runs into the next."""
    return tidy(_BREAK_BETWEEN_NUMBERS.sub(" | ", "\n".join(lines)))


def is_bold(runs: Sequence[Run]) -> bool:
    fonts = [font for text, font in _seen(runs) if any(map(str.isalnum, text))]
    return bool(fonts) and all(font.bold for font in fonts)


def _seen(runs: Iterable[Run]) -> list[Run]:
    """Text in the colour of its background still takes room, so its neighbours stay apart."""
    return [
        (text if font.is_seen else " ", font)
        for text, font in runs
        if text and not (font.hidden or font.struck)
    ]


def _in_font(text: str, name: str) -> str:
    if not (symbols := _SYMBOLS.get(name.lower())):
        return text
    codes = [chr(ord(char) - 0xF000) if "\uf020" <= char <= "\uf0ff" else char for char in text]
    keeps_others = name.lower() == "symbol"
    return "".join(symbols.get(c, c if keeps_others or c.isspace() or c > "\xff" else "•") for c in codes)
