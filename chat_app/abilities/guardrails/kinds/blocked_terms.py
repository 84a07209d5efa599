"""Words that must not be said, however they are spelled out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, pairwise

from pydantic import Field

from chat_app.abilities.guardrails.common_words import COMMON_WORDS
from chat_app.abilities.guardrails.normalized_text import (
    MASK,
    UNSPACED,
    WORD,
    plain,
    replace_spans,
    scan,
    substitute,
)
from chat_app.engine.guardrail import Evidence, Finding, Matcher
from chat_app.text.catalogue import t
from chat_app.text.normalize import fold
from chat_app.workspace.base import Words
from chat_app.workspace.definitions import Agent, GuardrailSpec, at_every_point
from chat_app.workspace.team_checks import SettingProblem
from chat_app.workspace.workspace import Workspace

_SPACING = r"\s\-*_~`\\/|·•"
_PUNCTUATION = r"""'"«»()\[\]>「」『』《》【】"""
_FILLER = re.compile(rf"[{_SPACING}{_PUNCTUATION}.]")
# A full stop that ends a sentence, or a decimal point, is no mere spacing.
_BETWEEN_LETTERS = rf"(?:[{_SPACING}]|\.(?![\s\d]))*+"
_BETWEEN_WORDS = rf"(?:[{_SPACING}{_PUNCTUATION}]|\.(?!\s))*+"
_AT_A_FULL_STOP = f"{_FILLER.pattern}*+"
_IS_WORD = re.compile(WORD)
_PIECE = re.compile(rf"({_FILLER.pattern}*+)([^{_SPACING}{_PUNCTUATION}.]++)")
# A gap that a reader takes for the end of a word. A hyphen or emphasis is none, nor is hyphenation.
_WORD_BREAK = re.compile(r"(?!-\s*\n).*?[\s/|]", re.DOTALL)
_IS_LETTER = re.compile(rf"(?!\d){WORD}")
_INNER_CAPITAL = re.compile("(?<=[a-z]{2})(?=[A-Z].)")
"""People write "OpenAI" as "Open AI" too."""
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_MARKUP = re.compile(r"</?(?:b|i|u|em|strong|span|mark|code|wbr)>|<br ?/?>|&nbsp;|(?<=&)amp;")
_SHORT = 2
"""A piece of so few letters is hardly a word by itself."""
_DISTINCTIVE = 10
"""So many letters seldom make another word by chance."""


class Settings(GuardrailSpec):
    actions = at_every_point("block", "mask", "warn", default="output")
    needs = ("terms",)

    terms: list[Words] = Field(default=[])
    """Not among `phrases`: two terms read as one would block neither."""


def mistakes(spec: Settings, workspace: Workspace, agent: Agent) -> Iterator[SettingProblem]:
    for index, term in enumerate(spec.terms):
        if not fold(term).strip():
            problem = "this term has nothing visible in it."
            yield SettingProblem(("terms", index), problem, "Remove it.", "required", spec.kind)


class BlockedTerms(Matcher):
    def __init__(self, spec: Settings, workspace: Workspace, agent: Agent) -> None:
        super().__init__(spec, workspace, agent)
        spaced = (_INNER_CAPITAL.sub(" ", written) for written in spec.terms)
        terms = {term for written in (*spec.terms, *spaced) if (term := plain(written).strip().rstrip("."))}
        self._pattern = re.compile(_any_of(sorted(map(_atoms, terms))) if terms else "(?!)")
        letters = [_FILLER.sub("", term) for term in terms]
        self._spellings: defaultdict[str, list[list[str]]] = defaultdict(list)
        for term in terms:
            self._spellings[_FILLER.sub("", term)].append([piece for _, piece in _PIECE.findall(term)])
        self._beginnings = {term[:length] for term in letters for length in range(1, len(term) + 1)}
        self._longest = max(map(len, letters), default=0)
        self._openers = {term[0] for term in terms if _FILLER.match(term)}

    def find(self, text: str, evidence: Evidence) -> Finding | None:
        found = list(self._matches(text))
        if not found:
            return None
        return Finding(
            t("guardrails.blocked_terms", evidence.ctx.language, count=len(found)),
            masked=_masked(text, found),
            advice="Your answer used a name or term that you must never say, in any spelling: "
            f"{', '.join(dict.fromkeys(match[0] for match in found))}. Answer again without it.",
            details={"matches": len(found)},
        )

    def mask(self, text: str) -> str:
        return _masked(text, self._matches(text))

    def can_cut(self, text: str, at: int) -> bool:
        # Looking back only so far keeps a stream linear; where that is not far enough, the answer is no.
        start = max(0, at - 4 * self._longest - 64)
        before = _without_markup(plain(text[start:at]))
        if not before or _IS_WORD.match(before[-1]) or before[-1] in self._openers or before[-1] == ".":
            return at == 0
        ending = ""
        for index in range(len(before) - 1, -1, -1):
            if _FILLER.match(before, index):
                continue
            ending = before[index] + ending
            inside_a_word = index > 0 and _IS_WORD.match(before, index) and _IS_WORD.match(before, index - 1)
            if ending in self._beginnings and not inside_a_word:
                return False
            if len(ending) >= self._longest:
                return True
        return start == 0

    def _matches(self, text: str) -> Iterator[re.Match[str]]:
        # A zero-width space parts no words on the screen, and a dash does.
        text = _without_markup(plain(text.replace("\u200b", "_").replace("—", " ")))
        at: int | None = 0
        while at is not None:
            candidates, at = scan(self._pattern, text, at), None
            for candidate in candidates:
                match = self._longest_term(candidate)
                if match:
                    yield match
                if match is not candidate:  # another term may start inside it
                    at = match.end() if match else candidate.start() + 1
                    break

    def _longest_term(self, candidate: re.Match[str]) -> re.Match[str] | None:
        """The pattern finds a term's letters in a row. They may belong to other words."""
        text = candidate.string
        match: re.Match[str] | None = candidate
        while match:
            ends_a_word = not (_IS_WORD.match(text, match.end() - 1) and _IS_WORD.match(text, match.end()))
            spellings = self._spellings[_FILLER.sub("", match[0])]
            if ends_a_word and any(_reads_as(words, match[0]) for words in spellings):
                return match
            match = self._pattern.match(text, match.start(), match.end() - 1)
        return None


