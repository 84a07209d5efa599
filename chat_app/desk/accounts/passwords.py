"""Passwords, hashed with argon2id on threads of their own."""

import asyncio
import unicodedata
from concurrent.futures import ThreadPoolExecutor

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from chat_app.desk.errors import Refused

SHORTEST, LONGEST = 10, 256

hasher = PasswordHasher()
# Each hash takes 64 MB, so only two run at once.
_threads = ThreadPoolExecutor(2, "passwords")


async def hash_new(password: str, account_id: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise Refused("invalid", "accounts.password_length", shortest=SHORTEST, longest=LONGEST)
    if password.strip().casefold() == account_id or len(set(password)) < 4:
        raise Refused("invalid", "accounts.password_obvious")
    return await _hash(password)


async def matches(password_hash: str | None, password: str) -> bool:
    """Takes as long with no hash as with one, so that timing does not tell which accounts exist."""
    if password_hash is None:
        await _hash(password)
        return False
    try:
        return await asyncio.wrap_future(_threads.submit(hasher.verify, password_hash, _as_bytes(password)))
    except VerificationError:
        return False


async def _hash(password: str) -> str:
    return await asyncio.wrap_future(_threads.submit(hasher.hash, _as_bytes(password)))


def _as_bytes(password: str) -> bytes:
    """Keyboards differ in how they compose ñ, and in the width of letters."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")
