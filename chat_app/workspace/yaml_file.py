"""A YAML file as a tree that remembers where each value stands and how it was written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from chat_app.text.decoding import decode
from chat_app.workspace.mistakes import KeyPath, Mistake, WorkspaceError, excerpt

MAX_FILE_BYTES = 1_000_000

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,99})")
_FLOAT = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")


@dataclass
class Node:
    line: int
    start: int = 0
    end: int | None = None
    """Columns in the line; None is its end."""
    text: str | None = None
    """A scalar as it was written, without quotes: `02134`, `no`, `6000.50`."""
    quoted: bool = False
    items: list["Node"] | None = None
    entries: dict[str, "Node"] | None = None
    key: "Node | None" = None
    """In a mapping, the key that holds this value."""
    bracketed: bool = False
    """A list written as `[a, b]`."""
    is_split: bool = False
    """Its items are final: commas in them have been looked at."""

    @property
    def is_empty(self) -> bool:
        return self.text is not None and self.value is None

    @property
    def value(self) -> Any:
        """Plain data. Dates, `no` and numbers with a leading zero stay text."""
        if self.entries is not None:
            return {key: node.value for key, node in self.entries.items()}
        if self.text is None:
            return [node.value for node in self.items or ()]
        if self.quoted:
            return self.text
        if _INTEGER.fullmatch(self.text):
            return int(self.text)
        return float(self.text) if _FLOAT.fullmatch(self.text) else _WORDS.get(self.text.lower(), self.text)

    def child(self, key: str | int) -> "Node | None":
        if self.entries is not None and isinstance(key, str):
            return self.entries.get(key)
        if self.items is not None and isinstance(key, int) and key < len(self.items):
            return self.items[key]
        return None

    def walk(self, path: KeyPath = ()) -> Iterator[tuple[KeyPath, "Node"]]:
        yield path, self
        for key, node in self.entries.items() if self.entries else enumerate(self.items or ()):
            yield from node.walk((*path, key))

    def copy(self) -> "Node":
        items = None if self.items is None else [node.copy() for node in self.items]
        entries = None if self.entries is None else {key: node.copy() for key, node in self.entries.items()}
        return replace(self, items=items, entries=entries)


@dataclass
class YamlFile:
    name: str
    text: str = ""
    root: Node = field(default_factory=lambda: Node(1, entries={}))
    mistakes: list[Mistake] = field(default_factory=list)
    """Those that did not stop the reading, such as a key given twice."""
    warnings: list[Mistake] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.lines = self.text.split("\n")

    def find(self, path: KeyPath) -> Node:
        """The node at `path`, or the nearest one above it that the file has."""
        node = self.root
        for key in path:
            node = node.child(key) or node
        return node

    def mistake(
        self, path: KeyPath, problem: str, fix: str = "", code: str = "", subject: str = ""
    ) -> Mistake:
        """A mistake that points at the value at `path`; at its key, if the value is not on one line."""
        node = self.find(path)
        if node.key and (node.is_empty or node.line != node.key.line):
            node = node.key
        return replace(self.mistake_at(node, problem, fix), path=path, code=code, subject=subject)

    def mistake_at(self, node: Node, problem: str, fix: str = "") -> Mistake:
        line = self.lines[node.line - 1] if node.line <= len(self.lines) else ""
        shown = excerpt(node.line, line, node.start, node.end) if line and not line.isspace() else ""
        return Mistake(self.name, node.line, problem, fix, shown)


def read_text(path: Path, name: str, max_bytes: int = MAX_FILE_BYTES) -> str:
    """An author's text file, however it was saved. Raises WorkspaceError."""
    try:
        if path.stat().st_size > max_bytes:
            problem, fix = f"the file is over the limit of {max_bytes / 1e6:g} MB.", "Make it smaller."
        else:
            return re.sub(r"\r+\n?", "\n", decode(path.read_bytes())).removeprefix("\ufeff")
    except OSError as error:
        problem, fix = f"the file cannot be read: {error.strerror}.", "Check its name and permissions."
    except UnicodeError:
        problem, fix = "the file is not text.", "Save it as plain text, in UTF-8."
    raise WorkspaceError([Mistake(name, None, problem, fix)])


def read_yaml(path: Path, name: str | None = None, max_bytes: int = MAX_FILE_BYTES) -> YamlFile:
    """`name` is what mistakes call the file. Raises WorkspaceError if it is not YAML."""
    return parse_yaml(read_text(path, name or path.name, max_bytes), name or path.name)


def parse_yaml(text: str, name: str) -> YamlFile:
    from chat_app.workspace.yaml_parsing import TreeBuilder

    file = YamlFile(name, text)
    TreeBuilder(file).build()
    return file
