"""Rate limits on signing in. An attempt counts before it is checked, so parallel guesses gain nothing."""

from math import ceil
from time import time

from sqlalchemy import Connection

from chat_app.desk.errors import Refused
from chat_app.store import sign_in_attempts as attempts
from chat_app.store.networks import subscriber
from chat_app.store.tokens import digest

WINDOW_SECONDS = 15 * 60
PER_ACCOUNT_AND_ADDRESS = 5
PER_ACCOUNT = 30
"""Higher, so that someone at one address cannot lock the owner out."""
PER_ADDRESS = 100
GUESTS_PER_ADDRESS = 100


def count_guess(connection: Connection, username: str, address: str) -> None:
    _count(connection, _limits(username, address))


def count_guest(connection: Connection, address: str) -> None:
    _count(connection, {f"guest:{_place(address)}": GUESTS_PER_ADDRESS})


def was_right(connection: Connection, username: str, address: str) -> None:
    *shared, own = _limits(username, address)
    for key in shared:
        attempts.uncount(connection, key)
    attempts.clear(connection, own)


def unlock(connection: Connection, username: str) -> None:
    attempts.clear(connection, _account(username))


def _count(connection: Connection, limits: dict[str, int]) -> None:
    now = time()
    attempts.prune(connection, now)
    for key, limit in limits.items():
        made, until = attempts.count(connection, key, now + WINDOW_SECONDS)
        if made > limit:
            raise Refused("limited", "accounts.too_many_attempts", count=max(1, ceil((until - now) / 60)))


def _limits(username: str, address: str) -> dict[str, int]:
    account, place = _account(username), _place(address)
    return {f"from:{place}": PER_ADDRESS, account: PER_ACCOUNT, account + place: PER_ACCOUNT_AND_ADDRESS}


def _account(username: str) -> str:
    """As a digest, since people type passwords into the wrong field."""
    return f"account:{digest(username)}:"


def _place(address: str) -> str:
    return digest(subscriber(address))
