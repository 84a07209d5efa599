"""Text as bytes, saved the way that the file before it was."""

import codecs
import re
from difflib import SequenceMatcher

from chat_app.text.decoding import decode, encoding_of

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def saved_like(before: bytes, text: str) -> bytes:
    """With its encoding, byte order mark and line ends. A line that says the same keeps every character."""
    if not before:
        return text.encode()
    text = _with_lines_of(decode(before).removeprefix("\ufeff"), text)
    if mark := next((mark for mark in _MARKS if before.startswith(mark)), None):
        return mark + text.encode(_MARKS[mark])
    # ASCII is also UTF-8. An older encoding stays only while it holds the text, and is still recognised.
    is_ascii = before.isascii() and b"\0" not in before
    saved = text.encode("utf-8" if is_ascii else encoding_of(before), "replace")
    return saved if is_ascii or decode(saved) == text else text.encode()


def _with_lines_of(before: str, text: str) -> str:
    ending = next(iter(re.findall(r"\r+\n?|\n", before)), "\n")
    raw = re.findall(r"[^\r\n]*(?:\r+\n?|\n)|[^\r\n]+", before)
    old = [re.sub(r"\r+\n?", "\n", line).replace("\xa0", " ") for line in raw]
    new = re.findall(r".*\n|.+", text)
    lines = [line.replace("\n", ending) for line in new]
    for old_start, new_start, size in SequenceMatcher(None, old, new).get_matching_blocks():
        lines[new_start : new_start + size] = raw[old_start : old_start + size]
    return "".join(lines)
