"""A workspace's name, logo and colour, inlined so that a page needs no further request."""

import re
from base64 import b64encode
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from chat_app.workspace.folders import bundled
from chat_app.workspace.workspace import Workspace

DEFAULT_COLOUR = "#0f766e"
"""As in public/tokens.css."""


@dataclass(frozen=True)
class Branding:
    name: str
    logo: str
    """A `data:` URL."""
    style: str
    """For the `style` attribute of <html>."""


def branding_of(workspace: Workspace | None) -> Branding:
    name, logo, colour = "Frontdesk", bundled("public") / "mark.svg", ""
    if workspace:
        brand = workspace.settings.brand
        name, colour = brand.name or workspace.settings.title or workspace.id, brand.colour or ""
        if brand.logo and (workspace.folder / brand.logo).is_file():
            logo = workspace.folder / brand.logo
    url = _data_url(logo, logo.stat().st_mtime_ns)
    return Branding(name, url, f"--fd-brand: {colour}" if re.fullmatch(r"#?\w+", colour) else "")


def readable_on(colour: str) -> str:
    """White or black, whichever has WCAG's contrast of 4.5 on a colour such as `#0f766e`. One always does."""
    channels = (byte / 255 for byte in bytes.fromhex(colour[1:]))
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue
    return "#fff" if 1.05 / (luminance + 0.05) >= 4.5 else "#000"


@lru_cache(maxsize=32)
def _data_url(image: Path, _modified: int) -> str:
    # Not from mimetypes, whose table differs from one system to the next.
    kind = image.suffix.lower().removeprefix(".")
    kind = {"svg": "svg+xml", "jpg": "jpeg"}.get(kind, kind)
    return f"data:image/{kind};base64,{b64encode(image.read_bytes()).decode()}"
