"""Citation marks, such as [2], in an answer: telling them from other brackets, and numbering them.

A citation follows a claim, and the sentence is whole without it. A bracket that the sentence needs ("option
[3]", "[6, 12] packs", `items[3]`) is text. Where its place does not tell, it is a citation only if the
sentence repeats the passage's words. Text is never changed, and neither is a mark that has no passage.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from chat_app.engine.steps import Source
from chat_app.text.normalize import fold

_CONTEXT_CHARACTERS = 160
"""Characters that are read on either side of a bracket."""
_QUOTED = 16
_BRACKET = r"[\[【][1-9]\d{0,2}(?: ?[,，] ?[1-9]\d{0,2}){0,20}[\]】]"
_ONE = re.compile(_BRACKET)
_JOIN = "[,，]? ?(?:(?:and|or|y|o) |[和或、])?"
_RUN = re.compile(rf"{_BRACKET}(?:{_JOIN}{_BRACKET}){{0,20}}")
_OPEN_BRACKET = re.compile(rf"{_JOIN}[\[【][\d,， ]{{0,130}}\Z")
_NUMBER = re.compile(r"\d+")
_OPENING = re.compile(r"[\[【]")
_TOKEN = re.compile(r"`+|~+|[\[【]")
_CODE_SPAN = re.compile(r"(`+)(?!`)[^\n]{1,500}?(?<!`)\1(?!`)")
_OPEN_LINE = re.compile(r"[^\n]{0,502}\Z")

_HAN = "\u2e80-\u9fff"
_LAST_WORD = re.compile(rf"(?<![^\W{_HAN}])(?:[^\W{_HAN}]+|[{_HAN}]{{1,2}}) ?\Z")
_WORDS = re.compile(rf"[^\W\d_{_HAN}]{{4,}}|\d+|(?=([{_HAN}]{{2}}))")
_SENTENCE_END = re.compile(r"[.!?;]\s|[。！？；\n]")
_AFTER_A_SENTENCE = re.compile(r"[.!?。][\"'”’»*_]*(?:\)? )?\Z")
_LINE_START = re.compile(r"(?:\A|\n)[ >*+-]*(?:\d+[.)] )?\**\Z")
_AN_OPERAND = re.compile(r"(?:[=\[{<\\/#]|(?<!\d)\+|->|=>) ?\Z|\w\(\Z|(?<![\w.!?])[\"'“‘«]\Z")
_ENDS_A_CLAUSE = re.compile(
    r"[*_]* *(?:\Z|[\n,;:!?()|。、—–]|\.(?!\w)|- |(?:and|but|while|whereas|so|(?:al)?though|y|pero|aunque)\b)"
)
_CODE_GOES_ON = re.compile(r"[(\[\]}]|\.[a-z_]| ?[=+]| [<>] ")
_UNSETTLED = re.compile(r"[*_,]* *(?:[\w-]{0,9}|[.、<>]) ?\Z")
_POINTS_TO_A_SOURCE = re.compile(
    r"(?:\b(?:according to|(?:stated|described|noted|shown) in|see|per|sources?|passages?|documents?"
    r"|references?|segun|vease|fuentes?|documentos?)|根据|来源|参见)[:* ]*\Z"
    r"|(?:\b(?:passage|source|pasaje|fuente)\b|段落)[^:.]{0,20}:[* ]*\Z"
)
# "Option [3]" and "free wine [3]" differ in nothing but the word.
_PICKED_BY_NUMBER = re.compile(
    r"(?:\b(?:option|choice|step|item|number|no\.|button|key|index|element|table|figure"
    r"|press|choose|select|pick|enter|dial|tap|click|opcion|paso|numero|boton|tecla|indice|elemento|tabla"
    r"|figura|puls[ae]|presion[ae]|marque|elija|elige|seleccion[ae]|marca|oprim[ae])"
    r"|选项|选择|步骤|按钮|按键|编号|输入|回复|拨打|拨|分机|返回|按|选|第)[* ]*\Z"
)
_DESCRIBED = re.compile(r"(?:\b(?:(?:the|la|el) \w+|(?:an?|your|per|each|every|any|una?|su)(?: \w+)?) |的)\Z")
_OFTEN_NUMBERED = re.compile(
    r"\b(?:option|choice|step|item|number|menu|line|row|column|position|slot|field|box|tab|page|level|channel"
    r"|extension|gate|door|room|floor|plan|size|type|version|range|interval|list|array|vector|matrix|value"
    r"|reply|bus|platform|route|puerta|piso"
    r"|opcion|paso|linea|fila|columna|casilla|pagina|nivel|talla|rango|intervalo|lista|valor)"
    r"(?:e?s)?[* ]*\Z"
)
_NEEDS_AN_OBJECT = re.compile(
    r"(?:\b(?:is|are|was|were|be|of|in|on|at|to|from|with|for|by|as|the|an?|and|or|between|than|use|returns?"
    r"|outputs?|seria|es|son|de|del|en|con|el|la|los|las|y|o|entre)|[:,是为有和或])[* ]*\Z"
)


class _Doubt(IntEnum):
    """How many of a passage's words the sentence must repeat, for a bracket in this place to cite it."""

    NONE = 0
    SOME = 1
    MUCH = 2


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    numbers: tuple[int, ...]


