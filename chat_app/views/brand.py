"""A workspace's name, mark and colour, in a form that loads nothing."""

import mimetypes
import re
from base64 import b64encode
from dataclasses import dataclass

from chat_app.workspace.finding import bundled
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class Look:
    name: str
    logo: str
    """A data: address."""
    style: str
    """For the `style` attribute of <html>."""


def look_of(workspace: Workspace | None) -> Look:
    name, logo, colour = "Frontdesk", bundled("public") / "mark.svg", ""
    if workspace:
        brand = workspace.settings.brand
        name, colour = brand.name or workspace.settings.title or workspace.id, brand.colour or ""
        if brand.logo and (workspace.folder / brand.logo).is_file():
            logo = workspace.folder / brand.logo
    address = f"data:{mimetypes.guess_type(logo)[0]};base64,{b64encode(logo.read_bytes()).decode()}"
    return Look(name, address, f"--fd-brand: {colour}" if re.fullmatch(r"#?\w+", colour) else "")
