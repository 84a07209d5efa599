"""One reader a format. Each turns a file's bytes into blocks, and is imported when it is used."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    name: str
    module: str
    """Within this package."""
    reader: str
    is_text: bool = True
    zipped: bool = False
