"""The personal details that a conversation itself gives away: who took part, and what they were asked for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from chat_app.abilities.guardrails.common_words import COMMON_WORDS
from chat_app.abilities.guardrails.kinds.personal_data import find_personal_data
from chat_app.abilities.guardrails.normalized_text import UNSPACED, WORD, plain
from chat_app.desk.accounts.names import GUEST
from chat_app.desk.review.masking.stated_details import stated_details
from chat_app.engine.steps import ToolStep, find_steps
from chat_app.engine.turn import Turn
from chat_app.text.catalogue import LANGUAGES, t
from chat_app.workspace.definitions import Person

_PEOPLE = (
    "guest|customer|client|contact|user|passenger|patient|member|(?:card)?holder|recipient|owner|employee"
    "|cliente|titular|huesped|pasajero|paciente|destinatario|客户|客人|收件人|联系人"
)
_FIELDS = {
    "name": rf"(?:first|last|middle|full|given|family|sur|nick|{_PEOPLE}) ?name|{_PEOPLE}"
    "|nombre|apellidos?|姓名",
    "email": "e ?mail(?: address)?|correo|邮箱",
    "phone": "(?:tele)?phone(?: number)?|tel|mobile|telefono|movil|celular|电话|手机号?",
    "card": "last ?(?:4|four)",
    "address": r"(?<!ip )address(?: ?(?:line ?)?\d)?|street|zip(?: ?code)?|post(?:al)? ?code|direccion|地址",
    "birth_date": "birth ?da(?:te|y)|date of birth|dob|nacimiento|生日",
    "national_id": "passport(?: number)?|ssn|dni|national id|tax id",
    "customer_id": rf"(?:{_PEOPLE}|external|account) ?(?:id|number)",
}
_FIELD = re.compile(
    "(?:^| )(?:" + "|".join(f"(?P<{kind}>{words})" for kind, words in _FIELDS.items()) + r")\Z"
)
_ADDRESS_LINE = re.compile("line|house|building|calle", re.IGNORECASE)
_PLURAL_ENDING = re.compile(r"(?<=ss)es\Z|(?<!s)s\Z")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_UNNAMED = ("workspace.guest", "visitors.customer", "privacy.someone")
_DETERMINER = re.compile(r"\b(?:an?|the|my|y?our|this|that|el|la|una?|mi|su) \Z")
_SHORTEST_ID = 4
_SHORTEST_PHONE = 7


@dataclass(frozen=True)
class Detail:
    kind: str
    value: str
    capitalised: bool = False
    """Whether it counts only with a capital: a name in a tool's result may be a shop's or a team's."""

    def places(self, text: str, seen: str) -> Iterator[tuple[int, int, str]]:
        """Where it is in `seen`, which is `plain(text)`, however it is spaced or punctuated."""
        value = plain(self.value)
        pieces = re.findall(r"\d" if self.kind == "phone" else r"[^\W_]+", value)
        if not pieces:
            return
        pattern = r"[\W_]{0,3}".join(map(re.escape, pieces))
        if self.kind == "phone":
            # People leave out the country and area codes.
            pattern = r"\+?(?:\d[ ().-]{0,2}){0,6}?" + r"[\W_]{0,3}".join(pieces[-_SHORTEST_PHONE:])
        if not _UNSPACED.search(value):
            pattern = f"(?<!{WORD}){pattern}(?!{WORD})"
        for found in re.finditer(pattern, seen):
            if self.kind != "name" or not _is_ordinary_word(found, text, self.capitalised):
                yield *found.span(), self.kind


def _is_ordinary_word(found: re.Match[str], text: str, capitalised: bool) -> bool:
    """As in "my bill" from someone called Bill, and "Will you" from Will."""
    seen, start = found.string, found.start()
    before, after = seen[max(0, start - 8) : start], seen[found.end() : found.end() + 20].split()
    has_capital = len(text) != len(seen) or not text[start].islower()
    if not has_capital:
        return capitalised or found[0] in COMMON_WORDS or bool(_DETERMINER.search(before))
    opens_sentence = before.rstrip()[-1:] in ("", ".", "!", "?")
    return found[0] in COMMON_WORDS and opens_sentence and bool(after) and after[0] in COMMON_WORDS


