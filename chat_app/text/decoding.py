"""Bytes into text."""


def decode(data: bytes) -> str:
    """Raises UnicodeDecodeError when the bytes are not text."""
    import chardet

    return data.decode(chardet.detect(data, max_bytes=len(data) or 1)["encoding"] or "utf-8")
