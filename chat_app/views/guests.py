"""Guests have no names, so staff tell them apart by a short label made from the id."""

import re
from hashlib import sha256

from chat_app.desk.accounts.names import GUEST
from chat_app.views.reader import Reader

_GUEST_ID = re.compile(rf"\b{GUEST}[0-9a-f]{{16}}\b")
# Without vowels, which could spell a word, or characters that look alike.
_ALPHABET = "23456789BCDFGHJKMNPQRSTVWXZ"


def display_name(person_id: str, name: str, reader: Reader) -> str:
    """A guest's label, or else `name`."""
    return _label(person_id, reader) if _GUEST_ID.fullmatch(person_id) else name


def with_guest_labels(text: str, reader: Reader) -> str:
    """For text from a tool, which may quote `ctx.user.id`."""
    return _GUEST_ID.sub(lambda found: _label(found[0], reader), text)


def _label(guest_id: str, reader: Reader) -> str:
    code = "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in sha256(guest_id.encode()).digest()[:6])
    return reader.t("accounts.guest_label", code=f"{code[:3]}-{code[3:]}")
