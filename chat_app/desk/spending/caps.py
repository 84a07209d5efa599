"""Which spending caps apply to a person now, and the rate and size limits. `limits.py` enforces the caps."""

import math
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from sqlalchemy import Connection

from chat_app.desk.access import Member
from chat_app.desk.errors import Refused
from chat_app.store import networks, sign_in_attempts, spending, workspaces
from chat_app.store.spending import Spenders
from chat_app.store.tokens import digest
from chat_app.workspace.caps import CapScope
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

_REQUESTS_PER_MESSAGE = 3
"""How many times looser than the rate limit on messages, which should be the one that people meet."""
_SHARED_MEGABYTES_FACTOR = 10
"""How many times `daily_megabytes` all guests get together, and all signed-in visitors."""


@dataclass(frozen=True)
class ActiveCap:
    """A daily or monthly cap, in its current period."""

    scope: CapScope
    usd: Decimal
    since: datetime
    until: datetime
    person: str | None = None
    """Set if it is one person's own."""
    network: str | None = None

    @property
    def guests(self) -> bool:
        """Whether only guests' spending counts."""
        return self.scope in ("all_guests", "each_guest")

    def spenders(self, workspace_id: str) -> Spenders:
        return Spenders(workspace_id, self.person, self.guests, self.scope == "all_visitors", self.network)


def active_caps(workspace: Workspace, person: Person, network: str | None = None) -> list[ActiveCap]:
    """Monthly caps come first: someone who has reached both needs to be told the later date."""
    in_force = workspace.settings.caps_in_force(guest=person.guest, visitor=person.visitor)
    return [
        ActiveCap(
            scope,
            usd,
            *period,
            person=person.id if scope in ("person", "each_guest", "each_visitor") else None,
            network=network if scope == "each_address" else None,
        )
        for name, period in _periods(workspace).items()
        for scope, cap in in_force.items()
        if (usd := getattr(cap, name)) is not None and (network or scope != "each_address")
    ]


def count_message(connection: Connection, workspace: Workspace, person: Person) -> str | None:
    """Counts a message towards the rate limits, or raises Refused. Returns an anonymous guest's network."""
    return _count(connection, workspace, person, "", 1)


def count_request(connection: Connection, workspace: Workspace, person: Person) -> None:
    """The public's rate limit on what is costly but is no message, such as an upload or an erasure."""
    if person.guest or person.visitor:
        _count(connection, workspace, person, "request:", _REQUESTS_PER_MESSAGE)


def count_bytes(
    connection: Connection, workspace: Workspace, person: Person, size: int, counter: str = "stored"
) -> None:
    """Counts what the public stores towards the day's limits, or raises Refused.

    Under a kilobyte is free, so that someone at the limit can still ask for help.
    """
    if not (person.guest or person.visitor) or not (kilobytes := size // 1024):
        return
    workspaces.lock(connection, workspace.id)
    own = workspace.settings.caps.daily_megabytes
    limits = {
        person.id: own,
        "all_guests" if person.guest else "all_visitors": own * _SHARED_MEGABYTES_FACTOR,
    }
    if network := _network(connection, workspace, person):
        limits[f"network:{network}"] = own
    day_end = _periods(workspace)["daily_usd"][1].timestamp()
    for who, megabytes in limits.items():
        key = f"{counter}:" + digest(f"{workspace.id} {day_end} {who}")
        if sign_in_attempts.count(connection, key, day_end, kilobytes)[0] > megabytes * 1024:
            seconds = math.ceil(day_end - time.time())
            raise Refused("limited", "visitors.sent_too_much", limit=megabytes, seconds=seconds)


def _count(
    connection: Connection, workspace: Workspace, person: Person, counter: str, times: int
) -> str | None:
    caps = workspace.settings.caps
    if not (per_minute := caps.rate_limit(public=person.guest or person.visitor)):
        return None
    workspaces.lock(connection, workspace.id)
    limits = {person.id: per_minute}
    if network := _network(connection, workspace, person):
        limits[f"network:{network}"] = caps.address_rate_limit()
    now = time.time()
    counters = {counter + who: limit * times for who, limit in limits.items()}
    if lifts_at := spending.arrive(connection, workspace.id, counters, now):
        raise Refused("limited", "desk.too_fast", seconds=math.ceil(lifts_at - now))
    return network


def _network(connection: Connection, workspace: Workspace, person: Person) -> str | None:
    if not isinstance(person, Member) or person.address is None:
        return None
    month_end = _periods(workspace)["monthly_usd"][1].timestamp()
    return networks.pseudonym(connection, workspace.id, person.address, month_end)


def _periods(workspace: Workspace) -> dict[str, tuple[datetime, datetime]]:
    day = datetime.now(workspace.settings.zone).replace(hour=0, minute=0, second=0, microsecond=0)
    month = day.replace(day=1)
    return {
        "monthly_usd": (month, (month + timedelta(days=32)).replace(day=1)),
        "daily_usd": (day, day + timedelta(days=1)),
    }
