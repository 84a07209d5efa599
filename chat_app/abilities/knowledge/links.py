"""A document's public address, made from its base's pattern in `links`."""

from pathlib import PurePosixPath
from urllib.parse import quote


def link_from(pattern: str, document: str) -> str:
    file = PurePosixPath(document)
    values = {"{path}": file.with_suffix(""), "{name}": file.stem, "{file}": file}
    for placeholder, value in values.items():
        pattern = pattern.replace(placeholder, quote(str(value)))
    return pattern
