"""Stands a keyed hash in for a guest's network address. The key lasts one month, and is then deleted.

IPv4 has few enough addresses to try them all, so a hash hides one only once its key has gone.
"""

import hmac
import secrets
from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network

from sqlalchemy import Column, Connection, Double, Table, Text, delete, select

from chat_app.store.base import metadata, upsert
from chat_app.store.sqlite_scrubber import mark_erased

network_keys = Table(
    "network_keys",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("until", Double, primary_key=True),
    Column("key", Text, nullable=False),
)


def subscriber(address: str) -> str:
    """One IPv6 subscriber holds a whole /64."""
    with suppress(ValueError):
        parsed = IPv6Address(address)
        return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return address


def pseudonym(connection: Connection, workspace: str, address: str, until: float) -> str:
    """The same in every process, until the month ends at `until`."""
    query = select(network_keys.c.key).filter_by(workspace=workspace, until=until)
    while not (key := connection.scalar(query)):
        row = {"workspace": workspace, "until": until, "key": secrets.token_hex(32)}
        upsert(connection, network_keys, [row], keep=True)
    return hmac.new(key.encode(), subscriber(address).encode(), "sha256").hexdigest()[:24]


def prune(connection: Connection, now: float) -> None:
    if connection.execute(delete(network_keys).where(network_keys.c.until <= now)).rowcount:
        mark_erased(connection)
