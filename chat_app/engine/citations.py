"""Finds the citations in an answer, whole or as it streams, and numbers them.

Text is never changed, and neither is a mark that has no passage.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import regex

from chat_app.engine.citation_place import is_citation, is_code, is_joined
from chat_app.engine.steps import Source
from chat_app.text.citation_marks import MARK, OPENING, SOURCE_WORDS, Mark
from chat_app.text.normalize import fold

_BEFORE = 200
"""Characters that are read before a mark."""
_LONGEST_RUN = 20
_TOKEN = re.compile(rf"(?P<code>`+|~+)|{OPENING.pattern}")
_NEXT_MARK = regex.compile(rf"[,，]? ?(?:(?:and|or|y|o) |[和或、])?\K{MARK.pattern}")
_CODE_SPAN = re.compile(r"(`+)(?!`)[^\n]{1,500}?(?<!`)\1(?!`)")
_OPEN_LINE = re.compile(r"[^\n]{0,502}\Z")
# All that is read after a mark. A stream waits for it, and so is read just as the whole text is.
_REST_OF_SENTENCE = re.compile(r"[^\n]{0,30}?(?:[.!?]\s|[。！？\n])|[^\n]{32}")
_REST_OF_LINE = re.compile(r"[^\n]{0,160}\n|[^\n]{161}")
_LINE_START = re.compile(r"(?:\A|\n)[ >*+-]*(?:\d+[.)] )?\**\Z")
_SOURCES_HEADING = re.compile(rf"(?:\A|\n)[#* ]*(?:{SOURCE_WORDS})+[:* ]*\Z")
_LAST_WORD = re.compile(r"(?:[^\W\u2e80-\u9fff]+|[\u2e80-\u9fff]{1,2})[^\w\n]{0,4}\Z")
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class Citation:
    mark: Mark
    form: str = "[{}]"
    """How a number is written in the mark's place, so that it is read as a citation again."""
    space: str = ""
    """Goes before it, or [n] joined to a word would look like an index."""
    caption: str = ""
    """What the model says that the source is, in a footnote or after a dagger."""

    def written_as(self, numbers: Iterable[int]) -> str:
        return "".join(map(self.form.format, dict.fromkeys(numbers)))


class CitationReader:
    """Finds the citations in a text that may still be growing, and reads each part of it once."""

    def __init__(self, sources: Sequence[Source], latest: Sequence[int] = ()) -> None:
        self._sources = sources
        self._latest = tuple(latest)
        self._fence = ""
        self._cited: set[int] = set()
        self._joins = False
        self._listed_to = -1
        """The end of the last line in a list of sources."""
        self.settled = 0
        """No more citations will be found before this place."""
        self.unknown: list[int] = []
        """Numbers that stand where a citation would, and have no passage."""

    def read(self, text: str, *, whole: bool = True) -> Iterator[Citation]:
        while token := _TOKEN.search(text, self.settled):
            self.settled, end = token.span()
            if not whole and end == len(text):
                return
            if self._fence:
                self._fence = "" if token[0].startswith(self._fence) else self._fence
            elif token["code"] and len(token[0]) >= 3:
                self._fence = token[0]
            elif token[0][0] == "`":
                span = _CODE_SPAN.match(text, self.settled)
                if not whole and (span.end() == len(text) if span else _OPEN_LINE.match(text, self.settled)):
                    return
                end = span.end() if span else end
            elif match := MARK.match(text, self.settled, partial=not whole):
                run = None if match.partial else self._run_from(match, whole)
                if not run or (citations := self._citations_in(run, text, whole)) is None:
                    return
                self._cited.update(number for each in citations for number in each.mark.numbers)
                yield from citations
                end = run[-1].end
            self.settled = end
        self.settled = len(text)

    def _run_from(self, first: regex.Match[str], whole: bool) -> list[Mark] | None:
        """Neighbouring marks, which are all citations or all text. None while another may be arriving."""
        run = [Mark.of(first, self._latest)]
        while len(run) < _LONGEST_RUN and (
            match := _NEXT_MARK.match(first.string, run[-1].end, partial=not whole)
        ):
            if match.partial:
                return None
            run.append(Mark.of(match, self._latest))
        return run

    def _citations_in(self, run: list[Mark], text: str, whole: bool) -> list[Citation] | None:
        """None if they depend on text that is yet to come."""
        start, end = run[0].start, run[-1].end
        before = text[max(0, start - _BEFORE) : start]
        opens_line = _LINE_START.search(before)
        rest = (_REST_OF_LINE if opens_line else _REST_OF_SENTENCE).match(text, end)
        if not rest and not whole:
            return None
        after = rest[0] if rest else text[end:]
        known = [mark for mark in run if self._is_known(mark)]
        passages = [self._sources[number - 1] for mark in known for number in mark.numbers]
        is_list = any(len(mark.numbers) != 1 for mark in run)
        is_explicit = any(mark.is_explicit for mark in run)

        if opens_line and after.strip():
            above = before[: opens_line.start()].rstrip()
            if not self._lists_sources(known, above, start - len(before) + len(above), after):
                return _explicit(known, "[^{}]") if is_explicit and after[0] not in ":(" else []
            self._listed_to = end + len(after.rstrip())
            return [Citation(mark, caption=after) for mark in known]
        if self._is_quoted(before, run[0]):
            return []
        space = " " if re.search(r"[^\W\u2e80-\u9fff]\)?\Z", before[-2:]) else ""
        if is_explicit:
            if run[0].text[0] in "[^" and (after.startswith(tuple("($+{")) or before.endswith(("]", "/"))):
                return []  # A link, or a pattern.
            reads_plainly = is_citation(before + space, after, passages)
            citations = _explicit(known, "[{}]" if reads_plainly else "[^{}]", space)
        elif is_citation(before, after, passages, is_list=is_list, joins=self._joins):
            self._joins |= bool(known) and is_joined(before)
            citations = list(map(Citation, known))
        elif not run[0].text[0].isascii() and is_citation(before + space, after, passages, is_list=is_list):
            citations = _explicit(known, "[{}]", space)  # No program writes an index in wide brackets.
        else:
            return []
        self.unknown += [n for mark in run for n in mark.numbers if n > len(self._sources)]
        return citations

    def _is_known(self, mark: Mark) -> bool:
        return bool(mark.numbers) and all(1 <= number <= len(self._sources) for number in mark.numbers)

    def _lists_sources(self, marks: list[Mark], above: str, above_end: int, line: str) -> bool:
        """Whether a line that opens with marks is a footnote or an entry of a source list, and no menu."""
        if is_code("", line):
            return False
        if above_end == self._listed_to or _SOURCES_HEADING.search(fold(above[-30:])):
            return True
        line = fold(line)

        def is_listed(number: int) -> bool:
            source = self._sources[number - 1]
            is_named = any(fold(name) in line for name in (source.name, *source.path))
            is_footnote = line.lstrip("*").startswith(":")
            return fold(source.document) in line or (number in self._cited and (is_footnote or is_named))

        return bool(marks) and all(is_listed(number) for mark in marks for number in mark.numbers)

    def _is_quoted(self, before: str, mark: Mark) -> bool:
        """Whether a passage has this mark after the same word: its own footnote, say."""
        quotes = [source.quote for source in self._sources if mark.text in source.quote]
        word = _LAST_WORD.search(before[-30:]) if quotes else None
        return word is not None and any(fold(word[0] + mark.text) in fold(quote) for quote in quotes)


