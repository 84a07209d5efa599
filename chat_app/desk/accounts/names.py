"""Usernames, names, addresses and groups, as people type them."""

import re
import unicodedata
from collections.abc import Iterable

from chat_app.desk.errors import Refused
from chat_app.store.base import storable

GUEST, SINGLE_SIGN_ON = "guest-", "sso-"
"""No username starts with these, so neither a guest nor a provider can ever name a password account."""
LONGEST = 100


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
    """Each text may hold several, between commas."""
    found = (label(group) for text in typed for group in re.split(r"[,;，、；\n]", text))
    return tuple(dict.fromkeys(filter(None, found)))
