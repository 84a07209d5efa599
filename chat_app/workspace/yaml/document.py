"""Parses YAML into a tree with line numbers, with size limits and readable syntax errors."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from chat_app.text.encoding import decode
from chat_app.workspace.mistakes import KeyPath, Mistake, WorkspaceError, excerpt

MAX_FILE_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_VALUES = 100_000
MAX_CHARACTERS = 10_000_000
"""Both limits apply after aliases are expanded."""


_KEYWORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,99})")
_FLOAT = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_PRECHECK_ABOVE_CHARACTERS = 20_000
_QUOTE_IT = "If this is text, put it in quotes."
_SYNTAX_FIXES = (
    ("'`'", "Remove any ``` lines that were copied with the text. Other text that starts so goes in quotes."),
    (
        "mapping values are not allowed",
        'Text that holds ": " goes in quotes. If it is a key, line it up with the others.',
    ),
    (
        "could not find expected ':'",
        'Write each line as "key: value", with a plain colon and a space after it.',
    ),
    ("escape", "In double quotes a backslash has a meaning. Use single quotes."),
    ("quoted scalar", "Close the quotes."),
    ("flow sequence", "Close the list with ], and put quotes round an item that holds brackets or a colon."),
    ("flow mapping", "Close it with }, and put quotes round a value that holds brackets or ${NAME}."),
    (
        "block",
        "Indent the lines of a block alike. Text that starts with a quote or bracket goes in quotes, whole.",
    ),
)
_QUOTED = re.compile(r""" "[^"]*" | '[^']*' """, re.VERBOSE)
_COMMENT_IN_BRACKETS = re.compile(r"[\s,\[{](#\S)")
_UNSPACED_COMMENT = re.compile(r":?\s+(#[^\s#].*)")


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
    """True once its items have been split at commas, so that this is not done twice."""
    variables: dict[str, str] | None = field(default=None, repr=False)
    """Those whose values have been put into `text`."""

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
        return (
            float(self.text) if _FLOAT.fullmatch(self.text) else _KEYWORDS.get(self.text.lower(), self.text)
        )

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
    """Mistakes that did not stop the parsing, such as a duplicate key."""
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
    """Reads a text file in any encoding, with line endings normalized. Raises WorkspaceError."""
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
    file = YamlFile(name, text)
    TreeBuilder(file).build()
    return file