class MarkReader:
    """Finds the citations in a text that may still be growing, and reads each part of it once."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        self._fence = ""
        self.settled = 0
        """No more citations will be found before this place."""
        self.unknown: list[int] = []
        """Numbers that stand where a citation would, and have no passage."""

    def read(self, text: str, *, whole: bool = True) -> Iterator[Mark]:
        while token := _TOKEN.search(text, self.settled):
            self.settled = start = token.start()
            end = token.end()
            if not whole and end == len(text):
                return
            if self._fence:
                self._fence = "" if token[0].startswith(self._fence) else self._fence
            elif len(token[0]) >= 3:
                self._fence = token[0]
            elif token[0][0] == "`":
                span = _CODE_SPAN.match(text, start)
                if not whole and (span.end() == len(text) if span else _OPEN_LINE.match(text, start)):
                    return
                end = span.end() if span else end
            elif not whole and _OPEN_BRACKET.match(text, start):
                return
            elif run := _RUN.match(text, start):
                if (marks := self._marks_in(run, whole)) is None:
                    return
                yield from marks
                end = run.end()
            self.settled = end
        self.settled = len(text)

    def _marks_in(self, run: re.Match[str], whole: bool) -> list[Mark] | None:
        """The citations among neighbouring brackets, or None if that depends on text that is yet to come."""
        text, (start, end) = run.string, run.span()
        before, after = (
            fold(text[max(0, start - _CONTEXT_CHARACTERS) : start]),
            fold(text[end : end + _CONTEXT_CHARACTERS]),
        )
        marks = [
            Mark(*one.span(), tuple(map(int, _NUMBER.findall(one[0]))))
            for one in _ONE.finditer(text, start, end)
        ]
        known = [mark for mark in marks if max(mark.numbers) <= len(self._sources)]
        passages = [self._sources[number - 1] for mark in known for number in mark.numbers]
        if not whole and (_UNSETTLED.match(after) or _OPEN_BRACKET.match(text, end)):
            return None
        if _LINE_START.search(before) and after.strip(" ")[:1] not in ("", "\n"):
            # A menu, unless it is a list of the sources.
            if known and not whole and "\n" not in after and len(text) < end + _CONTEXT_CHARACTERS:
                return None
            line = after.partition("\n")[0]
            return known if all(fold(each.document) in line for each in passages) else []
        doubt = _doubt(before[-40:], after, is_list=any(len(mark.numbers) > 1 for mark in marks))
        if self._is_quoted(before, run[0]):
            return []
        if doubt != _Doubt.NONE and _ENDS_A_CLAUSE.match(after) and _ends_as(before, passages):
            return known
        if doubt is None:
            return []
        if doubt:
            return known if _repeats(before, passages, doubt) else []
        self.unknown += [n for mark in marks for n in mark.numbers if n > len(self._sources)]
        return known

    def _is_quoted(self, before: str, brackets: str) -> bool:
        """Whether a passage has these brackets after the same word: its own footnote, say."""
        word = _LAST_WORD.search(before[-30:])
        quotes = (source.quote for source in self._sources if brackets in source.quote)
        return word is not None and any(word[0] + fold(brackets) in fold(quote) for quote in quotes)


def _doubt(before: str, after: str, *, is_list: bool) -> _Doubt | None:
    """None where the brackets are certainly text."""
    if _AN_OPERAND.search(before) or _CODE_GOES_ON.match(after):
        return None
    if _POINTS_TO_A_SOURCE.search(before):
        return _Doubt.NONE
    ends = _ENDS_A_CLAUSE.match(after)
    if picked := _PICKED_BY_NUMBER.search(before):
        # "The cheapest option" is complete without a number.
        return _Doubt.SOME if ends and not is_list and _DESCRIBED.search(before[: picked.start()]) else None
    if _AFTER_A_SENTENCE.search(before):
        return _Doubt.NONE if ends or not is_list else None
    if _NEEDS_AN_OBJECT.search(before):
        return _Doubt.SOME if ends and not is_list else None
    if ends and not is_list and re.search(r"(?<![a-z_\d])\d+\Z", before):  # No name is all digits.
        return _Doubt.NONE
    if re.search(r"[0-9a-z_)\]]\Z", before):  # Joined to a name, as an index is.
        return _Doubt.MUCH if ends and not is_list else None
    if _OFTEN_NUMBERED.search(before):
        return _Doubt.MUCH if ends and not is_list else None
    if ends:
        return _Doubt.NONE
    return None if is_list else _Doubt.MUCH


def _ends_as(before: str, passages: Sequence[Source]) -> bool:
    """Whether a sentence of the passage ends in the same words, so that they need nothing after them."""
    words = before.rstrip()[-_QUOTED:]
    if len(words) < _QUOTED or len(passages) != 1:
        return False
    quote = fold(passages[0].quote) + "\n"
    return any(words + end in quote for end in ".!?。\n")


def _repeats(before: str, passages: Sequence[Source], least: int) -> bool:
    """Whether each passage has some words of the sentence so far, and together they have half."""
    claim = _stems(_ONE.split(_SENTENCE_END.split(before)[-1])[-1])
    shared = [claim & _passage_stems(each.section, each.quote) for each in passages]
    return all(shared) and len(set().union(*shared)) >= max(least, len(claim) / 2)


def _stems(folded: str) -> set[str]:
    return {(word[1] or word[0]).removesuffix("s")[:5] for word in _WORDS.finditer(folded)}


@lru_cache(maxsize=256)
def _passage_stems(section: str, quote: str) -> set[str]:
    return _stems(fold(f"{section} {quote}"))


def find_marks(text: str, sources: Sequence[Source]) -> list[Mark]:
    """The citations in a text where [n] is `sources[n - 1]`."""
    return list(MarkReader(sources).read(text)) if sources else []


def rewrite_marks(text: str, sources: Sequence[Source], new_number: Callable[[int], int | None]) -> str:
    """With each citation written as [n]. One whose number becomes None is left out."""
    pieces, kept_from = [], 0
    for mark in find_marks(text, sources):
        written = "".join(f"[{n}]" for n in dict.fromkeys(map(new_number, mark.numbers)) if n)
        between = text[kept_from : mark.start]
        pieces += [between if written else between.removesuffix(" "), written]
        kept_from = mark.end
    return "".join(pieces) + text[kept_from:]


class Numbering:
    """Numbers an answer's sources from 1 as they appear. Only the digits of its citations change."""

    def __init__(self, known: Sequence[Source]) -> None:
        self._known = known
        self._reader = MarkReader(known)
        self._order: dict[int, int] = {}
        self._done = ""
        self._done_to = 0

    @property
    def cited(self) -> list[Source]:
        return [self._known[old - 1] for old in self._order]

    @property
    def unknown(self) -> list[int]:
        return list(dict.fromkeys(self._reader.unknown))

    def apply(self, text: str, *, whole: bool = True) -> str:
        """`text` goes on from that of the last call. Unless whole, it is cut before an unsettled bracket."""
        pieces = [self._done]
        for mark in self._reader.read(text, whole=whole):
            pieces += [text[self._done_to : mark.start], _NUMBER.sub(self._new, text[mark.start : mark.end])]
            self._done_to = mark.end
        self._done = "".join(pieces)
        unsettled = _OPENING.search(text, self._reader.settled)
        return self._done + text[self._done_to : unsettled.start() if unsettled else None]

    def _new(self, old: re.Match[str]) -> str:
        return str(self._order.setdefault(int(old[0]), len(self._order) + 1))
