"""Usernames, names, addresses and groups, as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from hashlib import sha256

from chat_app.desk.errors import Refused
from chat_app.store.base import storable
from chat_app.workspace.definitions import group_key

GUEST, SINGLE_SIGN_ON = "guest-", "sso-"
"""No username starts with these, so neither a guest nor a provider can ever name a password account."""
VISITOR = "visitor:"
"""Starts the id of someone whom a website signed in. No username holds a colon."""
LONGEST = 100
_DIRECTORY_NAME = re.compile(r"\s*(cn|ou)=", re.IGNORECASE)
# Without vowels, which could spell a word, or characters that look alike.
_CODE_ALPHABET = "23456789BCDFGHJKMNPQRSTVWXZ"


def code(person_id: str) -> str:
    """The short form of a guest's or a visitor's id, as in K7M-4QX."""
    digest = sha256(person_id.encode()).digest()
    letters = "".join(_CODE_ALPHABET[byte % len(_CODE_ALPHABET)] for byte in digest[:6])
    return f"{letters[:3]}-{letters[3:]}"


def tidy(text: str) -> str:
    return " ".join(storable(text).replace("\ufeff", "").replace("\u200b", "").split())


def username(typed: str) -> str:
    return tidy(unicodedata.normalize("NFKC", typed)).casefold()


def new_username(typed: str) -> str:
    name = username(typed)
    if not re.fullmatch(r"[a-z0-9][a-z0-9._@+-]{0,63}", name) or name.startswith((GUEST, SINGLE_SIGN_ON)):
        raise Refused("invalid", "accounts.bad_username", name=name[:LONGEST])
    return name


def label(typed: str) -> str:
    if len(text := tidy(typed)) > LONGEST:
        raise Refused("invalid", "accounts.too_long", text=text[:20], limit=LONGEST)
    return text


def email(typed: str) -> str | None:
    if (address := label(typed)) and not re.fullmatch(r"[^@\s]+@[^@\s]+", address):
        raise Refused("invalid", "accounts.bad_email", email=address)
    return address or None


def groups(typed: Iterable[str]) -> tuple[str, ...]:
    """Each text may hold several."""
    return distinct_groups(label(group) for text in typed for group in split_groups(text))


def split_groups(text: str) -> list[str]:
    """At commas, semicolons and line ends. A directory's name, `CN=Staff,DC=example`, keeps its commas."""
    found: list[str] = []
    for part in re.split(r"[;；\n]", text):
        found += [part] if _DIRECTORY_NAME.match(part) else re.split(r"[,，、]", part)
    return list(filter(None, map(tidy, found)))


def distinct_groups(found: Iterable[str]) -> tuple[str, ...]:
    """Letter case does not make another group. The first spelling stays."""
    spellings: dict[str, str] = {}
    for group in found:
        spellings.setdefault(group_key(group), group)
    return tuple(spellings.values())


def join_groups(found: Iterable[str]) -> str:
    """A text that `split_groups` reads back."""
    found = list(found)
    return ("; " if any(map(_DIRECTORY_NAME.match, found)) else ", ").join(found)
