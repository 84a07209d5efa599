"""A tool's `says` template. Unlike `str.format`, it reads only JSON keys and never Python attributes."""

import re
from collections.abc import Mapping
from decimal import Decimal
from string import Formatter
from typing import Any

from chat_app.text.catalogue import nearest_language, t

_FIELD = re.compile(r"[^\W\d]\w*(?:\.\w+|\[\w+\])*")
_NUMBER_FORMAT = re.compile(r"(?P<grouped>,)?(?:\.(?P<places>\d)f|d)?")


def template_fields(template: str) -> list[str]:
    """The arguments and result keys that a template names. Raises ValueError if it is malformed."""
    names = []
    for _, field, spec, conversion in Formatter().parse(template):
        if field is None:
            continue
        if conversion or not _FIELD.fullmatch(field) or "__" in field:
            raise ValueError(f"{{{field}}} is not the name of an argument or of a key in the result")
        if spec != "cents" and not _NUMBER_FORMAT.fullmatch(spec or ""):
            raise ValueError(f'":{spec}" is not a format; there are ":cents", ":,", ":.2f" and ":,.2f"')
        names.append(re.findall(r"\w+", field)[0])
    return names


def fill(template: str, values: Mapping[str, Any], language: str) -> str | None:
    """None when a value is missing or is not of a kind that fits in a sentence."""
    parts = []
    try:
        for literal, field, spec, _ in Formatter().parse(template):
            parts.append(literal)
            if field is not None:
                parts.append(_format_value(_look_up(values, re.findall(r"\w+", field)), spec or "", language))
    except (LookupError, ValueError, ArithmeticError):
        return None
    return "".join(parts)


def _look_up(value: Any, keys: list[str]) -> Any:
    for index, key in enumerate(keys):
        if isinstance(value, list) and not key.isdecimal():
            return [_look_up(item, keys[index:]) for item in value]
        if not isinstance(value, Mapping | list):
            raise LookupError(key)
        value = value[int(key)] if isinstance(value, list) else value[key]
    return value


def _format_value(value: Any, spec: str, language: str) -> str:
    if value is None or isinstance(value, Mapping):
        raise ValueError("not a word")
    if isinstance(value, bool):
        return t("workspace.yes", language) if value else t("workspace.no", language)
    if isinstance(value, list):
        from babel.lists import format_list

        words = [_format_value(item, spec, language) for item in value]
        return format_list(words, locale=_locale(language)) if words else t("workspace.none", language)
    if spec or isinstance(value, float):
        return _number(Decimal(str(value)), spec, language)
    return str(value)


def _number(number: Decimal, spec: str, language: str) -> str:
    from babel.numbers import format_decimal

    if spec == "cents":
        number, spec = number / 100, ",.2f"
    if not (wanted := _NUMBER_FORMAT.fullmatch(spec)):
        raise ValueError(spec)
    places = "#" * 12 if wanted["places"] is None else "0" * int(wanted["places"])
    pattern = ("#,##0" if wanted["grouped"] else "0") + (f".{places}" if places else "")
    return format_decimal(number, pattern, locale=_locale(language))


def _locale(language: str) -> Any:
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(language.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        return Locale.parse(nearest_language(language))
