"""Words that must not be said, however they are spelled out."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from pydantic import Field

from chat_app.abilities.guardrails.normalized_text import MASK, WORD, plain, replace_spans, scan
from chat_app.engine.guardrail import Evidence, Finding, Matcher
from chat_app.text.catalogue import t
from chat_app.text.normalize import fold
from chat_app.workspace.definitions import Agent, GuardrailSpec, Words, at_every_point
from chat_app.workspace.team_checks import SettingProblem
from chat_app.workspace.workspace import Workspace

_SPACING = r"\s\-*_~`\\/|·•"
_PUNCTUATION = r"""'"«»()\[\]>"""
_FILLER = re.compile(rf"[{_SPACING}{_PUNCTUATION}.]")
# A full stop that ends a sentence, or a decimal point, is no mere spacing.
_BETWEEN_LETTERS = rf"(?:[{_SPACING}]|\.(?![\s\d]))*+"
_BETWEEN_WORDS = rf"(?:[{_SPACING}{_PUNCTUATION}]|\.(?!\s))*+"
_AT_A_FULL_STOP = f"{_FILLER.pattern}*+"
_IS_WORD = re.compile(WORD)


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
        terms = {term for written in spec.terms if (term := plain(written).strip().rstrip("."))}
        self._pattern = re.compile(_any_of(sorted(map(_atoms, terms))) if terms else "(?!)")
        letters = [_FILLER.sub("", term) for term in terms]
        self._beginnings = {term[:length] for term in letters for length in range(1, len(term) + 1)}
        self._longest = max(map(len, letters), default=0)
        self._openers = {term[0] for term in terms if _FILLER.match(term)}

    def find(self, text: str, evidence: Evidence) -> Finding | None:
        found = list(scan(self._pattern, plain(text)))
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
        return _masked(text, scan(self._pattern, plain(text)))

    def can_cut(self, text: str, at: int) -> bool:
        # Looking back only so far keeps a stream linear; where that is not far enough, the answer is no.
        start = max(0, at - 4 * self._longest - 64)
        before = plain(text[start:at])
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
            gap = _AT_A_FULL_STOP if "." in filler else _BETWEEN_WORDS if filler else _BETWEEN_LETTERS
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
