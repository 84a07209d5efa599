"""What a search for conversations asks for. It is also the query string of `/review`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any

from chat_app.desk.errors import Refused
from chat_app.desk.review.periods import end_of, read_when, start_of
from chat_app.desk.review.summaries.resolution import RESOLUTIONS
from chat_app.engine.outcome import OUTCOMES
from chat_app.workspace.workspace import Workspace

LONGEST_SEARCH = 300
RATINGS = ("up", "down", "none")
_CHOICES: dict[str, Collection[str]] = {
    "outcome": OUTCOMES,
    "rating": RATINGS,
    "resolution": (*RESOLUTIONS, "resolved"),
    "invented": ("yes", "no"),
}


@dataclass(frozen=True)
class Filter:
    """A conversation must meet every condition that is given, each in any of its turns."""

    text: str = ""
    outcome: str = ""
    agent: str = ""
    tool: str = ""
    rating: str = ""
    person: str = ""
    """Words of a name, or an id, an email address or a website's customer id."""
    since: date | None = None
    until: date | None = None
    """Both days are included, in the workspace's time zone. Either may be a datetime."""
    started: bool = False
    """Whether it must have begun in the period, and not only have been going on."""
    resolution: str = ""
    """One of `RESOLUTIONS`, or `resolved` for any that needed no person."""
    subject: str = ""
    item: str = ""
    """The id of an item of the review queue."""
    invented: str = ""
    real: bool = False
    """Leaves out dry runs."""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) and value not in choices:
                raise Refused(
                    "invalid", "search.bad_choice", name=name, value=value[:40], choices=", ".join(choices)
                )
        if (length := max(len(self.text), len(self.person))) > LONGEST_SEARCH:
            raise Refused("invalid", "search.too_long", length=length, limit=LONGEST_SEARCH)

    @classmethod
    def read(cls, typed: Mapping[str, str | None], workspace: Workspace) -> "Filter":
        """From a query string or a command's options. Other keys are ignored."""
        values: dict[str, Any] = {}
        zone = workspace.settings.zone
        for name in (each.name for each in fields(cls)):
            if not (text := (typed.get(name) or "").strip()):
                continue
            if name in ("since", "until"):
                values[name] = read_when(text, datetime.now(zone))
            elif name in ("started", "real"):
                values[name] = text.lower() not in ("0", "false", "no")
            else:
                values[name] = "_".join(text.lower().replace("-", " ").split()) if name in _CHOICES else text
        since, until = values.get("since"), values.get("until")
        if since and until and start_of(since, zone) >= end_of(until, zone):
            raise Refused("invalid", "search.ends_before_start", since=since, until=until)
        return cls(**values)

    def query(self) -> dict[str, str]:
        return {name: "1" if value is True else str(value) for name, value in vars(self).items() if value}