def _without_markup(text: str) -> str:
    """Of the same length: HTML becomes the emphasis or the space that a reader would see."""
    return substitute(
        _MARKUP, lambda found: (" " if found.startswith(("<br", "&")) else "_") * len(found), text
    )


def _reads_as(words: list[str], written: str) -> bool:
    """Whether a text with the letters of these words is the term: "no table" is not "notable"."""
    letters, gaps = "", {}
    for gap, piece in _PIECE.findall(written):
        gaps[len(letters)] = gap
        letters += piece

    def is_between_letters(at: int) -> bool:
        return bool(at and _IS_LETTER.match(letters, at - 1) and _IS_LETTER.match(letters, at))

    starts = [0, *accumulate(map(len, words))]
    for index, word in enumerate(words):
        start, end = starts[index : index + 2]
        is_joined = is_between_letters(start) and start not in gaps
        if is_joined and len(letters) < _DISTINCTIVE and {words[index - 1], word} & COMMON_WORDS:
            return False
        breaks = [
            at for at in gaps if start < at < end and is_between_letters(at) and _WORD_BREAK.match(gaps[at])
        ]
        pieces = [letters[first:last] for first, last in pairwise([start, *breaks, end])]
        if breaks and not _is_spelt_out(pieces, has_company=len(words) > 1 and len(letters) >= _DISTINCTIVE):
            return False
    return True


def _is_spelt_out(pieces: list[str], *, has_company: bool) -> bool:
    """Whether these are the pieces of one word, and not words. `has_company`: the term has more words."""
    if all(len(piece) == 1 for piece in pieces):
        return True
    common = sum(piece in COMMON_WORDS for piece in pieces)
    if len(pieces) == 2:
        return has_company and common < 2
    return common <= len(pieces) // 2 and (has_company or sum(len(piece) <= _SHORT for piece in pieces) > 1)


def _masked(text: str, found: Iterable[re.Match[str]]) -> str:
    return replace_spans(text, ((*match.span(), MASK) for match in found))


def _atoms(term: str) -> list[str]:
    """A pattern for each character of a term, with the spacing that may come before it."""
    atoms: list[str] = []
    filler = ""
    for char in term:
        if _FILLER.match(char):
            filler += char
            continue
        if not atoms:  # what opens ".NET" is part of the name
            atoms.append(re.escape(filler + char))
            if not filler and _IS_WORD.match(char):
                atoms[0] += f"(?<!{WORD}.)"
        else:
            opens_a_word = filler or _IS_UNSPACED.match(char)
            gap = _AT_A_FULL_STOP if "." in filler else _BETWEEN_WORDS if opens_a_word else _BETWEEN_LETTERS
            atoms.append(gap + re.escape(char))
        filler = ""
    return [*atoms, f"(?!{WORD})" if _IS_WORD.match(term[-1]) else re.escape(filler)]


def _any_of(terms: list[list[str]]) -> str:
    """Sorted terms as a tree, so that a thousand cost little more than ten. The longer match wins."""
    shared = 0
    while shared < len(terms[0]) - 1 and terms[0][shared] == terms[-1][shared]:
        shared += 1
    rests = [term[shared:] for term in terms]
    longer = groupby((rest for rest in rests if len(rest) > 1), key=lambda rest: rest[0])
    branches = [_any_of(list(group)) for _, group in longer] + [rest[0] for rest in rests if len(rest) == 1]
    return f"{''.join(terms[0][:shared])}(?:{'|'.join(branches)})"
