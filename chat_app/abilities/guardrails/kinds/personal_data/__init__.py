"""Finds cards, IBANs, email addresses, phone numbers and national ids."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import chain
from typing import Annotated

from pydantic import Field

from chat_app.abilities.guardrails.kinds.personal_data.codes import EMAIL_SIGN, Found, find_codes
from chat_app.abilities.guardrails.kinds.personal_data.labels import REACH, label_before
from chat_app.abilities.guardrails.kinds.personal_data.numbers import find_numbers
from chat_app.abilities.guardrails.normalized_text import plain, replace_spans, scan
from chat_app.engine.guardrail import Evidence, Finding, Matcher
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Agent, Control, GuardrailSpec, at_every_point
from chat_app.workspace.mistakes import suggest
from chat_app.workspace.team_checks import SettingProblem, levels
from chat_app.workspace.workspace import Workspace

_NAMES = {
    "card": "guardrails.card",
    "iban": "guardrails.iban",
    "email": "guardrails.email",
    "phone": "guardrails.phone",
    "national_id": "guardrails.national_id",
}
NATIONAL_IDS = (
    "ar_dni",
    "ar_cuit",
    "es_dni",
    "es_nie",
    "mx_curp",
    "mx_rfc",
    "us_ssn",
    "uk_nino",
    "cn_id",
    "passport",
)
PERSONAL_DATA = (*_NAMES, *NATIONAL_IDS)
"""What `only` may name. `national_id` stands for all of NATIONAL_IDS."""
_DIGIT_OR_AT = re.compile(r"[\d@]")
_THREE_DIGITS = re.compile(r"\d(?:\D{0,5}+\d){2}")
_SENTENCE_END = re.compile(r"(?:[.!?]\s|[。!?])\s*+\Z")


class Settings(GuardrailSpec):
    actions = at_every_point("mask", "block", "warn", default="input")

    only: Annotated[list[str], Control("checkboxes", tuple(_NAMES))] = Field(default=[])

    def looks_for(self) -> set[str]:
        kinds = set(self.only or PERSONAL_DATA)
        return kinds - {"national_id"} | set(NATIONAL_IDS) if "national_id" in kinds else kinds


def mistakes(spec: Settings, workspace: Workspace, agent: Agent) -> Iterator[SettingProblem]:
    for index, name in enumerate(spec.only):
        if name not in PERSONAL_DATA:
            problem = f'"{name}" is not a kind of personal data.'
            yield SettingProblem(("only", index), problem, suggest(name, PERSONAL_DATA), subject=name)


def warnings(spec: Settings, workspace: Workspace, agent: Agent) -> Iterator[SettingProblem]:
    entry = workspace.agents[workspace.settings.entry]
    if agent is entry or "input" not in spec.at or spec.action != "mask":
        return
    stopped = {
        kind
        for other in entry.guardrails
        if isinstance(other, Settings) and "input" in other.at and other.action in ("mask", "block")
        for kind in other.looks_for()
    }
    if spec.looks_for() - stopped and agent.id in levels(workspace):
        problem = (
            f'only the specialist "{agent.id}" masks this personal data on input: '
            f'"{entry.id}", its model and the database have seen it by then.'
        )
        yield SettingProblem((), problem, f'Give "{entry.id}" the same guardrail.', "masks_late", entry.id)


def _family(kind: str) -> str:
    return kind if kind in _NAMES else "national_id"


@lru_cache(maxsize=1024)
def _as_label(key: str) -> str:
    return re.sub(r"[\d@]", "", re.sub("(?<=[a-z])(?=[A-Z])", " ", key)) + ": "


class PersonalData(Matcher):
    masks_approval_cards = False  # Nobody can approve a payment to "[iban]".
    spec: Settings

    def __init__(self, spec: Settings, workspace: Workspace, agent: Agent) -> None:
        super().__init__(spec, workspace, agent)
        language = workspace.settings.language
        self._masks = {family: f"[{t(key, language)}]" for family, key in _NAMES.items()}

    def find(self, text: str, evidence: Evidence) -> Finding | None:
        masked, counts = self._masked(text)
        if not counts:
            return None
        language = evidence.ctx.language
        names = t("guardrails.list_separator", language).join(
            t(_NAMES[family], language) for family in counts
        )
        return Finding(
            t("guardrails.personal_data", language, kinds=names),
            masked=masked,
            advice=f"Your answer held personal data ({', '.join(counts)}). Answer again without it.",
            details={"found": dict(counts)},
        )

    def mask(self, text: str) -> str:
        return self._masked(text)[0]

    def mask_field(self, key: str, text: str) -> str:
        """A key names its value as a word before it would: `{"dni": 30123456}`."""
        label = _as_label(key[-REACH:])
        return self.mask(label + text).removeprefix(label)

    def can_cut(self, text: str, at: int) -> bool:
        before = plain(text[max(0, at - 2 * REACH) : at])
        if len(before) < REACH and at > 2 * REACH:  # mostly invisible characters, which may hide a start
            return False
        if label_before(before, len(before)):
            return False
        if _SENTENCE_END.search(before):
            return True
        return before.endswith("\n") and not _DIGIT_OR_AT.search(before[-REACH:])

    def _masked(self, text: str) -> tuple[str, Counter[str]]:
        counts: Counter[str] = Counter()
        # What is left of a run of digits can read differently once a part of it is gone.
        while found := find_personal_data(plain(text), self.spec.only):
            counts.update(family for _, _, family in found)
            text = replace_spans(text, ((start, end, self._masks[family]) for start, end, family in found))
        return text, counts


def find_personal_data(text: str, only: Collection[str] = ()) -> list[Found]:
    """In plain text, in order and without overlaps: an IBAN's digits are no card, even where IBANs pass."""
    if not (any(scan(_THREE_DIGITS, text)) or any(scan(EMAIL_SIGN, text))):
        return []
    found, reached = [], 0
    for start, end, kind in sorted(chain(find_codes(text), find_numbers(text)), key=lambda f: (f[0], -f[1])):
        wanted = not only or kind in only or _family(kind) in only
        if wanted and end > reached:
            found.append((max(start, reached), end, _family(kind)))
        if wanted or kind == "iban":
            reached = max(reached, end)
    return found