class TreeBuilder:
    def __init__(self, file: YamlFile) -> None:
        self.file = file
        self.anchors: dict[str, Node] = {}
        self.values = 0
        self.characters = 0
        self.events: Iterator[Any] = YAML(typ="safe", pure=True).parse(file.text)

    def build(self) -> None:
        if len(self.file.text) > _PRECHECK_ABOVE_CHARACTERS:
            self._precheck_limits()
        try:
            documents = (event for event in self.events if isinstance(event, events.DocumentStartEvent))
            roots = (self._node(next(self.events), 0) for _ in documents)
            for count, root in enumerate(root for root in roots if not root.is_empty):
                if count:
                    self._fail(root, "a second document starts here.", 'Remove the "---" above this line.')
                self.file.root = root
        except MarkedYAMLError as error:
            self._raise_syntax_error(error)
        except ReaderError as error:
            line = self.file.text.count("\n", 0, error.position) + 1
            self._fail(
                Node(line), "this line holds a control character.", "Remove it, or type the line again."
            )
        except (AssertionError, ValueError, OverflowError):  # Raised by ruamel, with no position.
            problem = "the file holds a %YAML line or a \\U escape that cannot be read."
            self._fail(Node(1), problem, "Remove it, or use single quotes.")

    def _precheck_limits(self) -> None:
        """Checks the size limits with libyaml, which is about thirty times faster than ruamel.

        libyaml reads YAML 1.1 and has different error messages, so everything else is left to ruamel.
        """
        import yaml

        values = characters = 0
        opened: list[tuple[str | None, int, int]] = []
        sizes: dict[str | None, tuple[int, int]] = {}
        with suppress(yaml.YAMLError, UnicodeError):
            for event in yaml.parse(self.file.text, yaml.CSafeLoader):
                more = 0, 0
                if isinstance(event, yaml.ScalarEvent):
                    more = sizes[event.anchor] = 1, len(event.value)
                elif isinstance(event, yaml.AliasEvent):
                    more = sizes.get(event.anchor, more)
                elif isinstance(event, yaml.CollectionStartEvent):
                    opened.append((event.anchor, values, characters))
                    more = 1, 0
                elif isinstance(event, yaml.CollectionEndEvent):
                    anchor, values_before, characters_before = opened.pop()
                    sizes[anchor] = values - values_before, characters - characters_before
                values, characters = values + more[0], characters + more[1]
                if values > MAX_VALUES or characters > MAX_CHARACTERS or len(opened) > MAX_DEPTH + 1:
                    place = Node(event.start_mark.line + 1, event.start_mark.column)
                    self._check_limits(place, len(opened) - 1, values, characters)

    def _node(self, event: Any, depth: int) -> Node:
        start, end = event.start_mark, event.end_mark
        node = Node(start.line + 1, start.column, end.column if end.line == start.line else None)
        if isinstance(event, events.AliasEvent):
            return self._expand_alias(event.anchor, node, depth)
        if event.tag and not str(event.tag).endswith(":str"):
            self._fail(node, 'a value cannot start with "!".', _QUOTE_IT)
        if isinstance(event, events.ScalarEvent):
            node.text, node.quoted = _join_surrogates(event.value), bool(event.style or event.tag)
        self._count(node, node, depth)
        if isinstance(event, events.SequenceStartEvent):
            node.end, node.items, node.bracketed = None, list(self._children(depth)), bool(event.flow_style)
        elif isinstance(event, events.MappingStartEvent):
            node.end, node.entries = None, self._entries(depth)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self.events), events.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _entries(self, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        children = self._children(depth)
        for key, value in zip(children, children, strict=True):
            if key.text is None:
                self._fail(key, "a key must be a word, not a list or a block.", _QUOTE_IT)
            value.key = key
            if value.text == "" and not value.quoted:
                value.line, value.start, value.end = key.line, key.start, key.end
            self._check_accidental_comment(key, value)
            if key.text == "<<":
                for source in reversed(value.items or [value]):
                    merged |= source.entries or {}
            elif (first := entries.get(key.text)) and first.key:
                problem = f'"{key.text}" is given twice, here and on line {first.key.line}.'
                self.file.mistakes.append(self.file.mistake_at(key, problem, "Keep one, or join the two."))
            else:
                entries[key.text] = value
        for item in entries.values():
            for each in item.items or ():
                self._check_accidental_comment(None, each)
        return merged | entries

    def _check_accidental_comment(self, key: Node | None, value: Node) -> None:
        """`colour: #336699` has no value, and `name: Room #12` loses its number."""
        if value.text is None or value.quoted or value.end is None or value.line > len(self.file.lines):
            return
        if not (comment := _UNSPACED_COMMENT.match(self.file.lines[value.line - 1], value.end)):
            return
        whole = f"{value.text} {comment[1].rstrip()}".strip()
        mistake = self.file.mistake_at(
            Node(value.line, comment.start(1)),
            f'YAML takes "{comment[1].rstrip()}" for a comment'
            + (f', so "{key.text}" has no value.' if key and not value.text else "."),
            f'To keep it, use quotes: "{whole}". If it is a comment, put a space after the #.',
        )
        (self.file.warnings if value.text else self.file.mistakes).append(mistake)

    def _expand_alias(self, anchor: str, place: Node, depth: int) -> Node:
        if anchor not in self.anchors:
            self._fail(place, f'"*{anchor}" repeats "&{anchor}", which is not defined before it.', _QUOTE_IT)
        for path, node in self.anchors[anchor].walk():
            self._count(node, place, depth + len(path))
        return self.anchors[anchor].copy()

    def _count(self, node: Node, place: Node, depth: int) -> None:
        self.values += 1
        self.characters += len(node.text or "")
        self._check_limits(place, depth, self.values, self.characters)

    def _check_limits(self, place: Node, depth: int, values: int, characters: int) -> None:
        if depth > MAX_DEPTH:
            self._fail(place, f"values are nested more than {MAX_DEPTH} deep.", "Flatten them.")
        if values > MAX_VALUES or characters > MAX_CHARACTERS:
            limit = f"{MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters"
            self._fail(
                place, f"the file holds over {limit}, counting what aliases repeat.", "Make it smaller."
            )

    def _raise_syntax_error(self, error: MarkedYAMLError) -> NoReturn:
        message = f"{error.context or ''} {error.problem}"
        unclosed = any(words in message for words in ("quoted scalar", "flow ", "simple key"))
        mark = error.context_mark if unclosed and error.context_mark else error.problem_mark
        last_line = self.file.text.rstrip().count("\n")
        place = Node(mark.line + 1, mark.column, mark.column + 1)
        if mark.line > last_line:
            place = Node(last_line + 1)
        if "flow " in message:
            self._check_commented_out_bracket(min(mark.line, last_line), error.problem_mark.line)
        if "'\\t'" in message:
            self._fail(place, "YAML does not allow a tab here.", "Use spaces, two for each level.")
        for number in range(max(0, place.line - 2), place.line):
            if (column := self.file.lines[number].find("\xa0")) >= 0:
                problem = "this is a no-break space, which YAML does not count as a space."
                self._fail(Node(number + 1, column, column + 1), problem, "Type a plain one in its place.")
        fix = next((fix for words, fix in _SYNTAX_FIXES if words in message), _QUOTE_IT)
        self._fail(place, f"this is not valid YAML: {error.problem}.", fix)

    def _check_commented_out_bracket(self, first: int, last: int) -> None:
        """In `{order: #W12}` the comment takes the closing brace with it."""
        for number, line in enumerate(self.file.lines[first : last + 1], first + 1):
            unquoted = _QUOTED.sub(lambda found: "x" * len(found[0]), line)
            if comment := _COMMENT_IN_BRACKETS.search(unquoted, 0, max(map(unquoted.rfind, "]}"))):
                problem = f'YAML takes "{line[comment.start(1) :].rstrip()}" for a comment.'
                self._fail(
                    Node(number, comment.start(1)), problem, "Put quotes round the value that holds the #."
                )

    def _fail(self, node: Node, problem: str, fix: str) -> NoReturn:
        raise WorkspaceError([*self.file.mistakes, self.file.mistake_at(node, problem, fix)])


def _join_surrogates(text: str) -> str:
    """JSON writes an emoji as two escapes, which the parser leaves apart."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
