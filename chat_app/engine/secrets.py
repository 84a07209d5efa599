"""Finding secrets in text, whole or cut, and masking them."""

import base64
import json
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, quote_plus
from weakref import WeakKeyDictionary

from chat_app.workspace.secrets import find_secrets, secrets_inside
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.workspace import Workspace

MASK = "[secret]"
Span = tuple[int, int]

_PIECE = 8
"""A run of this many characters of a secret is masked anywhere; a shorter secret only as a whole word."""
_GRAM = 4
"""The shortest run that is masked where a text was visibly cut."""
_CONTEXT = 16
_LETTER = "0-9A-Za-zÀ-ÖØ-öø-ɏ"
_PLAIN = re.compile(r"[\W_]*+(?:(?:[A-Z]?[a-z]++|[A-Z]++)(?:[\W_]++|\Z))*+|[\W\d_]*+")
_NUMBER_GOES_ON = re.compile(r"[.:/-]?|,\d{0,3},?")
_CUT_AFTER = re.compile(r" ?(?:…|\.\.\.|\*\*\*|[\[(<](?:…|\.\.\.|trunc|cut))")
_CUT_BEFORE = re.compile(r"(?:…|\.\.\.|\*\*\*)\Z")

_FOUND: WeakKeyDictionary[Workspace, frozenset[str]] = WeakKeyDictionary()
# By folder, so that it outlasts a reload: a tool may keep what it has read for as long as the process lives.
_READ: dict[Path, frozenset[str]] = {}
_READ_LOCK = threading.Lock()


class Secrets:
    """A workspace's secrets: those that `find_secrets` knows, and any other that `ctx.secret` has given."""

    def __init__(self, workspace: Workspace, names: list[str]) -> None:
        """`names` are those read in this thread, perhaps by another process. More are added to it."""
        self._env, self._folder, self._names = workspace.env, workspace.folder, names
        if workspace not in _FOUND:
            _FOUND[workspace] = frozenset(find_secrets(workspace))
        self._found = _FOUND[workspace]
        for name in names:
            self._remember(self._env.get(name, ""))

    def __bool__(self) -> bool:
        return bool(self._found or _READ.get(self._folder))

    def reveal(self, name: str) -> str:
        if not (value := self._env.get(name)):
            raise ToolError(f"{name} is not set. Add it to the environment or to .env.", "missing_secret")
        if name not in self._names:
            self._names.append(name)
        self._remember(value)
        return value

    def mask(self, text: str) -> str:
        return _masked(text, self.finder.spans(text)) if self else text

    def masking_also(self, tokens: Iterable[str]) -> Callable[[str], str]:
        """Like `mask`, with short-lived tokens that only one service could repeat."""
        read = _READ.get(self._folder, frozenset()).union(tokens)
        if not (self._found or read):
            return str
        finder = _finder(self._found, read)
        return lambda text: _masked(text, finder.spans(text))

    @property
    def finder(self) -> "SecretFinder":
        return _finder(self._found, _READ.get(self._folder, frozenset()))

    def _remember(self, value: str) -> None:
        with _READ_LOCK:  # Plain tools run on threads.
            read = _READ.get(self._folder, frozenset())
            if value.strip() and value.strip() not in read:
                _READ[self._folder] = read | {value.strip(), *secrets_inside(value)}


