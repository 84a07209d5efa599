"""Parses RTF into its nested groups of control words and text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_DEEPEST = 150
_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?|\\'(?P<byte>[0-9a-fA-F]{2})|\\(?P<sign>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)|[\r\n]+",
    re.DOTALL,
)
_SIGNS = {b"\n": "par", b"\r": "par", b"~": "nbsp", b"_": "nbhyphen", b"*": "*"}


class Word(NamedTuple):
    name: str
    number: int | None = None


class Group(list["Group | Word | bytearray"]):
    """Text is still in the bytes of its font's code page."""

    @property
    def name(self) -> str:
        """Its first control word, which says what it holds."""
        return next((item.name for item in self[:2] if isinstance(item, Word) and item.name != "*"), "")

    @property
    def is_optional(self) -> bool:
        """A reader that does not know it must pass over it."""
        return self[:1] == [Word("*")]

    def groups(self, name: str | None = None) -> Iterator["Group"]:
        return (item for item in self if isinstance(item, Group) and name in (None, item.name))

    def descendants(self) -> Iterator["Group"]:
        for group in self.groups():
            yield group
            yield from group.descendants()

    def words(self) -> dict[str, int | None]:
        return {item.name: item.number for item in self if isinstance(item, Word)}

    def ascii(self) -> str:
        return b"".join(item for item in self if isinstance(item, bytearray)).decode("latin-1")


def parse(data: bytes) -> Group:
    """Raises ValueError if it is not RTF, or is cut short."""
    if not (opening := re.match(rb"(?:\xef\xbb\xbf)?\s*\{(?=\\rtf)", data)):
        raise ValueError("not RTF")
    open_groups, position = [Group()], opening.end()
    while len(open_groups) < _DEEPEST and (token := _TOKEN.match(data, position)):
        position, group = token.end(), open_groups[-1]
        if token["word"] == b"bin":
            position += max(int(token["number"] or 0), 0)
        elif token["word"]:
            group.append(Word(token["word"].decode(), int(token["number"]) if token["number"] else None))
        elif token["brace"] == b"{":
            open_groups.append(Group())
            group.append(open_groups[-1])
        elif token["brace"]:
            open_groups.pop()
            if not open_groups:
                return group
        elif token["sign"] and token["sign"] not in b"\\{}":
            group.append(Word(_SIGNS.get(token["sign"], "")))
        elif text := token["text"] or token["sign"] or bytes.fromhex((token["byte"] or b"").decode()):
            if group and isinstance(last := group[-1], bytearray):
                last += text
            else:
                group.append(bytearray(text))
    raise ValueError("a group is never closed")