def _explicit(marks: list[Mark], form: str, space: str = "") -> list[Citation]:
    return [
        Citation(mark, form, "" if place else space, mark.text.partition("†")[2])
        for place, mark in enumerate(marks)
    ]


def find_marks(text: str, sources: Sequence[Source], latest: Sequence[int] = ()) -> list[Mark]:
    """The marks that cite, in a text where [n] is `sources[n - 1]`."""
    return [each.mark for each in CitationReader(sources, latest).read(text)] if sources else []


def rewrite_marks(text: str, sources: Sequence[Source], new_number: Callable[[int], int | None]) -> str:
    """With each citation written as [n]. One whose number becomes None is left out."""
    pieces, kept_from = [], 0
    for citation in CitationReader(sources).read(text) if sources else ():
        written = citation.written_as(filter(None, map(new_number, citation.mark.numbers)))
        between = text[kept_from : citation.mark.start]
        pieces += [between + citation.space + written if written else between.removesuffix(" ")]
        kept_from = citation.mark.end
    return "".join(pieces) + text[kept_from:]


class Numbering:
    """Numbers an answer's sources from 1 as they appear.

    In a plain mark, such as [2, 3], only the digits change. Any other form becomes [n].
    """

    def __init__(self, known: Sequence[Source], latest: Sequence[int] = ()) -> None:
        self._known = known
        self._reader = CitationReader(known, latest)
        self._cited: dict[int, Source] = {}
        """By the number that the model wrote, in order of appearance."""
        self._done = ""
        self._done_to = 0

    @property
    def cited(self) -> list[Source]:
        return list(self._cited.values())

    @property
    def unknown(self) -> list[int]:
        return list(dict.fromkeys(self._reader.unknown))

    def apply(self, text: str, *, whole: bool = True) -> str:
        """`text` goes on from that of the last call. Unless whole, it is cut before an unsettled mark."""
        pieces = [self._done]
        for citation in self._reader.read(text, whole=whole):
            pieces += [text[self._done_to : citation.mark.start], self._renumbered(citation)]
            self._done_to = citation.mark.end
        self._done = "".join(pieces)
        unsettled = OPENING.search(text, self._reader.settled)
        return self._done + text[self._done_to : unsettled.start() if unsettled else None]

    def _renumbered(self, citation: Citation) -> str:
        mark = citation.mark
        for number in mark.numbers:
            numbered = self._cited.get(number, self._known[number - 1])
            self._cited[number] = _meant(numbered, citation, self._known)
        new = {old: place for place, old in enumerate(self._cited, 1)}
        if mark.is_plain and citation.form == Citation.form:
            return citation.space + _NUMBER.sub(lambda old: str(new[int(old[0])]), mark.text)
        return citation.space + citation.written_as(new[old] for old in mark.numbers)


def _meant(numbered: Source, citation: Citation, known: Sequence[Source]) -> Source:
    """Some models count footnotes from 1, whatever the passages' marks, so the file that they name wins."""
    words = set(re.findall(r"[^\s\"'`*()\[\]】,;:]*\w", citation.caption))
    named = [each for each in reversed(known) if each.document in words]
    if not named or numbered in named or len(citation.mark.numbers) > 1:
        return numbered
    return next((each for each in named if each.section in citation.caption), named[0])