def details_in(turns: Sequence[Turn], contacts: Iterable[str] = ()) -> Iterator[Detail]:
    """`contacts` are the ways to be reached that were left with hand-offs."""
    for turn in turns:
        if not turn.is_notice:
            yield from _of_person(turn.person)
        yield from _names(turn.operator or "")
        yield from details_stated_in(turn.message)
        for step in find_steps(turn.steps, ToolStep):
            yield from _in_fields(step.input)
            yield from (replace(detail, capitalised=True) for detail in _in_fields(step.output))
    for contact in contacts:
        yield from _in_contact(contact)


def details_stated_in(text: str) -> Iterator[Detail]:
    for kind, value in stated_details(text):
        yield from _detail(kind, value)


def kind_of_field(key: str, value: str) -> str | None:
    """What a field of a tool's arguments or result holds, going by its key."""
    words = plain(re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", key)).strip()
    kind = (found := _FIELD.search(words)) and found.lastgroup
    if kind == "name" and re.search(r"[\d_]", value):
        return "customer_id" if len(value) >= _SHORTEST_ID else None
    return kind


def _of_person(person: Person) -> Iterator[Detail]:
    # An anonymous guest or a visitor with no name is called by a word of ours.
    unnamed = {t(key, language) for key in _UNNAMED for language in LANGUAGES}
    if person.name not in unnamed and not person.id.startswith(GUEST):
        yield from _names(person.name)
    if person.email:
        yield Detail("email", person.email)
    if person.external_id:
        yield from _detail("customer_id", person.external_id)
    for key, value in _leaves(person.attributes):
        # A plan or a language is shared by many people, and is an ordinary word in a question.
        is_particular = len(value) >= _SHORTEST_ID and not value.isalpha()
        if kind := kind_of_field(key, value) or ("detail" if is_particular else None):
            yield from _detail(kind, value)


def _in_fields(value: Any) -> Iterator[Detail]:
    for key, text in _leaves(value):
        if kind := kind_of_field(key, text):
            yield from _detail(kind, text)


def _in_contact(contact: str) -> Iterator[Detail]:
    seen = plain(contact)
    yield Detail("detail", contact)
    yield from (Detail(kind, seen[start:end]) for start, end, kind in find_personal_data(seen))
    for number in re.findall(r"\d[\d ().-]+\d", seen):
        yield from _detail("phone", number)
    # A user name on a messaging service.
    for handle in re.findall(r"(?<![\w.])@[\w.]+|(?<![\w.@])[a-z]+[\d_]\w*(?![\w.@])", seen):
        yield from _detail("detail", handle)


def _detail(kind: str, value: str) -> Iterator[Detail]:
    """A short number is left out, since it would match every count and price."""
    if kind == "name":
        yield from _names(value)
    elif kind == "phone":
        if sum(map(str.isdecimal, value)) >= _SHORTEST_PHONE:
            yield Detail(kind, value)
    elif len(value) >= _SHORTEST_ID:
        yield Detail(kind, value)


def _names(name: str) -> Iterator[Detail]:
    """Each part by itself, so that "Ms Lee" is found, and gets the same stand-in as in "Kim Lee"."""
    if "@" in name:
        yield Detail("email", name)
        return
    parts = re.findall(r"[^\W_]+(?:['’][^\W_]+)?", name)
    has_capitals = name != name.lower()
    for part in parts:
        # Not an initial, or the "de" of "Ana de Armas".
        if len(part) > 1 and not (has_capitals and part.islower() and len(part) <= 3):
            yield Detail("name", part)


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each text or number in JSON, with a key that says what it is, going also by what holds it."""
    if isinstance(value, dict):
        holder = kind_of_field(key, "")
        is_person = holder == "name" or any(
            kind_of_field(str(other), "") in ("email", "phone", "birth_date") for other in value
        )
        for inner, item in value.items():
            if is_person and inner == "name":  # Elsewhere it may be a product's.
                inner = "full name"
            elif holder == "address" and _ADDRESS_LINE.match(str(inner)):
                inner = "address"
            yield from _leaves(item, str(inner))
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, _PLURAL_ENDING.sub("", key))
    elif isinstance(value, str | int) and not isinstance(value, bool):
        yield key, str(value)
