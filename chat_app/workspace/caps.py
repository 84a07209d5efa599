"""`caps` in workspace.yaml: spending caps and rate limits, and the defaults that bound the public."""

from decimal import Decimal
from typing import Literal

from pydantic import Field

from chat_app.workspace.base import Definition

CapScope = Literal[
    "workspace", "person", "all_guests", "each_guest", "each_address", "all_visitors", "each_visitor"
]
ALL_GUESTS_DAILY_USD = Decimal(5)
EACH_GUEST_DAILY_USD = Decimal(1)
ALL_VISITORS_DAILY_USD = Decimal(20)
EACH_VISITOR_DAILY_USD = Decimal(2)
GUEST_MESSAGES_PER_MINUTE = 20
"""For signed-in visitors too."""
GUEST_DAILY_MEGABYTES = 50
"""For signed-in visitors too."""


class Cap(Definition):
    daily_usd: Decimal | None = Field(default=None, ge=0)
    monthly_usd: Decimal | None = Field(default=None, ge=0)

    def halved(self) -> "Cap":
        return Cap(**{period: usd / 2 for period, usd in self.model_dump(exclude_none=True).items()})


class Caps(Definition):
    person: Cap = Cap()
    workspace: Cap = Cap()
    all_guests: Cap | None = None
    each_guest: Cap | None = None
    each_address: Cap | None = None
    """The anonymous guests at one network address together."""
    all_visitors: Cap | None = None
    each_visitor: Cap | None = None
    messages_per_minute: int | None = Field(default=None, gt=0)
    address_messages_per_minute: int | None = Field(default=None, gt=0)
    daily_megabytes: int = Field(default=GUEST_DAILY_MEGABYTES, gt=0, le=100_000)
    """Of uploads and long messages, from one guest, network address or signed-in visitor."""

    def for_everyone(self) -> dict[CapScope, Cap]:
        return {"workspace": self.workspace, "person": self.person}

    def for_guests(self, *, beside_visitors: bool) -> dict[CapScope, Cap]:
        """With a default wherever the author has set nothing that bounds them."""
        shared = _default_cap(self.workspace, ALL_GUESTS_DAILY_USD)
        if beside_visitors and self.workspace != Cap():
            shared = self.workspace.halved()  # The other half is kept for those who sign in.
        own = self.each_guest or _default_cap(self.person, EACH_GUEST_DAILY_USD)
        # By default an address gets what one guest does, so that a new browser gains nothing.
        address = self.each_address or Cap(**_tightest(own, self.person))
        return {"all_guests": self.all_guests or shared, "each_guest": own, "each_address": address}

    def for_visitors(self) -> dict[CapScope, Cap]:
        """They get defaults too, since anyone can open an account with a shop."""
        return {
            "all_visitors": self.all_visitors or _default_cap(self.workspace, ALL_VISITORS_DAILY_USD),
            "each_visitor": self.each_visitor or _default_cap(self.person, EACH_VISITOR_DAILY_USD),
        }

    def rate_limit(self, *, public: bool) -> int | None:
        return self.messages_per_minute or (GUEST_MESSAGES_PER_MINUTE if public else None)

    def address_rate_limit(self) -> int:
        return self.address_messages_per_minute or self.messages_per_minute or GUEST_MESSAGES_PER_MINUTE


def _default_cap(wider: Cap, daily_usd: Decimal) -> Cap:
    return Cap(daily_usd=daily_usd) if wider == Cap() else Cap()


def _tightest(*caps: Cap) -> dict[str, Decimal | None]:
    return {
        period: min((usd for cap in caps if (usd := getattr(cap, period)) is not None), default=None)
        for period in Cap.model_fields
    }
