"""Words gathered into phrases (a line of prose, or of one cell), rows and text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from chat_app.abilities.knowledge.blocks import WIDE
from chat_app.abilities.knowledge.formats.pdf.page import Box, Word, edges

LIST_MARKER = re.compile(r"[•◦▪■●○‣·*☐☑☒–-]|\(?(\d{1,3}(\.\d{1,2})*|[a-zA-Z]|[ivxIVX]{2,4})[.)]")
_PREFIX = re.compile(r"[•◦▪■●○‣·☐☑☒$€£¥]")
_FIGURE = re.compile(r"\W*\d[\d\W⁰¹²³⁴-⁹]*")
_THOUSANDS = re.compile(r"\d{3}\b")
_WIDE = re.compile(f"[{WIDE}]")
_LINE_END_HYPHEN = re.compile(r"\b(\w+)-\n(\w+)")
_BREAK_WITHOUT_SPACE = re.compile(rf"(?<=[{WIDE}])\n(?=[{WIDE}])|(?<=\S[–/@])\n")


@dataclass(slots=True, eq=False)
class Phrase(Box):
    words: list[Word]
    text: str
    size: float
    baseline: float
    bold: bool

    @classmethod
    def of(cls, words: list[Word]) -> "Phrase":
        main = max(words, key=lambda word: len(word.text))
        text = " ".join(word.text for word in words)
        bold = all(word.bold for word in words if any(map(str.isalpha, word.text))) and main.bold
        return cls(*edges(words), words, text, main.size, main.baseline, bold)

    @property
    def order(self) -> int:
        return self.words[0].order

    @property
    def is_prose(self) -> bool:
        return self.width > 11 * self.size and sum(map(str.isalpha, self.text)) > 0.6 * len(self.text)


Row = list[Phrase]


def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text))


def into_phrases(words: Iterable[Word]) -> list[Phrase]:
    groups: list[list[Word]] = []
    for word in words:
        if groups and _continues(groups[-1], word):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [Phrase.of(group) for group in groups]


def _continues(group: list[Word], word: Word) -> bool:
    last = group[-1]
    size = min(last.size, word.size)
    if last.is_turned or word.is_turned:
        return last.is_turned == word.is_turned and min(last.x_overlap(word), last.y_overlap(word)) > -size
    if last.y_overlap(word) < 0.6 * size:
        return False
    gap = -last.x_overlap(word) / size
    if len(group) == 1 and _PREFIX.fullmatch(last.text):  # Accountants set $ at the far left of its cell.
        return word.left > last.left and gap < (3 if last.text in "•◦▪■●○‣·☐☑☒" else 8)
    if word.space_before == "bridge":
        return True
    if (
        word.space_before == "jump"
        and (last.size, last.bold) == (word.size, word.bold)
        and not word.text[0].islower()
    ):
        is_thousands = last.text.isdecimal() and _THOUSANDS.match(word.text) and gap < 0.42
        is_range = gap < 0.42 and (last.text in "-–" or word.text in "-–")
        return gap < 0.13 or last.text.endswith(",") or bool(is_thousands) or is_range
    if word.space_before == "typed":
        return gap < 0.7 or (gap < 1.1 and not is_figure(word.text) and not is_figure(last.text))
    return gap < (0.42 if is_figure(last.text) and is_figure(word.text) else 0.7)


def into_rows(phrases: Iterable[Phrase]) -> list[Row]:
    """Those on one level, from the top and from the left."""
    rows: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.baseline):
        if rows and phrase.baseline - rows[-1][0].baseline < 0.35 * min(phrase.size, rows[-1][0].size):
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [sorted(row, key=lambda phrase: phrase.left) for row in rows]


def into_lines(phrases: Iterable[Phrase]) -> Iterator[Phrase]:
    """Joins phrases that follow one another on one level. A wide gap is kept as a bar."""
    line: list[Phrase] = []
    for phrase in phrases:
        if line and (
            line[-1].y_overlap(phrase) < 0.6 * min(phrase.size, line[-1].size) or _is_turned(line[-1], phrase)
        ):
            yield _joined(line)
            line = []
        line.append(phrase)
    if line:
        yield _joined(line)


def _is_turned(*phrases: Phrase) -> bool:
    return any(phrase.words[0].is_turned for phrase in phrases)


def _joined(phrases: list[Phrase]) -> Phrase:
    if len(phrases) == 1:
        return phrases[0]
    line = Phrase.of([word for phrase in phrases for word in phrase.words])
    line.text = phrases[0].text
    for last, phrase in pairwise(phrases):
        are_figures = is_figure(last.words[-1].text) and is_figure(phrase.words[0].text)
        is_label = last.text.endswith(":") or (last is phrases[0] and LIST_MARKER.fullmatch(last.text))
        gap = -last.x_overlap(phrase) / line.size
        is_apart = (are_figures and gap > 0.42) or (not is_label and gap > 3)
        line.text += f" | {phrase.text}" if is_apart else f" {phrase.text}"
    return line


class Spelling:
    """Joins lines, judging a hyphen at the end of one by how the document spells the word elsewhere."""

    def __init__(self, words: Iterable[Word]) -> None:
        self._seen = Counter(found for word in words for found in re.findall(r"\w[\w-]*", word.text.lower()))

    def join(self, lines: Sequence[str]) -> str:
        text = _LINE_END_HYPHEN.sub(self._mend, "\n".join(lines))
        return _BREAK_WITHOUT_SPACE.sub("", text).replace("\n", " ")

    def _mend(self, found: re.Match[str]) -> str:
        start, end = found.groups()
        joined, hyphenated = self._seen[(start + end).lower()], self._seen[f"{start}-{end}".lower()]
        if joined or hyphenated:
            is_one_word = joined > hyphenated and start.isalpha()
        else:
            # The second half is counted once where it stands.
            are_words = self._seen[start.lower()] > 0 and self._seen[end.lower()] > 1 and len(start) > 3
            is_one_word = start.isalpha() and end.isalpha() and end.islower() and not are_words
        return start + end if is_one_word else f"{start}-{end}"


def wraps(line: Phrase, following: Phrase, right: float) -> bool:
    """Whether the next line's first word would not have fitted on this one."""
    first = following.words[0]
    length = 1 if _WIDE.match(first.text) else len(first.text.partition(" ")[0])
    return line.right + first.width * length / len(first.text) + 1.2 * line.size > right
