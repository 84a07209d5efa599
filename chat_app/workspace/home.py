"""The folder where an installation keeps its own files."""

import os
import tempfile
from pathlib import Path

from platformdirs import user_data_path


def default_home() -> Path:
    return Path(os.environ.get("FRONTDESK_HOME") or user_data_path("frontdesk", appauthor=False))


def write_private(file: Path, content: str | bytes) -> None:
    """Replaces the file in one step, with one that only its owner has ever been able to read."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}-")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
        Path(temporary).replace(file)
    finally:
        Path(temporary).unlink(missing_ok=True)
