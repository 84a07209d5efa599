"""`${NAME}` and `${NAME:-default}` in a setting."""

import re
from collections.abc import Mapping

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


def unset_variables(text: str, env: Mapping[str, str]) -> list[str]:
    found = _VARIABLE.finditer(text, 0, _end(text))
    return [each[1] for each in found if each[1] not in env and each[2] is None]


def set_variables(text: str, env: Mapping[str, str]) -> dict[str, str]:
    found = _VARIABLE.finditer(text, 0, _end(text))
    return {each[1]: env[each[1]] for each in found if each[1] in env}


def expand(text: str, env: Mapping[str, str]) -> str:
    """One that is unset and has no default stays as it is written."""

    def value(found: re.Match[str]) -> str:
        return env.get(found[1], found[0]) if found[2] is None else env.get(found[1]) or found[2]

    end = _end(text)
    return _VARIABLE.sub(value, text[:end]) + text[end:]


def _end(text: str) -> int:
    """No variable can close after this, and searching there is quadratic."""
    return text.rfind("}") + 1