class SecretStream:
    """Masks a text that arrives in pieces, holding back an ending that may turn out to be a secret."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._before = ""
        self._held = ""

    def feed(self, piece: str) -> str:
        if not self._secrets:
            return piece
        finder, start, text = self._secrets.finder, len(self._before), self._before + self._held + piece
        spans = [(max(start, a), b) for a, b in finder.spans(text, whole=False) if b > start]
        cut = max(start, min(map(finder.unfinished_from, (text, text.removesuffix(",")))))
        for first, last in reversed(spans):
            # The next characters tell 12 from 12.50.
            if first < cut and (last > cut or _NUMBER_GOES_ON.fullmatch(text, last)):
                cut = first
        self._before, self._held = text[max(0, cut - _CONTEXT) : cut], text[cut:]
        return _masked(text[start:cut], ((a - start, b - start) for a, b in spans if b <= cut))


class SecretFinder:
    def __init__(self, values: frozenset[str]) -> None:
        spellings = {spelling for value in values for spelling in _spellings(value)}
        self._values = sorted(spellings, key=lambda value: (-len(value), value))
        # The mask comes first, so that masking twice changes nothing.
        self._whole = re.compile("|".join([re.escape(MASK), *map(_pattern, self._values)]))
        self._grams: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
        # An address is mostly public, and its secret parts are values of their own.
        self._long = [value for value in values if len(value) >= _PIECE and "://" not in value]
        for value in self._long:
            for at in range(len(value) - _GRAM + 1):
                self._grams[value[at : at + _GRAM]].append((value, at))
        self._heads = {value[:_GRAM] for value in self._long}
        self._tails = {value[-_GRAM:] for value in self._long}
        edges = sorted(self._heads | self._tails)
        self._edge = re.compile("|".join(map(re.escape, edges)) or "(?!)")

    def spans(self, text: str, *, whole: bool = True) -> list[Span]:
        """Sorted, and not overlapping. Unless the text is `whole`, its two ends are not taken for cuts."""
        found = [match.span() for match in self._whole.finditer(text) if match[0] != MASK]
        merged: list[Span] = []
        for start, end in sorted([*found, *self._pieces(text, whole)]):
            if merged and start < merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    def unfinished_from(self, text: str) -> int:
        """Where an ending starts that more text could make into a secret, or a piece of one."""
        starts = [len(text)]
        for value in self._values:
            at = text.find(value[0], max(0, len(text) - len(value)))
            while at >= 0 and not value.startswith(text[at:]):
                at = text.find(value[0], at + 1)
            starts += [at] if at >= 0 else []
        for value, at in self._grams.get(text[-_GRAM:], ()):
            starts.append(_common_span(text, len(text) - _GRAM, value, at)[0])
        return min(starts)

    def _pieces(self, text: str, whole: bool) -> Iterator[Span]:
        if not self._grams:
            return
        # Every run of _PIECE characters holds one of these places, however many secrets there are.
        step, grams = _PIECE - _GRAM + 1, self._grams
        places = [at for at in range(0, len(text), step) if text[at : at + _GRAM] in grams]
        places += [match.start() for match in self._edge.finditer(text)]
        reached: dict[tuple[str, int], int] = {}
        for place in sorted(places):
            for value, at in grams[text[place : place + _GRAM]][:_CONTEXT]:
                shift = place - at
                if reached.get((value, shift), 0) <= place:
                    start, end = _common_span(text, place, value, at)
                    reached[value, shift] = end
                    if _is_a_piece(text, start, end, value, start - shift, whole):
                        yield start, end


@lru_cache(maxsize=64)
def _finder(found: frozenset[str], read: frozenset[str]) -> SecretFinder:
    return SecretFinder(found | read)


def _spellings(value: str) -> Iterator[str]:
    """As it is written in JSON, a traceback, an address, and Base64 at each of its three alignments."""
    raw = value.encode(errors="replace")
    yield from (
        value,
        json.dumps(value)[1:-1],
        repr(value)[1:-1],
        quote(raw),
        quote(raw, ""),
        quote_plus(raw),
    )
    if len(value) >= _PIECE:
        for before, skipped in enumerate((0, 2, 3)):
            yield base64.b64encode(bytes(before) + raw).decode()[skipped : (before + len(raw)) * 4 // 3]


def _could_be_ordinary(value: str) -> bool:
    """Whether it might be part of an ordinary word or number."""
    return len(value) < _PIECE or (len(value) < 12 and (value.isdigit() or value.isalpha()))


def _pattern(value: str) -> str:
    pattern = re.escape(value)
    if not _could_be_ordinary(value):
        return pattern
    if re.match(f"[{_LETTER}]", value[0]):  # An escape such as \n or %20 is no part of the word.
        pattern += rf"(?:(?<![{_LETTER}]{pattern})|(?<=\\[nrt]{pattern})|(?<=%[23][0A-D]{pattern}))"
    if re.match(f"[{_LETTER}]", value[-1]):
        pattern += f"(?![{_LETTER}])"
    if value.isdigit():  # 3.12, 12:30 and 2026-12-01 are other numbers, as is 12,000; but 7,12,9 is a row.
        pattern += rf"(?<!\d[.:/-]{value})(?![.:/-]\d)"
        pattern += r"(?!,\d{3}(?!\d)|,\d\d(?!,?\d))" if len(value) <= 3 else ""
        pattern += rf"(?:(?<!\d,{value})|(?=,\d))" if len(value) <= 3 else ""
    return pattern


def _common_span(text: str, place: int, value: str, at: int) -> Span:
    """The span of the text that agrees with the value, around a place where they are known to."""
    shift, start, end = place - at, place, place + _GRAM
    while start > max(0, shift) and text[start - 1] == value[start - 1 - shift]:
        start -= 1
    while end < min(len(text), shift + len(value)) and text[end] == value[end - shift]:
        end += 1
    return start, end


def _is_a_piece(text: str, start: int, end: int, value: str, offset: int, whole: bool) -> bool:
    """Whether what a text shares with a secret was cut from it: both may hold "production" by chance."""
    piece = text[start:end]
    if piece == value:
        return False  # Its pattern decides.
    is_head, is_tail = offset == 0, offset + len(piece) == len(value)
    is_a_word = len(piece) < _PIECE and (piece.isalpha() or piece.isdigit())
    if not is_a_word and (
        (is_head and _CUT_AFTER.match(text, end))
        or (is_tail and _CUT_BEFORE.search(text, max(0, start - 3), start))
    ):
        return True
    at_an_end = whole and ((is_head and end == len(text)) or (is_tail and start == 0))
    if not _PLAIN.fullmatch(piece):
        return len(piece) >= _PIECE or at_an_end
    if len(piece) >= 12 and (2 * len(piece) >= len(value) or len(piece) >= 24):
        return True
    rest = value[offset + len(piece) :]
    stops_in_a_word = (
        is_head and piece[-1].isalpha() and rest[:1].isalpha() and not text[end : end + 1].isalnum()
    )
    joins_words = not piece.strip().isalnum() and " " not in piece
    if at_an_end and (joins_words or (piece.isdigit() and 2 * len(piece) >= len(value) and piece != text)):
        return True
    return len(piece) >= _PIECE and (stops_in_a_word or (is_head and bool(re.search(r"\w[_-]\w", piece))))


def _masked(text: str, spans: Iterable[Span]) -> str:
    pieces, kept_from = [], 0
    for start, end in spans:
        pieces += [text[kept_from:start], MASK]
        kept_from = end
    return "".join(pieces) + text[kept_from:]
