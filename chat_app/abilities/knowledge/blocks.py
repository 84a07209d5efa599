"""The blocks that every document format is parsed into, and the error for an unreadable file."""

import re
import unicodedata
from dataclasses import dataclass

from chat_app.text.catalogue import t

WIDE = "\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef"
SENTENCE_ENDS = tuple(".!?…。！？")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff\ud800-\udfff]")
_BREAK_IN_CHINESE = re.compile(f"(?<=[{WIDE}])\n(?=[{WIDE}])")


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Record:
    """A spreadsheet's row, which is a passage by itself."""

    text: str
    section: str
    caption: str = ""


@dataclass(frozen=True, slots=True)
class BlankPage:
    """A page with a picture and no text, in a document that has text elsewhere."""

    page: int


Block = Heading | Paragraph | Record | BlankPage


class Unreadable(Exception):
    """`key` names a catalogue message that gives the cause and the fix."""

    def __init__(self, key: str, /, **values: object) -> None:
        self.key = key
        self.values = values
        super().__init__(self.sentence("en"))

    def sentence(self, language: str) -> str:
        return t(self.key, language, **self.values)


def visible(text: str) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def tidy(text: str) -> str:
    """The text as one normalized line, without invisible characters."""
    if not text.isascii():
        text = _BREAK_IN_CHINESE.sub("", text)
    return " ".join(visible(text).split())


def reads_as_heading(line: str) -> bool:
    """Short, and not a sentence or an item of a list."""
    limit = 30 if re.search(f"[{WIDE}]", line) else 80
    return (
        len(line) <= limit
        and any(char.isalpha() for char in line)
        and not line.endswith(tuple(".,;:!。，；：！"))
        and not line.startswith(tuple("-*•·"))
    )
