"""Finds emails, IBANs, card security codes and ids that hold letters, in normalized text."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from chat_app.abilities.guardrails.common_words import COMMON_WORDS
from chat_app.abilities.guardrails.kinds.personal_data.labels import label_before
from chat_app.abilities.guardrails.normalized_text import UNSPACED, WORD, scan

Found = tuple[int, int, str]
"""Start, end and kind of data."""

_LOCAL = rf"(?:[^\W{UNSPACED}]|[.%+'-])"
_EMAIL = re.compile(
    rf"(?<!{_LOCAL})[_.'-]*+({_LOCAL}++@(?:(?:{WORD}|-)++\.)+(?:xn--{WORD}++|[^\W\d_{UNSPACED}]{{2,}}+))"
)
_FILE_OR_VERSION = re.compile(r"@(?:\d+\.\d|\dx\.(?:png|jpe?g|gif|webp|svg)\Z)")
_AT = r" ?[(\[](?:at|@)[)\]] ?| arroba | @ |@ ?"
_DOT = r" ?[(\[]dot[)\]] ?| (?:dot|punto) "
_NAME = r"[a-z\d][a-z\d_+-]{0,40}+"
_SPELT_EMAIL = re.compile(
    rf"(?<![a-z\d._+-])({_NAME})(?:(?:\.|{_DOT}){_NAME}){{0,3}}"
    rf"(?:{_AT}| at (?={_NAME}(?:{_DOT})))(?=([a-z]+))"
    rf"(?:{_NAME}(?:\.|,(?=com)|{_DOT})){{1,3}}(?:com|net|org|edu|gov|[a-z]{{2}})(?![a-z\d])"
)
"""As in "noor at example dot com", "noor[at]example.com" and "noor @ example,com"."""
EMAIL_SIGN = re.compile(r"@|at[)\]]|dot[ )\]]|arroba")
_SECURITY_CODE = re.compile(
    r"(?:cv[vc]2?(?: code| number)?|security code|digits on the back|codigo de seguridad|安全码)"
    r"(?: on (?:the|my) (?:back|card))?"
    r"(?: is| are| es|[ :#=是为]){0,4}(\d{3,4})(?!\d)"
)
_IBAN_START = re.compile(r"(?:(?<![a-z0-9])|(?<=iban))([a-z]{2}) ?\d\d")
_NOT_ALPHANUMERIC = re.compile("[^a-z0-9]")
_DATE = r"\d\d(?:0[1-9]|1[0-2])[0-3]\d"
_SPANISH_NUMBER = r"\d{1,2}[. ]?\d{3}[. ]?\d{3}[ -]{0,3}[a-z]"


def _is_es_dni(match: re.Match[str], code: str) -> bool:
    from stdnum.es import dni

    # "12345678 y" may be a number and the word after it.
    doubtful = match[1][-2] == " " or len(code) < 9
    label = label_before(match.string, match.start(1))
    if doubtful and label != "ar_dni" and (label or code[-1] in "aemxy" or len(code) < 9):
        return False
    return bool(dni.is_valid(code.zfill(9)))


def _is_es_nie(match: re.Match[str], code: str) -> bool:
    from stdnum.es import nie

    return bool(nie.is_valid(code))


def _is_mx_curp(match: re.Match[str], code: str) -> bool:
    from stdnum.mx import curp

    return bool(curp.is_valid(code))


def _is_mx_rfc(match: re.Match[str], code: str) -> bool:
    from stdnum.mx import rfc

    is_other = label_before(match.string, match.start(1)) == "other"
    return not is_other and bool(rfc.is_valid(code, validate_check_digits=True))


def _is_cn_id(match: re.Match[str], code: str) -> bool:
    from stdnum.cn import ric

    return bool(ric.calc_check_digit(code) == code[-1].upper())


def _is_uk_nino(match: re.Match[str], code: str) -> bool:
    return label_before(match.string, match.start(1)) != "other"


def _code(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?<![a-z0-9])|(?<=dni|nie|nif|rfc|urp))({pattern})(?![a-z0-9])")


_IDS: dict[str, tuple[re.Pattern[str], Callable[[re.Match[str], str], bool]]] = {
    "cn_id": (
        _code(r"[1-8]\d{5}[ -]?(?:19|20)\d\d[ -]?[01]\d[ -]?[0-3]\d[ -]?\d{3}[ -]?[\dx]"),
        _is_cn_id,
    ),
    "mx_curp": (_code(rf"[a-z]{{4}}[ -]?{_DATE}[ -]?[hmx](?:[ -]?[a-z]){{5}}[ -]?[a-z\d]\d"), _is_mx_curp),
    "mx_rfc": (_code(rf"[a-z&]{{3,4}}[ -]?{_DATE}[ -]?[a-z\d]{{2}}[\da]"), _is_mx_rfc),
    "es_nie": (_code(rf"[xyz][ .-]?{_SPANISH_NUMBER}"), _is_es_nie),
    "es_dni": (_code(_SPANISH_NUMBER), _is_es_dni),
    "uk_nino": (_code(r"[a-ceghj-pr-tw-z]{2}(?:\d{6}|(?: \d\d){3} )[a-d]"), _is_uk_nino),
    "passport": (_code(r"[a-z]{0,3}\d{6,9}"), lambda match, code: False),
}
_LABELLED_AS = {"es_nie": "ar_dni", "es_dni": "ar_dni"}
"""Spain's ids share their labels with Argentina's."""
_MANY_DIGITS = re.compile(r"\d(?:[\s.*_-]{0,5}\d){5}")


@cache
def _iban_pattern(country: str) -> re.Pattern[str] | None:
    from stdnum import numdb

    layout = numdb.get("iban").info(country.upper())[0][1].get("bban", "")
    length = sum(map(int, re.findall(r"\d+", layout)))
    rest = rf"(?:(?:[\s*_-]|\.(?!\s)){{0,5}}[a-z0-9]){{{length}}}(?![a-z0-9])"
    return re.compile(rest) if length else None


def _ibans(text: str) -> Iterator[Found]:
    from stdnum import iban

    for start in scan(_IBAN_START, text):
        pattern = _iban_pattern(start[1])
        if rest := pattern and pattern.match(text, start.end()):
            number = _NOT_ALPHANUMERIC.sub("", start[0] + rest[0])
            if iban.is_valid(number, check_country=False) or label_before(text, start.start()) == "iban":
                yield start.start(), rest.end(), "iban"


def find_codes(text: str) -> Iterator[Found]:
    if "@" in text:
        found = (match for match in scan(_EMAIL, text) if not _FILE_OR_VERSION.search(match[1]))
        yield from ((*match.span(1), "email") for match in found)
    if any(scan(EMAIL_SIGN, text)):
        spelt = (match for match in scan(_SPELT_EMAIL, text) if COMMON_WORDS.isdisjoint(match.groups()))
        yield from ((*match.span(), "email") for match in spelt)
    yield from ((*match.span(1), "card") for match in scan(_SECURITY_CODE, text))
    if not any(scan(_MANY_DIGITS, text)):
        return
    yield from _ibans(text)
    for kind, (pattern, is_valid) in _IDS.items():
        for match in scan(pattern, text):
            # Under its own name an id is masked though mistyped, unless its last letter may be a word.
            is_named = match[1][-2] != " " and label_before(text, match.start(1)) == _LABELLED_AS.get(
                kind, kind
            )
            if is_named or is_valid(match, re.sub("[ .-]", "", match[1])):
                yield *match.span(1), kind
