"""How scenarios are to be run."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

Source = Literal["live", "offline", "record", "replay", "live_then_replay"]
"""Where agents without a script get their replies. `live` is the model that the run is set to, which may
be the stand-in; `live_then_replay` lets the recording take over if that model's provider fails."""


@dataclass(frozen=True)
class Options:
    source: Source = "live"
    models: tuple[str, ...] = ()
    """Each runs every scenario. With none, the agents use their own."""
    judge: str | None = None
    repeat: int = 1
    jobs: int = 8
    live_writes: bool = False
    max_cost: Decimal | None = None
